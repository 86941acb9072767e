#include "kernels/common/dense.cuh"
#include "kernels/sddmm/gpu.h"

namespace spt {
namespace {

constexpr int THREADS = 256;

// The entries that share a load of X, and the fewest lanes in a group: one to write each result.
constexpr int BATCH = 4;

// Neighbouring elements of a dense row, which one instruction loads, or zeros.
template <class Types, int Run>
__device__ auto load_piece(const typename Types::Vector *from, bool exists) {
    using Words = std::conditional_t<Run == 1, typename Types::Vector, int4>;
    typename Strip<Types, Run, 1>::Gathered piece;
    uint32_t words[sizeof piece / sizeof(uint32_t)] = {};
    load_words_if<Load::operand>(words, reinterpret_cast<const Words *>(from), exists, 0);
    memcpy(&piece, words, sizeof piece);
    return piece;
}

template <class Types> struct Sampling {
    using T = typename Types::Compute;
    using V = typename Types::Vector;

    T alpha;
    T beta;
    const V *x;
    const V *y;
    V *c;
    spt_strides x_strides;
    spt_strides y_strides;
    int64_t columns;
    int span_bits; // a group has 2^span_bits lanes
};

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
__device__ void add_dots(T (&sums)[BATCH], const Sampling<Types> &p, int lane, int32_t row,
                         const int32_t (&cols)[BATCH]) {
    const int64_t x_step = Run > 1 ? 1 : p.x_strides.col;
    const int64_t y_step = Run > 1 ? 1 : p.y_strides.col;
#pragma unroll 1
    for (int64_t k = int64_t{lane} * Run; k < p.columns; k += Run << p.span_bits) {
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

template <class Types, int Run>
__global__ void __launch_bounds__(THREADS, 4) sample(spt_segments a, Sampling<Types> p) {
    using T = typename Types::Compute;
    const int span = 1 << p.span_bits;
    const int lane = lane_index() & (span - 1);
    const int64_t group = thread_index() >> p.span_bits;
    const spt_segment segment = group < a.count ? a.list[group] : spt_segment{};
    await_operands();
    for (int32_t e = segment.first; lanes_where(e < segment.end) != 0; e += BATCH) {
        int32_t cols[BATCH];
        T sums[BATCH] = {};
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            cols[i] = load_if<Load::operand>(a.csr.col_idx + e + i, e + i < segment.end, -1, 0);
        }
        add_dots<Run>(sums, p, lane, segment.row, cols);
        const T total = totals(sums, span);
        if (lane < BATCH && e + lane < segment.end) {
            auto &c = p.c[e + lane];
            const T scaled = p.alpha * total;
            c = narrow<typename Types::Vector>(is_zero(p.beta) ? scaled
                                                               : scaled + p.beta * widen(c));
        }
    }
}

template <class Types>
spt_status launch_sampling(const spt_instance *instance, const spt_sddmm_operands &o) {
    using V = typename Types::Vector;
    constexpr int RUN = sizeof(int4) / sizeof(V);
    const auto &a = layout_of<spt_segments>(instance);
    const bool by_pieces = has_pieces(o.x, o.x_strides, o.columns, RUN) &&
                           has_pieces(o.y, o.y_strides, o.columns, RUN);
    const int64_t lanes = std::clamp<int64_t>(by_pieces ? o.columns / RUN : o.columns, BATCH,
                                              instance->variant.parameters[SPT_SDDMM_LANES]);
    Sampling<Types> p{};
    memcpy(&p.alpha, &o.alpha, sizeof p.alpha);
    memcpy(&p.beta, &o.beta, sizeof p.beta);
    p.x = static_cast<const V *>(o.x);
    p.y = static_cast<const V *>(o.y);
    p.c = static_cast<V *>(o.c);
    p.x_strides = o.x_strides;
    p.y_strides = o.y_strides;
    p.columns = o.columns;
    p.span_bits = spt_ceil_log2(lanes);
    return launch_product(instance, by_pieces ? sample<Types, RUN> : sample<Types, 1>,
                          grid_for(int64_t{a.count} << p.span_bits, THREADS), a, p);
}

} // namespace
} // namespace spt

spt_status spt_sddmm_run_cuda(spt_instance *instance, const spt_sddmm_operands *operands) {
    return spt::with_types<true>(instance->types, [&](auto types) {
        return spt::launch_sampling<decltype(types)>(instance, *operands);
    });
}
