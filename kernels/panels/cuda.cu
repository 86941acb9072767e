#include "kernels/common/product.cuh"
#include "kernels/panels/steps.h"

namespace spt {
namespace {

constexpr int MOST_THREADS = 1024;
constexpr int PER_LANE = SPT_PANEL_CHUNK / WARP;

// A lane's part of a chunk.
template <class T> struct Chunk {
    spt_panel_chunk header;
    uint32_t words[PER_LANE];
    T values[PER_LANE];

    __device__ void load(const spt_panels_layout &a, const Product<T> &p, const Reader &reader,
                         int32_t index) {
        header = reader.cached(a.chunks + index);
#pragma unroll
        for (int i = 0; i < PER_LANE; i++) {
            const int32_t slot = index * SPT_PANEL_CHUNK + i * WARP + lane_index();
            words[i] = reader.once(a.words + slot);
            values[i] = reader.once(p.values + slot);
        }
    }

    // Padding reads the chunk's first column, and is dropped afterwards.
    __device__ void gather(const spt_panels_layout &a, const Product<T> &p, T (&x)[PER_LANE]) const {
#pragma unroll
        for (int i = 0; i < PER_LANE; i++) {
            uint32_t offset = words[i] >> 16;
            if (header.high_chunk >= 0) {
                const int32_t slot = header.high_chunk * SPT_PANEL_CHUNK + i * WARP + lane_index();
                offset |= static_cast<uint32_t>(__ldg(a.high + slot)) << 16;
            }
            x[i] = p.x[header.base + offset];
        }
    }

    __device__ void accumulate(const T (&x)[PER_LANE], T *sums) const {
#pragma unroll
        for (int i = 0; i < PER_LANE; i++) {
            const uint32_t accumulator = words[i] & UINT16_MAX;
            if (accumulator != SPT_PANEL_NOTHING) {
                add_atomically(sums + accumulator, values[i] * x[i]);
            }
        }
    }
};

template <class T>
__device__ void fold_spares(const spt_panels_layout &a, int32_t panel, T *sums) {
    if (threadIdx.x < SPT_PANEL_SPARES) {
        const int row = __ldg(a.spare_row + panel * SPT_PANEL_SPARES + threadIdx.x);
        T *spare = sums + a.height + threadIdx.x;
        const bool ends = row != from_above(row, 1) || lane_index() == WARP - 1;
        const T sum = segmented_sum(*spare, lanes_where(ends));
        *spare = T{};
        if (ends && row != SPT_PANEL_NOTHING) {
            add_atomically(sums + row, sum);
        }
    }
    __syncthreads();
}

// Moves a panel's sums to y, and leaves them zero.
template <class T>
__device__ void flush(const spt_panels_layout &a, const Product<T> &p, int32_t panel, bool whole,
                      T *sums) {
    const int32_t top = panel * a.height;
    const int32_t rows = min(a.height, p.rows - top);
    for (auto i = static_cast<int32_t>(threadIdx.x); i < rows; i += static_cast<int32_t>(blockDim.x)) {
        const T sum = sums[i];
        sums[i] = T{};
        if (whole) {
            p.finish(top + i, sum);
        } else if (!is_zero(sum)) {
            p.add_shared(top + i, sum);
        }
    }
    __syncthreads();
}

// Warps take the block's chunks in turn, and always have the next one on its way, even while they
// wait at the end of a panel.
template <class T>
__global__ void __launch_bounds__(MOST_THREADS) multiply_panels(spt_panels_layout a, Product<T> p) {
    const Reader reader = p.begin();
    T *sums = shared_array<T>();
    const int32_t first = __ldg(a.block_chunk + blockIdx.x);
    const int32_t last = __ldg(a.block_chunk + blockIdx.x + 1);
    int32_t index = first + warp_in_block();
    Chunk<T> next{};
    if (index < last) {
        next.load(a, p, reader, index);
    }
    for (unsigned i = threadIdx.x; i < static_cast<unsigned>(a.height) + SPT_PANEL_SPARES; i += blockDim.x) {
        sums[i] = T{};
    }
    p.await();
    __syncthreads();

    int32_t panel = __ldg(a.block_panel + blockIdx.x);
    for (int32_t start = first; start < last; panel++) {
        const int32_t end = min(__ldg(a.chunk_ptr + panel + 1), last);
        const bool whole = end - start == __ldg(a.chunk_ptr + panel + 1) - __ldg(a.chunk_ptr + panel);
        const bool has_spares = __ldg(a.spare_row + panel * SPT_PANEL_SPARES) != SPT_PANEL_NOTHING;
        while (index < end) {
            const Chunk<T> chunk = next;
            T x[PER_LANE];
            chunk.gather(a, p, x);
            index += warps_per_block();
            if (index < last) {
                next.load(a, p, reader, index);
            }
            const int32_t ahead = index + p.prefetch * warps_per_block(); // KNOB
            if (p.prefetch && ahead < last && lane_index() == 0) {
                reader.prefetch(a.words + ahead * SPT_PANEL_CHUNK, a.words + (ahead + 1) * SPT_PANEL_CHUNK);
                reader.prefetch(p.values + ahead * SPT_PANEL_CHUNK, p.values + (ahead + 1) * SPT_PANEL_CHUNK);
            }
            chunk.accumulate(x, sums);
        }
        __syncthreads();
        if (has_spares) {
            fold_spares(a, panel, sums);
        }
        flush(a, p, panel, whole, sums);
        start = end;
    }
}

template <class T> __global__ void scale_cut_panels(spt_panels_layout a, Product<T> p) {
    p.begin();
    const auto i = static_cast<uint32_t>(thread_index());
    const auto height = static_cast<uint32_t>(a.height);
    const bool listed = i / height < static_cast<uint32_t>(a.cut_panels);
    const int64_t row = listed ? __ldg(a.cut_panel + i / height) * height + i % height : p.rows;
    p.await();
    if (row < p.rows) {
        p.scale(row);
    }
}

} // namespace
} // namespace spt

using namespace spt;

spt_status spt_panels_allow_cuda(const spt_instance *instance) {
    return with_value_type(instance->type, [&](auto zero) {
        return SPT_CUDA_CALL(cudaFuncSetAttribute(multiply_panels<decltype(zero)>,
                                                  cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                  static_cast<int>(instance->device->shared_bytes)));
    });
}

spt_status spt_panels_run_cuda(spt_instance *instance, const spt_operands *operands) {
    const auto &a = layout_of<spt_panels_layout>(instance);
    return with_product(instance, operands, [&](auto p) {
        using T = ValueOf<decltype(p)>;
        SPT_TRY(launch_product(instance, scale_cut_panels<T>,
                               grid_for(int64_t{a.cut_panels} * a.height, MOST_THREADS), a, p));
        const Grid grid{a.blocks, a.threads, (a.height + SPT_PANEL_SPARES) * sizeof(T)};
        return launch_product(instance, multiply_panels<T>, grid, a, p);
    });
}
