#include "kernels/common/dense.cuh"
#include "kernels/csr/binned_loops.h"
#include "kernels/csr/tiles_loops.h"

namespace spt {
namespace {

constexpr int QUAD = 4; // stretches are multiples of this, so that one read gives a batch's ends
constexpr uint16_t NO_END = 0xffff;

// Keeps the groups, which read a stretch apart, out of each other's banks.
__host__ __device__ constexpr int padded(int entry) { return entry + entry / 16; }

struct alignas(2 * QUAD) Ends {
    uint16_t row[QUAD];
};

// A tile in shared memory.
template <class S> struct Stage {
    using T = typename S::Value;

    S *room; // for carry_through_block
    T *values;
    int32_t *cols;
    // For each entry, the local row that it ends. The tile's empty rows are listed after them.
    uint16_t *ends;

    static size_t bytes(const spt_tiles_layout &a, int span_bits) {
        return (a.threads / WARP << span_bits) * sizeof(S) +
               padded(a.capacity) * (sizeof(T) + sizeof(int32_t)) +
               (a.capacity + QUAD) * sizeof(uint16_t);
    }

    __device__ Stage(const spt_tiles_layout &a, int span_bits)
        : room(shared_array<S>()),
          values(reinterpret_cast<T *>(room + (warps_per_block() << span_bits))),
          cols(reinterpret_cast<int32_t *>(values + padded(a.capacity))),
          ends(reinterpret_cast<uint16_t *>(cols + padded(a.capacity))) {}
};

// Fills `slots` places, padding after the entries, and gives the number of empty rows.
template <class S>
__device__ int load_tile(const Stage<S> &stage, const spt_tiles_layout &a, const SpmmProduct<S> &p,
                         const Reader &reader, spt_tile_cut from, spt_tile_cut to, int slots) {
    __shared__ int empty_rows;
    const auto thread = static_cast<int>(threadIdx.x);
    const int entries = to.entry - from.entry;
    const int rows = to.row - from.row;
    const int32_t *row_ptr = a.csr.row_ptr + from.row;
    int32_t start = reader.cached(row_ptr + thread, thread < rows);
    int32_t end = reader.cached(row_ptr + thread + 1, thread < rows);
    for (int first = thread; first < slots; first += QUAD * a.threads) {
        int32_t cols[QUAD];
        typename S::Value values[QUAD];
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            const int e = first + i * a.threads;
            cols[i] = reader.once(a.csr.col_idx + from.entry + e, e < entries, -1);
            values[i] = (p.values + from.entry + e).once(reader, e < entries);
        }
#pragma unroll
        for (int i = 0; i < QUAD; i++) {
            const int e = first + i * a.threads;
            if (e < slots) {
                stage.cols[padded(e)] = cols[i];
                stage.values[padded(e)] = p.turned(values[i]);
                stage.ends[e] = NO_END;
            }
        }
    }
    if (thread == 0) {
        empty_rows = 0;
    }
    __syncthreads();
    for (int row = thread; row < rows; row += a.threads) {
        const int place = end > start ? end - 1 - from.entry : slots + atomicAdd(&empty_rows, 1);
        stage.ends[place] = static_cast<uint16_t>(row);
        start = reader.cached(row_ptr + row + a.threads, row + a.threads < rows);
        end = reader.cached(row_ptr + row + a.threads + 1, row + a.threads < rows);
    }
    __syncthreads();
    return empty_rows;
}

// The last tile to arrive adds up the parts of a shared row, in a fixed order.
template <class S>
__device__ void join_row(const SpmmProduct<S> &p, const Reader &reader, Place at, spt_tile_cut cut,
                         const S *parts, S *room) {
    const int groups = static_cast<int>(blockDim.x) >> p.span_bits;
    const int group = static_cast<int>(threadIdx.x) >> p.span_bits;
    S sum{};
    __threadfence();
#pragma unroll 2
    for (int i = group; i < cut.tiles; i += groups) {
        const int64_t slot = 2 * int64_t{cut.first_tile + i} + (i + 1 < cut.tiles ? 1 : 0);
        sum += fresh_strip(parts + (slot << p.span_bits));
    }
    __syncthreads();
    carry_through_block(sum, false, p.span_bits, room);
    if (group == groups - 1) {
        p.epilogue(reader, at, cut.row, sum);
    }
}

// Tells the other tiles of a shared row that this one's parts are written.
template <class S>
__device__ void share_rows(const spt_tiles_layout &a, const SpmmProduct<S> &p, const Reader &reader,
                           Place at, const S *parts, S *room) {
    __shared__ bool is_last[2];
    __threadfence();
    __syncthreads();
    if (threadIdx.x < 2) {
        const spt_tile_cut cut = a.cuts[at.part + threadIdx.x];
        const bool counts = cut.tiles > 0 && (threadIdx.x == 0 || cut.row > a.cuts[at.part].row ||
                                              a.cuts[at.part].tiles == 0);
        const auto others = static_cast<unsigned>(cut.tiles - 1);
        is_last[threadIdx.x] =
            counts &&
            atomicInc(a.arrivals + int64_t{at.tile} * a.tiles + cut.first_tile, others) == others;
    }
    __syncthreads();
#pragma unroll 1
    for (int side = 0; side < 2; side++) {
        if (is_last[side]) {
            join_row(p, reader, at, a.cuts[at.part + side], parts, room);
        }
    }
}

// What a group's stretch leaves: its first row, which may have begun earlier, and its open one.
template <class S> struct Stretch {
    int head_row = -1;
    S head{};
    S tail{};
};

template <class S>
__device__ Stretch<S> walk_stretch(const Stage<S> &stage, const SpmmProduct<S> &p,
                                   const Reader &reader, Place at, int32_t first_row, int first,
                                   int last) {
    constexpr int BATCH = BATCH_OF<S>;
    Stretch<S> stretch;
    for (int e = first; e < last; e += BATCH) {
        typename S::Gathered strips[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            const int32_t col = stage.cols[padded(e) + i];
            strips[i] = p.gather(at, col, col >= 0);
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            stretch.tail.add_multiple(stage.values[padded(e) + i], strips[i]);
            const int row = BATCH == QUAD ? reinterpret_cast<const Ends *>(stage.ends + e)->row[i]
                                          : stage.ends[e + i];
            if (row == NO_END) {
                continue;
            }
            if (stretch.head_row < 0) {
                stretch.head_row = row;
                stretch.head = stretch.tail;
            } else {
                p.epilogue(reader, at, first_row + row, stretch.tail);
            }
            stretch.tail = S{};
        }
    }
    return stretch;
}

template <class S>
__global__ void __launch_bounds__(SPMM_MAX_THREADS, sizeof(S) <= 16   ? 4
                                                    : sizeof(S) <= 32 ? 3
                                                                      : 2)
    multiply_tiles(spt_tiles_layout a, SpmmProduct<S> p) {
    const Reader reader = p.begin();
    const Place at = p.place();
    const Stage<S> stage(a, p.span_bits);
    const spt_tile_cut from = a.cuts[at.part];
    const spt_tile_cut to = a.cuts[at.part + 1];
    const int slots = (to.entry - from.entry + QUAD - 1) / QUAD * QUAD;
    const int empty_rows = load_tile(stage, a, p, reader, from, to, slots);
    const int groups = a.threads >> p.span_bits;
    const int group = static_cast<int>(threadIdx.x) >> p.span_bits;
    const int length = ((slots / QUAD + groups - 1) >> (__ffs(groups) - 1)) * QUAD;
    await_operands();
    for (int i = group; i < empty_rows; i += groups) {
        p.epilogue(reader, at, from.row + stage.ends[slots + i], S{});
    }
    Stretch<S> stretch = walk_stretch(stage, p, reader, at, from.row, group * length,
                                      min((group + 1) * length, slots));
    stretch.head +=
        carry_through_block(stretch.tail, stretch.head_row >= 0, p.span_bits, stage.room);

    S *parts =
        static_cast<S *>(a.parts) + ((2 * int64_t{at.tile} * a.tiles << p.span_bits) + p.lane());
    if (stretch.head_row == 0 && from.tiles > 0) {
        parts[2 * int64_t{at.part} << p.span_bits] = stretch.head;
    } else if (stretch.head_row >= 0) {
        p.epilogue(reader, at, from.row + stretch.head_row, stretch.head);
    }
    if (to.tiles > 0 && group == groups - 1) {
        parts[(2 * int64_t{at.part} + 1) << p.span_bits] = stretch.tail;
    }
    if (from.tiles > 0 || to.tiles > 0) {
        share_rows(a, p, reader, at, parts, stage.room);
    }
}

} // namespace
} // namespace spt

spt_status spt_tiles_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    const auto &a = layout_of<spt_tiles_layout>(instance);
    return with_spmm_product<true, true>(instance, operands, WARP, [&](auto p) {
        using S = StripOf<decltype(p)>;
        Grid grid = p.grid(a.tiles, a.threads);
        grid.shared_bytes = Stage<S>::bytes(a, p.span_bits);
        return launch_product(instance, multiply_tiles<S>, grid, a, p);
    });
}
