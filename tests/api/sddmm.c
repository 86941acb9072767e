/* SDDMM through the public calls, on small whole numbers, whose results are exact. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/api/fixture.h"

#if SPT_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { GAP = 8 }; /* which keeps rows aligned for a GPU's vectors, if the width is */

static void put(spt_value_type type, void *values, int64_t at, double complex z) {
    if (is_half(type)) {
        ((uint16_t *)values)[at] = half_bits(type, creal(z));
        return;
    }
    const float singles[2] = {(float)creal(z), (float)cimag(z)};
    const double doubles[2] = {creal(z), cimag(z)};
    memcpy((char *)values + at * (int64_t)value_size(type),
           is_single(type) ? (const void *)singles : doubles, value_size(type));
}

static double complex get(spt_value_type type, const void *values, int64_t at) {
    if (is_half(type)) {
        return half_value(type, ((const uint16_t *)values)[at]);
    }
    float singles[2] = {0, 0};
    double doubles[2] = {0, 0};
    memcpy(is_single(type) ? (void *)singles : doubles,
           (const char *)values + at * (int64_t)value_size(type), value_size(type));
    return singles[0] + doubles[0] + (singles[1] + doubles[1]) * I;
}

static double complex number(spt_value_type type, int64_t seed) {
    return (double)(seed * seed % 11 - 5) + (is_complex(type) ? (double)(seed % 5 - 2) * I : 0);
}

static int64_t place(const spt_dense *m, int64_t i, int64_t k) {
    return m->order == SPT_ROW_MAJOR ? i * m->ld + k : k * m->ld + i;
}

/* Its gaps hold NaN. */
static spt_dense dense(fixture *f, spt_value_type type, int64_t rows, int64_t cols,
                       spt_order order) {
    const size_t bytes = (size_t)((rows + GAP) * (cols + GAP)) * value_size(type);
    const spt_dense m = {rows, cols, (order == SPT_ROW_MAJOR ? cols : rows) + GAP,
                         memset(host_buffer(f, bytes), 0xff, bytes), order};
    for (int64_t at = 0; at < rows * cols; at++) {
        put(type, m.values, place(&m, at / cols, at % cols), number(type, at + at / 7 + rows));
    }
    return m;
}

static spt_dense sent_dense(fixture *f, spt_value_type type, spt_dense m) {
    const int64_t runs = m.order == SPT_ROW_MAJOR ? m.rows : m.cols;
    m.values = copy_to(f, SPT_DEVICE, m.values, (size_t)(runs * m.ld + 1) * value_size(type));
    return m;
}

/* With beta = 0, c starts as NaN. The value after its last must stay so. */
static void assert_samples(fixture *f, spt_sddmm_plan *plan, const sample *a, spt_value_type type,
                           int64_t width, int turn) {
    const spt_dense x = dense(f, type, a->rows, width, turn % 4 == 1 || turn % 8 == 7);
    const spt_dense y = dense(f, type, a->cols, width, turn % 4 == 3);
    const double complex alpha = number(type, 3);
    const double complex beta = turn % 3 == 0 ? 0 : number(type, 6);
    double scalars[2][2];
    put(scalar_type(type), scalars[0], 0, alpha);
    put(scalar_type(type), scalars[1], 0, beta);
    const size_t bytes = ((size_t)a->nnz + 1) * value_size(type);
    void *c = memset(host_buffer(f, bytes), 0xff, bytes);
    for (int32_t e = 0; beta != 0 && e < a->nnz; e++) {
        put(type, c, e, number(type, e));
    }
    const spt_dense sent[] = {sent_dense(f, type, x), sent_dense(f, type, y)};
    c = copy_to(f, SPT_DEVICE, c, bytes);
    assert_ok(spt_sddmm(plan, scalars[0], &sent[0], &sent[1], scalars[1], c));
    c = download(f, c, bytes);
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            double complex sum = 0;
            for (int64_t k = 0; k < width; k++) {
                sum += get(type, x.values, place(&x, row, k)) *
                       get(type, y.values, place(&y, a->col_idx[e], k));
            }
            union {
                double doubles[2];
                uint16_t half;
            } rounded;
            put(type, &rounded, 0, alpha * sum + beta * number(type, e));
            assert_true(get(type, c, e) == get(type, &rounded, 0));
        }
    }
    assert_true(isnan(creal(get(type, c, a->nnz))));
}

static void half_types_round_the_exact_result_once(void **state) {
    fixture *f = begin(state);
    const int64_t widths[] = {0, 1, 13, 64, 200};
    const sample a = random_sample(f, 31, 17, 11);
    for (spt_value_type type = SPT_F16; type <= SPT_BF16; type++) {
        const spt_csr pattern = spell(f, &a, (spelling){type, SPT_I32, 0, SPT_HOST});
        spt_sddmm_plan *plan = NULL;
        assert_ok(spt_sddmm_plan_create(&plan, f->context, &pattern, NULL));
        for (int turn = 0; turn < 10; turn++) {
            assert_samples(f, plan, &a, type, widths[turn / 2], turn);
        }
        spt_sddmm_plan_destroy(plan);
    }
}

/* The second sample's rows are split, and the widths take one, two and several passes. */
static void the_tensor_cores_round_the_exact_result_once(void **state) {
    fixture *f = begin(state);
    const int64_t widths[] = {0, 8, 13, 64, 72, 128, 264};
    const sample samples[] = {random_sample(f, 37, 41, 19), random_sample(f, 3, 20, 700)};
    for (int n = 0; n < 4; n++) {
        const spt_value_type type = n % 2 == 0 ? SPT_F16 : SPT_BF16;
        const spt_csr pattern = spell(f, &samples[n / 2], (spelling){type, SPT_I32, 0, SPT_HOST});
        spt_options options = SPT_OPTIONS_INIT;
        spt_sddmm_plan *plan = NULL;
        options.variant = n % 3 == 0 ? "mma" : "mma:levels=2";
        const spt_status status = spt_sddmm_plan_create(&plan, f->context, &pattern, &options);
        if (status == SPT_ERROR_DECLINED && strstr(spt_last_error(), "capability") != NULL) {
            skip();
        }
        assert_ok(status);
        for (int at = 0; at < (int)(sizeof widths / sizeof *widths); at++) {
            assert_samples(f, plan, &samples[n / 2], type, widths[at], 2 * (at + n));
        }
        assert_samples(f, plan, &samples[n / 2], type, 16, 1);
        spt_sddmm_plan_destroy(plan);
    }
}

static void every_variant_is_exact_in_every_type_and_order(void **state) {
    fixture *f = begin(state);
    const char *const variants[2][4] = {
        {NULL, "csr", "csr_simd", "csr_simd:ahead=0"},
        {NULL, "csr:lanes=4,levels=2,sort=1", "csr:lanes=16", "csr:length=8,levels=6"}};
    const int64_t widths[] = {0, 1, 3, 8, 13, 40, 37};
    const sample samples[] = {random_sample(f, 31, 17, 11), random_sample(f, 5, 40, 900),
                              random_sample(f, 4, 3, 0)}; /* threads split the second's rows */
    assert_ok(f->on_gpu ? SPT_OK : spt_context_set_threads(f->context, 3));
    for (int n = 0; n < 48; n++) {
        const sample *a = &samples[n / 16];
        const spt_value_type type = SPT_F32 + n / 4 % 4;
        spt_csr pattern = spell(f, a, (spelling){type, n % 3, n % 5 == 0, SPT_HOST});
        spt_options options = SPT_OPTIONS_INIT;
        spt_sddmm_plan *plan = NULL;
        pattern.values = NULL;
        options.variant = variants[f->on_gpu][n % 4];
        assert_ok(spt_sddmm_plan_create(&plan, f->context, &pattern, &options));
        memset((void *)pattern.col_idx, 0, (size_t)a->nnz * sizeof(int32_t));
        for (int turn = 0; turn < 14; turn++) {
            assert_samples(f, plan, a, type, widths[turn / 2], turn + n);
        }
        spt_sddmm_plan_destroy(plan);
    }
}

static void *allocate(void *user, size_t bytes, void *stream) {
    (void)stream;
    return (*(int *)user)-- > 0 ? aligned_alloc(256, bytes) : NULL;
}

static void release(void *user, void *memory, void *stream) {
    (void)user, (void)stream;
    free(memory);
}

static void planning_survives_a_lack_of_memory_and_a_call_takes_none(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 20, 30, 9);
    const spt_csr pattern = spell(f, &a, usual);
    int *left = host_buffer(f, sizeof *left);
    spt_sddmm_plan *plan = NULL;
    assert_ok(spt_context_set_allocator(f->context, allocate, release, left));
    for (int allowed = 0; plan == NULL; allowed++) {
        *left = allowed;
        const spt_status status = spt_sddmm_plan_create(&plan, f->context, &pattern, NULL);
        assert_int_equal(status, plan != NULL ? SPT_OK : SPT_ERROR_MEMORY);
    }
    *left = 0;
    assert_samples(f, plan, &a, SPT_F64, 9, 0);
    assert_int_equal(*left, 0);
    assert_fails(spt_context_set_threads(f->context, 1), SPT_ERROR_INVALID, "plan");
    spt_sddmm_plan_destroy(plan);
    assert_ok(spt_context_set_threads(f->context, 1));
}

static void the_options_apply_or_are_refused(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 200, 30, 9);
    spt_csr pattern = spell(f, &a, usual);
    spt_options options = SPT_OPTIONS_INIT;
    spt_sddmm_plan *plan = NULL;
    options.memory_limit = 100;
    assert_fails(spt_sddmm_plan_create(&plan, f->context, &pattern, &options), SPT_ERROR_MEMORY,
                 "limit of 100");
    options.borrow = 1;
    options.variant = "csr_simd:ahead=8";
    assert_ok(spt_sddmm_plan_create(&plan, f->context, &pattern, &options));
    assert_int_equal(spt_sddmm_plan_bytes(plan), 0);
    assert_string_equal(spt_sddmm_plan_variant(plan), options.variant);
    assert_samples(f, plan, &a, SPT_F64, 9, 0);
    spt_sddmm_plan_destroy(plan);
    options.transpose = SPT_TRANSPOSE;
    assert_fails(spt_sddmm_plan_create(&plan, f->context, &pattern, &options), SPT_ERROR_DECLINED,
                 "exchange X and Y");
    pattern.cols = 2;
    assert_fails(spt_sddmm_plan_create(&plan, f->context, &pattern, NULL), SPT_ERROR_INVALID,
                 "column out of range");
    assert_null(plan);
}

static void bad_operands_are_refused_unless_they_are_not_read(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 20, 30, 9);
    const spt_csr pattern = spell(f, &a, usual);
    const spt_dense x = dense(f, SPT_F64, 20, 4, SPT_ROW_MAJOR);
    spt_dense y = dense(f, SPT_F64, 30, 4, SPT_COL_MAJOR);
    const double zero = 0;
    const double two = 2;
    double *c = host_buffer(f, (size_t)a.nnz * sizeof *c);
    spt_sddmm_plan *plan = NULL;
    assert_ok(spt_sddmm_plan_create(&plan, f->context, &pattern, NULL));
    assert_fails(spt_sddmm(plan, &two, &y, &x, &zero, c), SPT_ERROR_INVALID, "X is 30 x 4");
    assert_fails(spt_sddmm(plan, &two, &x, NULL, &zero, c), SPT_ERROR_INVALID, "Y is NULL");
    assert_fails(spt_sddmm(plan, &two, &x, &y, NULL, c), SPT_ERROR_INVALID, "beta is NULL");
    assert_fails(spt_sddmm(plan, &two, &x, &y, &zero, NULL), SPT_ERROR_INVALID, "c is NULL");
    assert_fails(spt_sddmm(plan, &two, &x, &y, &zero, (double *)x.values + 5), SPT_ERROR_INVALID,
                 "X and c overlap");
    y.values = NULL;
    assert_fails(spt_sddmm(plan, &two, &x, &y, &zero, c), SPT_ERROR_INVALID, "Y is NULL");
    c[1] = 3;
    assert_ok(spt_sddmm(plan, &zero, &x, &y, &two, c));
    assert_true(c[0] == 0 && c[1] == 6);
    spt_sddmm_plan_destroy(plan);
}

static void clustering_is_chosen_for_scattered_columns_and_many_calls(void **state) {
    fixture *f = begin(state);
    const sample samples[] = {random_sample(f, 600, 4000, 24), banded_sample(f, 600, 1)};
    for (int n = 0; n < 3; n++) {
        const spt_csr pattern = spell(f, &samples[n / 2], usual);
        spt_options options = SPT_OPTIONS_INIT;
        spt_sddmm_plan *plan = NULL;
        options.dense_cols = n < 2 ? 1 << 16 : 64;
        options.expected_calls = n % 2;
        assert_ok(spt_sddmm_plan_create(&plan, f->context, &pattern, &options));
        assert_int_equal(strstr(spt_sddmm_plan_variant(plan), "levels") != NULL, n == 0);
        spt_sddmm_plan_destroy(plan);
    }
}

#if SPT_HAVE_CUDA
static void a_graph_replays_a_call(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 1, 1);
    const spt_csr pattern = spell(f, &a, usual);
    double *numbers = copy_to(f, SPT_DEVICE, (double[]){2, 3, 100}, 3 * sizeof *numbers);
    const spt_dense x = {1, 2, 2, numbers, SPT_ROW_MAJOR};
    const double one = 1;
    spt_sddmm_plan *plan = NULL;
    cudaStream_t stream = NULL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    assert_ok(spt_sddmm_plan_create(&plan, f->context, &pattern, NULL));
    assert_cuda(cudaStreamCreate(&stream));
    assert_ok(spt_context_set_stream(f->context, stream));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    assert_ok(spt_sddmm(plan, &one, &x, &x, &one, &numbers[2]));
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_cuda(cudaGraphInstantiate(&ready, graph, 0));
    assert_cuda(cudaGraphLaunch(ready, stream));
    assert_cuda(cudaGraphLaunch(ready, stream));
    assert_true(*(double *)download(f, &numbers[2], sizeof *numbers) == 100 + 2 * (4 + 9));
    assert_cuda(cudaGraphExecDestroy(ready));
    assert_cuda(cudaGraphDestroy(graph));
    assert_cuda(cudaStreamDestroy(stream));
    spt_sddmm_plan_destroy(plan);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(half_types_round_the_exact_result_once),
        ON("cuda", the_tensor_cores_round_the_exact_result_once),
        ON_EACH_DEVICE(every_variant_is_exact_in_every_type_and_order),
        ON("cpu", planning_survives_a_lack_of_memory_and_a_call_takes_none),
        ON("cpu", the_options_apply_or_are_refused),
        ON("cpu", bad_operands_are_refused_unless_they_are_not_read),
        ON("cuda", clustering_is_chosen_for_scattered_columns_and_many_calls),
#if SPT_HAVE_CUDA
        ON("cuda", a_graph_replays_a_call),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
