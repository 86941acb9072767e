#include "kernels/common/rows.h"

#include "kernels/common/block.cuh"

namespace spt {
namespace {

// Positions with the same number of groups, and the blocks of threads that they fill.
struct Bin {
    uint32_t first_part;
    int32_t first_position;
    int32_t end_position;
    int share_bits;
};

struct Bins {
    int count;
    Bin at[SPT_ROW_BINS];

    __device__ Bin of(uint32_t part) const {
        Bin bin = at[0];
#pragma unroll
        for (int b = 1; b < SPT_ROW_BINS && b < count; b++) {
            bin = part >= at[b].first_part ? at[b] : bin;
        }
        return bin;
    }
};

// The sum over a row's 2^team_bits threads, in its first group.
template <class S> __device__ S sum_of_team(S sum, int span_bits, int team_bits) {
    constexpr int WARP_BITS = 5;
    sum = sum_of_groups(sum, span_bits, min(team_bits, WARP_BITS) - span_bits);
    if (team_bits <= WARP_BITS) {
        return sum;
    }
    const int warps = 1 << (team_bits - WARP_BITS);
    const bool holds = lane_index() < 1 << span_bits;
    S *sums = shared_array<S>() + (warp_in_block() << span_bits) + lane_index();
    if (holds) {
        *sums = sum;
    }
    __syncthreads();
    for (int warp = 1; holds && warp_in_block() % warps == 0 && warp < warps; warp++) {
        sum += sums[warp << span_bits];
    }
    return sum;
}

// The sum over `left` slots, `stride` apart. Columns are read a batch ahead, so that a gather never
// waits for its address. Awaits the operands.
template <int Batch, class S>
__device__ S sum_slots(const BlockProduct<S> &p, const Reader &reader, Place at,
                       const int32_t *col_idx, const typename S::Value *values, int32_t left,
                       int32_t stride) {
    int32_t next[Batch];
#pragma unroll
    for (int i = 0; i < Batch; i++) {
        const int32_t slot = i * stride;
        next[i] = reader.cached(col_idx + slot, slot < left, -1);
    }
    S sum{};
    for (bool is_first = true; is_first || next[0] >= 0; is_first = false) {
        int32_t cols[Batch];
        typename S::Value factors[Batch];
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            const int32_t slot = i * stride;
            factors[i] = reader.cached(values + slot, slot < left);
        }
        const int32_t step = Batch * stride;
        left -= step;
        values += step;
        col_idx += step;
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            const int32_t slot = i * stride;
            cols[i] = next[i];
            next[i] = reader.cached(col_idx + slot, slot < left, -1);
        }
        if (is_first) {
            await_operands();
        }
        p.add_batch(sum, at, cols, factors);
    }
    return sum;
}

// Eight single pieces of reals fit in 64 registers, which is more than their bytes would suggest.
template <int Batch, class S>
constexpr int HELD = blocks_holding<S>(Batch == 8 ? Batch - 1 : Batch + 1) * BLOCK_MOST_THREADS;

// The bounds set the registers; a block has at most 512 threads.
template <int Batch, class S>
__global__ void __launch_bounds__(HELD<Batch, S> / (HELD<Batch, S> > 1024 ? 2 : 1),
                                  HELD<Batch, S> > 1024 ? 2 : 1)
    multiply_rows(spt_rows_layout a, Bins bins, BlockProduct<S> p) {
    constexpr uint32_t SLOTS_PER_FETCH = 8;
    const Reader reader = p.begin();
    const Place at = p.place();
    const Bin bin = bins.of(at.part);
    const int team_bits = p.span_bits + bin.share_bits;
    const uint32_t position = bin.first_position +
                              (at.part - bin.first_part) * (blockDim.x >> team_bits) +
                              (threadIdx.x >> team_bits);
    const uint32_t in_team = threadIdx.x & ((1U << team_bits) - 1);
    const uint32_t share = in_team >> p.span_bits;
    const uint32_t in_slice = position & ((1U << a.height_bits) - 1);
    const bool exists = position < static_cast<uint32_t>(bin.end_position);
    const int32_t *slice_ptr = a.slice_ptr + (position >> a.height_bits << a.ptr_bits);
    const uint32_t start = reader.cached(slice_ptr, exists);
    const uint32_t last = reader.cached(slice_ptr + 1, exists);
    const int32_t row = reader.cached(a.row_at + position, exists && a.row_at != nullptr,
                                      static_cast<int32_t>(position));
    // A group has only a batch of the matrix in flight, so the slice's first slots are sent for
    // now.
    const uint32_t ahead = start + ((in_slice << team_bits) + in_team) * SLOTS_PER_FETCH;
    if (p.resident < 1 && ahead < last) {
        prefetch(p.values + ahead);
        prefetch(a.col_idx + ahead);
    }
    const uint32_t first = start + (share << a.height_bits) + in_slice;
    S sum =
        sum_slots<Batch>(p, reader, at, a.col_idx + first, p.values + first,
                         static_cast<int32_t>(last - first), 1 << (a.height_bits + bin.share_bits));
    sum = sum_of_team(sum, p.span_bits, team_bits);
    if (exists && share == 0) {
        p.finish(reader, at, row, sum);
    }
}

template <class S>
spt_status launch_rows(const spt_instance *instance, const spt_rows_plan &plan,
                       const BlockProduct<S> &p) {
    const int groups = plan.threads >> p.span_bits;
    Bins bins{};
    Bin bin{};
    int64_t all_groups = 0;
    for (int b = SPT_ROW_BINS - 1; b >= 0; b--) {
        if (plan.bins[b] > 0) {
            bin.first_position = bin.end_position;
            bin.end_position += plan.bins[b];
            bin.share_bits = std::min(b, spt_ceil_log2(groups));
            bins.at[bins.count++] = bin;
            bin.first_part += spt_ceil_div(plan.bins[b], groups >> bin.share_bits);
            all_groups += int64_t{plan.bins[b]} << bin.share_bits;
        }
    }
    Grid grid = p.grid(bin.first_part, plan.threads);
    if (1 << (bins.at[0].share_bits + p.span_bits) > WARP) {
        grid.shared_bytes = (plan.threads / WARP << p.span_bits) * sizeof(S);
    }
    // A large matrix with short rows gains more from further warps than from deeper batches.
    constexpr int BATCH = sizeof(S) == sizeof(int4) ? 8 : BATCH_OF<S>;
    constexpr int SHALLOW = S::HAS_PIECES && S::PIECES == 2 ? BATCH / 2 : BATCH;
    const bool is_shallow = p.resident < 1 && instance->nnz < 6 * all_groups;
    return launch_product(instance,
                          is_shallow ? multiply_rows<SHALLOW, S> : multiply_rows<BATCH, S>, grid,
                          plan.layout, bins, p);
}

} // namespace
} // namespace spt

spt_status spt_multiply_rows(const spt_instance *instance, const spt_rows_plan *plan,
                             const spt_operands *operands) {
    using namespace spt;
    return with_block(instance, operands, plan->most_span,
                      [&](auto p) { return launch_rows(instance, *plan, p); });
}
