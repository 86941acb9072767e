#include "kernels/codes/coded.cuh"
#include "kernels/common/sums.cuh"
#include "kernels/panels/loops.h"

namespace spt {
namespace {

constexpr int PER_LANE = SPT_PANEL_CHUNK / WARP;
constexpr int SCALING_THREADS = 512;

// A lane's part of a chunk passes three stages, so that loading one chunk, gathering for the one
// before and adding the one before that all overlap.
template <int Words, class V> struct LoadedChunk {
    int32_t base;
    int32_t high_chunk;
    uint32_t words[Words];
    typename V::Raw raw[PER_LANE];
    V values; // from the lane's slot in the first chunk

    __device__ V values_of(int32_t index) const { return values + index * SPT_PANEL_CHUNK; }

    __device__ void load(const spt_panels_layout &a, const Reader &reader, int32_t index,
                         int32_t last) {
        const bool exists = index < last;
        const uint32_t *my_words = a.words + (ptrdiff_t{index} * Words * WARP + lane_index());
        base = reader.cached(&a.chunks[index].base, exists);
        high_chunk = reader.cached(&a.chunks[index].high_chunk, exists, -1);
#pragma unroll
        for (ptrdiff_t i = 0; i < Words; i++) {
            words[i] = reader.once(my_words + i * WARP, exists);
        }
        values_of(index).fetch(raw, reader, WarpSteps{}, [=](int) { return exists; });
    }

    __device__ uint32_t word(int i) const {
        if (Words == PER_LANE) {
            return words[i % Words];
        }
        return i < Words ? words[i % Words] & 0xffffffU
                         : words[0] >> 24 | words[1] >> 24 << 8 | words[2] >> 24 << 16;
    }
};

template <class T> struct GatheredChunk {
    uint32_t accumulators[PER_LANE];
    T values[PER_LANE];
    T x[PER_LANE];

    // Padding reads the chunk's first column, and adds to a sink.
    template <int Words, class P, class V>
    __device__ void gather(const spt_panels_layout &a, const P &p,
                           const LoadedChunk<Words, V> &chunk, int32_t index) {
        uint32_t offsets[PER_LANE];
#pragma unroll
        for (int i = 0; i < PER_LANE; i++) {
            offsets[i] = chunk.word(i) >> a.accumulator_bits;
            accumulators[i] = chunk.word(i) & ((1U << a.accumulator_bits) - 1);
        }
        if (chunk.high_chunk >= 0) {
            const uint16_t *high = a.high + (chunk.high_chunk * SPT_PANEL_CHUNK + lane_index());
#pragma unroll
            for (ptrdiff_t i = 0; i < PER_LANE; i++) {
                offsets[i] |= uint32_t{__ldg(high + i * WARP)} << spt_panel_offset_bits(&a);
            }
        }
#pragma unroll
        for (int i = 0; i < PER_LANE; i++) {
            x[i] = p.gather(chunk.base + static_cast<int32_t>(offsets[i]), true);
        }
        chunk.values_of(index).decode(values, chunk.raw, WarpSteps{});
    }
};

template <class T> struct Terms {
    uint32_t accumulators[PER_LANE];
    T terms[PER_LANE];

    __device__ explicit Terms(const GatheredChunk<T> &chunk) {
#pragma unroll
        for (int i = 0; i < PER_LANE; i++) {
            accumulators[i] = chunk.accumulators[i];
            terms[i] = chunk.values[i] * chunk.x[i];
        }
    }

    __device__ void add_to(const SharedSums<T> &sums) const {
#pragma unroll
        for (int i = 0; i < PER_LANE; i++) {
            sums.add(accumulators[i], terms[i]);
        }
    }
};

// The sum of the neighbouring accumulators that serve one row, given to `emit` in the last lane.
template <class T, class Emit> __device__ void fold(T part, int32_t row, Emit emit) {
    const bool ends = row != from_above(row, 1) || lane_index() == WARP - 1;
    const T sum = segmented_sum(part, lanes_where(ends));
    if (ends) {
        emit(sum);
    }
}

template <class T>
__device__ void fold_spares(const spt_panels_layout &a, int32_t panel, const SharedSums<T> &sums) {
    if (threadIdx.x < SPT_PANEL_SPARES) {
        const int row = __ldg(a.spare_row + (panel * SPT_PANEL_SPARES + threadIdx.x));
        fold(sums.take(a.first_spare + threadIdx.x), row, [&](T sum) {
            if (row != SPT_PANEL_NOTHING) {
                sums.add(row, sum);
            }
        });
    }
    __syncthreads();
}

template <class P, class T = ValueOf<P>>
__device__ void flush_heavy(const spt_panels_layout &a, const P &p, const SharedSums<T> &sums) {
    for (unsigned i = threadIdx.x; i < SPT_PANEL_HEAVY_SUMS; i += blockDim.x) {
        const int32_t row = __ldg(a.heavy_row + i);
        fold(sums.take(i), row, [&](T sum) {
            if (row >= 0) {
                p.add_shared(row, sum);
            }
        });
    }
}

// Moves a panel's sums to y, and leaves them zero.
template <class P, class T = ValueOf<P>>
__device__ void flush(const spt_panels_layout &a, const P &p, int32_t panel, bool whole,
                      const SharedSums<T> &sums) {
    const auto top = static_cast<uint32_t>(panel * a.height);
    const uint32_t rows = min(static_cast<uint32_t>(a.height), p.rows - top);
    for (uint32_t i = threadIdx.x; i < rows; i += blockDim.x) {
        const T sum = sums.take(spt_panel_accumulator(i));
        if (whole) {
            p.epilogue(top + i, sum);
        } else if (!is_zero(sum)) {
            p.add_shared(top + i, sum);
        }
    }
    __syncthreads();
}

// Warps take the block's chunks in turn, and have the next two on their way even while they wait
// at the end of a panel.
template <int Words, class P, class V, class T = ValueOf<P>>
__device__ void sum_chunks(const spt_panels_layout &a, const P &p, const Reader &reader, V values) {
    const SharedSums<T> sums(a.accumulators);
    const int32_t first = __ldg(a.block_chunk + blockIdx.x);
    const int32_t last = __ldg(a.block_chunk + blockIdx.x + 1);
    int32_t panel = __ldg(a.block_panel + blockIdx.x);
    int32_t index = first + warp_in_block();
    LoadedChunk<Words, V> loaded;
    loaded.values = values + lane_index();
    GatheredChunk<T> gathered;
    loaded.load(a, reader, index, last);
    sums.clear();
    await_operands();
    gathered.gather(a, p, loaded, index);
    loaded.load(a, reader, index + warps_per_block(), last);
    __syncthreads();

    for (int32_t end = first; end < last; panel++) {
        end = min(__ldg(a.chunk_ptr + panel + 1), last);
        const bool heavy = panel == a.panels;
        const bool whole = !heavy && __ldg(a.cut_ptr + panel) == __ldg(a.cut_ptr + panel + 1);
        const bool has_spares =
            !heavy && __ldg(a.spare_row + ptrdiff_t{panel} * SPT_PANEL_SPARES) != SPT_PANEL_NOTHING;
        while (index < end) {
            const Terms<T> terms(gathered);
            index += warps_per_block();
            gathered.gather(a, p, loaded, index);
            loaded.load(a, reader, index + warps_per_block(), last);
            terms.add_to(sums);
        }
        __syncthreads();
        if (has_spares) {
            fold_spares(a, panel, sums);
        }
        if (heavy) {
            flush_heavy(a, p, sums);
        } else {
            flush(a, p, panel, whole, sums);
        }
    }
}

template <int Words, class P>
__global__ void __launch_bounds__(SPT_PANEL_THREADS(sizeof(ValueOf<P>)))
    multiply_panels(spt_panels_layout a, P p) {
    const Reader reader = p.begin();
    p.values.template visit<true>([&](auto values) { sum_chunks<Words>(a, p, reader, values); });
}

template <class P> auto *kernel_for(const spt_panels_layout &a) {
    return a.lane_words == PER_LANE ? multiply_panels<PER_LANE, P> : multiply_panels<3, P>;
}

template <class P> __global__ void scale_cut_panels(spt_panels_layout a, P p) {
    const auto i = static_cast<uint32_t>(thread_index());
    const auto height = static_cast<uint32_t>(a.height);
    const bool listed = i / height < static_cast<uint32_t>(a.cut_panels);
    const int64_t row = listed ? __ldg(a.cut_panel + i / height) * height + i % height : p.rows;
    await_operands();
    if (row < p.rows) {
        p.scale(row);
    }
}

} // namespace
} // namespace spt

using namespace spt;

spt_status spt_panels_allow_cuda(const spt_instance *instance) {
    const auto &a = layout_of<spt_panels_layout>(instance);
    return with_types(instance->types, [&](auto types) {
        using Types = decltype(types);
        return spt_gpu_codes_of(instance) != nullptr
                   ? allow_all_shared_memory(instance->device, kernel_for<CodedProduct<Types>>(a))
                   : allow_all_shared_memory(instance->device, kernel_for<Product<Types>>(a));
    });
}

spt_status spt_panels_run_cuda(spt_instance *instance, const spt_operands *operands) {
    const auto &a = layout_of<spt_panels_layout>(instance);
    return with_any_product(instance, operands, [&](auto p) {
        using P = decltype(p);
        SPT_TRY(launch_product(instance, scale_cut_panels<P>,
                               grid_for(int64_t{a.cut_panels} * a.height, SCALING_THREADS), a, p));
        const Grid grid{a.blocks, a.threads, a.accumulators * sizeof(ValueOf<P>)};
        return launch_product(instance, kernel_for<P>(a), grid, a, p);
    });
}
