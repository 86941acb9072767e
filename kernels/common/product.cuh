// One product's typed operands, and the way from a C descriptor to a typed kernel.
#ifndef SPT_KERNELS_COMMON_PRODUCT_CUH
#define SPT_KERNELS_COMMON_PRODUCT_CUH

#include <algorithm>
#include <cstring>

#include "core/launch.cuh"
#include "kernels/common/types.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/operations/product.h"

namespace spt {

template <class Types, class Accessor = Values<Types>> struct Product {
    using Value = typename Types::Compute;
    using Vector = typename Types::Vector;
    using T = Value;
    static_assert(std::is_same_v<Widened<Vector>, T>, "gather and epilogue must convert x and y");

    T alpha;
    T beta;
    Accessor values;
    const Vector *x;
    Vector *y;
    int32_t rows;
    int32_t cols;
    float resident; // the share of the matrix to leave in L2
    bool backwards;
    // Only a half type takes scalars on the device here, since a pass of their own would round
    // twice. Null if they are those above.
    const T *device_alpha;
    const T *device_beta;

    // The thread's index, for kernels whose blocks may run in any order after the first `fixed`.
    // Every other product takes them backwards, and so starts on what the last one left in L2.
    __device__ int32_t thread(uint32_t fixed = 0) const {
        const uint32_t block =
            backwards && blockIdx.x >= fixed ? gridDim.x - 1 - blockIdx.x + fixed : blockIdx.x;
        return static_cast<int32_t>(block * blockDim.x + threadIdx.x);
    }

    // A kernel may read the matrix at once, but calls await_operands() before it touches x or y.
    __device__ Reader begin() {
        values.begin();
        return Reader(resident);
    }

    // x[col], or 0 for padding, whose value is 0 too: so it never meets an Inf or NaN.
    __device__ T gather(int32_t col, bool exists) const {
        return load_if<Load::operand>(x + col, exists, T{}, 0);
    }
    __device__ T gather(int32_t col) const { return gather(col, col >= 0); }

    // y[row] = alpha sum + beta y[row], without reading y if beta is 0
    __device__ void epilogue(int64_t row, T sum) const {
        if constexpr (IS_HALF<Vector>) {
            const T a = device_alpha != nullptr ? *device_alpha : alpha;
            const T b = device_beta != nullptr ? *device_beta : beta;
            const T term = is_zero(a) ? T{} : a * sum;
            y[row] = narrow<Vector>(is_zero(b) ? term : term + b * widen(y[row]));
        } else {
            y[row] = is_zero(beta) ? alpha * sum : alpha * sum + beta * y[row];
        }
    }

    // y[row] = beta y[row], likewise
    __device__ void scale(int64_t row) const { y[row] = is_zero(beta) ? T{} : beta * y[row]; }

    // y[row] += alpha sum
    __device__ void add(int64_t row, T sum) const { y[row] += alpha * sum; }
    __device__ void add_shared(int64_t row, T sum) const { add_atomically(&y[row], alpha * sum); }
};

// The share of the matrix that fits beside x and y in half of L2, which is what one multiprocessor
// can rely on. Keeping under a third was measured to cost more than it saves.
inline float resident_share(const spt_instance *instance, int64_t matrix, int64_t columns = 1) {
    const int64_t vectors = (static_cast<int64_t>(instance->rows) + instance->cols) * columns *
                            spt_value_bytes(instance->types.vector);
    const int64_t room = instance->device->cache_bytes / 2 - vectors;
    const float none = 1e-6F; // the share cannot be 0
    return 3 * room < matrix
               ? none
               : std::min(static_cast<float>(room) / static_cast<float>(matrix), 1.0F);
}

// About what a product reads of a matrix with plain values.
inline int64_t plain_bytes(const spt_instance *instance) {
    return instance->values.slots * (spt_value_bytes(instance->types.storage) + 2);
}

template <class P>
void take_scalars(P *p, const spt_instance *instance, const spt_operands &operands) {
    if (instance->device_scalars) {
        p->device_alpha = static_cast<const typename P::T *>(operands.alpha);
        p->device_beta = static_cast<const typename P::T *>(operands.beta);
    } else {
        memcpy(&p->alpha, operands.alpha, sizeof p->alpha);
        memcpy(&p->beta, operands.beta, sizeof p->beta);
    }
}

template <class Types, class Accessor>
Product<Types, Accessor> product_with(const spt_instance *instance, const spt_operands *operands,
                                      Accessor values, int64_t matrix_bytes) {
    using Vector = typename Types::Vector;
    Product<Types, Accessor> product{};
    take_scalars(&product, instance, *operands);
    product.values = values;
    product.x = static_cast<const Vector *>(operands->x);
    product.y = static_cast<Vector *>(operands->y);
    product.rows = instance->rows;
    product.cols = instance->cols;
    product.resident = resident_share(instance, matrix_bytes);
    product.backwards = spt_product_state_of(instance)->backwards && product.resident < 1;
    return product;
}

template <class Types>
Product<Types> product_of(const spt_instance *instance, const spt_operands *operands) {
    return product_with<Types>(instance, operands, Values<Types>::at(instance->values.array),
                               plain_bytes(instance));
}

// Calls `run` with the instance's Product. A kernel for `Halves` writes y only by `epilogue`.
template <bool Halves = false, class F>
spt_status with_product(const spt_instance *instance, const spt_operands *operands, F run) {
    return with_types<Halves>(instance->types, [&](auto types) {
        return run(product_of<decltype(types)>(instance, operands));
    });
}

// Kernels are templates over their Product P, and compute in this type.
template <class P> using ValueOf = typename P::Value;
template <class P> using ValuesOf = decltype(P::values);

// The layout with which an instance's state starts.
template <class Layout> const Layout &layout_of(const spt_instance *instance) {
    return *static_cast<const Layout *>(instance->state);
}

// Launches a kernel that follows the begin() and await_operands() protocol.
template <class Kernel, class... Arguments>
spt_status launch_product(const spt_instance *instance, Kernel kernel, Grid grid,
                          Arguments... arguments) {
    grid.overlap = true;
    return launch(instance->device, kernel, grid, arguments...);
}

// The block's dynamic shared memory.
template <class T> __device__ T *shared_array() {
    extern __shared__ int4 shared_words[];
    return reinterpret_cast<T *>(shared_words);
}

// Joins a row that several blocks share, in one launch and in a fixed order. Each calls this with
// one warp, its sum in lane 0; `parts` has a place for each, and `arrivals` starts and ends at 0.
// The last to arrive gets true, and the total in lane 0's `sum`.
template <int Sums, class T>
__device__ bool join_parts(T (&sum)[Sums], T *parts, unsigned *arrivals, int part, int count) {
    unsigned arrived = 0;
    if (lane_index() == 0) {
        for (int i = 0; i < Sums; i++) {
            parts[part * Sums + i] = sum[i];
        }
        __threadfence();
        arrived = atomicInc(arrivals, static_cast<unsigned>(count - 1));
    }
    if (static_cast<int>(from_lane(arrived, 0)) != count - 1) {
        return false;
    }
    __threadfence();
    for (int i = 0; i < Sums; i++) {
        T total{};
        for (int other = lane_index(); other < count; other += WARP) {
            total += load_fresh(&parts[other * Sums + i]);
        }
        sum[i] = warp_sum(total);
    }
    return true;
}

// terms *= x[cols], where col < 0 marks padding. All of the gathers are issued before the first is
// used.
template <int Batch, class P, class T = ValueOf<P>>
__device__ void multiply_batch(T (&terms)[Batch], const P &p, const int32_t (&cols)[Batch]) {
    T x[Batch];
#pragma unroll
    for (int i = 0; i < Batch; i++) {
        x[i] = p.gather(cols[i]);
    }
#pragma unroll
    for (int i = 0; i < Batch; i++) {
        terms[i] = terms[i] * x[i];
    }
}

// The sum of value x[col] over slots first, first + stride, ... below `last`. Awaits the operands.
template <bool Cached, class P, class T = ValueOf<P>>
__device__ T strided_sum(const P &p, const Reader &reader, const int32_t *col_idx, uint32_t first,
                         uint32_t last, uint32_t stride) {
    constexpr int BATCH = 4;
    T sum{};
    uint32_t left = first < last ? last - first : 0;
    auto values = p.values + first;
    col_idx += first;
    for (bool is_first = true; is_first || left > 0; is_first = false) {
        int32_t cols[BATCH];
        T terms[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            cols[i] =
                Cached ? reader.cached(col_idx, left > 0, -1) : reader.once(col_idx, left > 0, -1);
            terms[i] = Cached ? values.cached(reader, left > 0) : values.once(reader, left > 0);
            col_idx += stride;
            values += stride;
            left -= min(left, stride);
        }
        if (is_first) {
            await_operands();
        }
        multiply_batch(terms, p, cols);
#pragma unroll
        for (const T &term : terms) {
            sum += term;
        }
    }
    return sum;
}

} // namespace spt

#endif
