// Listing the terms in the order of C's entries, and the numeric phase from that list: a segmented
// sum, whose warps have equal work whatever the rows are like.
#include "kernels/common/types.cuh"
#include "kernels/spgemm/binned/walk.cuh"

namespace spt {
namespace {

constexpr int THREADS = LIGHT_WARPS * WARP;

// Odd, so that lanes which read their neighbouring terms from shared memory use all banks.
constexpr int LANE_TERMS = SPT_LIST_WINDOW / WARP;
static_assert(LANE_TERMS % 2 == 1 && LANE_TERMS < 8 && SPT_LIST_STRETCH % WARP == 0);

// One warp takes a whole row, so an entry's terms are listed in Gustavson's order every time.
template <bool WRITES> __global__ void list_row(const spt_spgemm_step m, const spt_term_list list) {
    __shared__ Segment segments[LIGHT_WARPS][WARP];
    const int64_t row = thread_index() / WARP;
    if (row >= m.a.rows) {
        return;
    }
    const Span own{m.c.row_ptr[row], m.c.row_ptr[row + 1]};
    walk_row(m, static_cast<int32_t>(row), {}, segments[warp_in_block()], [&](const Terms &terms) {
        int32_t cols[CHUNKS];
        int32_t entries[CHUNKS] = {own.first, own.first, own.first, own.first};
        terms.read_columns(m.b, cols);
        for (int32_t left = own.length(); left > 1; left -= left / 2) {
#pragma unroll
            for (int c = 0; c < CHUNKS; c++) {
                const int32_t next = entries[c] + left / 2;
                entries[c] = read_only(m.c.col_idx + next) <= cols[c] ? next : entries[c];
            }
        }
#pragma unroll
        for (int c = 0; c < CHUNKS && terms.has_chunk(c); c++) {
            const unsigned peers = __match_any_sync(ALL_LANES, terms.exists(c) ? entries[c] : -1);
            const int turn = __popc(peers & lanes_below());
            int32_t first = 0;
            if (terms.exists(c) && turn == 0) {
                first = atomicAdd(list.term_ptr + entries[c], __popc(peers));
            }
            if constexpr (WRITES) {
                const int32_t e = terms.a_entry(c);
                const uint32_t code = static_cast<uint32_t>(e) << list.b_bits |
                                      (terms.b_entry[c] - read_only(list.b_first + e));
                first = from_lane(first, first_lane(peers));
                if (terms.exists(c)) {
                    list.codes[first + turn] = code;
                }
                __syncwarp();
            }
        }
    });
}

// Puts a window's products in shared memory, with zeros for the terms of other tiles.
template <class T>
__device__ void stage(const spt_spgemm_step &m, const spt_term_list &list, spt_list_tile tile,
                      int32_t first, const uint32_t (&codes)[LANE_TERMS], T *window) {
    const uint32_t own = first + lane_index() - tile.first; // wraps before the tile
    const auto is_own = [&](int k) {
        return own + k * WARP < static_cast<uint32_t>(tile.end - tile.first);
    };
    T a[LANE_TERMS];
    T b[LANE_TERMS];
    int32_t b_first[LANE_TERMS];
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        const uint32_t e =
            tile.a_first + (((codes[k] >> list.b_bits) - tile.a_first) & (~0U >> list.b_bits));
        b_first[k] = is_own(k) ? read_only(list.b_first + e) : 0;
        a[k] = is_own(k) ? read_only(static_cast<const T *>(m.a.values) + e) : T{};
    }
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        const uint32_t f = b_first[k] + (codes[k] & ((1U << list.b_bits) - 1));
        b[k] = is_own(k) ? read_only(static_cast<const T *>(m.b.values) + f) : T{};
    }
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        window[k * WARP + lane_index()] = a[k] * b[k];
    }
    __syncwarp();
}

// Replaces the products by the sums of the entries that end among them, and gives how many those
// are. `ends` is for this lane's neighbouring terms. *carry is the sum of an unfinished entry.
template <class T> __device__ int32_t reduce(T *window, unsigned ends, T *carry) {
    T products[LANE_TERMS];
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        products[k] = window[lane_index() * LANE_TERMS + k];
    }
    int32_t first = 0;
#pragma unroll
    for (int bit = 1; bit < LANE_TERMS; bit *= 2) {
        first += bit * __popc(lanes_where((__popc(ends) & bit) != 0) & lanes_below());
    }
    __syncwarp();
    T sum = lane_index() == 0 ? *carry : T{};
    int32_t at = first;
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        sum += products[k];
        if ((ends >> k & 1) != 0) {
            window[at++] = sum;
            sum = T{};
        }
    }
    sum = segmented_sum(sum, lanes_where(ends != 0) >> 1);
    const T earlier = from_below(sum, 1);
    if (ends != 0 && lane_index() > 0) {
        window[first] += earlier;
    }
    *carry = from_lane(sum, WARP - 1);
    __syncwarp();
    return from_lane(at, WARP - 1);
}

// The first window's loads do not wait for the tile's.
template <class T>
__global__ void __launch_bounds__(THREADS)
    sum_list(const spt_spgemm_step m, const spt_term_list list) {
    __shared__ T windows[LIGHT_WARPS][SPT_LIST_WINDOW];
    T *window = windows[warp_in_block()];
    const int64_t at = thread_index() / WARP;
    if (at * SPT_LIST_STRETCH >= list.terms) {
        return;
    }
    const spt_list_tile tile = list.tiles[at];
    auto first = static_cast<int32_t>(at * SPT_LIST_STRETCH);
    T *to = static_cast<T *>(m.c.values) + tile.entry;
    T carry{};
    do {
        uint32_t codes[LANE_TERMS];
#pragma unroll
        for (int k = 0; k < LANE_TERMS; k++) {
            codes[k] = __ldcs(list.codes + first + lane_index() + WarpSteps{}(k));
        }
        const int32_t own = first + lane_index() * LANE_TERMS;
        const uint32_t *words = list.ends + (own >> LANE_BITS);
        const uint32_t ends = __funnelshift_r(read_only(words), read_only(words + 1), own);
        const auto below = [&](int32_t term) {
            return (1U << min(max(term - own, 0), LANE_TERMS)) - 1;
        };
        stage(m, list, tile, first, codes, window);
        const int32_t count = reduce(window, ends & below(tile.end) & ~below(tile.first), &carry);
        for (int32_t entry = lane_index(); entry < count; entry += WARP) {
            to[entry] = window[entry];
        }
        __syncwarp();
        to += count;
        first += SPT_LIST_WINDOW;
    } while (first < tile.end && tile.first < tile.end);
}

Grid warps(int64_t count) { return grid_for(count * WARP, THREADS); }

} // namespace
} // namespace spt

spt_status spt_list_count(spt_device *device, const spt_spgemm_step *m, const spt_term_list *list) {
    return spt::launch(device, spt::list_row<false>, spt::warps(m->a.rows), *m, *list);
}

spt_status spt_list_write(spt_device *device, const spt_spgemm_step *m, const spt_term_list *list) {
    return spt::launch(device, spt::list_row<true>, spt::warps(m->a.rows), *m, *list);
}

spt_status spt_list_multiply(spt_device *device, const spt_spgemm_step *m,
                             const spt_term_list *list) {
    return spt::with_value_type(m->a.type, [&](auto zero) {
        return spt::launch(device, spt::sum_list<decltype(zero)>,
                           spt::warps(spt_ceil_div(list->terms, SPT_LIST_STRETCH)), *m, *list);
    });
}
