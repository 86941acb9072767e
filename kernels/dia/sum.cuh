// A thread's sum over the diagonals of its row.
#ifndef SPT_KERNELS_DIA_SUM_CUH
#define SPT_KERNELS_DIA_SUM_CUH

#include "kernels/common/product.cuh"
#include "kernels/dia/dia.h"

namespace spt {

constexpr int DIA_MAX_THREADS = 512;

// Over diagonals `first` to `last`, whose values for this row start at `column`. x is read without
// waiting for the value, and dropped if that is padding. Awaits the operands.
template <int Batch, class P, class V, class T = ValueOf<P>>
__device__ T sum_diagonals(const spt_dia_layout &a, const P &p, const Reader &reader, int32_t row,
                           V column, int32_t first, int32_t last) {
    T sum{};
    int32_t d = first;
    do {
        uint32_t cols[Batch];
        typename V::Raw raw[Batch];
        T values[Batch];
        T x[Batch];
        const auto place = [&](int i) {
            return static_cast<uint32_t>(d + i) *
                   static_cast<size_t>(static_cast<uint32_t>(a.pitch));
        };
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            cols[i] = static_cast<uint32_t>(row) +
                      reader.cached(a.offsets + d + i, d + i < last, INT32_MIN);
        }
        column.fetch(raw, reader, place, [&](int i) { return d + i < last; });
        if (d == first) {
            await_operands();
        }
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            x[i] = p.gather(static_cast<int32_t>(cols[i]), cols[i] < static_cast<uint32_t>(p.cols));
        }
        column.decode(values, raw, place);
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            if (!is_fill(values[i])) {
                sum += values[i] * x[i];
            }
        }
        d += Batch;
    } while (d < last);
    return sum;
}

// Few diagonals are best read in one batch of just that size, which leaves registers for more
// warps.
inline bool has_few_diagonals(const spt_instance *instance) {
    return instance->values.slots <= 5 * spt_round_up(instance->rows, WARP);
}

inline Grid grid_for_rows(const spt_instance *instance) {
    return grid_for(instance->rows, instance->variant.parameters[SPT_DIA_THREADS]);
}

} // namespace spt

#endif
