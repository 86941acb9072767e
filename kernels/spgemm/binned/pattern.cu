// The symbolic phase. Each bin's terms are walked twice: to count C's entries, and to write them.
#include "kernels/spgemm/binned/loops.h"
#include "kernels/spgemm/binned/sort.cuh"
#include "kernels/spgemm/binned/walk.cuh"

namespace spt {
namespace {

constexpr uint32_t NO_KEY = ~0U;

// A row's terms take a batch for every 32 entries of A, however few there are. So a light row has
// at most this share of max_terms as entries of A.
constexpr int TERMS_AN_ENTRY = 4;

// An open hash table of the keys (row, column) of one run.
struct KeySet {
    uint32_t *slots;
    int bits;

    // `room` has twice `capacity` slots, which is at least `capacity` and a group of terms.
    __device__ KeySet(uint32_t *room, int32_t keys, int32_t capacity) : slots(room) {
        bits = WARP - __clz(min(max(4 * keys, GROUP), 2 * capacity) - 1);
        __syncwarp();
        for (int at = lane_index(); at < (1 << bits) / 4; at += WARP) {
            reinterpret_cast<uint4 *>(slots)[at] = {NO_KEY, NO_KEY, NO_KEY, NO_KEY};
        }
    }

    // Whether it is new.
    __device__ bool insert(uint32_t key) const {
        constexpr uint32_t GOLDEN = 0x9e3779b1U;
        uint32_t at = key * GOLDEN >> (WARP - bits);
        uint32_t seen = atomicCAS(slots + at, NO_KEY, key);
        while (seen != NO_KEY && seen != key) {
            at = (at + 1) & ((1U << bits) - 1);
            seen = atomicCAS(slots + at, NO_KEY, key);
        }
        return seen == NO_KEY;
    }
};

// Calls `note` with each new key and how many came before. Stops once there are too many.
template <class Note>
__device__ void find_keys(const spt_bins &s, const WarpRows &rows, Run run, KeySet set,
                          Segment *segments, Note note) {
    int32_t found = 0;
    rows.walk_run(s, run, lane_index(), segments, [&](const Terms &terms) {
        int32_t cols[CHUNKS];
        terms.read_columns(s.m.b, cols);
#pragma unroll
        for (int c = 0; c < CHUNKS && terms.has_chunk(c); c++) {
            const uint32_t key = static_cast<uint32_t>(terms.tag(c)) << s.col_bits | cols[c];
            const bool is_new = terms.exists(c) && set.insert(key);
            const unsigned news = lanes_where(is_new);
            if (is_new) {
                note(key, found + __popc(news & lanes_below()));
            }
            found += __popc(news);
        }
        return found <= s.capacity;
    });
    __syncwarp();
}

// The terms of this lane's row, or more than max_terms if it is plainly heavy.
__device__ int32_t weigh(const spt_bins &s, const WarpRows &rows) {
    const bool is_short = rows.a.length() <= s.max_terms / TERMS_AN_ENTRY;
    int32_t terms = is_short ? 0 : s.max_terms + 1;
    each_run(is_short, 0, 0, [&](Run run) {
        const Span entries = rows.a.over(run);
#pragma unroll 2
        for (int32_t batch = entries.first; batch < entries.end; batch += WARP) {
            const int32_t e = batch + lane_index();
            const int32_t *ends =
                s.m.b.row_ptr + read_only(s.m.a.col_idx + min(e, entries.end - 1));
            const int32_t length = e < entries.end ? read_only(ends + 1) - read_only(ends) : 0;
            const int32_t reach = prefix_sum(length > s.capacity ? s.max_terms + 1 : length);
            const auto before = [&](int32_t at) {
                const int32_t sum = from_lane(reach, min(at - batch, WARP) - 1 & (WARP - 1));
                return at > batch ? sum : 0;
            };
            terms += before(rows.a.end) - before(rows.a.first);
        }
    });
    return terms;
}

// Whether this lane's row, if it is asked about, meets a row of B that one block would take long
// over, and there is still a bitmap for it.
__device__ bool meets_long_row(const spt_bins &s, const WarpRows &rows, bool is_asked) {
    constexpr int32_t LONG_ROW = 1 << 15;
    bool meets = false;
    for (unsigned left = lanes_where(is_asked && s.m.b.cols >= LONG_ROW); left != 0;
         left &= left - 1) {
        const Run run{first_lane(left), first_lane(left) + 1};
        const Span entries = rows.a.over(run);
        int32_t longest = 0;
#pragma unroll 2
        for (int32_t e = entries.first + lane_index(); e < entries.end; e += WARP) {
            const int32_t *ends = s.m.b.row_ptr + read_only(s.m.a.col_idx + e);
            longest = max(longest, read_only(ends + 1) - read_only(ends));
        }
        meets |= warp_max(longest) >= LONG_ROW && run.has_lane();
    }
    return meets && atomicAdd(&s.tally->long_meetings, 1) < s.huge.most;
}

__device__ void tally_rows(const spt_bins &s, int32_t row, bool is_heavy, int32_t entries,
                           int32_t terms) {
    const unsigned heavy = lanes_where(is_heavy);
    const int32_t longest = warp_max(entries);
    int32_t queued = 0;
    entries = warp_total(entries);
    terms = warp_total(terms);
    if (lane_index() == 0) {
        spt_tally_line *line = s.tally->light + blockIdx.x % SPT_TALLY_LINES;
        spt_atomic_add64(&line->entries, entries);
        spt_atomic_add64(&line->terms, terms);
        spt_atomic_max(&s.tally->longest_light, longest);
        queued = heavy != 0 ? atomicAdd(&s.tally->heavy_count, __popc(heavy)) : 0;
    }
    queued = from_lane(queued, 0);
    if (is_heavy) {
        s.heavy_rows[queued + __popc(heavy & lanes_below())] = row;
    }
}

// Terms may share entries, so a row with more than `capacity` of them is tried all the same.
__global__ void count_light_rows(const spt_bins s, int warp_bytes) {
    Arena arena(warp_in_block() * warp_bytes);
    auto *segments = arena.take<Segment>(WARP);
    auto *counts = arena.take<int32_t>(WARP);
    auto *room = arena.take<uint32_t>(2 * s.capacity);
    const WarpRows rows(s);
    const int32_t terms = weigh(s, rows);
    counts[lane_index()] = 0;
    each_run(terms <= s.max_terms, terms, s.capacity, [&](Run run) {
        const KeySet set(room, warp_total(run.has_lane() ? terms : 0), s.capacity);
        find_keys(s, rows, run, set, segments,
                  [&](uint32_t key, int32_t) { atomicAdd(counts + (key >> s.col_bits), 1); });
    });
    const bool is_heavy = terms > s.max_terms || counts[lane_index()] > s.capacity;
    const int32_t light_entries = is_heavy ? 0 : counts[lane_index()];
    const int32_t light_terms = is_heavy ? 0 : terms;
    if (rows.exists) {
        s.lengths[rows.row] = light_entries;
        s.terms[rows.row] = light_terms;
    }
    const bool is_long = is_heavy && rows.a.length() >= s.huge.min_length;
    const bool is_huge = meets_long_row(s, rows, is_heavy && !is_long) || is_long;
    if (is_huge) {
        s.huge.rows[atomicAdd(&s.tally->huge_count, 1)] = rows.row;
    }
    tally_rows(s, rows.row, is_heavy && !is_huge, light_entries, light_terms);
}

// Each block adds up all the lengths before its own again, so that none waits for another.
__global__ void __launch_bounds__(MAX_THREADS) place_rows(const spt_bins s) {
    __shared__ int32_t earlier[WARP];
    __shared__ int32_t own[WARP];
    const auto row = static_cast<int32_t>(thread_index());
    const int32_t length = row < s.m.a.rows ? s.lengths[row] : 0;
    int32_t sum = 0;
#pragma unroll 8
    for (int32_t at = row - MAX_THREADS; at >= 0; at -= MAX_THREADS) {
        sum += s.lengths[at];
    }
    sum = warp_total(sum);
    const int32_t reach = prefix_sum(length);
    if (lane_index() == WARP - 1) {
        earlier[warp_in_block()] = sum;
        own[warp_in_block()] = reach;
    }
    __syncthreads();
    sum = warp_total(earlier[lane_index()] +
                     (lane_index() < warp_in_block() ? own[lane_index()] : 0));
    if (row <= s.m.a.rows) {
        s.m.c.row_ptr[row] = sum + reach - length;
    }
}

// Sorts `count` keys into `sorted`, which skips a word after every 32 to spread over the banks.
template <int K> __device__ void sort_keys(const uint32_t *given, int32_t count, uint32_t *sorted) {
    constexpr int MAX_K = 16;
    if constexpr (K < MAX_K) {
        if (count > K * WARP) {
            sort_keys<2 * K>(given, count, sorted);
            return;
        }
    }
    uint32_t keys[K];
#pragma unroll
    for (int k = 0; k < K; k++) {
        keys[k] = k * WARP + lane_index() < count ? given[k * WARP + lane_index()] : NO_KEY;
    }
    sort_in_warp(keys);
#pragma unroll
    for (int k = 0; k < K; k++) {
        sorted[lane_index() * K + k + lane_index() * K / WARP] = keys[k];
    }
    __syncwarp();
}

__global__ void write_light_rows(const spt_bins s, int warp_bytes) {
    Arena arena(warp_in_block() * warp_bytes);
    auto *segments = arena.take<Segment>(WARP);
    auto *keys = arena.take<uint32_t>(s.capacity);
    auto *room = arena.take<uint32_t>(2 * s.capacity);
    const WarpRows rows(s);
    const Span own = rows.span_in(s.m.c.row_ptr);
    const bool is_light = rows.exists && (s.terms[rows.row] > 0 || own.length() == 0);
    each_run(is_light, own.length(), s.capacity / 2, [&](Run run) {
        const Span entries = own.over(run);
        if (entries.length() == 0) {
            return;
        }
        find_keys(s, rows, run, KeySet(room, entries.length(), s.capacity), segments,
                  [&](uint32_t key, int32_t before) { keys[before] = key; });
        sort_keys<2>(keys, entries.length(), room);
        for (int at = lane_index(); at < entries.length(); at += WARP) {
            s.m.c.col_idx[entries.first + at] =
                static_cast<int32_t>(room[at + at / WARP] & ((1U << s.col_bits) - 1));
        }
    });
    await_heavy_rows();
}

// What a block has found in one window of a row's columns. All but `terms` and the ticket grow by
// atomicMax, so a least is kept as its negative.
struct alignas(16) Findings {
    int32_t counts[WARP]; // in each warp's words
    int32_t minus_first_word;
    int32_t end_word;
    int32_t minus_next_col; // the first past the window
    int32_t ticket;
    uint64_t terms;
};

// A block's bitmap, which is all zeros between windows.
struct Bitmap {
    Segment *segments;
    Findings *found;
    uint32_t *bits;
    int32_t words;

    __device__ explicit Bitmap(int32_t count) : words(count) {
        Arena arena(0);
        segments = arena.take_for_each_warp<Segment>(WARP);
        found = arena.take<Findings>(1);
        bits = arena.take<uint32_t>(words);
        for (auto at = static_cast<int32_t>(threadIdx.x); at < words / 4;
             at += static_cast<int32_t>(blockDim.x)) {
            reinterpret_cast<uint4 *>(bits)[at] = {};
        }
    }

    // Marks a row's columns from `low` on.
    __device__ void mark(const spt_spgemm_step &m, int32_t row, int32_t low) const {
        int32_t first = INT32_MAX;
        int32_t end = 0;
        int32_t next = INT32_MAX;
        uint64_t count = 0;
        if (threadIdx.x == 0) {
            found->minus_first_word = found->minus_next_col = -INT32_MAX;
            found->end_word = 0;
            found->terms = 0;
        }
        __syncthreads();
        const Share share =
            Share::of_block(m.a.row_ptr[row + 1] - m.a.row_ptr[row], warps_per_block());
        walk_row(m, row, share, segments, [&](const Terms &terms) {
            int32_t cols[CHUNKS];
            terms.read_columns(m.b, cols);
            count += terms.count;
#pragma unroll
            for (int c = 0; c < CHUNKS; c++) {
                const int32_t word = (cols[c] - low) >> LANE_BITS;
                if (word >= words) {
                    next = min(next, cols[c]);
                } else if (word >= 0 && terms.exists(c)) {
                    atomicOr(bits + word, 1U << ((cols[c] - low) & (WARP - 1)));
                    first = min(first, word);
                    end = max(end, word + 1);
                }
            }
        });
        const int32_t extremes[] = {warp_max(-first), warp_max(end), warp_max(-next)};
        if (lane_index() == 0) {
            atomicMax(&found->minus_first_word, extremes[0]);
            atomicMax(&found->end_word, extremes[1]);
            atomicMax(&found->minus_next_col, extremes[2]);
            spt_atomic_add64(&found->terms, count);
        }
        __syncthreads();
    }

    __device__ Span words_of_warp() const {
        const int32_t first = min(-found->minus_first_word, found->end_word);
        const int32_t each = (found->end_word - first + warps_per_block() - 1) / warps_per_block();
        const int32_t start = first + warp_in_block() * each;
        return {start, min(start + each, found->end_word)};
    }
};

// Writes the columns of a word from each lane, whose first bit is `col`, and gives how many.
__device__ int32_t write_bits(uint32_t bits, int32_t col, int32_t *to) {
    constexpr int DENSE_BITS = 8; // above which the lanes share each word, so that stores coalesce
    const int32_t reach = prefix_sum(__popc(bits));
    int32_t at = reach - __popc(bits);
    if (lanes_where(__popc(bits) > DENSE_BITS) == 0) {
        for (; bits != 0; bits &= bits - 1) {
            to[at++] = col + first_lane(bits);
        }
    }
    for (unsigned left = lanes_where(bits != 0); left != 0; left &= left - 1) {
        const int lane = first_lane(left);
        const uint32_t word = from_lane(bits, lane);
        const int32_t place = from_lane(at, lane) + __popc(word & lanes_below());
        if ((word >> lane_index() & 1) != 0) {
            to[place] = col + (lane - lane_index()) * WARP + lane_index();
        }
    }
    return from_lane(reach, WARP - 1);
}

// Gives a row's entries, and writes its columns unless `to` is null.
__device__ int32_t find_heavy_row(const spt_spgemm_step &m, int32_t row, const Bitmap &map,
                                  int32_t *to) {
    int32_t entries = 0;
    for (int32_t low = 0, next = 0; low != INT32_MAX; low = next) {
        map.mark(m, row, low);
        next = -map.found->minus_next_col;
        const Span own = map.words_of_warp();
        int32_t count = 0;
        for (int32_t word = own.first + lane_index(); word < own.end; word += WARP) {
            count += __popc(map.bits[word]);
        }
        count = warp_total(count);
        if (lane_index() == 0) {
            map.found->counts[warp_in_block()] = count;
        }
        __syncthreads();
        count = lane_index() < warps_per_block() ? map.found->counts[lane_index()] : 0;
        int32_t at = entries + warp_total(lane_index() < warp_in_block() ? count : 0);
        entries += warp_total(count);
        for (int32_t word = own.first + lane_index(); word - lane_index() < own.end; word += WARP) {
            const uint32_t bits = word < own.end ? map.bits[word] : 0;
            if (bits != 0) {
                map.bits[word] = 0;
            }
            if (to != nullptr && lanes_where(bits != 0) != 0) {
                at += write_bits(bits, low + word * WARP, to + at);
            }
        }
    }
    return entries;
}

// The host does not know yet how many there are, so blocks take them from the queue. Once C is far
// too large, a row stands for many, and the refusal comes sooner.
__global__ void __launch_bounds__(MAX_THREADS) count_heavy_rows(const spt_bins s, int32_t words) {
    constexpr uint64_t FAR_TOO_MANY = 1ULL << 32;
    constexpr int32_t SAMPLE_STRIDE = 64;
    const int32_t count = s.tally->heavy_count;
    if (blockIdx.x >= count) {
        return;
    }
    const Bitmap map(words);
    int32_t stands_for = 1;
    for (auto at = static_cast<int32_t>(blockIdx.x); at < count; at = map.found->ticket) {
        const int32_t row = s.heavy_rows[at];
        const int32_t entries = find_heavy_row(s.m, row, map, nullptr);
        if (threadIdx.x == 0) {
            s.lengths[row] = entries;
            spt_atomic_add64(&s.tally->heavy.entries,
                             static_cast<uint64_t>(entries) * min(stands_for, count - at));
            spt_atomic_add64(&s.tally->heavy.terms, map.found->terms);
            if (*static_cast<volatile uint64_t *>(&s.tally->heavy.entries) > FAR_TOO_MANY) {
                stands_for = SAMPLE_STRIDE;
                s.tally->is_estimate = 1;
            }
            map.found->ticket =
                static_cast<int32_t>(gridDim.x) + atomicAdd(&s.tally->heavy_taken, stands_for);
        }
        __syncthreads();
    }
}

__global__ void __launch_bounds__(MAX_THREADS) write_heavy_rows(const spt_bins s, int32_t words) {
    start_light_rows();
    const int32_t row = s.heavy_rows[blockIdx.x];
    find_heavy_row(s.m, row, Bitmap(words), s.m.c.col_idx + s.m.c.row_ptr[row]);
}

__global__ void mark_huge_rows(const spt_bins s, int parts) {
    const int64_t slot = blockIdx.x / parts;
    uint32_t *bits = s.huge.bits + slot * s.huge.words;
    auto *segments = Arena(0).take_for_each_warp<Segment>(WARP);
    uint64_t count = 0;
    const int32_t row = s.huge.rows[slot];
    const Share share = Share::of_parts(s.m.a.row_ptr[row + 1] - s.m.a.row_ptr[row], parts);
    walk_row(s.m, row, share, segments, [&](const Terms &terms) {
        int32_t cols[CHUNKS];
        terms.read_columns(s.m.b, cols);
        count += terms.count;
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) {
            const uint32_t bit = 1U << (cols[c] & (WARP - 1));
            if ((bits[cols[c] >> LANE_BITS] & bit) == 0) { // a stale look only costs the atomic
                atomicOr(bits + (cols[c] >> LANE_BITS), bit);
            }
        }
    });
    if (lane_index() == 0 && count > 0) {
        spt_atomic_add64(&s.tally->heavy.terms, count);
    }
}

// Two of the widest bitmaps fit on a multiprocessor.
spt_status launch_heavy(const spt_device *device, void (*kernel)(spt_bins, int32_t),
                        const spt_bins &s, int64_t rows, bool takes_from_queue) {
    constexpr int64_t RESIDENT_THREADS = 2048;
    const int64_t words =
        spt_round_up(spt_min(s.m.b.cols / WARP + 1, device->shared_bytes / 10), 4);
    Grid grid = heavy_grid(device, s, rows, 4 * words + static_cast<int64_t>(sizeof(Findings)));
    if (takes_from_queue) {
        grid.blocks = spt_min(rows, device->processors * RESIDENT_THREADS / grid.threads);
    }
    return launch_with_room(device, kernel, grid, s, static_cast<int32_t>(words));
}

} // namespace
} // namespace spt

spt_status spt_bins_count(spt_device *device, const spt_bins *bins) {
    SPT_TRY(spt::launch_light(device, spt::count_light_rows, *bins,
                              4 * (2 * int64_t{bins->capacity} + spt::WARP)));
    return spt::launch_heavy(device, spt::count_heavy_rows, *bins, bins->m.a.rows, true);
}

spt_status spt_bins_mark_huge_rows(spt_device *device, const spt_bins *bins) {
    const int parts = spt::huge_parts(device, *bins);
    const spt::Grid grid{int64_t{parts} * bins->huge.count, bins->threads,
                         sizeof(spt::Segment) * bins->threads};
    return spt::launch(device, spt::mark_huge_rows, grid, *bins, parts);
}

spt_status spt_bins_place_rows(spt_device *device, const spt_bins *bins) {
    return spt::launch(device, spt::place_rows, spt::grid_for(bins->m.a.rows + 1, spt::MAX_THREADS),
                       *bins);
}

spt_status spt_bins_write_columns(spt_device *device, const spt_bins *bins) {
    SPT_TRY(spt::launch_heavy(device, spt::write_heavy_rows, *bins, bins->heavy_count, false));
    return spt::launch_light(device, spt::write_light_rows, *bins, 12 * int64_t{bins->capacity},
                             bins->heavy_count > 0);
}
