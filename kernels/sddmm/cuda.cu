#include "kernels/sddmm/sampling.cuh"

namespace spt {
namespace {

constexpr int THREADS = 256;

// The entries that share a load of X, and the fewest lanes in a group: one to write each result.
constexpr int BATCH = 4;

template <class T> __device__ T from_partner(T value, int bit) {
    return by_parts(value, [=](auto part) { return __shfl_xor_sync(ALL_LANES, part, bit); });
}

// Each lane of a pair sends the other the sum that it does not keep.
template <class T> __device__ T exchange(T low, T high, int bit) {
    const bool keeps_high = (lane_index() & bit) != 0;
    return (keeps_high ? high : low) + from_partner(keeps_high ? low : high, bit);
}

// The group's total of sums[i], in its lane i.
template <class T> __device__ T totals(const T (&sums)[BATCH], int span) {
    T total = exchange(exchange(sums[0], sums[1], 1), exchange(sums[2], sums[3], 1), 2);
    for (int bit = BATCH; bit < span; bit *= 2) {
        total += from_partner(total, bit);
    }
    return total;
}

// A lane's share of the dot products of one row of X with Y's rows `cols`, where those are not -1.
template <int Run, class Types, class T>
__device__ void add_dots(T (&sums)[BATCH], const Sampling<Types> &p, int lane, int span,
                         int32_t row, const int32_t (&cols)[BATCH]) {
    const int64_t x_step = Run > 1 ? 1 : p.x_strides.col;
    const int64_t y_step = Run > 1 ? 1 : p.y_strides.col;
#pragma unroll 1
    for (int64_t k = int64_t{lane} * Run; k < p.columns; k += int64_t{Run} * span) {
        typename Strip<Types, Run, 1>::Gathered ys[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            ys[i] =
                load_piece<Types, Run>(p.y + cols[i] * p.y_strides.row + k * y_step, cols[i] >= 0);
        }
        const auto xs =
            load_piece<Types, Run>(p.x + row * p.x_strides.row + k * x_step, cols[0] >= 0);
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
#pragma unroll
            for (int j = 0; j < Run; j++) {
                sums[i] += xs[j] * ys[i][j];
            }
        }
    }
}

// A group has 2^span_bits lanes.
template <class Types, int Run>
__global__ void __launch_bounds__(THREADS, 4)
    sample(spt_segments a, Sampling<Types> p, int span_bits) {
    using T = typename Types::Compute;
    const int span = 1 << span_bits;
    const int lane = lane_index() & (span - 1);
    const int64_t group = thread_index() >> span_bits;
    const spt_segment segment = group < a.count ? a.list[group] : spt_segment{};
    await_operands();
    for (int32_t e = segment.first; lanes_where(e < segment.end) != 0; e += BATCH) {
        int32_t cols[BATCH];
        T sums[BATCH] = {};
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            cols[i] = load_if<Load::operand>(a.csr.col_idx + e + i, e + i < segment.end, -1, 0);
        }
        add_dots<Run>(sums, p, lane, span, segment.row, cols);
        const T total = totals(sums, span);
        if (lane < BATCH && e + lane < segment.end) {
            p.epilogue(e + lane, total);
        }
    }
}

template <class Types>
spt_status launch_sampling(const spt_instance *instance, const spt_sddmm_operands &o, int lanes) {
    constexpr int RUN = sizeof(int4) / sizeof(typename Types::Vector);
    const auto &a = layout_of<spt_segments>(instance);
    const bool by_pieces = has_pieces(o, RUN);
    const int span_bits =
        spt_ceil_log2(std::clamp<int64_t>(by_pieces ? o.columns / RUN : o.columns, BATCH, lanes));
    return launch_product(instance, by_pieces ? sample<Types, RUN> : sample<Types, 1>,
                          grid_for(int64_t{a.count} << span_bits, THREADS), a,
                          sampling_of<Types>(o), span_bits);
}

} // namespace
} // namespace spt

spt_status spt_sample_segments(spt_instance *instance, const spt_sddmm_operands *operands,
                               int lanes) {
    return spt::with_types<true>(instance->types, [&](auto types) {
        return spt::launch_sampling<decltype(types)>(instance, *operands, lanes);
    });
}
