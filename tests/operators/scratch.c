/* The x and y that a constant plan does not keep, and takes for a dense matrix that needs them. */
#include <stdlib.h>

#include "datasets/source.h"
#include "runtime/api/preview.h"
#include "tests/operators/dense.h"

#if SPT_HAVE_CUDA
#include "core/gpu.h"
#endif

enum { ROWS = 90, COLS = 130, COLUMNS = 3 };

/* `slices` shares its arrays with no SpMM kernel. */
static spt_options constant_slices(void) {
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = "slices";
    options.constant_values = 1;
    return options;
}

/* The bytes that a constant plan keeps once it is told of dense matrices, and not before. */
static int64_t bytes_spared(fixture *f, spt_options options) {
    const sample a = random_sample(f, ROWS, COLS, 9);
    const spt_csr csr = spell(f, &a, usual);
    int64_t bytes[2];
    for (int hinted = 0; hinted < 2; hinted++) {
        options.dense_cols = hinted ? COLUMNS : 0;
        spt_plan *plan = plan_for(f, &csr, &options);
        bytes[hinted] = spt_plan_bytes(plan);
        assert_multiplies_dense(f, plan, &a, SPT_F64,
                                (spmm_case){COLUMNS, .scalars = options.scalar_location});
        spt_plan_destroy(plan);
    }
    return bytes[1] - bytes[0];
}

static void a_constant_plan_keeps_no_x_and_a_y_only_for_device_scalars(void **state) {
    fixture *f = begin(state);
    spt_options options = constant_slices();
    assert_int_equal(bytes_spared(f, options), (ROWS + COLS) * sizeof(double));
    options.scalar_location = SPT_DEVICE;
    assert_int_equal(bytes_spared(f, options), (f->on_gpu ? COLS : ROWS + COLS) * sizeof(double));
    options.constant_values = 0;
    assert_int_equal(bytes_spared(f, options), 0);
}

/* Without AVX-512, whose near steps trade bytes for speed in a matrix that stays in the cache. */
static void a_constant_plan_of_each_small_application_is_smaller_than_csr(void **state) {
    static spt_preview preview;
    const fixture *f = begin(state);
    spt_device *device = f->context->device;
    device->isa = device->isa == SPT_ISA_AVX512 ? SPT_ISA_AVX2 : device->isa;
    assert_ok(spt_context_set_threads(f->context, 2));
    spt_options options = SPT_OPTIONS_INIT;
    options.constant_values = 1;
    spt_source_list list = {0};
    assert_ok(spt_sources_add(&list, "@applications-small", (spt_warnings){0}));
    for (int at = 0; at < list.count; at++) {
        spt_matrix a;
        assert_ok(spt_source_load(&list.sources[at], (spt_warnings){0}, &a));
        for (spt_value_type type = SPT_F32; type <= SPT_F64; type++) {
            const int64_t csr_bytes = ((int64_t)value_size(type) + 4) * a.nnz + 4 * (a.rows + 1LL);
            assert_ok(spt_preview_plan(f->context, &a, type, NULL, &options, NULL, &preview));
            assert_in_range(preview.bytes, 1, csr_bytes - 1);
        }
        spt_matrix_free(&a);
    }
    spt_sources_free(&list);
}

/* On a GPU, each of these products is a captured graph. */
static void a_constant_plan_takes_dense_matrices_in_every_layout(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, ROWS, COLS, 9);
    for (int turn = 0; turn < 12; turn++) {
        const spelling how = {SPT_F32 + turn % 4, SPT_I32, 0, SPT_HOST};
        const spt_csr csr = spell(f, &a, how);
        spt_options options = constant_slices();
        options.transpose = turn % 3;
        options.scalar_location = turn / 3 % 2;
        set_part_entries(f, turn < 6 ? 0 : 150);
        const sample op_a = op_of(f, &a, options.transpose);
        spt_plan *plan = plan_for(f, &csr, &options);
        for (int layout = 0; layout < 12; layout++) {
            assert_multiplies_dense(f, plan, &op_a, how.type,
                                    (spmm_case){.columns = layout % 5 == 0 ? 1 : COLUMNS,
                                                .b_order = layout % 2,
                                                .c_order = layout / 2 % 2,
                                                .op_b = layout / 4,
                                                .gap = 2,
                                                .no_beta = layout % 3 == 0,
                                                .scalars = options.scalar_location});
        }
        spt_plan_destroy(plan);
    }
}

static int requests_for(failing_allocator *r, spt_plan *plan, const sample *a, spmm_case how) {
    const failing_allocator before = *r;
    assert_multiplies_dense(r->f, plan, a, SPT_F64, how);
    assert_int_equal(r->held, before.held);
    return before.until_failure - r->until_failure;
}

static void scratch_is_taken_once_and_only_for_strided_columns_without_a_hint(void **state) {
    fixture *f = begin(state);
    failing_allocator *r = install_failing_allocator(f);
    const sample a = random_sample(f, ROWS, COLS, 9);
    const spt_csr csr = spell(f, &a, usual);
    for (int turn = 0; turn < 8; turn++) {
        spt_options options = constant_slices();
        options.constant_values = turn % 2;
        options.dense_cols = turn / 2 % 2 == 0 ? 0 : COLUMNS;
        set_part_entries(f, turn < 4 ? 0 : 150);
        spt_plan *plan = plan_for(f, &csr, &options);
        const int before = r->until_failure;
        assert_multiplies(f, plan, &a, SPT_F64);
        assert_int_equal(r->until_failure, before);
        assert_int_equal(
            requests_for(r, plan, &a,
                         (spmm_case){COLUMNS, SPT_COL_MAJOR, .c_order = SPT_COL_MAJOR}),
            0);
        assert_int_equal(requests_for(r, plan, &a, (spmm_case){COLUMNS, .no_alpha = true}), 0);
        /* A GPU's plan never calls the caller's allocator in a product. */
        assert_int_equal(requests_for(r, plan, &a, (spmm_case){.columns = COLUMNS}),
                         turn % 4 == 1 && !f->on_gpu);
        spt_plan_destroy(plan);
    }
}

/* The first column of row-major matrices, whose others are not touched. */
static spt_status multiply_strided(spt_plan *plan, const product *p) {
    const spt_dense b = {.rows = COLS, .cols = 1, .ld = 1, .values = p->x};
    const spt_dense c = {.rows = ROWS, .cols = 1, .ld = 2, .values = p->y};
    return spt_spmm(plan, p->alpha, SPT_NO_TRANSPOSE, &b, p->beta, &c);
}

static product strided_product(fixture *f, const sample *a) {
    product p = product_for(f, a, SPT_F64);
    double *before = host_buffer(f, 2 * p.y_bytes);
    double *after = host_buffer(f, 2 * p.y_bytes);
    for (int64_t row = 0; row < ROWS; row++) {
        before[2 * row] = ((const double *)p.y_before)[row];
        after[2 * row] = ((const double *)p.y_after)[row];
    }
    p.y_bytes *= 2;
    p.y_before = before;
    p.y_after = after;
    p.y = copy_to(f, SPT_DEVICE, before, p.y_bytes);
    return p;
}

static void without_room_for_scratch_c_and_the_plan_are_as_they_were(void **state) {
    fixture *f = begin(state);
    failing_allocator *r = install_failing_allocator(f);
    const sample a = random_sample(f, ROWS, COLS, 9);
    const spt_csr csr = spell(f, &a, usual);
    const spt_options options = constant_slices();
    for (int64_t part_entries = 0; part_entries <= 150; part_entries += 150) {
        set_part_entries(f, part_entries);
        spt_plan *plan = plan_for(f, &csr, &options);
        const product p = strided_product(f, &a);
        r->until_failure = 0;
        assert_fails(multiply_strided(plan, &p), SPT_ERROR_MEMORY, "dense_cols");
        assert_memory_equal(p.y, p.y_before, p.y_bytes);
        assert_ok(multiply_strided(plan, &p));
        assert_result(f, &p, SPT_F64);
        spt_plan_destroy(plan);
        assert_int_equal(r->held, 0);
    }
}

#if SPT_HAVE_CUDA
static uint64_t pool_bytes_in_use(const fixture *f) {
    uint64_t used = 0;
    assert_cuda(cudaDeviceSynchronize());
    assert_cuda(cudaMemPoolGetAttribute(f->context->device->gpu->pool,
                                        cudaMemPoolAttrUsedMemCurrent, &used));
    return used;
}

static void scratch_goes_back_to_the_pool_and_spares_another_streams_capture(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, ROWS, COLS, 9);
    const spt_csr csr = spell(f, &a, usual);
    const spt_options options = constant_slices();
    spt_plan *plan = plan_for(f, &csr, &options);
    const product products[] = {strided_product(f, &a), strided_product(f, &a)};
    const uint64_t used = pool_bytes_in_use(f);
    cudaStream_t other = NULL;
    cudaGraph_t graph = NULL;
    assert_ok(multiply_strided(plan, &products[0]));
    assert_cuda(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    assert_cuda(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
    const spt_status status = multiply_strided(plan, &products[1]);
    assert_cuda(cudaStreamEndCapture(other, &graph));
    assert_ok(status);
    assert_result(f, &products[0], SPT_F64);
    assert_result(f, &products[1], SPT_F64);
    assert_int_equal(pool_bytes_in_use(f), used);
    assert_cuda(cudaGraphDestroy(graph));
    assert_cuda(cudaStreamDestroy(other));
    spt_plan_destroy(plan);
}

static void a_graph_with_scratch_can_be_launched_again(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, ROWS, COLS, 9);
    const spt_csr csr = spell(f, &a, usual);
    const spt_options options = constant_slices();
    spt_plan *plan = plan_for(f, &csr, &options);
    const product p = strided_product(f, &a);
    cudaStream_t stream = f->context->device->own_stream;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    assert_ok(spt_context_set_stream(f->context, stream));
    assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const spt_status status = multiply_strided(plan, &p);
    assert_cuda(cudaStreamEndCapture(stream, &graph));
    assert_ok(status);
    assert_cuda(cudaGraphInstantiate(&ready, graph, 0));
    for (int launch = 0; launch < 3; launch++) {
        overwrite(f, SPT_DEVICE, p.y, p.y_before, p.y_bytes);
        assert_cuda(cudaGraphLaunch(ready, stream));
        assert_result(f, &p, SPT_F64);
    }
    assert_cuda(cudaGraphExecDestroy(ready));
    assert_cuda(cudaGraphDestroy(graph));
    spt_plan_destroy(plan);
}

/* The variable is read when a GPU gets its first context. */
static void a_gpu_without_pools_keeps_its_x_and_y(void **state) {
    fixture *f = begin(state);
    spt_context_destroy(f->context);
    assert_int_equal(setenv("SPARSETUNE_MEMORY_POOLS", "0", 1), 0);
    const spt_status status = spt_context_create(&f->context, f->device);
    assert_int_equal(unsetenv("SPARSETUNE_MEMORY_POOLS"), 0);
    assert_ok(status);
    assert_int_equal(bytes_spared(f, constant_slices()), 0);
}
#endif

int test_scratch(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(a_constant_plan_keeps_no_x_and_a_y_only_for_device_scalars),
        ON("cpu", a_constant_plan_of_each_small_application_is_smaller_than_csr),
        ON_EACH_DEVICE(a_constant_plan_takes_dense_matrices_in_every_layout),
        ON_EACH_DEVICE(scratch_is_taken_once_and_only_for_strided_columns_without_a_hint),
        ON("cpu", without_room_for_scratch_c_and_the_plan_are_as_they_were),
#if SPT_HAVE_CUDA
        ON("cuda", scratch_goes_back_to_the_pool_and_spares_another_streams_capture),
        ON("cuda", a_graph_with_scratch_can_be_launched_again),
        ON("cuda", a_gpu_without_pools_keeps_its_x_and_y),
#endif
    };
    return cmocka_run_group_tests_name("scratch", tests, NULL, NULL);
}
