/* That the named formats are laid out as published, and decline when they should. Expected arrays
 * are worked out by hand. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/conformance/shapes.h"
#include "kernels/csr5/csr5.h"
#include "kernels/dia/dia.h"
#include "kernels/instance.h"
#include "kernels/sellp/sellp.h"
#include "kernels/slices/slices.h"
#include "tests/kernels/suite.h"

#define assert_array(array, ...)                                                                   \
    do {                                                                                           \
        const __typeof__(*(array)) wanted[] = {__VA_ARGS__};                                       \
        assert_memory_equal(array, wanted, sizeof wanted);                                         \
    } while (0)

/*  | 1 2 . . . |
 *  | . . . . . |
 *  | 3 . 4 5 . |
 *  | . . . 6 . |
 *  | . 7 8 9 10|  */
static int32_t row_ptr[] = {0, 2, 2, 5, 6, 10};
static int32_t col_idx[] = {0, 1, 0, 2, 3, 3, 1, 2, 3, 4};
static double values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
static const spt_matrix example = {5, 5, 10, SPT_F64, row_ptr, col_idx, values};

static spt_status convert(spt_device_kind kind, const char *name, const spt_matrix *matrix,
                          spt_value_type type, spt_instance **instance) {
    spt_problem problem = {.op = SPT_SPMV, .device = device_of_kind(kind)};
    spt_variant variant;
    assert_ok(spt_variant_parse(name, kind, SPT_SPMV, &variant));
    assert_ok(spt_matrix_upload(problem.device, matrix, type, &problem.matrix));
    const spt_status status = spt_instance_create(instance, &variant, &problem);
    spt_matrix_release(problem.device, &problem.matrix);
    return status;
}

static spt_status convert_shape(spt_device_kind kind, const char *name, const char *shape_name,
                                spt_instance **instance) {
    (void)device_of_kind(kind); /* skips before anything is allocated */
    spt_matrix matrix = spt_shape_matrix(shape_named(shape_name));
    const spt_status status = convert(kind, name, &matrix, SPT_F64, instance);
    spt_matrix_free(&matrix);
    return status;
}

static void csr5_transposes_tiles_and_maps_past_empty_rows(void **state) {
    (void)state;
    spt_instance *instance = NULL; /* c128 has an omega of 2 on a CPU: one tile of 8, a tail of 2 */
    assert_ok(convert(SPT_CPU, "csr5:sigma=4", &example, SPT_C128, &instance));
    const spt_csr5_layout *a = instance->state;
    assert_array(a->col_idx, 0, 3, 1, 3, 0, 1, 2, 2, 3, 4);
    assert_array(a->tile_ptr, 0 | SPT_CSR5_FLAG, 4 | SPT_CSR5_FLAG, 5);
    assert_array(a->empty_offset, 0, 2, 3, 4, 0);
    /* From the lowest bit: y_offset (3 bits), seg_offset (1), row starts (4). */
    assert_array(a->tile_desc, 0 | 0x5 << 4, 2 | 0x6 << 4);
    spt_instance_destroy(instance);
}

static void sellp_pads_slices_to_the_alignment(void **state) {
    (void)state;
    spt_instance *instance = NULL;
    assert_ok(convert(SPT_CPU, "sellp:blocksize=2,alignment=2", &example, SPT_F64, &instance));
    const spt_sellp_layout *a = instance->state;
    assert_array(a->slice_ptr, 0, 4, 12, 20);
    assert_array(a->col_idx, 0, -1, 1, -1, 0, 3, 2, -1, 3, -1, -1, -1, 1, -1, 2, -1, 3, -1, 4, -1);
    spt_instance_destroy(instance);
}

static void sellp_sorts_a_window_by_falling_length(void **state) {
    (void)state;
    spt_instance *instance = NULL;
    assert_ok(convert(SPT_CPU, "sellp:blocksize=2,window=256", &example, SPT_F64, &instance));
    const spt_sellp_layout *a = instance->state;
    assert_array(a->row_at, 4, 2, 0, 3, 1);
    assert_array(a->slice_ptr, 0, 8, 12, 12);
    spt_instance_destroy(instance);
}

static void dia_stores_ascending_diagonals_at_a_pitch_of_32(void **state) {
    (void)state;
    spt_instance *instance = NULL;
    assert_ok(convert(SPT_CPU, "dia", &example, SPT_F64, &instance));
    const spt_dia_layout *a = instance->state;
    const double *stored = instance->values.array;
    assert_array(a->offsets, -3, -2, -1, 0, 1);
    assert_array(stored + 32, 0, 0, 3, 0, 8);
    assert_array(stored + 96, 1, 0, 4, 6, 10);
    spt_instance_destroy(instance);
}

static void formats_that_would_blow_up_decline(void **state) {
    const spt_device_kind kind = *(const spt_device_kind *)*state;
    spt_instance *instance = NULL;
    assert_int_equal(convert_shape(kind, "dia", "scattered", &instance), SPT_ERROR_DECLINED);
    assert_non_null(strstr(spt_last_error(), "diagonals"));
    assert_int_equal(convert_shape(kind, "ell", "huge rows", &instance), SPT_ERROR_DECLINED);
    assert_non_null(strstr(spt_last_error(), "slots for each entry"));
}

static void bcsr_finds_the_edge_despite_a_dense_block_row(void **state) {
    (void)state;
    const struct {
        const char *shape;
        int edge;
    } cases[] = {{"blocks of 2", 2}, {"blocks of 3, cut short", 3},
                 {"blocks of 5", 5}, {"blocks of 6", 6},
                 {"blocks of 7", 7}, {"blocks of 8", 8}};
    spt_instance *instance = NULL;
    for (int i = 0; i < SPT_COUNT(cases); i++) {
        assert_ok(convert_shape(SPT_CUDA, "bcsr", cases[i].shape, &instance));
        assert_int_equal(((const spt_slices_layout *)instance->state)->edge, cases[i].edge);
        spt_instance_destroy(instance);
    }
    assert_int_equal(convert_shape(SPT_CUDA, "bcsr", "scattered", &instance), SPT_ERROR_DECLINED);
}

enum { BLOCK_ROWS = 40 };

/* Three diagonals of blocks with gaps between them, less the first `shift` rows and columns. */
static spt_matrix block_band(int edge, int shift) {
    const int32_t rows = BLOCK_ROWS * edge - shift;
    spt_matrix a;
    assert_ok(spt_matrix_alloc(&a, rows, rows, (int64_t)rows * 3 * edge, SPT_F64));
    a.nnz = a.row_ptr[0] = 0;
    for (int32_t row = 0; row < rows; a.row_ptr[++row] = a.nnz) {
        for (int32_t col = 0; col < rows; col++) {
            const int distance = abs((row + shift) / edge - (col + shift) / edge);
            if (distance == 0 || distance == 2) {
                ((double *)a.values)[a.nnz] = 1 + row + col;
                a.col_idx[a.nnz++] = col;
            }
        }
    }
    return a;
}

/* Also checks a product, which is exact. An infinite x just past the first block shows whether fill
 * is multiplied. */
static int64_t slots_for_block_band(spt_device_kind kind, const char *name, int edge, int shift) {
    spt_device *device = device_of_kind(kind);
    spt_matrix a = block_band(edge, shift);
    const size_t bytes = (size_t)a.rows * sizeof(double);
    const double scalars[] = {1, 0};
    double given[BLOCK_ROWS * SPT_LAST_EDGE] = {0};
    double found[BLOCK_ROWS * SPT_LAST_EDGE];
    void *x = NULL;
    void *y = NULL;
    spt_instance *instance = NULL;
    for (int32_t col = 0; col < a.cols; col++) {
        given[col] = col == edge - shift ? HUGE_VAL : 1 + col;
    }
    assert_ok(convert(kind, name, &a, SPT_F64, &instance));
    assert_ok(spt_device_alloc(device, &x, bytes));
    assert_ok(spt_device_alloc(device, &y, bytes));
    assert_ok(spt_device_copy(device, x, given, bytes));
    assert_ok(
        spt_product_run(instance, &(spt_operands){scalars, x, scalars + 1, y, SPT_VECTOR_SHAPE}));
    assert_ok(spt_device_read(device, found, y, bytes));
    for (int32_t row = 0; row < a.rows; row++) {
        double sum = 0;
        for (int32_t e = a.row_ptr[row]; e < a.row_ptr[row + 1]; e++) {
            sum += (1 + row + a.col_idx[e]) * given[a.col_idx[e]];
        }
        assert_true(found[row] == sum);
    }
    const int64_t slots = instance->values.slots;
    spt_device_free(device, x);
    spt_device_free(device, y);
    spt_instance_destroy(instance);
    spt_matrix_free(&a);
    return slots;
}

static void shifted_blocks_take_as_few_slots_as_aligned_ones(void **state) {
    const spt_device_kind kind = *(const spt_device_kind *)*state;
    const char *const kernels[] = {"bcsr", "sbcsr"};
    for (int k = 0; k < SPT_COUNT(kernels); k++) {
        for (int edge = SPT_FIRST_EDGE; edge <= SPT_LAST_EDGE; edge++) {
            char forced[32];
            (void)snprintf(forced, sizeof forced, "%s:blocksize=%d", kernels[k], edge);
            const int64_t aligned = slots_for_block_band(kind, forced, edge, 0);
            for (int shift = 0; shift < edge; shift++) {
                assert_int_equal(slots_for_block_band(kind, forced, edge, shift), aligned);
                assert_int_equal(slots_for_block_band(kind, kernels[k], edge, shift), aligned);
            }
        }
    }
}

/* Rows 0 to 99 lie in eight bands, and the rest in nine. */
static void only_slices_that_eight_ranges_cannot_cover_are_wide(void **state) {
    (void)state;
    spt_instance *instance = NULL;
    spt_slice slices[7];
    assert_ok(convert_shape(SPT_CUDA, "slices:window=32", "distant bands", &instance));
    const spt_slices_layout *a = instance->state;
    assert_int_equal(a->count, SPT_COUNT(slices));
    assert_ok(spt_device_read(instance->device, slices, a->slices, sizeof slices));
    for (int i = 0; i < a->count; i++) {
        assert_int_equal(slices[i].first_high_step >= 0, i >= 3);
    }
    spt_instance_destroy(instance);
}

static void panels_decline_rows_with_columns_to_themselves(void **state) {
    (void)state;
    (void)device_of_kind(SPT_CUDA);
    enum { ROWS = 1000, LENGTH = 200, NNZ = ROWS * LENGTH };
    spt_instance *instance = NULL;
    spt_matrix a;
    assert_ok(spt_matrix_alloc(&a, ROWS, NNZ, NNZ, SPT_F64));
    a.row_ptr[0] = 0;
    for (int32_t e = 0; e < NNZ; e++) {
        a.row_ptr[e / LENGTH + 1] = e + 1;
        a.col_idx[e] = e;
        ((double *)a.values)[e] = 1;
    }
    assert_int_equal(convert(SPT_CUDA, "panels", &a, SPT_F64, &instance), SPT_ERROR_DECLINED);
    assert_non_null(strstr(spt_last_error(), "to themselves"));
    spt_matrix_free(&a);
}

static void every_variant_has_one_name_that_parses_back(void **state) {
    (void)state;
    for (const spt_kernel *const *kernel = spt_kernels; *kernel != NULL; kernel++) {
        const spt_variant_list list = variants_of(*kernel, SPT_SWEEP_EXHAUSTIVE);
        for (int i = 0; i < list.count; i++) {
            spt_variant parsed;
            assert_ok(spt_variant_parse(spt_variant_format(&list.variants[i]).text,
                                        (*kernel)->device, (*kernel)->op, &parsed));
            assert_ptr_equal(parsed.kernel, *kernel);
            assert_memory_equal(parsed.parameters, list.variants[i].parameters,
                                sizeof parsed.parameters);
        }
        free(list.variants);
    }
}

static void names_drop_defaults_and_errors_give_the_choices(void **state) {
    (void)state;
    spt_variant variant;
    assert_ok(
        spt_variant_parse("sellp:window=0,alignment=4,blocksize=64", SPT_CPU, SPT_SPMV, &variant));
    assert_string_equal(spt_variant_format(&variant).text, "sellp:blocksize=64,alignment=4");
    const char *const bad[][2] = {{"sell", "csr5, sellp"},
                                  {"sellp:size=4", "blocksize, alignment, window"},
                                  {"sellp:alignment=3", "1, 2, 4, 8, 16, 32"},
                                  {"sellp:alignment", "name=value"},
                                  {"sellp:window=0,window=0", "twice"},
                                  {"sellp:blocksize=256,alignment=8", "at most 1024"}};
    for (int i = 0; i < SPT_COUNT(bad); i++) {
        assert_int_equal(spt_variant_parse(bad[i][0], SPT_CPU, SPT_SPMV, &variant),
                         SPT_ERROR_INVALID);
        assert_non_null(strstr(spt_last_error(), bad[i][1]));
    }
}

static const spt_types *const real_types = SPT_TYPE_LIST(SPT_REAL_TYPES);
static const spt_types *const complex_types = SPT_TYPE_LIST(SPT_COMPLEX_TYPES);

static void types_that_a_kernel_does_not_list_are_declined(void **state) {
    (void)state;
    static const struct {
        spt_value_type vector, compute;
        const char *reason;
    } cases[] = {{SPT_F32, SPT_F32, "it has no f64 storage with f32 vectors and f32 sums"},
                 {SPT_F64, SPT_F32, "it has no f64 storage with f64 vectors and f32 sums"}};
    spt_problem problem = {.op = SPT_SPMV, .device = device_of_kind(SPT_CPU), .matrix = example};
    spt_instance *instance = NULL;
    spt_variant variant;
    assert_ok(spt_variant_parse("csr", SPT_CPU, SPT_SPMV, &variant));
    for (int at = 0; at < SPT_COUNT(cases); at++) {
        problem.vector_type = cases[at].vector;
        problem.compute_type = cases[at].compute;
        assert_int_equal(spt_instance_create(&instance, &variant, &problem), SPT_ERROR_DECLINED);
        assert_string_equal(spt_last_error(), cases[at].reason);
    }

    spt_kernel kernel = *variant.kernel;
    kernel.types = complex_types;
    variant.kernel = &kernel;
    problem.vector_type = problem.compute_type = SPT_F64;
    assert_int_equal(spt_instance_create(&instance, &variant, &problem), SPT_ERROR_DECLINED);
    assert_string_equal(spt_last_error(), "it has no f64");
    kernel.types = real_types;
    assert_ok(spt_instance_create(&instance, &variant, &problem));
    spt_instance_destroy(instance);
}

int main(void) {
    static spt_device_kind kinds[] = {SPT_CPU, SPT_CUDA};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csr5_transposes_tiles_and_maps_past_empty_rows),
        cmocka_unit_test(sellp_pads_slices_to_the_alignment),
        cmocka_unit_test(sellp_sorts_a_window_by_falling_length),
        cmocka_unit_test(dia_stores_ascending_diagonals_at_a_pitch_of_32),
        cmocka_unit_test_prestate(formats_that_would_blow_up_decline, &kinds[0]),
        cmocka_unit_test_prestate(formats_that_would_blow_up_decline, &kinds[1]),
        cmocka_unit_test(bcsr_finds_the_edge_despite_a_dense_block_row),
        cmocka_unit_test_prestate(shifted_blocks_take_as_few_slots_as_aligned_ones, &kinds[0]),
        cmocka_unit_test_prestate(shifted_blocks_take_as_few_slots_as_aligned_ones, &kinds[1]),
        cmocka_unit_test(only_slices_that_eight_ranges_cannot_cover_are_wide),
        cmocka_unit_test(panels_decline_rows_with_columns_to_themselves),
        cmocka_unit_test(types_that_a_kernel_does_not_list_are_declined),
        cmocka_unit_test(every_variant_has_one_name_that_parses_back),
        cmocka_unit_test(names_drop_defaults_and_errors_give_the_choices),
    };
    return cmocka_run_group_tests(tests, NULL, close_devices);
}
