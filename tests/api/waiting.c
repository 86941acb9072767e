/* Triangular solves and factorisations wait for other threads, and must end all the same. */
#include <math.h>
#include <string.h>

#include "tests/api/fixture.h"

#if SPT_HAVE_CUDA
#include "tests/api/neighbours.h"
#endif

enum { SIDE = 300, ROWS = SIDE * SIDE, VECTOR_BYTES = ROWS * sizeof(double) };

static const double one = 1;

/* The lower triangle of a grid's matrix, which its ILU(0) therefore equals. T 1 = b. */
typedef struct grid {
    spt_csr a;
    double *values;
    double *b;
} grid;

static grid make_grid(fixture *f) {
    int32_t *row_ptr = host_buffer(f, (ROWS + 1) * sizeof *row_ptr);
    int32_t *col_idx = host_buffer(f, (size_t)3 * ROWS * sizeof *col_idx);
    grid g = {.values = host_buffer(f, (size_t)3 * VECTOR_BYTES),
              .b = host_buffer(f, VECTOR_BYTES)};
    g.a = (spt_csr){ROWS, ROWS, 0, row_ptr, col_idx, g.values, .value_type = SPT_F64};
    for (int32_t row = 0; row < ROWS; row_ptr[++row] = (int32_t)g.a.nnz) {
        const int32_t cols[] = {row - SIDE, row % SIDE > 0 ? row - 1 : -1, row};
        for (int at = 0; at < 3; at++) {
            if (cols[at] >= 0) {
                col_idx[g.a.nnz] = cols[at];
                g.b[row] += g.values[g.a.nnz++] = cols[at] == row ? 4 : -1;
            }
        }
    }
    return g;
}

static spt_plan *invert(const fixture *f, const grid *g, spt_inverse_kind kind) {
    spt_inverse_options solve = SPT_INVERSE_OPTIONS_INIT;
    spt_plan *plan = NULL;
    solve.kind = kind;
    assert_ok(spt_plan_create_inverse(&plan, f->context, &g->a, &solve, NULL));
    return plan;
}

/* x is `value`, but NaN from the grid's point (corner, corner) on. */
static void assert_solution(fixture *f, const void *x, double value, int corner) {
    const double *found = download(f, x, VECTOR_BYTES);
    for (int row = 0; row < ROWS; row++) {
        const bool is_reached = row / SIDE >= corner && row % SIDE >= corner;
        assert_true(is_reached ? isnan(found[row]) : found[row] == value);
    }
}

static void a_nan_of_any_payload_ends_a_solve_and_a_factorisation(void **state) {
    enum { CORNER = 100, ROW = CORNER * SIDE + CORNER };
    static const uint64_t nans[] = {UINT64_MAX, UINT64_MAX >> 1, 0xffffffff00000000U,
                                    0x7ff0000000000001U, 0xfff7ffffffffffffU};
    fixture *f = begin(state);
    const grid g = make_grid(f);
    const int32_t entry = ((const int32_t *)g.a.row_ptr)[ROW];
    void *b = copy_to(f, SPT_DEVICE, g.b, VECTOR_BYTES);
    spt_plan *triangle = invert(f, &g, SPT_TRIANGULAR);
    spt_plan *factors = invert(f, &g, SPT_ILU);
    for (size_t at = 0; at < sizeof nans / sizeof *nans; at++) {
        memcpy(&g.b[ROW], &nans[at], sizeof(double));
        void *x = copy_to(f, SPT_DEVICE, g.b, VECTOR_BYTES);
        assert_ok(spt_plan_solve(factors, &one, x, x));
        assert_solution(f, x, 1, CORNER);

        memcpy(&g.values[entry], &nans[at], sizeof(double));
        assert_ok(spt_plan_update_values(triangle, g.values, SPT_HOST));
        assert_ok(spt_plan_solve(triangle, &one, b, x));
        assert_solution(f, x, 1, CORNER);

        memcpy(&g.values[entry + 2], &nans[at], sizeof(double));
        assert_fails(spt_plan_update_values(factors, g.values, SPT_HOST), SPT_ERROR_INVALID,
                     "row 30100 ");
        g.values[entry + 2] = 4;
    }
    spt_plan_destroy(triangle);
    spt_plan_destroy(factors);
}

#if SPT_HAVE_CUDA
static void a_graph_replays_solves_on_a_card_that_another_stream_keeps_busy(void **state) {
    enum { REPLAYS = 5 };
    fixture *f = begin(state);
    const grid g = make_grid(f);
    const void *b = copy_to(f, SPT_DEVICE, g.b, VECTOR_BYTES);
    void *x = copy_to(f, SPT_DEVICE, g.b, VECTOR_BYTES);
    cudaStream_t streams[2];
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    for (int at = 0; at < 2; at++) {
        assert_cuda(cudaStreamCreateWithFlags(&streams[at], cudaStreamNonBlocking));
    }
    assert_ok(spt_context_set_stream(f->context, streams[0]));
    assert_cuda(launch_crowd(streams[1]));
    spt_plan *plan = invert(f, &g, SPT_ILU);
    assert_cuda(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    const spt_status solved = spt_plan_solve(plan, &one, b, x);
    const spt_status updated = spt_plan_update_values(plan, g.values, SPT_HOST);
    assert_cuda(cudaStreamEndCapture(streams[0], &graph));
    assert_ok(solved);
    assert_fails(updated, SPT_ERROR_DECLINED, "cannot capture");
    assert_cuda(cudaGraphInstantiate(&ready, graph, 0));
    for (int replay = 1; replay <= REPLAYS; replay++) {
        for (int64_t e = 0; e < g.a.nnz; e++) {
            g.values[e] /= 2;
        }
        assert_cuda(launch_crowd(streams[1]));
        assert_ok(spt_plan_update_values(plan, g.values, SPT_HOST));
        assert_cuda(launch_crowd(streams[1]));
        assert_cuda(cudaGraphLaunch(ready, streams[0]));
        assert_solution(f, x, 1 << replay, SIDE);
    }
    assert_cuda(cudaGraphExecDestroy(ready));
    assert_cuda(cudaGraphDestroy(graph));
    spt_plan_destroy(plan);
    assert_cuda(cudaStreamDestroy(streams[0]));
    assert_cuda(cudaStreamDestroy(streams[1]));
}
#endif

int test_waiting(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(a_nan_of_any_payload_ends_a_solve_and_a_factorisation),
#if SPT_HAVE_CUDA
        ON("cuda", a_graph_replays_solves_on_a_card_that_another_stream_keeps_busy),
#endif
    };
    return cmocka_run_group_tests_name("waiting", tests, NULL, NULL);
}
