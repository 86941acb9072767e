// A solve and an ILU(0) for the GPU as a plug-in, each on one thread.
#include <sparsetune_kernel.h>

namespace {

__global__ void substitute(spt_plugin_plan a, double alpha, const double *b, double *x) {
    const auto *values = static_cast<const double *>(a.values);
    for (int64_t place = 0; place < a.rows; place++) {
        const int64_t row = a.upper != 0 ? a.rows - 1 - place : place;
        double rest = alpha * b[row];
        double diagonal = 0;
        for (int32_t e = a.row_ptr[row]; e < a.row_ptr[row + 1]; e++) {
            const int32_t col = a.col_idx[e];
            diagonal += col == row ? values[e] : 0;
            rest -= (a.upper != 0 ? col > row : col < row) ? values[e] * x[col] : 0;
        }
        x[row] = a.unit_diagonal != 0 ? rest : rest / diagonal;
    }
}

// The first entry of the row from this column on.
__device__ int32_t from_column(const spt_plugin_plan &a, int32_t row, int32_t col) {
    int32_t e = a.row_ptr[row];
    while (e < a.row_ptr[row + 1] && a.col_idx[e] < col) {
        e++;
    }
    return e;
}

__global__ void factorise(spt_plugin_plan a, const double *given, double *f, int32_t *broken_row) {
    for (int32_t row = 0; row < a.rows && *broken_row < 0; row++) {
        for (int32_t e = a.row_ptr[row]; e < a.row_ptr[row + 1]; e++) {
            const int32_t col = a.col_idx[e];
            f[e] = given[e];
            for (int32_t left = a.row_ptr[row]; a.col_idx[left] < min(row, col); left++) {
                const int32_t k = a.col_idx[left];
                const int32_t right = from_column(a, k, col);
                f[e] -=
                    right < a.row_ptr[k + 1] && a.col_idx[right] == col ? f[left] * f[right] : 0;
            }
            f[e] /= col < row ? f[from_column(a, col, col)] : 1;
            *broken_row = col == row && (f[e] == 0 || !isfinite(f[e])) ? row : *broken_row;
        }
    }
}

spt_status prepare(spt_plugin_plan * /*plan*/) { return SPT_OK; }

spt_status launched() { return cudaGetLastError() == cudaSuccess ? SPT_OK : SPT_ERROR_DEVICE; }

spt_status solve(spt_plugin_plan *plan, const spt_plugin_operands *o) {
    substitute<<<1, 1, 0, static_cast<cudaStream_t>(plan->stream)>>>(
        *plan, *static_cast<const double *>(o->alpha), static_cast<const double *>(o->x),
        static_cast<double *>(o->y));
    return launched();
}

spt_status lu(spt_plugin_plan *plan, const spt_plugin_operands *o) {
    factorise<<<1, 1, 0, static_cast<cudaStream_t>(plan->stream)>>>(
        *plan, static_cast<const double *>(o->x), static_cast<double *>(o->y), o->broken_row);
    return launched();
}

constexpr spt_plugin_kernel serial(spt_plugin_op op, decltype(solve) *run) noexcept {
    return {SPT_PLUGIN_HEAD,
            .name = "serial",
            .summary = "one thread",
            .device = SPT_PLUGIN_CUDA,
            .op = op,
            .precisions = SPT_PLUGIN_F64,
            .flags = SPT_PLUGIN_DETERMINISTIC,
            .axes = nullptr,
            .axis_count = 0,
            .prepare = prepare,
            .run = run,
            .free = nullptr,
            .update_values = nullptr,
            .tolerance = 0};
}

const spt_plugin_kernel solves = serial(SPT_PLUGIN_SPTRSV, solve);
const spt_plugin_kernel factorises = serial(SPT_PLUGIN_ILU0, lu);

} // namespace

SPT_EXPORT_KERNELS(&solves, &factorises);
