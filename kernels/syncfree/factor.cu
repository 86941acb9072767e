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

// The entry with this column, or -1.
__device__ int32_t find(const int32_t *cols, Range among, int32_t col) {
    const int32_t e = spt_lower_bound(cols, among.first, among.end, col);
    return e < among.end && cols[e] == col ? e : -1;
}

// What a row reads of an earlier one: its pivot, and the entries that it eliminates with. A lane
// starts loading one of those while the row is still at work on the entry before.
template <class T> struct Earlier {
    int32_t pivot_entry;
    Range entries;
    T pivot{};
    int32_t col = -1;
    T value{};

    __device__ void start(const int32_t *col_idx, const T *factors) {
        pivot = peek(factors + pivot_entry);
        if (lane_index() < entries.size()) {
            col = col_idx[entries.first + lane_index()];
            value = peek(factors + entries.first + lane_index());
        }
    }

    // Waits for the pivot, and calls `with_pivot`. Then calls use(entry, value) for this lane's
    // share of the entries in `own` whose columns the earlier row has too.
    template <class WithPivot, class Use>
    __device__ void match(const Row<T> &row, Range own, const int32_t *col_idx, const T *factors,
                          WithPivot with_pivot, Use use) {
        const int32_t mine = col >= 0 ? find(row.cols, own, col) : -1;
        while (is_unwritten(pivot) || (mine >= 0 && is_unwritten(value))) {
            pivot = peek(factors + pivot_entry);
            value = mine >= 0 ? peek(factors + entries.first + lane_index()) : value;
        }
        __syncwarp();
        with_pivot();
        if (mine >= 0) {
            use(mine, value);
        }
        // Lanes take the shorter part and search the longer, so that one huge row does not cost its
        // length for each of the others.
        const Range rest{entries.first + min(entries.size(), WARP), entries.end};
        const bool goes_by_own = own.size() < rest.size();
#pragma unroll 1
        for (int32_t i = lane_index(); i < min(own.size(), rest.size()); i += WARP) {
            const int32_t e =
                goes_by_own ? own.first + i : find(row.cols, own, col_idx[rest.first + i]);
            const int32_t other = goes_by_own ? find(col_idx, rest, row.cols[e]) : rest.first + i;
            if (e >= 0 && other >= 0) {
                use(e, await(factors + other));
            }
        }
        __syncwarp();
    }
};

template <class R> __device__ R real_part(R a) { return a; }
template <class R> __device__ R real_part(Complex<R> a) { return a.re; }

template <class R> __device__ bool is_pivot(R a) { return a != 0 && isfinite(a); }
template <class R> __device__ bool is_pivot(Complex<R> a) {
    return !is_zero(a) && isfinite(a.re) && isfinite(a.im);
}

// Gives entry e of the row's L, and subtracts its multiple of U's row from the entries after it.
template <class T>
__device__ T eliminate(const Row<T> &row, int32_t e, Earlier<T> &k, const int32_t *col_idx,
                       const T *factors) {
    T l = row.values[e];
    k.match(
        row, {e + 1, row.length}, col_idx, factors, [&] { l = quotient(l, k.pivot); },
        [&](int32_t own, T u) { row.values[own] = row.values[own] - l * u; });
    return l;
}

// Gives entry e of IC's L, from the entries before it.
template <class T>
__device__ T cholesky_entry(const Row<T> &row, int32_t e, Earlier<T> &k, const int32_t *col_idx,
                            const T *factors) {
    const T given = row.values[e];
    T sum{};
    k.match(
        row, {0, e}, col_idx, factors, [] {},
        [&](int32_t own, T l) { sum += row.values[own] * conjugate(l); });
    if (lanes_where(!is_zero(sum)) != 0) {
        sum = from_lane(warp_sum(sum), 0);
    }
    return by_parts(given - sum, [&](auto part) { return part / real_part(k.pivot); });
}

template <bool IsLu, class T>
__device__ void factorise_row(const spt_factor_pattern &p, const Row<T> &row, const T *factors) {
    auto square = real_part(row.values[row.lower]);
    __syncwarp();
    for (int32_t base = 0; base < row.lower; base += WARP) {
        const int32_t count = min(row.lower - base, WARP);
        const int32_t earlier = row.cols[base + min(lane_index(), count - 1)];
        const int32_t pivots = p.diagonal[earlier];
        const int32_t bounds = p.row_ptr[IsLu ? earlier + 1 : earlier];
        const auto start = [&](int32_t at) {
            const int32_t pivot = from_lane(pivots, at);
            const int32_t bound = from_lane(bounds, at);
            Earlier<T> k{pivot, IsLu ? Range{pivot + 1, bound} : Range{bound, pivot}};
            k.start(p.col_idx, factors);
            return k;
        };
        Earlier<T> next = start(0);
#pragma unroll 1
        for (int32_t at = 0; at < count; at++) {
            Earlier<T> k = next;
            if (at + 1 < count) {
                next = start(at + 1);
            }
            const T l = IsLu ? eliminate(row, base + at, k, p.col_idx, factors)
                             : cholesky_entry(row, base + at, k, p.col_idx, factors);
            square -= real_part(l * conjugate(l));
            if (lane_index() == 0) {
                row.values[base + at] = l;
            }
            __syncwarp();
        }
    }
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
#pragma unroll 1
        for (int32_t e = lane_index(); e < row.length; e += WARP) {
            shared_cols[warp][e] = row.cols[e];
            shared_values[warp][e] = given[e];
        }
        row.cols = shared_cols[warp];
        row.values = shared_values[warp];
        __syncwarp();
    }
#pragma unroll 1
    for (int32_t e = row.length + lane_index(); e < length; e += WARP) {
        factors[first + e] = given[e];
    }
    factorise_row<IsLu>(p, row, factors);
#pragma unroll 1
    for (int32_t e = lane_index(); e < row.length; e += WARP) {
        publish(factors + first + e, as_written(row.values[e]));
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
