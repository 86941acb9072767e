// Products of tall matrices on a GPU. Sums are in a fixed order.
#include "kernels/common/product.cuh"
#include "kernels/dense/tall_shape.h"

namespace spt {
namespace {

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / WARP;

template <class T> struct Tall {
    T *first;
    int64_t pitch;
    int count;

    Tall(const spt_tall *tall, spt_columns m)
        : first(reinterpret_cast<T *>(m.first)),
          pitch(tall->pitch_bytes / static_cast<int64_t>(sizeof(T))), count(m.count) {}

    // Past the end, the last column again.
    __device__ T *column(int j) const { return first + min(j, count - 1) * pitch; }
};

// A thread's sums, of U's columns by V's, fit in its registers.
template <class T> constexpr int GRAM_EDGE = IS_COMPLEX<T> ? 4 : 6;

template <class R> __device__ Complex<double> widened(R a) { return {a, 0}; }
template <class R> __device__ Complex<double> widened(Complex<R> a) { return {a.re, a.im}; }

// A block takes one tile of the Gram matrix, for every `shares`-th run of rows. Neighbouring blocks
// take the same rows, and so find them in L2.
template <class T>
__global__ void __launch_bounds__(THREADS)
    gram_shares(Tall<T> u, Tall<T> v, int32_t rows, int shares, Complex<double> *partials) {
    constexpr int EDGE = GRAM_EDGE<T>;
    __shared__ T warp_sums[WARPS][EDGE * EDGE];
    const int tiles = static_cast<int>(gridDim.x) / shares;
    const int share = static_cast<int>(blockIdx.x) / tiles;
    const int tile = static_cast<int>(blockIdx.x) % tiles;
    const int u_tiles = (u.count + EDGE - 1) / EDGE;
    const int first_i = tile % u_tiles * EDGE;
    const int first_j = tile / u_tiles * EDGE;
    T sums[EDGE * EDGE] = {};
    for (int64_t row = int64_t{share} * THREADS + threadIdx.x; row < rows;
         row += int64_t{shares} * THREADS) {
        T a[EDGE];
        T b[EDGE];
#pragma unroll
        for (int at = 0; at < EDGE; at++) {
            a[at] = conjugate(u.column(first_i + at)[row]);
            b[at] = v.column(first_j + at)[row];
        }
#pragma unroll
        for (int at = 0; at < EDGE * EDGE; at++) {
            sums[at] += a[at % EDGE] * b[at / EDGE];
        }
    }
#pragma unroll
    for (int at = 0; at < EDGE * EDGE; at++) {
        const T sum = warp_sum(sums[at]);
        if (lane_index() == 0) {
            warp_sums[warp_in_block()][at] = sum;
        }
    }
    __syncthreads();
    const auto own = static_cast<int>(threadIdx.x);
    const int i = first_i + own % EDGE;
    const int j = first_j + own / EDGE;
    if (own < EDGE * EDGE && i < u.count && j < v.count) {
        Complex<double> total{};
        for (const auto &of_warp : warp_sums) {
            total += widened(of_warp[own]);
        }
        partials[(int64_t{j} * u.count + i) * shares + share] = total;
    }
}

// A warp for each element.
__global__ void add_shares(const Complex<double> *partials, int shares, int64_t count,
                           Complex<double> *gram) {
    const int64_t element = thread_index() / WARP;
    if (element < count) {
        const Complex<double> sum = run_sum(partials + element * shares, 0, shares);
        if (lane_index() == 0) {
            gram[element] = sum;
        }
    }
}

// A block first copies `height` rows of U to shared memory, since V may be among its columns.
template <class T>
__global__ void __launch_bounds__(THREADS)
    combine(Tall<T> u, Tall<T> v, int32_t rows, int height, const T *coefficients) {
    const int own = static_cast<int>(threadIdx.x) % height;
    const int group = static_cast<int>(threadIdx.x) / height;
    const int64_t row = min(int64_t{blockIdx.x} * height + own, int64_t{rows} - 1);
    const int64_t step = height;
    T *copy = shared_array<T>() + own;
    for (int i = group; i < u.count; i += THREADS / height) {
        copy[i * step] = u.column(i)[row];
    }
    __syncthreads();
    for (int j = group * SPT_TALL_TILE; j < v.count; j += THREADS / height * SPT_TALL_TILE) {
        const T *c = coefficients + int64_t{j} * u.count;
        T sums[SPT_TALL_TILE] = {};
        for (int i = 0; i < u.count; i++, c += SPT_TALL_TILE) {
#pragma unroll
            for (int at = 0; at < SPT_TALL_TILE; at++) {
                sums[at] += copy[i * step] * read_only(c + at);
            }
        }
#pragma unroll
        for (int at = 0; at < SPT_TALL_TILE; at++) {
            if (j + at < v.count && int64_t{blockIdx.x} * height + own < rows) {
                v.column(j + at)[row] = sums[at];
            }
        }
    }
}

template <class T> __global__ void pack(Tall<T> u, int width, int64_t count, T *packed) {
    const int64_t at = thread_index();
    const auto j = static_cast<int>(at % width);
    if (at < count) {
        packed[at] = j < u.count ? u.column(j)[at / width] : T{};
    }
}

} // namespace
} // namespace spt

spt_status spt_tall_gram_cuda(const spt_tall *tall, spt_columns u, spt_columns v) {
    using namespace spt;
    constexpr int BLOCKS_FOR_A_PROCESSOR = 2;
    return with_value_type(tall->type, [&](auto zero) {
        using T = decltype(zero);
        auto *partials = reinterpret_cast<Complex<double> *>(tall->partials);
        const int64_t count = int64_t{u.count} * v.count;
        const int64_t tiles =
            spt_ceil_div(u.count, GRAM_EDGE<T>) * spt_ceil_div(v.count, GRAM_EDGE<T>);
        const int64_t wanted = int64_t{BLOCKS_FOR_A_PROCESSOR} * tall->device->processors / tiles;
        const auto shares =
            static_cast<int>(spt_min(spt_max(wanted, 1), spt_min(spt_ceil_div(tall->rows, THREADS),
                                                                 tall->partial_count / count)));
        SPT_TRY(launch(tall->device, gram_shares<T>, {tiles * shares, THREADS}, Tall<T>(tall, u),
                       Tall<T>(tall, v), tall->rows, shares, partials));
        return launch(tall->device, add_shares, grid_for(count * WARP, THREADS),
                      static_cast<const Complex<double> *>(partials), shares, count,
                      static_cast<Complex<double> *>(tall->small));
    });
}

spt_status spt_tall_combine_cuda(const spt_tall *tall, spt_columns u, spt_columns v) {
    using namespace spt;
    constexpr size_t SHARED_BYTES = 48 << 10; // that a block has without asking
    return with_value_type(tall->type, [&](auto zero) {
        using T = decltype(zero);
        const size_t row_bytes = static_cast<size_t>(u.count) * sizeof(T);
        int height = THREADS / 2;
        while (height * row_bytes > SHARED_BYTES) {
            height /= 2;
        }
        return launch(tall->device, combine<T>,
                      {spt_ceil_div(tall->rows, height), THREADS, height * row_bytes},
                      Tall<T>(tall, u), Tall<T>(tall, v), tall->rows, height,
                      static_cast<const T *>(tall->small));
    });
}

spt_status spt_tall_pack_cuda(const spt_tall *tall, spt_columns u, spt_columns packed) {
    using namespace spt;
    return with_value_type(tall->type, [&](auto zero) {
        using T = decltype(zero);
        const int64_t count = int64_t{tall->rows} * packed.count;
        return launch(tall->device, pack<T>, grid_for(count, THREADS), Tall<T>(tall, u),
                      packed.count, count, reinterpret_cast<T *>(packed.first));
    });
}
