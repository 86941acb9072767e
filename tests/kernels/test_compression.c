/* The paths that rest on the values: what they take, what they save, and that updates may leave
 * them and come back, on a GPU in a captured graph too. All values are whole numbers, so every
 * product is exact. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "tests/kernels/suite.h"

enum { ROWS = 3002, REACH = 4, SPOILT_EVERY = 701 };

/* A band of 3 x 3 blocks that is cut short, less one pair of entries in every few rows. */
static bool is_stored(int32_t row, int32_t col) {
    return abs(row / 3 - col / 3) <= REACH && (row + col) % 401 != 0;
}

typedef enum kind {
    ONE,
    FEW,
    HUNDRED,
    THOUSAND,
    IN_BF16,
    IN_F32,
    BY_ROWS,
    BY_COLUMNS,
    LAYERED,
    SYMMETRIC,
    HERMITIAN,
    ANY
} kind;

/* Odd, so that no narrower type holds a large one. */
static double drawn(int seed, int64_t key, int64_t count) {
    return (
        double)(2 * (int64_t)(spt_mix(spt_mix((uint64_t)seed) + (uint64_t)key) % (uint64_t)count) +
                1);
}

static spt_number value_for(kind of, int seed, int32_t row, int32_t col, spt_value_type type) {
    const bool is_double = spt_has_real_type(type, SPT_F64);
    const int64_t wide = is_double ? (int64_t)1 << 40 : 1 << 14;
    const double offset = is_double ? 0x1p30 : 0x1p10;
    const int64_t entry = (int64_t)row * ROWS + col;
    const int64_t pair = spt_max(row, col) * ROWS + spt_min(row, col);
    const double re[] = {[ONE] = offset + drawn(seed, 0, 9),
                         [FEW] = offset + drawn(seed, entry, 5),
                         [HUNDRED] = offset + drawn(seed, entry, 100),
                         [THOUSAND] = offset + drawn(seed, entry, 1000),
                         [IN_BF16] = ldexp(drawn(seed, entry, 128), (int)drawn(seed + 1, entry, 4)),
                         [IN_F32] = drawn(seed, entry, 1 << 14),
                         [BY_ROWS] = offset + drawn(seed, row, 1 << 12),
                         [BY_COLUMNS] = offset + drawn(seed, col, 1 << 12),
                         [LAYERED] = drawn(seed, row / 1000 * 100 + col - row, wide),
                         [SYMMETRIC] = drawn(seed, pair, wide),
                         [HERMITIAN] = drawn(seed, pair, wide),
                         [ANY] = drawn(seed, entry, wide)};
    return (spt_number){re[of], of == HERMITIAN ? (row > col) - (row < col) : 2};
}

typedef struct trial {
    spt_device *device;
    spt_matrix matrix;
    spt_instance *instance;
    spt_matrix given; /* that matrix on the device */
    void *x;
    void *y;
    spt_batch *graph; /* an update and a product, recorded with the first values */
} trial;

static void set_values(trial *t, kind of, int seed) {
    spt_matrix *a = &t->matrix;
    a->nnz = a->row_ptr[0] = 0;
    for (int32_t row = 0; row < ROWS; a->row_ptr[++row] = a->nnz) {
        for (int32_t col = (int32_t)spt_max(row - 3 * (REACH + 1), 0);
             col < spt_min(row + 3 * (REACH + 1), ROWS); col++) {
            if (is_stored(row, col)) {
                spt_value_set(a->type, a->values, a->nnz, value_for(of, seed, row, col, a->type));
                a->col_idx[a->nnz++] = col;
            }
        }
    }
}

static void spoil_some(trial *t) {
    static const double outliers[] = {-0.0, NAN, INFINITY, 0.0, 12345, -INFINITY};
    for (int32_t e = 0; e < t->matrix.nnz; e += SPOILT_EVERY) {
        spt_value_set(t->matrix.type, t->matrix.values, e,
                      (spt_number){outliers[e / SPOILT_EVERY % SPT_COUNT(outliers)], 0});
    }
}

static trial open_on(const char *device, spt_value_type type) {
    trial t = {.instance = NULL};
    if (spt_device_open(&t.device, device) != SPT_OK) {
        skip();
    }
    assert_ok(spt_matrix_alloc(&t.matrix, ROWS, ROWS, (int64_t)ROWS * 3 * (2 * REACH + 1), type));
    assert_ok(spt_device_alloc(t.device, &t.x, ROWS * spt_value_bytes(type)));
    assert_ok(spt_device_alloc(t.device, &t.y, ROWS * spt_value_bytes(type)));
    return t;
}

static trial open_trial(spt_isa isa, int threads, spt_value_type type) {
    const trial t = open_on("cpu", type);
    t.device->isa = isa < t.device->isa ? isa : t.device->isa;
    t.device->processors = threads;
    return t;
}

static void forget_conversion(trial *t) {
    spt_batch_destroy(t->graph);
    spt_instance_destroy(t->instance);
    spt_matrix_release(t->device, &t->given);
    t->graph = NULL;
}

static void close_trial(trial *t) {
    forget_conversion(t);
    spt_device_free(t->device, t->x);
    spt_device_free(t->device, t->y);
    spt_matrix_free(&t->matrix);
    spt_device_close(t->device);
}

static spt_status convert(trial *t, const char *name, bool constant_values) {
    spt_variant variant;
    const bool is_spmm = strstr(name, "vectors=") != NULL; /* of one column */
    const spt_operation *op = is_spmm ? SPT_SPMM : SPT_SPMV;
    forget_conversion(t);
    assert_ok(spt_variant_parse(name, t->device->kind, op, &variant));
    assert_ok(spt_matrix_upload(t->device, &t->matrix, t->matrix.type, &t->given));
    return spt_instance_create(
        &t->instance, &variant,
        &(spt_problem){.op = op,
                       .arguments = spt_product_arguments(is_spmm, SPT_ROW_MAJOR, SPT_NO_TRANSPOSE),
                       .device = t->device,
                       .matrix = t->given,
                       .constant_values = constant_values});
}

static spt_status multiply(const trial *t) {
    const spt_value_type type = t->matrix.type;
    const spt_scalar scalars[] = {spt_scalar_of(type, 2, 0), spt_scalar_of(type, -1, 0)};
    return spt_product_run(t->instance,
                           &(spt_operands){scalars, t->x, scalars + 1, t->y, SPT_VECTOR_SHAPE});
}

static spt_status update_and_multiply(void *argument) {
    const trial *t = argument;
    SPT_TRY(spt_instance_update_values(t->instance, t->given.values));
    return multiply(t);
}

/* y = 2 A x - y, with a few infinite x, and by the graph if there is one. A real result must be the
 * same even where it is infinite. */
static void assert_product(const trial *t) {
    static spt_scalar x[ROWS];
    static spt_scalar y[ROWS];
    const spt_matrix *a = &t->matrix;
    const int64_t bytes = ROWS * spt_value_bytes(a->type);
    double us = 0;
    for (int32_t i = 0; i < ROWS; i++) {
        spt_value_set(a->type, x, i,
                      (spt_number){i % 499 == 0 ? INFINITY : (double)(i % 5 - 2), i % 3 - 1});
        spt_value_set(a->type, y, i, (spt_number){i % 7, 0});
    }
    assert_ok(spt_device_copy(t->device, t->x, x, bytes));
    assert_ok(spt_device_copy(t->device, t->y, y, bytes));
    assert_ok(t->graph != NULL ? spt_batch_time(t->graph, 1, &us) : multiply(t));
    assert_ok(spt_device_read(t->device, y, t->y, bytes));
    for (int32_t row = 0; row < ROWS; row++) {
        spt_number right = {-(row % 7), 0};
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const spt_number u = spt_value_get(a->type, a->values, e);
            const spt_number v = spt_value_get(a->type, x, a->col_idx[e]);
            right.re += 2 * (u.re * v.re - (spt_is_complex(a->type) ? u.im * v.im : 0));
            right.im += spt_is_complex(a->type) ? 2 * (u.re * v.im + u.im * v.re) : 0;
        }
        const spt_number found = spt_value_get(a->type, y, row);
        const bool is_finite = isfinite(right.re + right.im);
        const bool is_equal = found.re == right.re && found.im == right.im;
        const bool may_differ = isnan(right.re) || (!is_finite && spt_is_complex(a->type));
        if (may_differ ? isfinite(found.re + found.im) : !is_equal) {
            fail_msg("%s in %s, %s, %d threads: y[%d] is %.17g%+gi, not %.17g%+gi",
                     spt_variant_format(&t->instance->variant).text, spt_value_type_name(a->type),
                     spt_isa_name(t->device->isa), t->device->processors, row, found.re, found.im,
                     right.re, right.im);
        }
    }
}

static void assert_state(const trial *t, bool is_compressed, const char *when) {
    bool is_found_compressed = false;
    assert_product(t);
    assert_ok(spt_instance_is_compressed(t->instance, &is_found_compressed));
    if (is_found_compressed != is_compressed) {
        fail_msg("%s in %s is %s %s", spt_variant_format(&t->instance->variant).text,
                 spt_value_type_name(t->matrix.type), is_compressed ? "plain" : "compressed", when);
    }
}

static void assert_after_update(const trial *t, bool is_compressed, const char *when) {
    assert_ok(spt_device_copy(t->device, t->given.values, t->matrix.values,
                              t->matrix.nnz * spt_value_bytes(t->matrix.type)));
    assert_state(t, is_compressed, when);
}

typedef struct path {
    const char *variant;
    kind takes;
    bool bears_outliers;
} path;

static const path paths[] = {{"slices:coded=1", ONE, true},
                             {"slices:coded=2", FEW, true},
                             {"slices:coded=2", HUNDRED, true},
                             {"slices:gather=1,coded=2", THOUSAND, true},
                             {"slices:coded=2", IN_BF16, true},
                             {"slices:coded=1", IN_F32, true},
                             {"slices:coded=1", BY_ROWS, false},
                             {"slices:coded=1", BY_COLUMNS, false},
                             {"panels:coded=1", ONE, true},
                             {"panels:kib=16,coded=2", HUNDRED, true},
                             {"panels:coded=1", IN_F32, true},
                             {"panels:coded=1", BY_ROWS, false},
                             {"panels:coded=1", BY_COLUMNS, false},
                             {"pdia:coded=1", ONE, true},
                             {"pdia:coded=2", FEW, true},
                             {"pdia:coded=2", THOUSAND, true},
                             {"pdia:coded=1", BY_COLUMNS, false},
                             {"pdia:pairs=1", LAYERED, false},
                             {"bcsr:coded=2", ONE, true},
                             {"bcsr:blocksize=8,coded=2", HUNDRED, true},
                             {"bcsr:coded=1", IN_F32, true},
                             {"dia:symmetric=1", SYMMETRIC, false},
                             {"dia:symmetric=1", HERMITIAN, false},
                             {"sbcsr", SYMMETRIC, false},
                             {"sbcsr", HERMITIAN, false},
                             {"sbcsr:blocksize=2", HERMITIAN, false},
                             {"sbcsr:blocksize=6", SYMMETRIC, false},
                             {"sbcsr:blocksize=7", HERMITIAN, false}};

static const path gpu_paths[] = {{"slices:coded=1", ONE, true},
                                 {"slices:coded=1", HUNDRED, true},
                                 {"slices:depth=4,coded=1", THOUSAND, true},
                                 {"slices:coded=1", IN_BF16, true},
                                 {"slices:coded=1", IN_F32, true},
                                 {"slices:coded=1", BY_ROWS, false},
                                 {"slices:coded=1", BY_COLUMNS, false},
                                 {"panels:coded=1", ONE, true},
                                 {"panels:coded=1", HUNDRED, true},
                                 {"panels:coded=1", THOUSAND, true},
                                 {"panels:coded=1", IN_F32, true},
                                 {"panels:coded=1", BY_ROWS, false},
                                 {"panels:coded=1", BY_COLUMNS, false},
                                 {"pdia:pairs=1", LAYERED, false},
                                 {"dia:rows=1", LAYERED, true},
                                 {"dia:vectors=2,rows=1", LAYERED, true},
                                 {"dia:coded=1", ONE, true},
                                 {"dia:coded=1", IN_F32, true},
                                 {"hdia:coded=1", THOUSAND, true},
                                 {"bcsr:coded=1", ONE, true},
                                 {"bcsr:blocksize=8,coded=1", HUNDRED, true},
                                 {"bcsr:coded=1", IN_BF16, true},
                                 {"bcsr:coded=1", IN_F32, true},
                                 {"dia:symmetric=1", SYMMETRIC, false},
                                 {"dia:symmetric=1", HERMITIAN, false},
                                 {"sbcsr", SYMMETRIC, false},
                                 {"sbcsr", HERMITIAN, false},
                                 {"sbcsr:blocksize=2,depth=4", HERMITIAN, false},
                                 {"sbcsr:blocksize=6", SYMMETRIC, false},
                                 {"sbcsr:blocksize=7", HERMITIAN, false}};

static bool has_type(const path *p, spt_value_type type) {
    return p->takes != IN_F32 || spt_has_real_type(type, SPT_F64);
}

static void follow_updates(trial *t, const path *p) {
    set_values(t, p->takes, 1);
    if (convert(t, p->variant, false) != SPT_OK) {
        fail_msg("%s in %s: %s", p->variant, spt_value_type_name(t->matrix.type), spt_last_error());
    }
    assert_state(t, true, "at first");
    assert_ok(spt_batch_record(&t->graph, t->device, (spt_work){update_and_multiply, t}, 1));
    spoil_some(t);
    assert_after_update(t, p->bears_outliers, "with outliers");
    set_values(t, ANY, 2);
    assert_after_update(t, false, "with any values");
    set_values(t, p->takes, 3);
    assert_after_update(t, true, "with suitable values again");
}

static void updates_leave_each_path_and_come_back(void **state) {
    (void)state;
    for (int at = 0; at < SPT_COUNT(paths); at++) {
        for (int turn = 0; turn < 12; turn++) {
            const spt_value_type type = SPT_F32 + turn % 4;
            if (has_type(&paths[at], type)) {
                trial t = open_trial((spt_isa)(turn / 4), (at + turn) % 3 == 0 ? 1 : 3, type);
                follow_updates(&t, &paths[at]);
                close_trial(&t);
            }
        }
    }
}

static void updates_in_a_graph_leave_it_and_come_back(void **state) {
    for (spt_value_type type = SPT_F32; type <= SPT_C128; type++) {
        if (has_type(*state, type)) {
            trial t = open_on("cuda", type);
            follow_updates(&t, *state);
            close_trial(&t);
        }
    }
}

static void it_takes_only_its_values_and_keeps_less_of_constant_ones(void **state) {
    const path *p = *state;
    trial t = open_on("cuda", SPT_F64);
    set_values(&t, ANY, 1);
    assert_int_equal(convert(&t, p->variant, false), SPT_ERROR_DECLINED);
    set_values(&t, p->takes, 1);
    assert_ok(convert(&t, p->variant, false));
    const int64_t with_updates = spt_instance_footprint(t.instance).bytes;
    assert_ok(convert(&t, p->variant, true));
    assert_state(&t, true, "with constant values");
    assert_in_range(spt_instance_footprint(t.instance).bytes, 1,
                    with_updates - (int64_t)7 * t.matrix.nnz);
    ((double *)t.matrix.values)[t.matrix.row_ptr[ROWS / 7] + 1] = NAN;
    if (convert(&t, p->variant, true) == SPT_OK) {
        assert_state(&t, true, "with one NaN");
    } else {
        assert_false(p->bears_outliers);
    }
    close_trial(&t);
}

static void one_unequal_image_is_found_before_a_gpu_converts(void **state) {
    (void)state;
    trial t = open_on("cuda", SPT_C128);
    for (kind of = SYMMETRIC; of <= HERMITIAN; of++) {
        set_values(&t, of, 1);
        ((double *)t.matrix.values)[(int64_t)2 * (t.matrix.row_ptr[ROWS / 7] + 1)] += 1;
        assert_int_equal(convert(&t, "sbcsr", false), SPT_ERROR_DECLINED);
        assert_non_null(strstr(spt_last_error(), "neither symmetric"));
    }
    close_trial(&t);
}

static int test_gpu_paths(void) {
    enum { PATHS = SPT_COUNT(gpu_paths) };
    static char names[2 * PATHS][2 * SPT_VARIANT_NAME_BYTES];
    struct CMUnitTest tests[2 * PATHS];
    for (int at = 0; at < 2 * PATHS; at++) {
        const path *p = &gpu_paths[at / 2];
        const struct CMUnitTest kinds[] = {
            cmocka_unit_test(updates_in_a_graph_leave_it_and_come_back),
            cmocka_unit_test(it_takes_only_its_values_and_keeps_less_of_constant_ones)};
        tests[at] = kinds[at % 2];
        (void)snprintf(names[at], sizeof names[at], "cuda/%s/kind %d/%s", p->variant, p->takes,
                       tests[at].name);
        tests[at].name = names[at];
        tests[at].initial_state = (void *)p;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}

static void each_path_declines_values_that_do_not_suit_it(void **state) {
    (void)state;
    trial t = open_trial(SPT_ISA_AVX512, 2, SPT_F64);
    set_values(&t, ANY, 1);
    for (int at = 0; at < SPT_COUNT(paths); at++) {
        assert_int_equal(convert(&t, paths[at].variant, false), SPT_ERROR_DECLINED);
    }
    set_values(&t, HUNDRED, 1);
    assert_int_equal(convert(&t, "slices:coded=1", false), SPT_ERROR_DECLINED);
    memset(t.matrix.values, 0, (size_t)t.matrix.nnz * sizeof(double));
    assert_int_equal(convert(&t, "sbcsr", false), SPT_ERROR_DECLINED);
    close_trial(&t);
}

/* The limits leave room for columns, padding and fill, but never for a wider code. */
static void constant_values_keep_only_their_compressed_form(void **state) {
    (void)state;
    static const struct {
        const char *variant;
        kind takes;
        double max_bytes; /* for each entry */
    } sizes[] = {{"panels:coded=1", ONE, 4.6},        {"panels:coded=1", BY_COLUMNS, 5.1},
                 {"panels:coded=2", HUNDRED, 5.7},    {"panels:coded=2", THOUSAND, 7.6},
                 {"panels:coded=1", IN_BF16, 6.7},    {"panels:coded=1", IN_F32, 8.7},
                 {"slices:coded=1", ONE, 3.2},        {"pdia:pairs=1", LAYERED, 1.3},
                 {"dia:symmetric=1", SYMMETRIC, 4.7}, {"sbcsr", SYMMETRIC, 5.2}};
    trial t = open_trial(SPT_ISA_AVX512, 1, SPT_F64);
    for (int at = 0; at < SPT_COUNT(sizes); at++) {
        set_values(&t, sizes[at].takes, 1);
        assert_ok(convert(&t, sizes[at].variant, true));
        assert_product(&t);
        assert_in_range(spt_instance_footprint(t.instance).bytes, 1,
                        sizes[at].max_bytes * t.matrix.nnz);
    }
    close_trial(&t);
}

/* One NaN escapes the sample, and spoils every path that has no list of exceptions. */
static void constant_values_that_fool_the_sample_stay_plain(void **state) {
    (void)state;
    trial t = open_trial(SPT_ISA_AVX512, 3, SPT_F64);
    for (int at = 0; at < SPT_COUNT(paths); at++) {
        set_values(&t, paths[at].takes, 1);
        ((double *)t.matrix.values)[t.matrix.row_ptr[ROWS / 7] + 1] = NAN;
        assert_ok(convert(&t, paths[at].variant, true));
        assert_product(&t);
        assert_true(paths[at].bears_outliers ||
                    spt_instance_footprint(t.instance).bytes > (int64_t)8 * t.matrix.nnz);
    }
    close_trial(&t);
}

/* Every third entry of the band is left, so its diagonals are too sparse for plain values. */
static void a_placeholder_value_gets_no_pairs_on_sparse_diagonals(void **state) {
    (void)state;
    trial t = open_trial(SPT_ISA_AVX512, 1, SPT_F64);
    spt_matrix *a = &t.matrix;
    t.device->cache_bytes = 1;
    a->nnz = a->row_ptr[0] = 0;
    for (int32_t row = 0; row < ROWS; a->row_ptr[++row] = a->nnz) {
        for (int32_t col = row; col < spt_min(row + 20, ROWS); col++) {
            a->col_idx[a->nnz] = col;
            ((double *)a->values)[a->nnz] = 1;
            a->nnz += col % 3 == 0;
        }
    }
    assert_int_equal(convert(&t, "pdia:pairs=1", false), SPT_ERROR_DECLINED);
    assert_ok(convert(&t, "pdia:pairs=1", true));
    assert_product(&t);
    close_trial(&t);
}

/* Summed first, x would overflow; and a unit far below the factors would make it vanish. */
static void scale_by_row_factors(trial t) {
    static const float cases[][2] = {{0x1p-20F, 0x1p127F}, {0x1p20F, 0x1p-140F}};
    static float x[ROWS];
    static float y[ROWS];
    const float scalars[] = {1, 0};
    set_values(&t, ONE, 1);
    for (int at = 0; at < SPT_COUNT(cases); at++) {
        for (int32_t row = 0; row < ROWS; row++) {
            x[row] = cases[at][1];
            for (int32_t e = t.matrix.row_ptr[row]; e < t.matrix.row_ptr[row + 1]; e++) {
                ((float *)t.matrix.values)[e] = cases[at][0] * (float)(row + 1);
            }
        }
        assert_ok(convert(&t, "slices:coded=1", true));
        assert_ok(spt_device_copy(t.device, t.x, x, sizeof x));
        assert_ok(spt_product_run(
            t.instance, &(spt_operands){scalars, t.x, scalars + 1, t.y, SPT_VECTOR_SHAPE}));
        assert_ok(spt_device_read(t.device, y, t.y, sizeof y));
        for (int32_t row = 0; row < ROWS; row++) {
            const int32_t length = t.matrix.row_ptr[row + 1] - t.matrix.row_ptr[row];
            assert_true(y[row] == cases[at][0] * cases[at][1] * (float)((row + 1) * length));
        }
    }
    close_trial(&t);
}

static void row_factors_neither_overflow_nor_underflow(void **state) {
    (void)state;
    scale_by_row_factors(open_trial(SPT_ISA_AVX512, 1, SPT_F32));
}

static void nor_do_they_on_a_gpu(void **state) {
    (void)state;
    scale_by_row_factors(open_on("cuda", SPT_F32));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_leave_each_path_and_come_back),
        cmocka_unit_test(each_path_declines_values_that_do_not_suit_it),
        cmocka_unit_test(constant_values_keep_only_their_compressed_form),
        cmocka_unit_test(constant_values_that_fool_the_sample_stay_plain),
        cmocka_unit_test(a_placeholder_value_gets_no_pairs_on_sparse_diagonals),
        cmocka_unit_test(row_factors_neither_overflow_nor_underflow),
        cmocka_unit_test(nor_do_they_on_a_gpu),
        cmocka_unit_test(one_unequal_image_is_found_before_a_gpu_converts),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL) + test_gpu_paths();
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
