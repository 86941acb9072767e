#include "kernels/syncfree/factor.h"

#include "core/primitives.h"
#include "kernels/syncfree/polling.cuh"

namespace spt {
namespace {

constexpr int WARPS = 8;

// A longer row stays in global memory.
constexpr int SHARED_ENTRIES = 128;

// The row in hand. Its entries count from 0.
template <class T> struct Row {
    const int32_t *cols;
    T *values;
    int32_t lower; // the entries left of the diagonal
    int32_t length;
};

struct Range {
    int32_t first;
    int32_t end;

    __device__ int32_t size() const { return end - first; }
};

// An earlier row's pivot, and the entries that it eliminates with.
struct Earlier {
    int32_t pivot;
    Range entries;
};

template <class T> struct Match {
    int32_t own = -1; // if there is none
    const T *other = nullptr;
    T seen{};
};

// The columns that a part of the row has in common with a part of an earlier one. Lanes take the
// entries of the shorter and search the longer, so one huge row does not cost its length for each
// of the others.
template <class T> struct Matches {
    const int32_t *own_cols;
    const int32_t *col_idx;
    const T *factors;
    Range own;
    Range other;

    __device__ bool goes_by_other() const { return other.size() <= max(own.size(), WARP); }
    __device__ int32_t count() const {
        return own.size() == 0 ? 0 : goes_by_other() ? other.size() : own.size();
    }

    __device__ Match<T> at(int32_t turn) const {
        Match<T> found;
        if (turn >= count()) {
            return found;
        }
        int32_t mine = own.first + turn;
        int32_t theirs = other.first + turn;
        int32_t col = 0;
        if (goes_by_other()) {
            found.seen = peek(factors + theirs);
            col = col_idx[theirs];
            mine = spt_lower_bound(own_cols, own.first, own.end - 1, col);
        } else {
            theirs = spt_lower_bound(col_idx, other.first, other.end - 1, own_cols[mine]);
            found.seen = peek(factors + theirs);
            col = col_idx[theirs];
        }
        found.own = own_cols[mine] == col ? mine : -1;
        found.other = factors + theirs;
        return found;
    }

    // Calls use(own entry, the other's value) for this lane's, of which `first` is at(its lane).
    template <class Use> __device__ void each(Match<T> first, Use use) const {
        for (int32_t turn = lane_index(); turn < count(); first = at(turn += WARP)) {
            if (first.own >= 0) {
                use(first.own, await(first.other, first.seen));
            }
        }
    }
};

template <class R> __device__ R real_part(R a) { return a; }
template <class R> __device__ R real_part(Complex<R> a) { return a.re; }

template <class R> __device__ bool is_pivot(R a) { return a != 0 && isfinite(a); }
template <class R> __device__ bool is_pivot(Complex<R> a) {
    return !is_zero(a) && isfinite(a.re) && isfinite(a.im);
}

// Entry e of the row's L, and what it takes from the entries after it.
template <class T>
__device__ void eliminate(const Row<T> &row, int32_t e, Earlier k, const int32_t *col_idx,
                          const T *factors) {
    const T pivot = peek(factors + k.pivot);
    const Matches<T> matches{row.cols, col_idx, factors, {e + 1, row.length}, k.entries};
    const Match<T> first = matches.at(lane_index());
    const T rest = row.values[e];
    const T l = quotient(rest, await(factors + k.pivot, pivot));
    matches.each(first, [&](int32_t own, T u) { row.values[own] = row.values[own] - l * u; });
    __syncwarp();
    if (lane_index() == 0) {
        row.values[e] = l;
    }
}

// Entry e of the row's L in IC, from the entries before it.
template <class T>
__device__ T cholesky_entry(const Row<T> &row, int32_t e, Earlier k, const int32_t *col_idx,
                            const T *factors) {
    const T seen = peek(factors + k.pivot);
    const Matches<T> matches{row.cols, col_idx, factors, {0, e}, k.entries};
    const Match<T> first = matches.at(lane_index());
    const T given = row.values[e];
    const auto pivot = real_part(await(factors + k.pivot, seen));
    T sum{};
    matches.each(first, [&](int32_t own, T l) { sum += row.values[own] * conjugate(l); });
    sum = from_lane(group_sum(sum, 1 << spt_ceil_log2(min(matches.count(), WARP))), 0);
    const T l = by_parts(given - sum, [&](auto part) { return part / pivot; });
    __syncwarp();
    if (lane_index() == 0) {
        row.values[e] = l;
    }
    __syncwarp();
    return l;
}

template <bool IsLu, class T>
__device__ void factorise_row(const spt_factor_pattern &p, const Row<T> &row, const T *factors) {
    auto square = real_part(row.values[row.lower]);
    for (int32_t base = 0; base < row.lower; base += WARP) {
        const int32_t k = row.cols[min(base + lane_index(), row.lower - 1)];
        const int32_t pivots = p.diagonal[k];
        const int32_t bounds = p.row_ptr[IsLu ? k + 1 : k];
        for (int32_t e = base; e < min(base + WARP, row.lower); e++) {
            const int32_t pivot = from_lane(pivots, e - base);
            const int32_t bound = from_lane(bounds, e - base);
            if constexpr (IsLu) {
                eliminate(row, e, {pivot, {pivot + 1, bound}}, p.col_idx, factors);
            } else {
                const T l = cholesky_entry(row, e, {pivot, {bound, pivot}}, p.col_idx, factors);
                square -= real_part(l * conjugate(l));
            }
        }
    }
    __syncwarp();
    if (!IsLu && lane_index() == 0) {
        row.values[row.lower] = T{square > 0 ? sqrt(square) : 0};
    }
    __syncwarp();
}

template <bool IsLu, class T>
__global__ void __launch_bounds__(WARPS *WARP)
    factorise(const spt_syncfree_factors s, T *factors, uint32_t *broken_row) {
    __shared__ T shared_values[WARPS][SHARED_ENTRIES];
    __shared__ int32_t shared_cols[WARPS][SHARED_ENTRIES];
    __shared__ uint32_t ticket;
    const spt_factor_pattern &p = s.pattern;
    const int warp = warp_in_block();
    const auto place =
        static_cast<int32_t>(take_ticket(s.counter, gridDim.x - 1, &ticket)) * WARPS + warp;
    if (place >= s.rows) {
        return;
    }
    const int32_t index = s.order[place];
    const int32_t first = p.row_ptr[index];
    const int32_t length = p.row_ptr[index + 1] - first;
    const int32_t lower = p.diagonal[index] - first;
    T *given = static_cast<T *>(s.given) + first;
    Row<T> row{p.col_idx + first, given, lower, IsLu ? length : lower + 1};
    if (row.length <= SHARED_ENTRIES) {
        for (int32_t e = lane_index(); e < row.length; e += WARP) {
            shared_cols[warp][e] = row.cols[e];
            shared_values[warp][e] = given[e];
        }
        row.cols = shared_cols[warp];
        row.values = shared_values[warp];
        __syncwarp();
    }
    factorise_row<IsLu>(p, row, factors);
    for (int32_t e = lane_index(); e < length; e += WARP) {
        publish(factors + first + e, e < row.length ? as_written(row.values[e]) : given[e]);
    }
    if (lane_index() == 0 && !is_pivot(row.values[lower])) {
        atomicMin(broken_row, static_cast<uint32_t>(index));
    }
}

__global__ void number_rows(int32_t *rows, int32_t count) {
    if (thread_index() < count) {
        rows[thread_index()] = static_cast<int32_t>(thread_index());
    }
}

} // namespace
} // namespace spt

spt_status spt_number_rows_cuda(spt_device *device, int32_t *rows, int32_t count) {
    return spt::launch(device, spt::number_rows, spt::grid_for(count, 256), rows, count);
}

spt_status spt_syncfree_factor_cuda(spt_instance *instance, const spt_factor_operands *operands) {
    const auto &s = *static_cast<const spt_syncfree_factors *>(instance->state);
    spt_device *device = instance->device;
    const int64_t bytes = instance->nnz * spt_value_bytes(instance->types.storage);
    SPT_TRY(spt_device_copy(device, s.given, operands->values, bytes));
    SPT_TRY(spt_device_fill(device, operands->factors, 0xff, bytes));
    SPT_TRY(SPT_FILL(device, operands->broken_row, 0xff, 1));
    return spt::with_value_type(instance->types.storage, [&](auto zero) {
        using T = decltype(zero);
        return spt::launch(device,
                           instance->variant.kernel->op == SPT_ILU0 ? spt::factorise<true, T>
                                                                    : spt::factorise<false, T>,
                           {spt_ceil_div(s.rows, spt::WARPS), spt::WARPS * spt::WARP}, s,
                           static_cast<T *>(operands->factors),
                           reinterpret_cast<uint32_t *>(operands->broken_row));
    });
}
