// The numeric phase from a list of terms.
#include "kernels/common/types.cuh"
#include "kernels/spgemm/binned/list_loops.h"
#include "kernels/spgemm/binned/sort.cuh"
#include "kernels/spgemm/binned/walk.cuh"

namespace spt {
namespace {

constexpr int THREADS = SPT_LIST_WARPS * WARP;

// Odd, so that lanes which read their neighbouring terms from shared memory use all banks.
constexpr int LANE_TERMS = SPT_LIST_WINDOW / WARP;
static_assert(LANE_TERMS % 2 == 1 && SPT_LIST_WINDOW < 1 << SPT_LIST_SLOT_BITS);

// A warp's window in each round of its block's tile.
struct Window {
    spt_list_tile tile;
    int32_t round; // its first term

    __device__ explicit Window(const spt_term_list &list)
        : tile(list.tiles[blockIdx.x]), round(static_cast<int32_t>(blockIdx.x) * list.stretch) {}

    __device__ int32_t first() const { return round + warp_in_block() * SPT_LIST_WINDOW; }

    __device__ bool advance() {
        round += SPT_LIST_ROUND;
        return round < tile.end && tile.first < tile.end;
    }

    // Whether the tile has this lane's k-th term. The difference wraps before the tile.
    __device__ bool has(int k) const {
        return static_cast<uint32_t>(first() + lane_index() - tile.first) + k * WARP <
               static_cast<uint32_t>(tile.end - tile.first);
    }

    // It does not wait for the tile.
    __device__ void read(const uint32_t *list, uint32_t (&words)[LANE_TERMS]) const {
#pragma unroll
        for (int k = 0; k < LANE_TERMS; k++) {
            words[k] = __ldcs(list + first() + lane_index() + WarpSteps{}(k));
        }
    }

    // A bit for each of this lane's neighbouring terms that ends one of the tile's entries.
    __device__ unsigned ends(const spt_term_list &list) const {
        const int32_t own = first() + lane_index() * LANE_TERMS;
        const uint32_t *words = list.ends + (own >> LANE_BITS);
        const auto below = [&](int32_t term) {
            return (1U << min(max(term - own, 0), LANE_TERMS)) - 1;
        };
        return __funnelshift_r(read_only(words), read_only(words + 1), own) & below(tile.end) &
               ~below(tile.first);
    }
};

// A draft's code as the list has it, but for the slot.
__device__ uint32_t recode(const spt_term_list &draft, const spt_term_list &list,
                           const spt_list_tile &tile, uint32_t code) {
    const uint32_t a =
        (code - (static_cast<uint32_t>(tile.a_first) << draft.b_bits)) >> draft.b_bits;
    const int32_t b = list.b_first == nullptr ? draft.b_first[tile.a_first + a] - tile.b_least : 0;
    return a << list.b_bits | (b + (code & ((1U << draft.b_bits) - 1)));
}

__global__ void __launch_bounds__(THREADS)
    recode_windows(const spt_term_list draft, const spt_term_list list) {
    constexpr uint32_t NO_KEY = ~0U;
    constexpr int KEYS = LANE_TERMS + 1;
    Window window(list);
    do {
        uint32_t keys[KEYS];
#pragma unroll
        for (int k = 0; k < KEYS; k++) {
            const int slot = k * WARP + lane_index();
            keys[k] = NO_KEY;
            if (k < LANE_TERMS && window.has(k)) {
                uint32_t &code = list.codes[window.first() + slot];
                code = recode(draft, list, window.tile, code);
                keys[k] = code << SPT_LIST_SLOT_BITS | slot;
            }
        }
        if (list.slot_bits == 0) {
            continue;
        }
        sort_in_warp(keys);
        __syncwarp();
        uint32_t *to = list.codes + max(window.first(), window.tile.first);
#pragma unroll
        for (int k = 0; k < KEYS; k++) {
            if (keys[k] != NO_KEY) {
                to[lane_index() * KEYS + k] = keys[k];
            }
        }
    } while (window.advance());
}

// Puts a window's products in shared memory, with zeros for the terms of other tiles.
template <class T>
__device__ void stage(const spt_spgemm_step &m, const spt_term_list &list, const Window &window,
                      const uint32_t (&codes)[LANE_TERMS], T *products) {
    const int a_shift = list.b_bits + list.slot_bits;
    const int32_t b_least = list.b_first == nullptr ? window.tile.b_least : 0;
    uint32_t a_entries[LANE_TERMS];
    uint32_t b_entries[LANE_TERMS];
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        a_entries[k] = window.tile.a_first + (codes[k] >> a_shift);
        b_entries[k] = b_least + (codes[k] >> list.slot_bits & ((1U << list.b_bits) - 1));
    }
    if (list.b_first != nullptr) {
        if (list.a_entries != nullptr) {
            window.read(list.a_entries, a_entries);
        }
#pragma unroll
        for (int k = 0; k < LANE_TERMS; k++) {
            b_entries[k] += window.has(k) ? read_only(list.b_first + a_entries[k]) : 0;
        }
    }
    await_kernel_ahead();
    T a[LANE_TERMS];
    T b[LANE_TERMS];
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        a[k] = window.has(k) ? static_cast<const T *>(m.a.values)[a_entries[k]] : T{};
        b[k] = window.has(k) ? static_cast<const T *>(m.b.values)[b_entries[k]] : T{};
    }
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        const bool has_slot = list.slot_bits != 0 && window.has(k);
        products[has_slot ? codes[k] % (1U << SPT_LIST_SLOT_BITS) : k * WARP + lane_index()] =
            a[k] * b[k];
    }
    __syncwarp();
}

// For each warp, how many entries end in its window, and the sum of the terms after the last.
template <class T> struct alignas(16) Remainders {
    T sums[SPT_LIST_WARPS];
    int32_t counts[SPT_LIST_WARPS];
};

// Replaces a window's products by the sums of the entries that end among them. The first lacks its
// terms in earlier windows.
template <class T> __device__ void reduce(T *window, unsigned ends, Remainders<T> *remainders) {
    T products[LANE_TERMS];
    T rest{};
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        products[k] = window[lane_index() * LANE_TERMS + k];
        if (ends >> k == 0) {
            rest += products[k];
        }
    }
    const int reach =
        __clz(static_cast<int>((lanes_where(ends != 0) | 1) << (WARP - 1 - lane_index())));
#pragma unroll 1
    for (int distance = 1; lanes_where(distance <= reach) != 0; distance *= 2) {
        const T below = from_below(rest, distance);
        rest += distance <= reach ? below : T{};
    }
    const T earlier = from_below(rest, 1);
    T sum = lane_index() > 0 ? earlier : T{};
    int32_t at = 0;
#pragma unroll
    for (int bit = 1; bit < LANE_TERMS; bit *= 2) {
        at += bit * __popc(lanes_where((__popc(ends) & bit) != 0) & lanes_below());
    }
    __syncwarp();
#pragma unroll
    for (int k = 0; k < LANE_TERMS; k++) {
        sum += products[k];
        if ((ends >> k & 1) != 0) {
            window[at++] = sum;
            sum = T{};
        }
    }
    if (lane_index() == WARP - 1) {
        remainders->sums[warp_in_block()] = rest;
        remainders->counts[warp_in_block()] = at;
    }
}

// The stores are aligned with cache lines.
template <class T> __device__ void write_sums(T *c, Span entries, T carry, const T *sums) {
    constexpr int32_t LINE = 128 / sizeof(T);
#pragma unroll 1
    for (int32_t at = lane_index() - (entries.first & (LINE - 1)); at < entries.length();
         at += WARP) {
        if (at >= 0) {
            c[entries.first + at] = sums[at] + (at == 0 ? carry : T{});
        }
    }
}

// As many blocks as fit without spilling registers.
template <class T>
__global__ void __launch_bounds__(THREADS, sizeof(T) <= sizeof(double) ? 10 : 6)
    sum_list(const spt_spgemm_step m, const spt_term_list list) {
    __shared__ T windows[SPT_LIST_WARPS][SPT_LIST_WINDOW];
    __shared__ Remainders<T> remainders;
    T *own = windows[warp_in_block()];
    Window window(list);
    int32_t entry = window.tile.entry;
    for (T carry{};; __syncthreads()) {
        uint32_t codes[LANE_TERMS];
        window.read(list.codes, codes);
        const unsigned ends = window.ends(list);
        stage(m, list, window, codes, own);
        reduce(own, ends, &remainders);
        __syncthreads();
        const Remainders<T> all = remainders;
        Span entries{};
        T carried{};
#pragma unroll
        for (int warp = 0; warp < SPT_LIST_WARPS; warp++) {
            if (warp == warp_in_block()) {
                entries = {entry, entry + all.counts[warp]};
                carried = carry;
            }
            carry = (all.counts[warp] > 0 ? T{} : carry) + all.sums[warp];
            entry += all.counts[warp];
        }
        write_sums(static_cast<T *>(m.c.values), entries, carried, own);
        if (!window.advance()) {
            return;
        }
    }
}

Grid tiles_of(const spt_term_list &list) {
    return {spt_ceil_div(list.terms, list.stretch), THREADS};
}

} // namespace
} // namespace spt

spt_status spt_list_recode(spt_device *device, const spt_term_list *draft,
                           const spt_term_list *list) {
    return spt::launch(device, spt::recode_windows, spt::tiles_of(*list), *draft, *list);
}

spt_status spt_list_multiply(spt_device *device, const spt_spgemm_step *m,
                             const spt_term_list *list) {
    spt::Grid grid = spt::tiles_of(*list);
    grid.overlap = true;
    return spt::with_value_type(m->a.type, [&](auto zero) {
        return spt::launch(device, spt::sum_list<decltype(zero)>, grid, *m, *list);
    });
}
