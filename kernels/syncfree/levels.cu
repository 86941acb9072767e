// A thread for each row, in the rows' own order. Rows of one warp may read each other, so a thread
// never waits by itself: the warp goes round, and each lane takes what has become known.
#include "kernels/syncfree/levels.h"

#include "kernels/syncfree/polling.cuh"

namespace spt {
namespace {

constexpr int THREADS = 512;
constexpr int BATCH = 4;

// A lane that has not waited for so many batches, and has as many left, gets its warp's help.
constexpr int STREAK = 8;

// A warp that finds nothing new so many times sleeps, for longer each time.
constexpr unsigned BUSY_ROUNDS = 16;
constexpr unsigned NAP_NS = 32;
constexpr unsigned MAX_NAP_NS = 512;

struct Known {
    int32_t *all;
    int32_t *own; // the block's rows, in shared memory
    int32_t first;

    __device__ int32_t level_of(int32_t row) const {
        return peek(row >= first ? own + (row - first) : all + row);
    }
};

struct Walk {
    int32_t e; // the first of the batch
    int32_t end;
    int32_t level = 0;
    int32_t streak = 0;
    int32_t cols[BATCH] = {}; // -1 once taken

    __device__ void load(const int32_t *col_idx) {
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            cols[i] = i < end - e ? col_idx[e + i] : -1;
        }
    }

    // Gives whether all of the batch is taken.
    __device__ bool take(const Known &known) {
        int32_t seen[BATCH];
        bool is_whole = true;
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            seen[i] = cols[i] >= 0 ? known.level_of(cols[i]) : -1;
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            level = max(level, seen[i] + 1);
            cols[i] = is_unwritten(seen[i]) ? cols[i] : -1;
            is_whole = is_whole && cols[i] < 0;
        }
        return is_whole;
    }
};

__device__ int32_t warp_max(int32_t value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
    }
    return value;
}

// The whole warp takes the batches of one lane's row, up to the first that must wait.
__device__ void help(Walk &w, int owner, const Known &known, const int32_t *col_idx) {
    int32_t e = from_lane(w.e, owner);
    const int32_t end = from_lane(w.end, owner);
    int32_t level = 0;
    for (unsigned waiting = 0; waiting == 0 && e < end;) {
        Walk share{e + min(end - e, lane_index() * BATCH), end};
        share.load(col_idx);
        waiting = lanes_where(!share.take(known));
        level = max(level, share.level);
        e += min(end - e, (waiting != 0 ? __ffs(static_cast<int>(waiting)) - 1 : WARP) * BATCH);
    }
    level = warp_max(level);
    if (lane_index() == owner) {
        w = {e, end, max(w.level, level)};
        w.load(col_idx);
    }
}

// `tally` is the blocks' counter, and then the number of levels.
__global__ void __launch_bounds__(THREADS)
    find_levels(const spt_dependencies reads, int32_t *level_of, int32_t *tally) {
    __shared__ int32_t own[THREADS];
    __shared__ uint32_t ticket;
    own[threadIdx.x] = -1;
    const auto first = static_cast<int32_t>(
        take_ticket(reinterpret_cast<uint32_t *>(tally), gridDim.x - 1, &ticket) * THREADS);
    const Known known{level_of, own, first};
    const int32_t row = first + static_cast<int32_t>(threadIdx.x);
    bool is_open = row < reads.rows;
    Walk w{is_open ? reads.first[row] : 0, is_open ? reads.end[row] : 0};
    w.load(reads.col_idx);
    for (unsigned idle = 0; lanes_where(is_open) != 0;) {
        const bool moves = is_open && w.take(known);
        w.streak = moves ? w.streak + 1 : 0;
        if (moves && w.end - w.e <= BATCH) {
            publish(own + threadIdx.x, w.level);
            publish(level_of + row, w.level);
            is_open = false;
        } else if (moves) {
            w.e += BATCH;
            w.load(reads.col_idx);
        }
        for (unsigned lanes = lanes_where(w.streak >= STREAK && w.end - w.e > STREAK * BATCH);
             lanes != 0; lanes &= lanes - 1) {
            help(w, __ffs(static_cast<int>(lanes)) - 1, known, reads.col_idx);
        }
        idle = lanes_where(moves) != 0 ? 0 : idle + 1;
        if (idle > BUSY_ROUNDS) {
            sleep_ns(min(idle - BUSY_ROUNDS, MAX_NAP_NS / NAP_NS) * NAP_NS);
        }
    }
    const int32_t levels = warp_max(w.level + 1);
    if (lane_index() == 0 && levels > peek(tally + 1)) {
        atomicMax(tally + 1, levels);
    }
}

} // namespace
} // namespace spt

spt_status spt_find_levels_cuda(spt_workspace *memory, spt_dependencies reads, int32_t *level_of,
                                int32_t *levels) {
    spt_device *device = memory->device;
    int32_t *tally = nullptr;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, tally, 2));
    SPT_TRY(SPT_FILL(device, tally, 0, 2));
    SPT_TRY(SPT_FILL(device, level_of, 0xff, reads.rows));
    SPT_TRY(spt::launch(device, spt::find_levels, spt::grid_for(reads.rows, spt::THREADS), reads,
                        level_of, tally));
    SPT_TRY(SPT_READ(device, *levels, tally + 1));
    spt_give_back(memory, tally);
    return SPT_OK;
}
