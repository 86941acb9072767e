#include "kernels/common/dense.cuh"
#include "kernels/segments/spmm.h"

namespace spt {
namespace {

constexpr int THREADS = 128;

// The thread blocks that a multiprocessor should hold: as many as leave room for a quad's loads.
template <class S>
constexpr int BLOCKS = !S::HAS_PIECES                     ? 4
                       : S::PIECES > 1 || SPT_ARCH == 750 ? 8
                                                          : 9;

template <class V> struct alignas(SPT_QUAD * sizeof(V)) Quad {
    V at[SPT_QUAD];
};

__device__ int4 columns_at(const spt_segments_spmm &a, int32_t slot, int32_t end) {
    return load_if<Load::operand>(reinterpret_cast<const int4 *>(a.col_idx + slot), slot < end,
                                  int4{}, 0);
}

// Awaits the operands. The next quad's columns arrive while this one's rows of B do.
template <class S>
__device__ S segment_sum(const spt_segments_spmm &a, const SpmmProduct<S> &p, Place at,
                         spt_segment segment) {
    S sum{};
    int4 next = columns_at(a, segment.first, segment.end);
    await_operands();
#pragma unroll 1
    for (int32_t slot = segment.first; slot < segment.end; slot += SPT_QUAD) {
        const typename S::Gathered strips[] = {
            p.gather(at, next.x, true), p.gather(at, next.y, next.y >= 0),
            p.gather(at, next.z, next.z >= 0), p.gather(at, next.w, next.w >= 0)};
        const auto values =
            *reinterpret_cast<const Quad<typename S::Vector> *>(p.values.slot + slot);
        next = columns_at(a, slot + SPT_QUAD, segment.end);
#pragma unroll
        for (int i = 0; i < SPT_QUAD; i++) {
            sum.add_multiple(widen(values.at[i]), strips[i]);
        }
    }
    return sum;
}

// Leaves a segment's sum for the row's others. The last lane to do so gets true, and their total.
template <class S>
__device__ bool join(S &sum, const spt_segments_spmm &a, const SpmmProduct<S> &p, Place at,
                     spt_segment segment) {
    const int32_t *offsets = a.segments.offsets + segment.row;
    const int32_t own = segment.number - offsets[0];
    const int32_t last = offsets[1] - offsets[0] - 1;
    const int64_t above = offsets[0] - segment.row;
    const int64_t strips = int64_t{p.tiles} << p.span_bits;
    const int64_t strip = (int64_t{at.tile} << p.span_bits) + p.lane();
    S *sums = static_cast<S *>(a.sums) + 2 * above * strips + strip;
    sums[own * strips] = sum;
    __threadfence();
    if (static_cast<int32_t>(atomicInc(a.arrivals + above * strips + strip, last)) != last) {
        return false;
    }
    __threadfence();
    sum = S{};
#pragma unroll 2
    for (int32_t other = 0; other <= last; other++) {
        sum += fresh_strip(sums + other * strips);
    }
    return true;
}

// All `parts` blocks for one tile of columns come before those for the next.
template <class S>
__global__ void __launch_bounds__(THREADS, BLOCKS<S>)
    multiply_segments(spt_segments_spmm a, SpmmProduct<S> p, uint32_t parts) {
    const uint32_t tile = p.tiles == 1 ? 0 : blockIdx.x / parts;
    const Place at = {blockIdx.x - tile * parts, tile,
                      (static_cast<int32_t>(tile * S::PIECES << p.span_bits) + p.lane()) * S::RUN};
    const int64_t group = p.group(at);
    if (group >= a.segments.count) {
        return;
    }
    const spt_segment segment = a.segments.list[group];
    S sum = segment_sum(a, p, at, segment);
    if (segment.number < 0 || join(sum, a, p, at, segment)) {
        p.epilogue(p.begin(), at, segment.row, sum);
    }
}

template <class S> spt_status launch_segments(const spt_instance *instance, SpmmProduct<S> p) {
    if constexpr (IS_COMPLEX<typename S::Value>) {
        return SPT_FAIL(SPT_ERROR_DECLINED, "it is not compiled for these types");
    } else {
        const auto &a = layout_of<spt_segments_spmm>(instance);
        if (a.slab_bytes > 0) {
            const int lanes = a.slab_bytes / static_cast<int>(S::COUNT * sizeof *p.x);
            p.set_span(std::min(p.span_bits, spt_ceil_log2(lanes)));
        }
        const Grid grid = p.grid_for_groups(a.segments.count, THREADS);
        return launch_product(instance, multiply_segments<S>, grid, a, p,
                              static_cast<uint32_t>(grid.blocks / p.tiles));
    }
}

template <class Word>
__device__ void copy_quads(const spt_segments_spmm &a, void *to, const void *from, int padding,
                           int lane_bits) {
    const int64_t at = thread_index() >> lane_bits;
    if (at >= a.segments.count) {
        return;
    }
    const spt_segment segment = a.segments.list[at];
    const Word *entries = static_cast<const Word *>(from) + a.sources[at];
    const int32_t length = segment.end - segment.first;
    const int lane = lane_index() & ((1 << lane_bits) - 1);
#pragma unroll 1
    for (int32_t k = lane * SPT_QUAD; k < length; k += SPT_QUAD << lane_bits) {
        Quad<Word> quad;
#pragma unroll
        for (int i = 0; i < SPT_QUAD; i++) {
            quad.at[i] = k + i < length ? entries[k + i] : static_cast<Word>(padding);
        }
        static_cast<Quad<Word> *>(to)[(segment.first + k) / SPT_QUAD] = quad;
    }
}

// 2^lane_bits lanes take a segment's quads in turn.
__global__ void copy_entries(spt_segments_spmm a, void *to, const void *from, int64_t bytes,
                             int padding, int lane_bits) {
    if (bytes == sizeof(int16_t)) {
        copy_quads<int16_t>(a, to, from, padding, lane_bits);
    } else if (bytes == sizeof(int32_t)) {
        copy_quads<int32_t>(a, to, from, padding, lane_bits);
    } else {
        copy_quads<int64_t>(a, to, from, padding, lane_bits);
    }
}

} // namespace
} // namespace spt

spt_status spt_segments_copy_cuda(const spt_instance *instance, void *to, const void *from,
                                  int64_t bytes, int padding) {
    using namespace spt;
    constexpr int MAX_LANES = 8;
    const auto &a = layout_of<spt_segments_spmm>(instance);
    const int64_t mean_quads = instance->values.slots / SPT_QUAD / a.segments.count;
    const int lane_bits = spt_ceil_log2(std::clamp<int64_t>(mean_quads, 1, MAX_LANES));
    return launch(instance->device, copy_entries,
                  grid_for(int64_t{a.segments.count} << lane_bits, THREADS), a, to, from, bytes,
                  padding, lane_bits);
}

spt_status spt_segments_run_cuda(spt_instance *instance, const spt_operands *operands) {
    return spt::with_spmm_product<true, true>(
        instance, operands, spt::WARP, [&](auto p) { return spt::launch_segments(instance, p); });
}
