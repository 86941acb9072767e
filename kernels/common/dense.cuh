// One SpMM launch's typed operands, and the way from a C descriptor to a typed kernel. Kernels
// follow the same begin() and await_operands() protocol as in SpMV.
#ifndef SPT_KERNELS_COMMON_DENSE_CUH
#define SPT_KERNELS_COMMON_DENSE_CUH

#include "kernels/common/dense.h"
#include "kernels/common/product.cuh"
#include "kernels/common/strip.cuh"

namespace spt {

constexpr int SPMM_MAX_THREADS = 256;

// The thread blocks that a multiprocessor should hold, for a kernel whose lanes keep this many
// strips in registers. Left to itself, the compiler saves registers by breaking up a batch of
// loads.
template <class S> constexpr int thread_blocks_holding(int strips) {
    const bool is_real = std::is_floating_point_v<typename S::Value>;
    const size_t sum_bytes = IS_HALF<typename S::Vector> ? sizeof(S) : 0; // wider than the others
    const size_t bytes = strips * sizeof(typename S::Gathered) * (S::HAS_PIECES ? 1 : 2) +
                         sum_bytes + (is_real ? 0 : 48);
    return bytes <= 96 && SPT_ARCH != 750 ? 5 : bytes <= 112 ? 4 : bytes <= 192 ? 3 : 2;
}

// Where a thread stands. The blocks of threads that share a part of the matrix, one for each tile
// of columns, are neighbours in the grid, so that only the first reads that part from memory.
struct Place {
    uint32_t part;
    uint32_t tile;
    int32_t column; // the first of its strip
};

template <class S> struct SpmmProduct {
    using Strip = S;
    using T = typename S::Value;
    using Vector = typename S::Vector;
    using Gathered = typename S::Gathered;
    static_assert(std::is_same_v<Widened<Vector>, T>, "gather and epilogue must convert x and y");

    T alpha;
    T beta;
    const T *device_alpha; // null if the scalars are those above
    const T *device_beta;
    Values<typename S::Types> values;
    const Vector *x;
    Vector *y;
    spt_strides x_strides;
    spt_strides y_strides;
    uint32_t x_row_bytes; // for strips with pieces
    int32_t rows;
    int32_t cols;
    int32_t columns;
    int span_bits; // a group has 2^span_bits lanes
    uint32_t tiles;
    float resident;
    bool backwards;
    bool conjugates;
    bool y_has_pieces; // that can be read and written whole

    // Gives a group 2^bits lanes, and cuts the columns into tiles that wide.
    __host__ __device__ void set_span(int bits) {
        const uint32_t strips = (static_cast<uint32_t>(columns) + S::COUNT - 1) / S::COUNT;
        span_bits = bits;
        tiles = (strips + (1U << bits) - 1) >> bits;
    }

    Grid grid(int64_t parts, int threads) const { return {parts * tiles, threads}; }
    Grid grid_for_groups(int64_t groups, int threads) const {
        return grid(spt_ceil_div(groups << span_bits, threads), threads);
    }

    __device__ Reader begin() const { return Reader(resident); }

    __device__ int lane() const { return static_cast<int>(threadIdx.x) & ((1 << span_bits) - 1); }

    // The thread block's index. Every other product takes those after the first `fixed` backwards.
    __device__ uint32_t block(uint32_t fixed = 0) const {
        return backwards && blockIdx.x >= fixed ? gridDim.x - 1 - blockIdx.x + fixed : blockIdx.x;
    }

    __device__ Place place(uint32_t index) const {
        const uint32_t part = tiles == 1 ? index : index / tiles;
        const uint32_t tile = index - part * tiles;
        return {part, tile,
                (static_cast<int32_t>(tile * S::PIECES << span_bits) + lane()) * S::RUN};
    }
    __device__ Place place() const { return place(block()); }

    __device__ int64_t group(Place at) const {
        return (int64_t{at.part} * blockDim.x + threadIdx.x) >> span_bits;
    }

    __device__ int32_t piece_offset(int piece) const { return piece * S::RUN << span_bits; }

    // A conj(B) is the conjugate of conj(A) B, so entries and sums pass through this, and not B.
    __device__ T turned(T value) const { return conjugates ? conjugate(value) : value; }

    // The strip of row `col` of x, or zeros.
    __device__ Gathered gather(Place at, int32_t col, bool exists) const {
        Gathered strip;
#pragma unroll
        for (int piece = 0; piece < S::PIECES; piece++) {
            const int32_t column = at.column + piece_offset(piece);
            const bool wanted = exists && column < columns;
            if constexpr (S::HAS_PIECES) {
                const auto *from = reinterpret_cast<const char *>(x + column) +
                                   uint64_t{x_row_bytes} * static_cast<uint32_t>(col);
                const int4 words =
                    load_if<Load::operand>(reinterpret_cast<const int4 *>(from), wanted, int4{}, 0);
                memcpy(&strip.at[piece * sizeof words / sizeof strip.at[0]], &words, sizeof words);
            } else {
                using Bits = std::conditional_t<IS_HALF<Vector>, uint16_t, T>;
                const Bits *from = reinterpret_cast<const Bits *>(x) + at.column * x_strides.col +
                                   col * x_strides.row;
                strip.at[piece] = load_if<Load::operand>(from + piece_offset(piece) * x_strides.col,
                                                         wanted, Loaded<Bits>{}, 0);
            }
        }
        return strip;
    }

    // sum += values[i] x[cols[i]], where a negative column marks padding. All of the gathers are
    // issued before the first is used.
    template <int Batch>
    __device__ void add_batch(S &sum, Place at, const int32_t (&of)[Batch],
                              const T (&factors)[Batch]) const {
        Gathered strips[Batch];
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            strips[i] = gather(at, of[i], of[i] >= 0);
        }
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            sum.add_multiple(turned(factors[i]), strips[i]);
        }
    }

    // alpha sum. An alpha on the device may be 0, and then hides any Inf or NaN.
    __device__ S scaled(S sum) const {
        const T factor = device_alpha != nullptr ? *device_alpha : alpha;
        const bool drops = device_alpha != nullptr && is_zero(factor);
#pragma unroll
        for (T &value : sum.at) {
            value = drops ? T{} : factor * turned(value);
        }
        return sum;
    }

    // Calls `apply(element of y, index in the strip)` on the strip's columns that exist.
    template <class F> __device__ void each_element(Place at, int64_t row, F apply) const {
        Vector *to = y + row * y_strides.row + at.column * y_strides.col;
#pragma unroll
        for (int i = 0; i < S::COUNT; i++) {
            const int32_t offset = piece_offset(i / S::RUN) + i % S::RUN;
            if (at.column + offset < columns) {
                apply(to[offset * y_strides.col], i);
            }
        }
    }

    // y[row] = alpha sum + beta y[row], without reading y if beta is 0
    __device__ void epilogue(const Reader &reader, Place at, int64_t row, const S &sum) const {
        S result = scaled(sum);
        const T factor = device_beta != nullptr ? *device_beta : beta;
        if (!is_zero(factor)) {
            each_element(at, row,
                         [&](const Vector &old, int i) { result.at[i] += factor * widen(old); });
        }
        Vector rounded[S::COUNT];
#pragma unroll
        for (int i = 0; i < S::COUNT; i++) {
            rounded[i] = narrow<Vector>(result.at[i]);
        }
        if (!S::HAS_PIECES || !y_has_pieces) {
            each_element(at, row, [&](Vector &element, int i) { element = rounded[i]; });
            return;
        }
        Vector *to = y + row * y_strides.row + at.column;
#pragma unroll
        for (int piece = 0; piece < S::PIECES; piece++) {
            if (at.column + piece_offset(piece) < columns) {
                reader.write_piece(to + piece_offset(piece), &rounded[piece * S::RUN]);
            }
        }
    }

    // y[row] += alpha sum
    __device__ void add(Place at, int64_t row, const S &sum) const {
        const S term = scaled(sum);
        each_element(at, row, [&](T &element, int i) { element += term.at[i]; });
    }
    __device__ void add_shared(Place at, int64_t row, const S &sum) const {
        const S term = scaled(sum);
        each_element(at, row, [&](T &element, int i) { add_atomically(&element, term.at[i]); });
    }
};

template <class P> using StripOf = typename P::Strip;

inline bool has_pieces(const void *start, spt_strides strides, int64_t columns, int run) {
    constexpr int64_t MAX_LD = UINT32_MAX / sizeof(int4); // an address is then one instruction
    return strides.col == 1 && strides.row % run == 0 && strides.row < MAX_LD &&
           columns % run == 0 && reinterpret_cast<uintptr_t>(start) % sizeof(int4) == 0;
}

template <class S>
SpmmProduct<S> spmm_product_of(const spt_instance *instance, const spt_operands &operands,
                               int max_span) {
    using Vector = typename S::Vector;
    const spt_dense_shape &dense = operands.dense;
    SpmmProduct<S> p{};
    take_scalars(&p, instance, operands);
    p.values = Values<typename S::Types>::at(instance->values.array);
    p.x = static_cast<const Vector *>(operands.x);
    p.y = static_cast<Vector *>(operands.y);
    p.x_strides = dense.x;
    p.y_strides = dense.y;
    p.x_row_bytes = static_cast<uint32_t>(dense.x.row * sizeof(Vector));
    p.rows = instance->rows;
    p.cols = instance->cols;
    p.columns = static_cast<int32_t>(dense.columns);
    const int64_t strips = spt_ceil_div(dense.columns, S::COUNT);
    const int span = dense.x.col != 1 ? 1 : WARP;
    p.set_span(spt_ceil_log2(std::min<int64_t>({strips, span, max_span})));
    p.resident = resident_share(instance, plain_bytes(instance), dense.columns);
    p.backwards = spt_product_state_of(instance)->backwards && p.resident < 1;
    p.conjugates = dense.conjugates_x;
    p.y_has_pieces = has_pieces(operands.y, dense.y, dense.columns, S::RUN);
    return p;
}

// Calls `run` with a SpmmProduct for each pass over the columns, in the best strip that the
// operands allow. A kernel that is not `Vectorised` is compiled for scalar strips only. One for
// `Halves` writes y only by `epilogue`; there, one piece has all the columns that a lane may take.
template <bool Vectorised = true, bool Halves = false, class F>
spt_status with_spmm_product(const spt_instance *instance, const spt_operands *operands,
                             int max_span, F run) {
    spt_pass pass{};
    for (int64_t first = 0; first < operands->dense.columns; first += pass.operands.dense.columns) {
        SPT_TRY(spt_begin_pass(instance, operands, first, &pass));
        const spt_operands &part = pass.operands;
        SPT_TRY(with_types<Halves>(instance->types, [&](auto types) {
            using Types = decltype(types);
            if constexpr (Vectorised) {
                using Widest = VectorStrip<Types, IS_HALF<typename Types::Vector> ? 1 : 2>;
                if (pass.is_packed || has_pieces(part.x, part.dense.x, part.dense.columns,
                                                 VectorStrip<Types, 1>::RUN)) {
                    return spt_spmm_state_of(instance)->vectors == 2
                               ? run(spmm_product_of<Widest>(instance, part, max_span))
                               : run(spmm_product_of<VectorStrip<Types, 1>>(instance, part,
                                                                            max_span));
                }
            }
            return run(spmm_product_of<ScalarStrip<Types>>(instance, part, max_span));
        }));
    }
    return SPT_OK;
}

} // namespace spt

#endif
