// How a warp goes through rows and their terms. All 32 lanes make each call.
#ifndef SPT_KERNELS_SPGEMM_BINNED_WALK_CUH
#define SPT_KERNELS_SPGEMM_BINNED_WALK_CUH

#include "core/launch.cuh"
#include "kernels/common/warp.cuh"
#include "kernels/spgemm/binned/binned.h"

namespace spt {

constexpr int LANE_BITS = 5;
constexpr int LIGHT_WARPS = 4;
constexpr int MAX_THREADS = 1024;

// A lane has this many terms at a time, so that their loads overlap.
constexpr int CHUNKS = 4;
constexpr int GROUP = CHUNKS * WARP;

#if __CUDA_ARCH__ >= 800
__device__ inline uint32_t warp_or(uint32_t x) { return __reduce_or_sync(ALL_LANES, x); }
__device__ inline int32_t warp_max(int32_t x) { return __reduce_max_sync(ALL_LANES, x); }
__device__ inline int32_t warp_total(int32_t x) { return __reduce_add_sync(ALL_LANES, x); }
#else
template <class T, class F> __device__ T over_lanes(T x, F combine) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        x = combine(x, __shfl_xor_sync(ALL_LANES, x, distance));
    }
    return x;
}
__device__ inline uint32_t warp_or(uint32_t x) {
    return over_lanes(x, [](uint32_t a, uint32_t b) { return a | b; });
}
__device__ inline int32_t warp_max(int32_t x) {
    return over_lanes(x, [](int32_t a, int32_t b) { return max(a, b); });
}
__device__ inline int32_t warp_total(int32_t x) { return from_lane(warp_sum(x), 0); }
#endif

// For a kernel that was launched to overlap. Unlike await_operands(), it lets no other start early.
__device__ inline void await_kernel_ahead() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// A pass takes its heavy and light rows side by side. The first kernel calls this as it starts,
__device__ inline void start_light_rows() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// and the second this as it ends, so that what follows it follows both.
__device__ inline void await_heavy_rows() {
    if (blockIdx.x == gridDim.x - 1) {
        await_kernel_ahead();
    }
}

__device__ inline int first_lane(unsigned lanes) { return __ffs(static_cast<int>(lanes)) - 1; }

// Up to and including this lane's.
__device__ inline int32_t prefix_sum(int32_t x) { return segmented_sum(x, 0); }

// The block's dynamic shared memory, handed out in order. Sizes are multiples of 16 bytes.
struct Arena {
    char *next;

    __device__ explicit Arena(int skipped_bytes) {
        extern __shared__ int4 arena[];
        next = reinterpret_cast<char *>(arena) + skipped_bytes;
    }
    template <class T> __device__ T *take(int count) {
        T *taken = reinterpret_cast<T *>(next);
        next += sizeof(T) * count;
        return taken;
    }
    template <class T> __device__ T *take_for_each_warp(int count) {
        return take<T>(count * warps_per_block()) + ptrdiff_t{count} * warp_in_block();
    }
};

// The rows of B that a warp is in.
struct alignas(8) Segment {
    int32_t shift; // from a term's number to its entry of B
    uint32_t tag;
};
constexpr int SEGMENT_BYTES = WARP * sizeof(Segment);

// Up to GROUP terms in Gustavson's order. A lane without one repeats the last, so it may load.
struct Terms {
    int32_t count;
    int32_t batch; // the first of 32 entries of A
    int32_t b_entry[CHUNKS];
    uint32_t tags[CHUNKS];

    __device__ bool has_chunk(int c) const { return c * WARP < count; }
    __device__ bool exists(int c) const { return c * WARP + lane_index() < count; }
    __device__ int32_t a_entry(int c) const { return batch + static_cast<int32_t>(tags[c] % WARP); }
    __device__ int32_t tag(int c) const { return static_cast<int32_t>(tags[c] >> LANE_BITS); }

    __device__ void read_columns(const spt_matrix &b, int32_t (&cols)[CHUNKS]) const {
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) {
            cols[c] = read_only(b.col_idx + b_entry[c]);
        }
    }
};

// A warp's part of some entries of A: every so many batches, and every so many groups of their
// terms. Warps take turns at a batch's first group.
struct Share {
    int batch = 0;
    int batches = 1;
    int group = 0;
    int groups = 1;

    // Of a row that the block's first `warps` take, which are a power of two.
    __device__ static Share of_block(int32_t entries, int warps) {
        int batches = 1;
        while (batches < warps && batches * WARP < entries) {
            batches *= 2;
        }
        return {warp_in_block() % batches, batches, warp_in_block() / batches, warps / batches};
    }

    // Of a row that `parts` neighbouring blocks take. Any batch may have most of the terms, so
    // about the root of all their warps look at each. Those that are left over get no batch.
    __device__ static Share of_parts(int32_t entries, int parts) {
        const int warp = static_cast<int>(blockIdx.x) % parts * warps_per_block() + warp_in_block();
        const int warps = parts * warps_per_block();
        const int batches = min((entries + WARP - 1) / WARP, warps >> (WARP - __clz(warps)) / 2);
        const int groups = warps / batches;
        return {warp < batches * groups ? warp % batches : entries / WARP + 1, batches,
                warp / batches, groups};
    }
};

// The terms of one stretch of B from each lane. Gives false once `use` does.
template <class Use>
__device__ bool walk_batch(int32_t batch, int32_t start, int32_t length, uint32_t tag, Share share,
                           Segment *segments, Use &use) {
    const int32_t offset = prefix_sum(length) - length;
    const int32_t total = from_lane(offset + length, WARP - 1);
    const int slot = __popc(lanes_where(length > 0) & lanes_below());
    const uint32_t head = length > 0 ? offset : INT32_MAX;
    __syncwarp();
    if (length > 0) {
        segments[slot] = {start - offset, tag};
    }
    __syncwarp();
    for (int32_t first = share.group * GROUP; first < total; first += share.groups * GROUP) {
        Terms terms{min(total - first, GROUP), batch};
        int before = __popc(lanes_where(head < static_cast<uint32_t>(first))) - 1;
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) {
            const uint32_t at = head - (first + c * WARP);
            const uint32_t heads = warp_or(at < WARP ? 1U << at : 0);
            const Segment own = segments[before + __popc(heads & (2 * lanes_below() + 1))];
            terms.b_entry[c] = own.shift + min(first + c * WARP + lane_index(), total - 1);
            terms.tags[c] = own.tag;
            before += __popc(heads);
        }
        if (!use(terms)) {
            return false;
        }
    }
    return true;
}

// Calls `use` on the terms of A's entries [first, end), until it gives false. They carry the 27
// bits that `tag_of` gives their entry.
template <class TagOf, class Use>
__device__ void walk(const spt_spgemm_step &m, int32_t first, int32_t end, Share share,
                     Segment *segments, TagOf tag_of, Use use) {
    constexpr int32_t MAX_PIECE = 1 << 25; // so that a batch's terms fit in 31 bits
    const auto column = [&](int32_t e) { return e < end ? read_only(m.a.col_idx + e) : -1; };
    int32_t batch = first + share.batch * WARP;
    for (int32_t next = column(batch + lane_index()); batch < end; batch += share.batches * WARP) {
        const int32_t e = batch + lane_index();
        int32_t start = next >= 0 ? read_only(m.b.row_ptr + next) : 0;
        const int32_t stop = next >= 0 ? read_only(m.b.row_ptr + next + 1) : 0;
        next = column(e + share.batches * WARP);
        const uint32_t tag = static_cast<uint32_t>(tag_of(e)) << LANE_BITS | lane_index();
        while (lanes_where(start < stop) != 0) {
            const int32_t length = min(stop - start, MAX_PIECE);
            if (!walk_batch(batch, start, length, tag, share, segments, use)) {
                return;
            }
            start += length;
        }
        share.group = share.group + 1 < share.groups ? share.group + 1 : 0;
    }
}

template <class Use>
__device__ void walk_row(const spt_spgemm_step &m, int32_t row, Share share, Segment *segments,
                         Use use) {
    const auto no_tag = [](int32_t) { return 0; };
    walk(m, m.a.row_ptr[row], m.a.row_ptr[row + 1], share, segments, no_tag, [&](const Terms &t) {
        use(t);
        return true;
    });
}

// The rows of the lanes [first, end).
struct Run {
    int first;
    int end;

    __device__ bool has_lane() const { return lane_index() >= first && lane_index() < end; }
};

// Cuts the rows that are taken into runs of neighbours, whose sizes add up to at most `capacity`.
// A larger row is a run by itself.
template <class F> __device__ void each_run(bool takes, int32_t size, int32_t capacity, F use) {
    size = takes ? min(size, capacity) : capacity + 1;
    const int32_t reach = prefix_sum(size);
    for (unsigned left = lanes_where(takes); left != 0;) {
        const int first = first_lane(left);
        const unsigned within = lanes_where(reach <= from_lane(reach - size, first) + capacity);
        use(Run{first, __popc(within)});
        left &= ~within;
    }
}

struct Span {
    int32_t first;
    int32_t end;

    __device__ int32_t length() const { return end - first; }
    __device__ Span over(Run run) const {
        return {from_lane(first, run.first), from_lane(end, run.end - 1)};
    }
};

// A warp's rows, one in each lane. The lanes past the last have empty ones.
struct WarpRows {
    int32_t row;
    bool exists;
    int count;
    Span a;

    __device__ explicit WarpRows(const spt_bins &s) {
        const int64_t first = spt_min(thread_index() / WARP * s.warp_rows, s.m.a.rows);
        count = static_cast<int>(spt_min(s.warp_rows, s.m.a.rows - first));
        exists = lane_index() < count;
        row = static_cast<int32_t>(first) + min(lane_index(), count);
        a = span_in(s.m.a.row_ptr);
    }

    __device__ Span span_in(const int32_t *offsets) const {
        return {read_only(offsets + row), read_only(offsets + row + exists)};
    }

    __device__ int lane_of(int32_t e, Run run) const {
        int lane = run.first;
        for (int left = run.end - run.first; left > 1; left -= left / 2) {
            lane += from_lane(a.first, lane + left / 2) <= e ? left / 2 : 0;
        }
        return lane;
    }

    // `tag` is that of this lane's row.
    template <class Use>
    __device__ void walk_run(const spt_bins &s, Run run, int32_t tag, Segment *segments,
                             Use use) const {
        const Span entries = a.over(run);
        const auto tag_of = [&](int32_t e) { return from_lane(tag, lane_of(e, run)); };
        walk(s.m, entries.first, entries.end, Share{}, segments, tag_of, use);
    }
};

template <class... Parameters, class... Arguments>
spt_status launch_with_room(const spt_device *device, void (*kernel)(Parameters...), Grid grid,
                            Arguments... arguments) {
    constexpr size_t GIVEN_UNASKED = 48 << 10;
    SPT_TRY(grid.shared_bytes > GIVEN_UNASKED ? allow_all_shared_memory(device, kernel) : SPT_OK);
    return launch(device, kernel, grid, arguments...);
}

// The kernel is told each warp's bytes.
inline spt_status launch_light(const spt_device *device, void (*kernel)(spt_bins, int),
                               const spt_bins &s, int64_t warp_bytes,
                               bool beside_heavy_rows = false) {
    warp_bytes += SEGMENT_BYTES;
    const int64_t warps = spt_min(LIGHT_WARPS, device->shared_bytes / warp_bytes);
    const Grid grid{spt_ceil_div(s.m.a.rows, warps * s.warp_rows), static_cast<int>(warps * WARP),
                    static_cast<size_t>(warps * warp_bytes), beside_heavy_rows};
    return launch_with_room(device, kernel, grid, s, static_cast<int>(warp_bytes));
}

// The blocks for each huge row.
inline int huge_parts(const spt_device *device, const spt_bins &s) {
    constexpr int BLOCKS_EACH = 4;
    return BLOCKS_EACH * device->processors / (s.huge.count + 1) + 1;
}

// Blocks are larger where few would run: for want of rows, or of shared memory.
inline Grid heavy_grid(const spt_device *device, const spt_bins &s, int64_t rows, int64_t bytes) {
    constexpr int64_t LARGE_BYTES = 32 << 10;
    const int threads = rows <= 2 * static_cast<int64_t>(device->processors)
                            ? MAX_THREADS
                            : s.threads * (bytes >= LARGE_BYTES ? 2 : 1);
    return {rows, threads,
            static_cast<size_t>(bytes + static_cast<int64_t>(threads / WARP) * SEGMENT_BYTES)};
}

} // namespace spt

#endif
