/* Triplets, diagonals, parts and reading back. */
#include <math.h>

#include "runtime/api/context.h"
#include "tests/operators/dense.h"

static spelling spelling_for(int turn) {
    return (spelling){SPT_F32 + turn % 4, turn / 2 % 2, turn / 4 % 2, turn / 3 % 2};
}

/* Between them, these take values in order, by slots and through a copy. */
static spt_options options_for(fixture *f, int turn) {
    const char *const variants[] = {NULL, "csr", "sellp", "dia", f->on_gpu ? "slices" : "coo"};
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = variants[turn % 5];
    options.transpose = turn % 3;
    options.expected_calls = turn % 2;
    set_part_entries(f, turn % 7 < 2 ? 70 : 0);
    return options;
}

static void assert_multiplies_op(fixture *f, spt_plan *plan, const sample *a, spt_transpose op,
                                 spt_value_type type) {
    const sample op_a = op_of(f, a, op);
    assert_multiplies(f, plan, &op_a, type);
}

static void triplets_come_in_any_order_and_update_in_it(void **state) {
    fixture *f = begin(state);
    const sample samples[] = {random_sample(f, 60, 25, 12), banded_sample(f, 50, 1),
                              random_sample(f, 5, 3, 0)};
    for (int turn = 0; turn < 33; turn++) {
        const sample *a = &samples[turn < 30 ? turn / 15 : 2];
        const sample next = revalued(f, a);
        const spelling how = spelling_for(turn);
        const int64_t stride = turn % 4 == 0 ? 1 : 7919;
        const spt_coo coo = triplets_of(f, a, how, stride);
        const spt_options options = options_for(f, turn);
        spt_plan *plan = NULL;
        assert_ok(spt_plan_create_coo(&plan, f->context, &coo, &options));
        assert_multiplies_op(f, plan, a, options.transpose, how.type);
        assert_ok(
            spt_plan_update_values(plan, triplets_of(f, &next, how, stride).values, how.location));
        assert_multiplies_op(f, plan, &next, options.transpose, how.type);
        spt_plan_destroy(plan);
    }
}

static void triplets_read_back_sorted(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 50, 2);
    const spt_coo coo = triplets_of(f, &a, usual, 7919);
    spt_options options = SPT_OPTIONS_INIT;
    options.readable = 1;
    spt_plan *plan = NULL;
    assert_ok(spt_plan_create_coo(&plan, f->context, &coo, &options));
    assert_reads_back(f, plan, &a, usual);
    spt_plan_destroy(plan);
}

enum { DIA_ROWS = 45, DIA_COLS = 38, DIAGONALS = 7 };
static const int32_t offsets[DIAGONALS] = {-1000, -44, -3, 0, 1, 30, 38};

static sample diagonal_sample(fixture *f) {
    sample a = random_sample(f, DIA_ROWS, DIA_COLS, DIAGONALS); /* for its room and values */
    a.nnz = 0;
    for (int32_t row = 0; row < a.rows; row++) {
        for (int d = 0; d < DIAGONALS; d++) {
            if (row + offsets[d] >= 0 && row + offsets[d] < a.cols) {
                a.col_idx[a.nnz++] = row + offsets[d];
            }
        }
        a.row_ptr[row + 1] = a.nnz;
    }
    return a;
}

/* With NaN in every place outside the matrix. */
static spt_dia diagonals_of(fixture *f, const sample *a, spelling how, int64_t given_pitch) {
    const int64_t pitch = given_pitch != 0 ? given_pitch : 64;
    void *values = host_buffer(f, (size_t)(DIAGONALS * pitch) * value_size(how.type));
    int64_t wide[DIAGONALS];
    for (int64_t at = 0; at < DIAGONALS * pitch; at++) {
        wide[at / pitch] = at < pitch ? INT64_MIN : offsets[at / pitch];
        spt_value_set(how.type, values, at, (spt_number){NAN, NAN});
    }
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const int64_t d = spt_lower_bound(offsets, 0, DIAGONALS, a->col_idx[e] - row);
            spt_value_set(how.type, values, d * pitch + row,
                          (spt_number){a->values[e][0], a->values[e][1]});
        }
    }
    return (spt_dia){
        a->rows,
        a->cols,
        DIAGONALS,
        given_pitch,
        how.index_type == SPT_I64 ? copy_to(f, how.location, wide, sizeof wide)
                                  : copy_to(f, how.location, offsets, sizeof offsets),
        copy_to(f, how.location, values, (size_t)(DIAGONALS * pitch) * value_size(how.type)),
        how.type,
        how.index_type,
        how.base,
        how.location};
}

static void diagonals_multiply_update_and_read_back(void **state) {
    fixture *f = begin(state);
    const sample a = diagonal_sample(f);
    const sample next = revalued(f, &a); /* with zeros, which stay entries */
    for (int turn = 0; turn < 30; turn++) {
        const spelling how = spelling_for(turn);
        const int64_t pitch = turn % 4 < 2 ? 0 : DIA_ROWS;
        const spt_dia dia = diagonals_of(f, &a, how, pitch);
        spt_options options = options_for(f, turn);
        options.readable = turn >= 15;
        spt_plan *plan = NULL;
        assert_ok(spt_plan_create_dia(&plan, f->context, &dia, &options));
        assert_multiplies_op(f, plan, &a, options.transpose, how.type);
        assert_ok(
            spt_plan_update_values(plan, diagonals_of(f, &next, how, pitch).values, how.location));
        assert_multiplies_op(f, plan, &next, options.transpose, how.type);
        if (options.readable && options.transpose == SPT_NO_TRANSPOSE) {
            assert_reads_back(f, plan, &next, how);
        }
        spt_plan_destroy(plan);
    }
}

/* Checks the message for `good` with one field changed. */
#define REFUSE(create, good, field, value, words)                                                  \
    do {                                                                                           \
        __typeof__(good) bad = good;                                                               \
        spt_plan *refused = NULL;                                                                  \
        bad.field = value;                                                                         \
        assert_fails(create(&refused, f->context, &bad, NULL), SPT_ERROR_INVALID, words);          \
        assert_null(refused);                                                                      \
    } while (0)

static void bad_triplets_are_named_with_their_place(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 50, 1);
    spt_coo coo = triplets_of(f, &a, usual, 1);
    set_part_entries(f, 40);
    REFUSE(spt_plan_create_coo, coo, rows, 49, "row_idx[146] is 49, but there are 49 rows");
    REFUSE(spt_plan_create_coo, coo, cols, 49, "col_idx[145] is 49, but there are 49 columns");
    REFUSE(spt_plan_create_coo, coo, index_base, 1, "row_idx[0] is 0");
    REFUSE(spt_plan_create_coo, coo, nnz, -1, "nnz is -1");
    REFUSE(spt_plan_create_coo, coo, row_idx, NULL, "row_idx is NULL");
    REFUSE(spt_plan_create_coo, coo, index_type, SPT_I64_I32, "use SPT_I32 or SPT_I64");
}

static void bad_diagonals_are_named(void **state) {
    fixture *f = begin(state);
    const sample a = diagonal_sample(f);
    spt_dia dia = diagonals_of(f, &a, usual, 0);
    const int32_t repeated[DIAGONALS] = {-3, -2, -1, 0, 0, 1, 2};
    REFUSE(spt_plan_create_dia, dia, offsets, repeated, "ascend: offsets[4] is 0");
    REFUSE(spt_plan_create_dia, dia, pitch, 44, "pitch is 44, less than the 45 rows");
    REFUSE(spt_plan_create_dia, dia, pitch, INT64_MAX, "outside the limit");
    REFUSE(spt_plan_create_dia, dia, diagonals, -1, "diagonals is -1");
    REFUSE(spt_plan_create_dia, dia, values, NULL, "values is NULL");
    REFUSE(spt_plan_create_dia, dia, index_base, 2, "index_base is 2");
}

static void only_plain_csr_reads_back_unasked(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 60, 25, 12);
    const spt_csr csr = spell(f, &a, usual);
    const char *const variants[] = {"csr", "csr_scatter", "sellp"};
    for (int at = 0; at < SPT_COUNT(variants); at++) {
        spt_options options = SPT_OPTIONS_INIT;
        options.variant = variants[at];
        options.transpose = at == 1;
        spt_plan *plain = plan_for(f, &csr, &options);
        options.readable = 1;
        spt_plan *readable = plan_for(f, &csr, &options);
        const sample op_a = op_of(f, &a, options.transpose);
        assert_int_equal(spt_plan_bytes(readable) - spt_plan_bytes(plain),
                         at < 2 ? 0 : 4 * (a.rows + 1) + 12 * a.nnz);
        if (at < 2) {
            assert_reads_back(f, plain, &op_a, usual);
        } else {
            assert_fails(spt_plan_read_csr(plain, NULL, NULL, NULL, SPT_I32, 0, SPT_HOST),
                         SPT_ERROR_DECLINED, "options.readable");
        }
        assert_fails(spt_plan_read_csr(readable, NULL, NULL, NULL, SPT_I32, 0, SPT_HOST),
                     SPT_ERROR_INVALID, "row_ptr is NULL");
        spt_plan_destroy(plain);
        spt_plan_destroy(readable);
    }
}

static void parts_share_a_huge_row_borrow_and_keep_to_the_limit(void **state) {
    fixture *f = begin(state);
    sample a = random_sample(f, 400, 500, 10);
    for (int32_t row = 1; row < a.rows; row++) { /* all in row 100, among empty ones */
        a.row_ptr[row] = row <= 100 ? 0 : a.nnz;
    }
    const spt_csr csr = spell(f, &a, (spelling){SPT_F64, SPT_I64_I32, 0, SPT_DEVICE});
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = "csr";
    options.dense_cols = 1;
    set_part_entries(f, a.nnz / 4 + 1);
    for (options.borrow = 0; options.borrow < 2; options.borrow++) {
        /* Four parts, each with two row pointers. */
        const int64_t bytes = (int64_t)(options.borrow ? 8 : 12) * a.nnz + (int64_t)4 * 2 * 4;
        options.memory_limit = bytes;
        spt_plan *plan = plan_for(f, &csr, &options);
        assert_int_equal(spt_plan_bytes(plan), bytes);
        assert_multiplies(f, plan, &a, SPT_F64);
        assert_reads_back(f, plan, &a, usual);
        spt_plan_destroy(plan);
        options.memory_limit = bytes - 1;
        assert_fails(spt_plan_create(&plan, f->context, &csr, &options), SPT_ERROR_DECLINED,
                     "memory limit");
    }
}

static sample hermitian_sample(fixture *f) {
    const sample a = banded_sample(f, 20, 2);
    for (int32_t row = 0; row < a.rows; row++) {
        for (int32_t e = a.row_ptr[row]; e < a.row_ptr[row + 1]; e++) {
            a.values[e][0] = (row + a.col_idx[e]) % 5 + 1;
            a.values[e][1] = row - a.col_idx[e];
        }
    }
    return a;
}

enum { AS_CSR, AS_COO, AS_DIA, AS_ROUNDED_TRIANGLE_OF_BLOCKS, FORMS };

static spt_status create(fixture *f, int form, spt_value_type type, const sample *a,
                         const spt_options *options, spt_plan **plan, const void **values) {
    const spelling how = {type, SPT_I64, 1, SPT_DEVICE};
    if (form == AS_ROUNDED_TRIANGLE_OF_BLOCKS) {
        const spt_csr csr = spell(f, a, how);
        const spt_bsr bsr = {a->rows,
                             a->cols,
                             a->nnz,
                             1,
                             1,
                             csr.row_ptr,
                             csr.col_idx,
                             csr.values,
                             SPT_ROW_MAJOR,
                             how.type,
                             how.index_type,
                             how.base,
                             how.location};
        spt_options more = *options;
        more.symmetry = SPT_HERMITIAN;
        more.triangle = SPT_LOWER_TRIANGLE;
        more.storage = SPT_STORE_BF16;
        *values = csr.values;
        return spt_plan_create_bsr(plan, f->context, &bsr, &more);
    }
    if (form == AS_CSR) {
        const spt_csr csr = spell(f, a, how);
        *values = csr.values;
        return spt_plan_create(plan, f->context, &csr, options);
    }
    if (form == AS_COO) {
        const spt_coo coo = triplets_of(f, a, how, 7919);
        *values = coo.values;
        return spt_plan_create_coo(plan, f->context, &coo, options);
    }
    const spt_dia dia = diagonals_of(f, a, how, 0);
    *values = dia.values;
    return spt_plan_create_dia(plan, f->context, &dia, options);
}

static void half_types_take_every_form_with_transposes_parts_and_updates(void **state) {
    fixture *f = begin(state);
    for (int turn = 0; turn < 4 * FORMS; turn++) {
        const int form = turn / 4;
        const bool is_triangle = form == AS_ROUNDED_TRIANGLE_OF_BLOCKS;
        const spelling how = {SPT_F16 + turn % 2, SPT_I32, 0, SPT_HOST};
        const sample a = is_triangle ? hermitian_sample(f) : diagonal_sample(f);
        const sample before = revalued(f, &a);
        spt_options options = SPT_OPTIONS_INIT;
        options.transpose = turn / 2 % 2;
        options.dense_cols = turn % 3 == 0 ? 8 : 0;
        options.readable = 1;
        set_part_entries(f, form == AS_CSR && turn % 3 == 0 ? 70 : 0);
        const sample op_a = op_of(f, &a, options.transpose);
        spt_plan *plans[2] = {NULL, NULL};
        const void *values = NULL;
        assert_ok(create(f, form, how.type, &before, &options, &plans[0], &values));
        assert_ok(create(f, form, how.type, &a, &options, &plans[1], &values));
        assert_ok(spt_plan_update_values(plans[0], values, SPT_DEVICE));
        for (int at = 0; at < 2; at++) {
            assert_multiplies(f, plans[at], &op_a, how.type);
            assert_reads_back(f, plans[at], &op_a, how);
            spt_plan_destroy(plans[at]);
        }
    }
}

/* Reading back may fail, but products and updates must take no memory. */
static void use(failing_allocator *r, spt_plan *plan, const sample *op_a, const void *values) {
    const int before = r->until_failure;
    int64_t room[3][DIA_ROWS * DIAGONALS];
    assert_ok(spt_plan_update_values(plan, values, SPT_DEVICE));
    assert_multiplies_dense(r->f, plan, op_a, SPT_C64, (spmm_case){.columns = 2});
    assert_int_equal(r->until_failure, before);
    const spt_status status =
        spt_plan_read_csr(plan, room[0], room[1], room[2], SPT_I32, 0, SPT_HOST);
    assert_int_equal(status, before >= 0 && r->until_failure < 0 ? SPT_ERROR_MEMORY : SPT_OK);
}

static void a_failed_allocation_scatters_or_fails_and_never_leaks(void **state) {
    fixture *f = begin(state);
    failing_allocator *r = install_failing_allocator(f);
    char *arena = r->next;
    spt_options options = SPT_OPTIONS_INIT;
    options.transpose = SPT_CONJUGATE_TRANSPOSE;
    options.readable = 1;
    for (int form = 0; form < FORMS; form++) {
        const sample a =
            form == AS_ROUNDED_TRIANGLE_OF_BLOCKS ? hermitian_sample(f) : diagonal_sample(f);
        const sample op_a = op_of(f, &a, SPT_CONJUGATE_TRANSPOSE);
        int scattered = 0;
        set_part_entries(f, form == AS_CSR ? 100 : 0);
        r->until_failure = -1;
        for (int turn = 0; r->until_failure < 0; turn++) {
            spt_plan *plan = NULL;
            const void *values = NULL;
            *r = (failing_allocator){f, turn, 0, arena};
            const spt_status status = create(f, form, SPT_C64, &a, &options, &plan, &values);
            assert_int_equal(status, plan != NULL ? SPT_OK : SPT_ERROR_MEMORY);
            if (plan != NULL) {
                scattered += strcmp(spt_plan_variant(plan), "csr_scatter") == 0;
                use(r, plan, &op_a, values);
            }
            spt_plan_destroy(plan);
            assert_int_equal(r->held, 0);
        }
        assert_true(scattered > 0);
    }
    assert_ok(spt_context_set_allocator(f->context, NULL, NULL, NULL));
}

int test_forms(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(triplets_come_in_any_order_and_update_in_it),
        ON_EACH_DEVICE(half_types_take_every_form_with_transposes_parts_and_updates),
        ON_EACH_DEVICE(triplets_read_back_sorted),
        ON_EACH_DEVICE(diagonals_multiply_update_and_read_back),
        ON_EACH_DEVICE(bad_triplets_are_named_with_their_place),
        ON_EACH_DEVICE(bad_diagonals_are_named),
        ON_EACH_DEVICE(only_plain_csr_reads_back_unasked),
        ON_EACH_DEVICE(parts_share_a_huge_row_borrow_and_keep_to_the_limit),
        ON_EACH_DEVICE(a_failed_allocation_scatters_or_fails_and_never_leaks),
    };
    return cmocka_run_group_tests_name("forms", tests, NULL, NULL);
}
