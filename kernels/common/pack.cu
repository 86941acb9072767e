// Copying columns of a column-major dense matrix to a row-major buffer.
#include "kernels/common/dense.cuh"

namespace spt {
namespace {

// Four lanes write 64 bytes of a row, so a warp reads 8 neighbours from each column.
constexpr int LANES = 4;
constexpr int BATCH = 4;
constexpr int THREADS = 256;

template <class T>
__global__ void pack(const T *from, int64_t from_ld, int32_t rows, int32_t columns, int4 *to,
                     int32_t pieces, int lane_bits) {
    using S = VectorStrip<TypeTriple<T>, 1>;
    await_operands();
    const int64_t row = thread_index() >> lane_bits;
    const int lanes = 1 << lane_bits;
    for (int32_t first = lane_index() & (lanes - 1); row < rows && first < pieces;
         first += BATCH * lanes) {
        S strips[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH * S::RUN; i++) {
            const int32_t column = (first + i / S::RUN * lanes) * S::RUN + i % S::RUN;
            strips[i / S::RUN].at[i % S::RUN] = static_cast<T>(load_if<Load::operand>(
                from + column * from_ld + row, column < columns, Loaded<T>{}, 0));
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            int4 words;
            memcpy(&words, &strips[i], sizeof words);
            if (first + i * lanes < pieces) {
                to[row * pieces + (first + i * lanes)] = words;
            }
        }
    }
}

} // namespace
} // namespace spt

spt_status spt_pack_cuda(const spt_instance *instance, const spt_operands *operands, int64_t ld) {
    using namespace spt;
    return with_types<true>(spt_types_of(instance->types.vector), [&](auto types) {
        using Vector = typename decltype(types)::Vector;
        using T = std::conditional_t<IS_HALF<Vector>, uint16_t, Vector>;
        const auto pieces = static_cast<int32_t>(ld / VectorStrip<TypeTriple<T>, 1>::RUN);
        const int lane_bits = spt_ceil_log2(std::min(pieces, pieces > LANES ? LANES : LANES / 2));
        return launch_product(
            instance, pack<T>, grid_for(int64_t{instance->cols} << lane_bits, THREADS),
            static_cast<const T *>(operands->x), operands->dense.x.col, instance->cols,
            static_cast<int32_t>(operands->dense.columns),
            static_cast<int4 *>(spt_spmm_state_of(instance)->packed), pieces, lane_bits);
    });
}
