#include "kernels/common/dense.cuh"
#include "kernels/dia/gpu.h"

namespace spt {
namespace {

// The part of spt_dia_row_codes that it reads. All null in a variant without them.
struct RowCodes {
    const int32_t *mode;
    const uint16_t *codes;
    const void *table;
    int32_t width;
};

// A group for each row. x is read without waiting for the value, and dropped if that is padding.
template <class S>
__global__ void __launch_bounds__(SPMM_MAX_THREADS, thread_blocks_holding<S>(BATCH_OF<S> + 2))
    multiply_diagonals(spt_dia_layout a, SpmmProduct<S> p, RowCodes c) {
    constexpr int BATCH = BATCH_OF<S> + 1;
    const Reader reader = p.begin();
    const Place at = p.place();
    if (p.group(at) >= p.rows) {
        return;
    }
    const auto row = static_cast<uint32_t>(p.group(at));
    const uint32_t code = reader.cached(c.codes + row, c.mode != nullptr);
    const bool is_coded = reader.cached(c.mode, c.mode != nullptr) != 0;
    const int32_t stride = is_coded ? 1 : a.pitch;
    auto values = is_coded ? decltype(p.values)::at(c.table) + code * c.width : p.values + row;
    S sum{};
    for (int32_t d = 0; d < a.diagonals; d += BATCH) {
        uint32_t cols[BATCH];
        typename S::Value factors[BATCH];
        S strips[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            cols[i] = row + reader.cached(a.offsets + d + i, d + i < a.diagonals, INT32_MIN);
            factors[i] = values.cached(reader, d + i < a.diagonals);
            values += stride;
        }
        if (d == 0) {
            await_operands();
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            strips[i] = p.gather(at, static_cast<int32_t>(cols[i]),
                                 cols[i] < static_cast<uint32_t>(p.cols));
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            if (!is_fill(factors[i])) {
                sum.add_multiple(p.turned(factors[i]), strips[i]);
            }
        }
    }
    p.epilogue(reader, at, row, sum);
}

} // namespace
} // namespace spt

spt_status spt_dia_spmm_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    const auto *rows = static_cast<const spt_dia_row_codes *>(instance->compression.state);
    const RowCodes codes = rows != nullptr ? RowCodes{instance->compression.mode, rows->codes,
                                                      rows->table, rows->width}
                                           : RowCodes{};
    return with_spmm_product(instance, operands, WARP, [&](auto p) {
        return launch_product(
            instance, multiply_diagonals<StripOf<decltype(p)>>,
            p.grid_for_groups(p.rows, instance->variant.parameters[SPT_DIA_THREADS]),
            layout_of<spt_dia_layout>(instance), p, codes);
    });
}
