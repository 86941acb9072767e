#include "kernels/common/rows.h"

#include "kernels/common/dense.cuh"

namespace spt {
namespace {

// A narrower group would use half of each sector of B that it reads.
constexpr int MIN_SPAN_BITS = 1;

// About the threads that a multiprocessor runs at once.
constexpr int64_t RESIDENT_THREADS = 1024;

// Positions whose rows have 2^share_bits groups of 2^span_bits lanes, and their blocks of threads.
struct Bin {
    uint32_t first_block;
    int32_t first_position;
    int32_t end_position;
    uint16_t share_bits;
    uint16_t span_bits;
};

struct Bins {
    static constexpr int MAX_BINS = 10; // for 1 to 512 groups

    int count;
    uint32_t long_blocks; // the first, whose rows have fewer groups than they want
    Bin at[MAX_BINS];

    __device__ Bin of(uint32_t block) const {
        int found = 0;
#pragma unroll
        for (int b = 1; b < MAX_BINS && b < count; b++) {
            found += block >= at[b].first_block ? 1 : 0;
        }
        return at[found];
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
__device__ S sum_slots(const SpmmProduct<S> &p, const Reader &reader, Place at,
                       const int32_t *col_idx, Values<typename S::Types> values, int32_t left,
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
            factors[i] = (values + slot).cached(reader, slot < left);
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
constexpr int HELD =
    thread_blocks_holding<S>(Batch == 8 ? Batch - 1 : Batch + 1) * SPMM_MAX_THREADS;

// The bounds set the registers; a block has at most 512 threads.
template <int Batch, class S>
__global__ void __launch_bounds__(HELD<Batch, S> / (HELD<Batch, S> > 1024 ? 2 : 1),
                                  HELD<Batch, S> > 1024 ? 2 : 1)
    multiply_rows(spt_rows_layout a, const __grid_constant__ Bins bins, SpmmProduct<S> p) {
    constexpr uint32_t SLOTS_PER_FETCH = 8;
    const Reader reader = p.begin();
    const uint32_t block = p.block(bins.long_blocks);
    const Bin bin = bins.of(block);
    p.set_span(bin.span_bits);
    const Place at = p.place(block - bin.first_block);
    const int team_bits = p.span_bits + bin.share_bits;
    const uint32_t position =
        bin.first_position + at.part * (blockDim.x >> team_bits) + (threadIdx.x >> team_bits);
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
        (p.values + ahead).prefetch();
        prefetch(a.col_idx + ahead);
    }
    const uint32_t first = start + (share << a.height_bits) + in_slice;
    S sum =
        sum_slots<Batch>(p, reader, at, a.col_idx + first, p.values + first,
                         static_cast<int32_t>(last - first), 1 << (a.height_bits + bin.share_bits));
    sum = sum_of_team(sum, p.span_bits, team_bits);
    if (exists && share == 0) {
        p.epilogue(reader, at, row, sum);
    }
}

// The span for rows that want 2^wanted_bits groups, of which there are `rows` or longer ones.
// Narrow groups read B and the matrix less well, so they are only for rows that would otherwise
// outlast half of the whole product, and are too few to keep the card busy.
template <class S>
int span_bits_for(const spt_instance *instance, const spt_rows_plan &plan, const SpmmProduct<S> &p,
                  int wanted_bits, int64_t rows) {
    const int64_t card = RESIDENT_THREADS * instance->device->processors;
    const int64_t even_share = (int64_t{instance->nnz} * p.tiles << p.span_bits) / card;
    const int64_t length = int64_t{plan.depth} << wanted_bits;
    const int64_t bearable = std::max<int64_t>(plan.depth, even_share / 2);
    int bits = p.span_bits;
    for (int64_t threads = rows * p.tiles * plan.threads;
         bits > MIN_SPAN_BITS && length > bearable * (plan.threads >> bits) && 4 * threads < card;
         threads *= 2) {
        bits--;
    }
    return bits;
}

// Joins the plan's bins that come to the same shape, and counts their blocks and groups.
template <class S>
Bins bins_of(const spt_instance *instance, const spt_rows_plan &plan, const SpmmProduct<S> &p,
             int64_t *blocks, int64_t *groups) {
    const int thread_bits = spt_ceil_log2(plan.threads);
    Bins bins{};
    int32_t position = 0;
    *blocks = *groups = 0;
    for (int b = SPT_ROW_BINS - 1; b >= 0; b--) {
        if (plan.bins[b] == 0) {
            continue;
        }
        SpmmProduct<S> narrowed = p;
        narrowed.set_span(span_bits_for(instance, plan, p, b, position + plan.bins[b]));
        const int share_bits = std::min(b, thread_bits - narrowed.span_bits);
        if (bins.count == 0 || bins.at[bins.count - 1].share_bits != share_bits) {
            bins.at[bins.count++] = {static_cast<uint32_t>(*blocks), position, position,
                                     static_cast<uint16_t>(share_bits),
                                     static_cast<uint16_t>(narrowed.span_bits)};
        }
        Bin &bin = bins.at[bins.count - 1];
        position = bin.end_position += plan.bins[b];
        const int rows_in_block = plan.threads >> (share_bits + narrowed.span_bits);
        *blocks = bin.first_block +
                  spt_ceil_div(position - bin.first_position, rows_in_block) * narrowed.tiles;
        *groups += int64_t{plan.bins[b]} << share_bits;
        bins.long_blocks = share_bits < b ? static_cast<uint32_t>(*blocks) : bins.long_blocks;
    }
    return bins;
}

template <class S>
spt_status launch_rows(const spt_instance *instance, const spt_rows_plan &plan,
                       const SpmmProduct<S> &p) {
    Grid grid{0, plan.threads};
    int64_t all_groups = 0;
    const Bins bins = bins_of(instance, plan, p, &grid.blocks, &all_groups);
    if (1 << (bins.at[0].share_bits + bins.at[0].span_bits) > WARP) {
        grid.shared_bytes = (plan.threads / WARP << p.span_bits) * sizeof(S);
    }
    // A large matrix with short rows gains more from further warps than from deeper batches.
    constexpr int BATCH = sizeof(typename S::Gathered) == sizeof(int4) ? 8 : BATCH_OF<S>;
    constexpr int SHALLOW = S::HAS_PIECES && sizeof(S) > sizeof(int4) ? BATCH / 2 : BATCH;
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
    return with_spmm_product<true, true>(instance, operands, plan->max_span,
                                         [&](auto p) { return launch_rows(instance, *plan, p); });
}
