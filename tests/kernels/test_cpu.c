/* What only a CPU has: instruction sets, teams of threads, and parallel scans and sorts.
 *
 * The conformance test runs every variant with the machine's widest instructions and its own number
 * of threads. This one runs the default sweep with each of the others. */
#include <stdlib.h>
#include <string.h>

#include "harness/conformance/shapes.h"
#include "harness/conformance/suite.h"
#include "kernels/common/parts.h"
#include "kernels/slices/cpu_layout.h"
#include "tests/kernels/suite.h"

/* Few enough that the shapes below are worth threads, and no divisor of anything. */
enum { THREADS = 7 };

static int32_t even(const spt_shape *s, int32_t row) {
    (void)row;
    return s->size;
}

/* The first, a middle and the last block row are dense, and the others nearly empty. */
static int32_t three_dense(const spt_shape *s, int32_t row) {
    const int32_t block_row = row / s->size;
    return block_row == 0 || block_row == 20 || block_row == (s->rows - 1) / s->size ? s->cols
                                                                                     : s->size;
}

/* The same with a first block row of one row, whose carries start above y. */
static int32_t three_dense_shifted(const spt_shape *s, int32_t row) {
    return three_dense(s, row + s->size - 1);
}

static int32_t from_the_left(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)s, (void)row, (void)length;
    return k;
}

static int32_t with_gaps(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)s, (void)length;
    return row + 2 * k + (row % 100 < 50 ? 0 : spt_draw((uint64_t)row, k, 2));
}

static int32_t anywhere(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)length;
    return spt_draw((uint64_t)row, k, s->cols);
}

static int32_t a_few_long(const spt_shape *s, int32_t row) {
    return row % 100 == 0 ? 25 * s->size + 1 : s->size + row % 3;
}

/* Rows leave the first range at different entries. At their second, they span just 16 bits in the
 * upper half of the matrix, and just more in the lower. */
static int32_t two_ranges(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    if (k == 1) {
        return row % 2 * (UINT16_MAX + (row >= s->rows / 2));
    }
    return (k < length / 2 + row % 2 ? 0 : s->cols / 2) + 20 * row + k;
}

static int32_t two_bands(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    return (k < length / 2 ? 0 : s->cols / 2) + 20 * row + k;
}

static const spt_shape shared_shapes[] = {
    {"one row for all threads", 1, 200000, even, anywhere, 30000, NULL},
    {"dense block rows", 125, 3001, three_dense, from_the_left, 3, NULL},
    {"long band", 4001, 4010, even, with_gaps, 5, NULL},
    {"many panels", 36000, 140000, even, anywhere, 1, NULL},
    {"shifted dense block rows", 126, 3001, three_dense_shifted, from_the_left, 3, NULL},
    {"two ranges", 1000, 140000, a_few_long, two_ranges, 18, NULL},
    {NULL, 0, 0, NULL, NULL, 0, NULL},
};

/* For the solves. The rows of these triangles have every length up to several of the widest vector.
 * Factorisations have one copy for all instruction sets. */
static const spt_shape vector_shapes[] = {{"dense", 70, 70, even, from_the_left, 70, NULL},
                                          {"jumbled", 120, 120, even, anywhere, 40, NULL},
                                          {NULL, 0, 0, NULL, NULL, 0, NULL}};

/* Its levels are wide enough for threads at the default grain. */
static const spt_shape level_shapes[] = {{"wide levels", 8000, 8000, even, anywhere, 3, NULL},
                                         {NULL, 0, 0, NULL, NULL, 0, NULL}};

/* Each shape is met in `types` of the precisions, in turn. Gives the first failure, and asserts
 * nothing, so that any thread may call it. */
static spt_status hold_sweep(const spt_suite *suite, spt_device *device, const spt_shape *shapes,
                             int types) {
    spt_variant_list list;
    spt_status status = spt_list_variants(NULL, SPT_CPU, suite->op, SPT_SWEEP_DEFAULT, &list);
    for (const spt_shape *s = shapes; status == SPT_OK && s->name != NULL; s++) {
        spt_matrix matrix = spt_shape_matrix(s);
        for (int turn = 0; status == SPT_OK && turn < types; turn++) {
            const spt_value_type type = SPT_F32 + (turn + (s - shapes)) % 4;
            void *fixture = NULL;
            status = suite->open(&fixture, device, &matrix, type);
            for (int i = 0; status == SPT_OK && i < list.count; i++) {
                const spt_status held = hold_to_suite(suite, fixture, &list.variants[i], false);
                if (held != SPT_OK && held != SPT_ERROR_DECLINED) {
                    status = SPT_FAIL(held, "%s in %s on '%s': %s",
                                      spt_variant_format(&list.variants[i]).text,
                                      spt_value_type_name(type), s->name, spt_last_error());
                }
            }
            suite->close(fixture);
        }
        spt_matrix_free(&matrix);
    }
    free(list.variants);
    return status;
}

static void keeps_promises_with(spt_isa isa) {
    spt_device *device = open_cpu(isa, 1);
    assert_ok(hold_sweep(&spt_spmv_suite, device, spt_shapes, 2));
    assert_ok(hold_sweep(&spt_sptrsv_suite, device, vector_shapes, 4));
    device->processors = THREADS;
    assert_ok(hold_sweep(&spt_spmv_suite, device, shared_shapes, 2));
    assert_ok(hold_sweep(&spt_sptrsv_suite, device, level_shapes, 1));
    spt_device_close(device);
}

static void plain_c_keeps_the_promises(void **state) {
    (void)state;
    keeps_promises_with(SPT_ISA_PLAIN);
}

static void avx2_keeps_the_promises(void **state) {
    (void)state;
    keeps_promises_with(SPT_ISA_AVX2);
}

static void avx512_keeps_the_promises(void **state) {
    (void)state;
    keeps_promises_with(SPT_ISA_AVX512);
}

/* The plans are cut for seven threads, and each call then gets one. */
static void works_inside_the_callers_parallel_region(void **state) {
    (void)state;
    const spt_suite *const scheduled[] = {&spt_sptrsv_suite, &spt_ilu0_suite, &spt_ic0_suite};
    int failures = 0;
#pragma omp parallel num_threads(2) reduction(+ : failures)
    {
        spt_device *device = NULL;
        spt_status status = spt_device_open(&device, "cpu");
        if (status == SPT_OK) {
            device->processors = THREADS;
            status = hold_sweep(&spt_spmv_suite, device, shared_shapes, 1);
        }
        for (int at = 0; status == SPT_OK && at < SPT_COUNT(scheduled); at++) {
            status = hold_sweep(scheduled[at], device, level_shapes, 1);
        }
        if (status != SPT_OK) {
            print_error("%s\n", spt_last_error());
            failures++;
        }
        spt_device_close(device);
    }
    assert_int_equal(failures, 0);
}

static spt_instance *instance_of(spt_device *device, const char *name, const spt_matrix *matrix) {
    const spt_problem problem = {.op = SPT_SPMV, .device = device, .matrix = *matrix};
    spt_variant variant;
    spt_instance *instance = NULL;
    assert_ok(spt_variant_parse(name, SPT_CPU, SPT_SPMV, &variant));
    assert_ok(spt_instance_create(&instance, &variant, &problem));
    return instance;
}

static int64_t bytes_of_slices(spt_device *device, int32_t cols) {
    spt_matrix matrix =
        spt_shape_matrix(&(spt_shape){"two bands", 800, cols, even, two_bands, 12, NULL});
    spt_instance *instance = instance_of(device, "slices", &matrix);
    const int64_t bytes = spt_instance_footprint(instance).bytes;
    spt_instance_destroy(instance);
    spt_matrix_free(&matrix);
    return bytes;
}

static void distant_ranges_cost_slices_only_a_base_for_each_step(void **state) {
    (void)state;
    const int64_t steps = 800 * 12 / 8;
    spt_device *device = open_cpu(SPT_ISA_PLAIN, 1);
    assert_int_equal(bytes_of_slices(device, 1000000), bytes_of_slices(device, 40000) + 4 * steps);
    spt_device_close(device);
}

/* So even that a window stays unsorted, though a slice's first or last row may be its shortest. */
static int32_t a_few_short(const spt_shape *s, int32_t row) {
    return row % 23 == 0 ? row % s->size : s->size;
}

static int32_t far_bands(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)length;
    return two_bands(s, row, k, s->size);
}

static int32_t band_and_a_stray(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    return k < s->size - 1 ? row + k : anywhere(s, row, k, length);
}

typedef enum slice_path { PLAIN_PATH, WIDE_PATH, BASED_PATH, NEAR_PATH } slice_path;

static slice_path path_of(const spt_cpu_slice *slice) {
    return slice->near_steps > 0        ? NEAR_PATH
           : spt_based_steps(slice) > 0 ? BASED_PATH
           : slice->plain_count > 0     ? PLAIN_PATH
                                        : WIDE_PATH;
}

/* Most of the slices must be straight and take that path, so that a new rule cannot empty it. */
static void hold_path(spt_device *device, const spt_shape *shape, slice_path path) {
    static const char *const names[] = {"slices", "slices:window=4096,gather=1"};
    spt_matrix matrix = spt_shape_matrix(shape);
    void *fixture = NULL;
    assert_ok(spt_spmv_suite.open(&fixture, device, &matrix, SPT_F64));
    for (int at = 0; at < SPT_COUNT(names); at++) {
        spt_instance *instance = instance_of(device, names[at], &matrix);
        const spt_cpu_slices *a = instance->state;
        const int64_t slices = a->starts[a->parts.count].slices;
        int64_t taken = 0;
        for (const spt_cpu_slice *slice = a->slices; slice < a->slices + slices; slice++) {
            taken += slice->kind == SPT_SLICE_STRAIGHT && path_of(slice) == path;
        }
        assert_in_range(taken, slices / 2, slices);
        assert_ok(hold_to_suite(&spt_spmv_suite, fixture, &instance->variant, false));
        spt_instance_destroy(instance);
    }
    spt_spmv_suite.close(fixture);
    spt_matrix_free(&matrix);
}

static void unsorted_slices_keep_the_promises_in_the_cache_and_from_memory(void **state) {
    (void)state;
    const spt_shape scattered = {"scattered", 4500, 200000, a_few_short, anywhere, 6, NULL};
    const spt_shape bands = {"far bands", 1000, 200000, a_few_short, far_bands, 6, NULL};
    spt_device *device = open_cpu(SPT_ISA_PLAIN, 1);
    spt_isa widest = SPT_ISA_PLAIN;
    assert_ok(spt_isa_choose(&widest));
    for (int isa = SPT_ISA_PLAIN; isa <= (int)widest; isa++) {
        device->isa = (spt_isa)isa;
        device->cache_bytes = 1 << 30;
        hold_path(device, &scattered, PLAIN_PATH);
        hold_path(device, &bands, BASED_PATH);
        device->cache_bytes = 1024;
        hold_path(device, &scattered, WIDE_PATH);
    }
    spt_device_close(device);
}

static void near_steps_keep_the_promises_in_l2_and_from_memory(void **state) {
    (void)state;
    spt_device *device = open_cpu(SPT_ISA_AVX512, 1);
    hold_path(device, &(spt_shape){"band", 1000, 200000, a_few_short, band_and_a_stray, 6, NULL},
              NEAR_PATH);
    device->cache_bytes = 1024;
    hold_path(device, &(spt_shape){"band", 18000, 200000, a_few_short, band_and_a_stray, 6, NULL},
              NEAR_PATH);
    spt_device_close(device);
}

static void threads_get_equal_entries_even_from_huge_rows(void **state) {
    (void)state;
    spt_matrix matrix = spt_shape_matrix(&shared_shapes[1]);
    const spt_pattern pattern = spt_pattern_of(&matrix);
    spt_instance owner = {.types = spt_types_of(SPT_F64),
                          .memory.device = open_cpu(SPT_ISA_PLAIN, THREADS)};
    spt_parts parts;
    assert_ok(spt_parts_cut(&owner, &pattern, THREADS, 1, &parts));
    for (int at = 0; at < THREADS; at++) {
        assert_in_range(parts.each[at].end_entry - parts.each[at].first_entry,
                        matrix.nnz / THREADS * 9 / 10, matrix.nnz / THREADS * 11 / 10);
    }
    spt_workspace_free(&owner.memory);
    spt_device_close(owner.memory.device);
    spt_matrix_free(&matrix);
}

static void a_small_matrix_gets_one_thread_and_a_large_one_all(void **state) {
    (void)state;
    const spt_device device = {.processors = 16};
    assert_int_equal(spt_threads_for(&device, 5000), 1);
    assert_int_equal(spt_threads_for(&device, 1000000), 16);
}

static int threads_of(const spt_shape *shape) {
    spt_device *device = open_cpu(SPT_ISA_PLAIN, THREADS);
    spt_matrix matrix = spt_shape_matrix(shape);
    spt_instance *instance = instance_of(device, "csr", &matrix);
    const int threads = spt_cpu_threads(instance);
    spt_instance_destroy(instance);
    spt_matrix_free(&matrix);
    spt_device_close(device);
    return threads;
}

static void few_entries_do_not_repay_passing_short_vectors_to_a_team(void **state) {
    (void)state;
    assert_int_equal(threads_of(&(spt_shape){"thin", 16383, 16383, even, anywhere, 2, NULL}), 1);
    assert_int_equal(threads_of(&(spt_shape){"long", 16384, 16384, even, anywhere, 2, NULL}),
                     THREADS);
    assert_int_equal(threads_of(&(spt_shape){"full", 16383, 16383, even, anywhere, 3, NULL}),
                     THREADS);
}

static void the_shapes_for_threads_get_them(void **state) {
    (void)state;
    for (const spt_shape *s = shared_shapes; s->name != NULL; s++) {
        assert_int_equal(threads_of(s), THREADS);
    }
}

/* The suite's y is never aligned, and its matrices fit in any cache. */
static void stores_that_pass_the_cache_arrive(void **state) {
    (void)state;
    enum { ROWS = 4001, COLS = 4010 };
    static _Alignas(SPT_LINE_BYTES) double y[ROWS];
    static double x[COLS];
    const double scalars[] = {2, 0};
    spt_device *device = open_cpu(SPT_ISA_AVX2, THREADS);
    spt_matrix matrix = spt_shape_matrix(&shared_shapes[2]);
    assert_ok(spt_isa_choose(&device->isa));
    device->cache_bytes = 1024;
    spt_instance *instance = instance_of(device, "pdia", &matrix);
    for (int col = 0; col < COLS; col++) {
        x[col] = col;
    }
    assert_ok(spt_product_run(
        instance,
        &(spt_operands){
            .alpha = scalars, .x = x, .beta = scalars + 1, .y = y, .dense = SPT_VECTOR_SHAPE}));
    for (int row = 0; row < ROWS; row++) {
        int sum = 0;
        for (int32_t e = matrix.row_ptr[row]; e < matrix.row_ptr[row + 1]; e++) {
            sum += matrix.col_idx[e];
        }
        assert_int_equal((int)y[row], 2 * sum);
    }
    spt_instance_destroy(instance);
    spt_matrix_free(&matrix);
    spt_device_close(device);
}

/* Reading a plan back indexes any piece that it keeps. Only the first offset is the pattern's. */
static void indexing_no_rows_reads_no_further_offset(void **state) {
    (void)state;
    spt_workspace memory = {.device = open_cpu(SPT_ISA_PLAIN, 1)};
    spt_pattern pattern = {.row_ptr = (const int32_t[]){0, -1, 0}};
    assert_ok(spt_pattern_index(&memory, &pattern));
    assert_int_equal(pattern.row_hint[0], 0);
    spt_workspace_free(&memory);
    spt_device_close(memory.device);
}

enum { COUNT = 100003 };

static void a_parallel_scan_adds_up_and_stops_at_the_limit(void **state) {
    (void)state;
    static int32_t values[COUNT + 1];
    spt_workspace memory = {.device = open_cpu(SPT_ISA_PLAIN, THREADS)};
    for (int i = 0; i < COUNT; i++) {
        values[i] = i;
    }
    assert_ok(spt_scan(&memory, values, COUNT, NULL));
    for (int64_t i = 0; i <= COUNT; i++) {
        assert_int_equal(values[i], spt_min(i * (i - 1) / 2, INT32_MAX));
    }
    spt_device_close(memory.device);
}

static void a_parallel_sort_is_stable(void **state) {
    (void)state;
    enum { BITS = 14 };
    spt_workspace memory = {.device = open_cpu(SPT_ISA_PLAIN, THREADS)};
    spt_pairs pairs;
    assert_ok(spt_take_pairs(&memory, &pairs, COUNT));
    for (int i = 0; i < COUNT; i++) {
        pairs.keys[i] = (uint32_t)spt_draw(1, i, 1 << BITS);
        pairs.items[i] = i;
    }
    assert_ok(spt_sort(&memory, &pairs, COUNT, BITS));
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(pairs.keys[i], spt_draw(1, pairs.items[i], 1 << BITS));
        assert_true(i == 0 || pairs.keys[i - 1] < pairs.keys[i] ||
                    (pairs.keys[i - 1] == pairs.keys[i] && pairs.items[i - 1] < pairs.items[i]));
    }
    spt_workspace_free(&memory);
    spt_device_close(memory.device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_c_keeps_the_promises),
        cmocka_unit_test(avx2_keeps_the_promises),
        cmocka_unit_test(avx512_keeps_the_promises),
        cmocka_unit_test(works_inside_the_callers_parallel_region),
        cmocka_unit_test(distant_ranges_cost_slices_only_a_base_for_each_step),
        cmocka_unit_test(unsorted_slices_keep_the_promises_in_the_cache_and_from_memory),
        cmocka_unit_test(near_steps_keep_the_promises_in_l2_and_from_memory),
        cmocka_unit_test(threads_get_equal_entries_even_from_huge_rows),
        cmocka_unit_test(a_small_matrix_gets_one_thread_and_a_large_one_all),
        cmocka_unit_test(few_entries_do_not_repay_passing_short_vectors_to_a_team),
        cmocka_unit_test(the_shapes_for_threads_get_them),
        cmocka_unit_test(stores_that_pass_the_cache_arrive),
        cmocka_unit_test(indexing_no_rows_reads_no_further_offset),
        cmocka_unit_test(a_parallel_scan_adds_up_and_stops_at_the_limit),
        cmocka_unit_test(a_parallel_sort_is_stable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
