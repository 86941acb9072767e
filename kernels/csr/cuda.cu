#include "kernels/common/epilogue.cuh"
#include "kernels/csr/csr.h"

namespace spt {
namespace {

template <class P>
__global__ void multiply_csr(spt_csr_layout a, P p, Epilogue<ValueOf<P>> e, int lane_bits) {
    using T = ValueOf<P>;
    const Reader reader = p.begin();
    const int lanes = 1 << lane_bits;
    const int64_t row = thread_index() >> lane_bits;
    const int lane = lane_index() & (lanes - 1);
    const bool exists = row < p.rows;
    const int32_t first = reader.cached(a.row_ptr + row, exists);
    const int32_t last = reader.cached(a.row_ptr + row + 1, exists);
    const T sum =
        group_sum(strided_sum<true>(p, reader, a.col_idx, first + lane, last, lanes), lanes);
    write_row(p, e, static_cast<int32_t>(thread_index() / WARP), static_cast<int32_t>(row), sum,
              exists && lane == 0);
}

} // namespace
} // namespace spt

spt_status spt_csr_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    const int *parameters = instance->variant.parameters;
    const int lanes = parameters[SPT_CSR_LANES];
    const Grid grid = grid_for(int64_t{instance->rows} * lanes, parameters[SPT_CSR_THREADS]);
    return with_product<true>(instance, operands, [&](auto p) {
        return launch_fusing(instance, multiply_csr<decltype(p)>, grid,
                             layout_of<spt_csr_layout>(instance), p, spt_ceil_log2(lanes));
    });
}
