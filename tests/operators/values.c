/* Blocks, one triangle, rounded values and constant ones, through the public calls. */
#include <math.h>

#include "kernels/operations/product.h"
#include "kernels/registry.h"
#include "runtime/api/context.h"
#include "tests/operators/dense.h"

static spelling spelling_for(int turn) {
    return (spelling){SPT_F32 + turn % 4, turn / 2 % 3, turn / 4 % 2, turn / 5 % 2};
}

/* Between them, these take values in order, by slots and through a copy. */
static spt_options options_for(fixture *f, int turn) {
    const char *const variants[] = {NULL, "csr", "sellp", "slices", "csr5"};
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = variants[turn % 5];
    options.transpose = turn % 3;
    options.dense_cols = turn % 10 == 0 ? 8 : 0;
    set_part_entries(f, turn % 7 < 2 ? 70 : 0);
    return options;
}

static void assert_multiplies_op(fixture *f, spt_plan *plan, const sample *a, spt_transpose op,
                                 spt_value_type type) {
    const sample op_a = op_of(f, a, op);
    assert_multiplies(f, plan, &op_a, type);
    assert_multiplies_dense(f, plan, &op_a, type, (spmm_case){.columns = 3});
}

static sample room_for(fixture *f, int32_t rows, int32_t cols, int32_t nnz) {
    return (sample){rows,
                    cols,
                    0,
                    host_buffer(f, ((size_t)rows + 1) * sizeof(int32_t)),
                    host_buffer(f, (size_t)nnz * sizeof(int32_t)),
                    host_buffer(f, (size_t)nnz * 2 * sizeof(double))};
}

static void append(sample *a, int32_t row, int32_t col, double re, double im) {
    a->col_idx[a->nnz] = col;
    a->values[a->nnz][0] = re;
    a->values[a->nnz++][1] = im;
    a->row_ptr[row + 1] = a->nnz;
}

enum { HEIGHT = 3, WIDTH = 2, AREA = HEIGHT * WIDTH };

/* A BSR on the pattern `blocks`, with values by their place, and the same matrix entry by entry. */
static spt_bsr blocks_of(fixture *f, const sample *blocks, spelling how, spt_order order, int seed,
                         sample *whole) {
    sample listed = room_for(f, 1, 1, blocks->nnz * AREA);
    *whole = room_for(f, blocks->rows * HEIGHT, blocks->cols * WIDTH, blocks->nnz * AREA);
    for (int at = 0; at < blocks->nnz * AREA; at++) {
        append(&listed, 0, 0, (at + seed) % 11 - 5, at % 5 - seed);
    }
    for (int32_t row = 0; row < whole->rows; row++) {
        whole->row_ptr[row + 1] = whole->nnz;
        for (int32_t k = blocks->row_ptr[row / HEIGHT]; k < blocks->row_ptr[row / HEIGHT + 1];
             k++) {
            for (int c = 0; c < WIDTH; c++) {
                const int within =
                    order == SPT_ROW_MAJOR ? row % HEIGHT * WIDTH + c : c * HEIGHT + row % HEIGHT;
                const double *value = listed.values[k * AREA + within];
                append(whole, row, blocks->col_idx[k] * WIDTH + c, value[0], value[1]);
            }
        }
    }
    const spt_csr csr = spell(f, blocks, how);
    return (spt_bsr){blocks->rows, blocks->cols, blocks->nnz,    HEIGHT,
                     WIDTH,        csr.row_ptr,  csr.col_idx,    spell(f, &listed, how).values,
                     order,        how.type,     how.index_type, how.base,
                     how.location};
}

static void blocks_come_in_either_order_and_update_in_it(void **state) {
    fixture *f = begin(state);
    const sample samples[] = {random_sample(f, 20, 15, 5), random_sample(f, 4, 3, 0)};
    for (int turn = 0; turn < 33; turn++) {
        const spelling how = spelling_for(turn);
        const spt_options options = options_for(f, turn);
        sample whole;
        spt_bsr bsr = blocks_of(f, &samples[turn / 30], how, turn / 3 % 2, 1, &whole);
        spt_plan *plan = NULL;
        assert_ok(spt_plan_create_bsr(&plan, f->context, &bsr, &options));
        assert_multiplies_op(f, plan, &whole, options.transpose, how.type);
        bsr = blocks_of(f, &samples[turn / 30], how, bsr.block_order, 2, &whole);
        assert_ok(spt_plan_update_values(plan, bsr.values, how.location));
        assert_multiplies_op(f, plan, &whole, options.transpose, how.type);
        spt_plan_destroy(plan);
    }
}

#define REFUSE(member, bad, words)                                                                 \
    do {                                                                                           \
        spt_bsr spoilt = bsr;                                                                      \
        spoilt.member = bad;                                                                       \
        assert_fails(spt_plan_create_bsr(&plan, f->context, &spoilt, NULL), SPT_ERROR_INVALID,     \
                     words);                                                                       \
    } while (0)

static void bad_blocks_are_named(void **state) {
    fixture *f = begin(state);
    const sample blocks = banded_sample(f, 10, 1);
    sample whole;
    const spt_bsr bsr = blocks_of(f, &blocks, usual, SPT_ROW_MAJOR, 1, &whole);
    spt_plan *plan = NULL;
    REFUSE(block_height, 0, "block_height is 0");
    REFUSE(block_width, INT64_MAX, "outside the limit");
    REFUSE(block_cols, INT32_MAX / 2, "block_cols is 1073741823");
    REFUSE(block_cols, 9, "column out of range");
    REFUSE(blocks, 27, "row_ptr ends at 28");
    REFUSE(blocks, INT64_MAX, "outside the limit");
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): it is meant to be
    REFUSE(block_order, 2, "block_order is 2");
    REFUSE(values, NULL, "values is NULL");
}

/* The entries of `a` in one triangle, and their mirror images. */
static sample mirrored(fixture *f, const sample *a, spt_symmetry symmetry, spt_triangle triangle) {
    const sample t =
        op_of(f, a, symmetry == SPT_HERMITIAN ? SPT_CONJUGATE_TRANSPOSE : SPT_TRANSPOSE);
    sample whole = room_for(f, a->rows, a->cols, 2 * a->nnz);
    for (int32_t row = 0; row < a->rows; row++) {
        whole.row_ptr[row + 1] = whole.nnz;
        for (int side = 0; side < 2; side++) {
            const bool is_own = (side == 0) == (triangle == SPT_LOWER_TRIANGLE);
            const sample *from = is_own ? a : &t;
            for (int32_t e = from->row_ptr[row]; e < from->row_ptr[row + 1]; e++) {
                const int32_t col = from->col_idx[e];
                if (col == row ? is_own : (col < row) == (side == 0)) {
                    append(&whole, row, col, from->values[e][0], from->values[e][1]);
                }
            }
        }
    }
    return whole;
}

static spt_status plan_from(fixture *f, const sample *a, spelling how, bool as_triplets,
                            const spt_options *options, spt_plan **plan, const void **values) {
    if (!as_triplets) {
        const spt_csr csr = spell(f, a, how);
        *values = csr.values;
        return spt_plan_create(plan, f->context, &csr, options);
    }
    how.index_type = SPT_I32;
    const spt_coo coo = triplets_of(f, a, how, 7919);
    *values = coo.values;
    return spt_plan_create_coo(plan, f->context, &coo, options);
}

static void one_triangle_is_mirrored_and_the_other_ignored(void **state) {
    fixture *f = begin(state);
    const sample samples[] = {random_sample(f, 40, 40, 9), banded_sample(f, 20, 2)};
    for (int turn = 0; turn < 60; turn++) {
        const sample *a = &samples[turn / 30];
        const sample next = revalued(f, a);
        const spelling how = spelling_for(turn);
        const bool as_triplets = turn % 9 < 4;
        spt_options options = options_for(f, turn);
        options.symmetry = SPT_SYMMETRIC + turn / 4 % 2;
        options.triangle = SPT_LOWER_TRIANGLE + turn / 8 % 2;
        options.borrow = 1;
        spt_plan *plans[2];
        const void *values = NULL;
        assert_ok(plan_from(f, a, how, as_triplets, &options, &plans[0], &values));
        sample whole = mirrored(f, a, options.symmetry, options.triangle);
        assert_multiplies_op(f, plans[0], &whole, options.transpose, how.type);
        options.constant_values = 1;
        assert_ok(plan_from(f, &next, how, as_triplets, &options, &plans[1], &values));
        assert_ok(spt_plan_update_values(plans[0], values, how.location));
        whole = mirrored(f, &next, options.symmetry, options.triangle);
        for (int at = 0; at < 2; at++) {
            assert_multiplies_op(f, plans[at], &whole, options.transpose, how.type);
            spt_plan_destroy(plans[at]);
        }
    }
}

static sample triangle_of(fixture *f, const sample *a, spt_triangle triangle) {
    sample part = room_for(f, a->rows, a->cols, a->nnz);
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            if (triangle == SPT_LOWER_TRIANGLE ? a->col_idx[e] <= row : a->col_idx[e] >= row) {
                append(&part, row, a->col_idx[e], a->values[e][0], a->values[e][1]);
            }
        }
    }
    return part;
}

static void a_triangle_reads_back_whole_and_must_be_the_one_named(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 20, 2);
    spt_options options = SPT_OPTIONS_INIT;
    options.symmetry = SPT_SYMMETRIC;
    options.readable = 1;
    spt_plan *plan = NULL;
    for (spt_triangle given = SPT_LOWER_TRIANGLE; given <= SPT_UPPER_TRIANGLE; given++) {
        const sample part = triangle_of(f, &a, given);
        const sample whole = mirrored(f, &a, SPT_SYMMETRIC, given);
        const spt_csr csr = spell(f, &part, usual);
        for (options.triangle = SPT_BOTH_TRIANGLES; options.triangle <= SPT_UPPER_TRIANGLE;
             options.triangle++) {
            const spt_status status = spt_plan_create(&plan, f->context, &csr, &options);
            if (options.triangle == given) {
                assert_reads_back(f, plan, &whole, usual);
            } else {
                assert_fails(status, SPT_ERROR_INVALID,
                             given == SPT_LOWER_TRIANGLE ? "only in its lower"
                                                         : "only in its upper");
            }
            spt_plan_destroy(plan);
        }
    }
    const sample wide = random_sample(f, 5, 6, 3);
    const spt_csr csr = spell(f, &wide, usual);
    options.triangle = SPT_LOWER_TRIANGLE;
    assert_fails(spt_plan_create(&plan, f->context, &csr, &options), SPT_ERROR_INVALID, "5 x 6");
    options.symmetry = SPT_GENERAL;
    assert_fails(spt_plan_create(&plan, f->context, &csr, &options), SPT_ERROR_INVALID,
                 "no symmetry");
    options.symmetry = 3;
    assert_fails(spt_plan_create(&plan, f->context, &csr, &options), SPT_ERROR_INVALID,
                 "symmetry is 3");
}

/* Multiplies an f64 plan by a vector of ones. */
static void assert_row_sums(fixture *f, spt_plan *plan, const double *right, int count) {
    const size_t bytes = (size_t)count * sizeof *right;
    double *ones = host_buffer(f, bytes);
    for (int at = 0; at < count; at++) {
        ones[at] = 1;
    }
    void *y = copy_to(f, SPT_DEVICE, ones, bytes);
    assert_ok(spt_spmv(plan, ones, copy_to(f, SPT_DEVICE, ones, bytes), &(double){0}, y));
    assert_memory_equal(download(f, y, bytes), right, bytes);
}

/* Blocks on the diagonal have entries in both triangles, which must not hide a missing one. */
static void a_triangle_of_blocks_must_be_the_one_named(void **state) {
    fixture *f = begin(state);
    const int32_t row_ptr[] = {0, 2, 3};
    const int32_t col_idx[] = {0, 1, 1};
    const double values[] = {1, 2, 2, 3, 4, 5, 6, 7, 8, 9, 9, 10};
    const double right[] = {12, 18, 27, 31};
    const spt_bsr bsr = {2, 2, 3, 2, 2, row_ptr, col_idx, values, .value_type = SPT_F64};
    spt_options options = SPT_OPTIONS_INIT;
    options.symmetry = SPT_SYMMETRIC;
    spt_plan *plan = NULL;
    for (; options.triangle != SPT_UPPER_TRIANGLE; options.triangle++) {
        assert_fails(spt_plan_create_bsr(&plan, f->context, &bsr, &options), SPT_ERROR_INVALID,
                     "only in its upper");
    }
    assert_ok(spt_plan_create_bsr(&plan, f->context, &bsr, &options));
    assert_row_sums(f, plan, right, SPT_COUNT(right));
    spt_plan_destroy(plan);
}

static void storage_rounds_to_the_nearest_and_keeps_what_is_out_of_range(void **state) {
    enum { COUNT = 8 };
    fixture *f = begin(state);
    const double given[COUNT] = {1 + 0x1p-8,  1 + 0x3p-8, -(1 + 0x1p-8 + 0x1p-40),
                                 1 + 0x3p-24, 1e300,      1e-300,
                                 0x1.fffp127, INFINITY};
    const double rounded[][COUNT] = {
        [SPT_STORE_F32] = {1 + 0x1p-8, 1 + 0x3p-8, -(1 + 0x1p-8), 1 + 0x1p-22, 1e300, 1e-300,
                           0x1.fffp127, INFINITY},
        [SPT_STORE_BF16] = {1, 1 + 0x1p-6, -(1 + 0x1p-7), 1, 1e300, 1e-300, 0x1.fffp127, INFINITY}};
    const int32_t counting[COUNT + 1] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    const double ones[COUNT] = {1, 1, 1, 1, 1, 1, 1, 1};
    spt_options options = SPT_OPTIONS_INIT;
    for (int turn = 0; turn < 4; turn++) {
        const bool updates = turn >= 2;
        const spt_csr csr = {
            COUNT, COUNT, COUNT, counting, counting, updates ? ones : given, .value_type = SPT_F64};
        options.storage = SPT_STORE_F32 + turn % 2;
        spt_plan *plan = plan_for(f, &csr, &options);
        assert_ok(updates ? spt_plan_update_values(plan, given, SPT_HOST) : SPT_OK);
        assert_row_sums(f, plan, rounded[options.storage], COUNT);
        spt_plan_destroy(plan);
    }
}

/* Gives whether the kernel is for the test's device. */
static bool force(const fixture *f, const spt_kernel *kernel, spt_options *options) {
    options->variant = kernel->name;
    options->dense_cols = kernel->op == SPT_SPMM ? 3 : 0;
    return kernel->device == (f->on_gpu ? SPT_CUDA : SPT_CPU) &&
           (kernel->op == SPT_SPMV || kernel->op == SPT_SPMM);
}

static void constant_values_take_less_memory_and_refuse_updates(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 200, 3);
    const spt_csr csr = spell(f, &a, usual);
    int smaller = 0;
    for (const spt_kernel *const *kernel = spt_kernels; *kernel != NULL; kernel++) {
        spt_options options = SPT_OPTIONS_INIT;
        options.transpose = (kernel - spt_kernels) % 2;
        spt_plan *updatable = NULL;
        if (!force(f, *kernel, &options) ||
            spt_plan_create(&updatable, f->context, &csr, &options) != SPT_OK) {
            continue;
        }
        options.constant_values = 1;
        spt_plan *plan = plan_for(f, &csr, &options);
        assert_in_range(spt_plan_bytes(plan), 1, spt_plan_bytes(updatable));
        smaller += spt_plan_bytes(plan) <= spt_plan_bytes(updatable) - (int64_t)4 * a.nnz;
        assert_fails(spt_plan_update_values(plan, csr.values, SPT_HOST), SPT_ERROR_DECLINED,
                     "constant_values");
        assert_multiplies_op(f, plan, &a, options.transpose, SPT_F64);
        spt_plan_destroy(plan);
        spt_plan_destroy(updatable);
    }
    assert_true(smaller >= 6);
}

typedef struct update {
    spt_plan *plan;
    const void *values;
} update;

static spt_status update_from_device(void *argument) {
    const update *u = argument;
    return spt_plan_update_values(u->plan, u->values, SPT_DEVICE);
}

/* Updates a plan of `a` in each of our own formats that takes it. */
static void assert_updates_in_a_graph(fixture *f, const sample *a, spt_options options) {
    const spelling how = {SPT_C128, SPT_I32, 0, SPT_DEVICE};
    const sample next = revalued(f, a);
    const sample given = revalued(f, a);
    for (int32_t e = 0; options.storage != SPT_STORE_AS_GIVEN && e < a->nnz; e++) {
        given.values[e][0] *= 1 + 0x1p-30;
        given.values[e][1] *= 1 - 0x1p-30;
    }
    const sample whole = options.symmetry == SPT_GENERAL
                             ? next
                             : mirrored(f, &next, options.symmetry, options.triangle);
    const spt_csr csr = spell(f, a, how);
    update u = {.values = spell(f, &given, how).values};
    int updated = 0;
    for (const spt_kernel *const *kernel = spt_kernels; *kernel != NULL; kernel++) {
        if (((*kernel)->flags & SPT_KERNEL_VENDOR) == 0 && force(f, *kernel, &options) &&
            spt_plan_create(&u.plan, f->context, &csr, &options) == SPT_OK) {
            run_as_graph(f, (spt_work){update_from_device, &u});
            assert_multiplies_op(f, u.plan, &whole, options.transpose, how.type);
            spt_plan_destroy(u.plan);
            updated++;
        }
    }
    assert_true(updated >= 8);
}

static void a_graph_captures_updates_that_round_or_conjugate(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 100, 2);
    spt_options options = SPT_OPTIONS_INIT;
    options.storage = SPT_STORE_F32;
    assert_updates_in_a_graph(f, &a, options);
    options.transpose = SPT_CONJUGATE_TRANSPOSE;
    assert_updates_in_a_graph(f, &a, options);
    options.symmetry = SPT_HERMITIAN;
    options.triangle = SPT_UPPER_TRIANGLE;
    assert_updates_in_a_graph(f, &a, options);
    options.storage = SPT_STORE_AS_GIVEN;
    options.transpose = SPT_NO_TRANSPOSE;
    assert_updates_in_a_graph(f, &a, options);
}

static int64_t bytes_of(fixture *f, const spt_csr *csr, const spt_options *options) {
    spt_plan *plan = plan_for(f, csr, options);
    const int64_t bytes = spt_plan_bytes(plan);
    spt_plan_destroy(plan);
    return bytes;
}

static void only_a_format_that_places_values_itself_needs_a_copy_to_round_them(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 100, 2);
    const spt_csr csr = spell(f, &a, usual);
    const char *const variants[] = {"csr", "slices", f->on_gpu ? "hdia" : "panels", "sellp"};
    for (int at = 0; at < SPT_COUNT(variants); at++) {
        const int64_t copy = at == SPT_COUNT(variants) - 1 ? (int64_t)8 * a.nnz : 0;
        spt_options options = SPT_OPTIONS_INIT;
        options.variant = variants[at];
        const int64_t plain = bytes_of(f, &csr, &options);
        options.storage = SPT_STORE_BF16;
        assert_int_equal(bytes_of(f, &csr, &options), plain + copy);
        options.memory_limit = plain + copy - 1;
        spt_plan *plan = NULL;
        assert_fails(spt_plan_create(&plan, f->context, &csr, &options), SPT_ERROR_DECLINED,
                     "memory limit");
    }
}

int test_values(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(blocks_come_in_either_order_and_update_in_it),
        ON_EACH_DEVICE(bad_blocks_are_named),
        ON_EACH_DEVICE(one_triangle_is_mirrored_and_the_other_ignored),
        ON_EACH_DEVICE(a_triangle_reads_back_whole_and_must_be_the_one_named),
        ON_EACH_DEVICE(a_triangle_of_blocks_must_be_the_one_named),
        ON_EACH_DEVICE(storage_rounds_to_the_nearest_and_keeps_what_is_out_of_range),
        ON_EACH_DEVICE(constant_values_take_less_memory_and_refuse_updates),
        ON_EACH_DEVICE(a_graph_captures_updates_that_round_or_conjugate),
        ON_EACH_DEVICE(only_a_format_that_places_values_itself_needs_a_copy_to_round_them),
    };
    return cmocka_run_group_tests_name("values", tests, NULL, NULL);
}
