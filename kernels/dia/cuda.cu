#define SPT_MEETS_HALVES 0
#include "kernels/codes/coded.cuh"
#include "kernels/common/epilogue.cuh"
#include "kernels/dia/loops.h"
#include "kernels/dia/sum.cuh"

namespace spt {
namespace {

template <int Batch, class P>
__global__ void __launch_bounds__(DIA_MAX_THREADS)
    multiply_dia(spt_dia_layout a, P p, Epilogue<ValueOf<P>> e) {
    const Reader reader = p.begin();
    const int32_t row = p.thread();
    if (row >= p.rows) {
        return;
    }
    const bool grouped = a.group_ptr != nullptr;
    const int32_t group = grouped ? row / a.pitch : 0;
    const int32_t first = grouped ? __ldg(a.group_ptr + group) : 0;
    const int32_t last = grouped ? __ldg(a.group_ptr + group + 1) : a.diagonals;
    ValueOf<P> sum{};
    p.values.template visit<false>([&](auto values) {
        values += row - group * a.pitch;
        sum = sum_diagonals<Batch>(a, p, reader, row, values, first, last);
    });
    write_row(p, e, row / WARP, row, sum);
}

} // namespace
} // namespace spt

spt_status spt_dia_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    return with_any_product(instance, operands, [&](auto p) {
        using P = decltype(p);
        return launch_fusing(instance,
                             has_few_diagonals(instance) ? multiply_dia<5, P> : multiply_dia<9, P>,
                             grid_for_rows(instance), layout_of<spt_dia_layout>(instance), p);
    });
}
