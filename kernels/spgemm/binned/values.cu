// The numeric phase, from the patterns and the bins.
#include "kernels/common/types.cuh"
#include "kernels/spgemm/binned/walk.cuh"

namespace spt {
namespace {

// Of an entry's place in its run. A kept place has its term's turn above them.
constexpr int PLACE_BITS = 9;
constexpr int PLACE_MASK = (1 << PLACE_BITS) - 1;
constexpr int NO_TURN = -1;

enum Method : uint8_t { SEARCH, PLACES, BLOCKS };

// How many lower lanes have a term for the same place.
__device__ int turn_of(int32_t place, bool exists) {
    const int turn = __popc(__match_any_sync(ALL_LANES, place) & lanes_below());
    return exists ? turn : NO_TURN;
}

// The same order, often in more turns. Matching takes a while for each different place, but the
// places for a sorted row of B ascend, and a stretch that does can take one turn.
__device__ int quick_turn_of(int32_t place, bool exists) {
    constexpr int FEW_STRETCHES = 3;
    const unsigned starts = lanes_where((from_below(place, 1) >= place) && exists);
    if (__popc(starts) > FEW_STRETCHES) {
        return turn_of(place, exists);
    }
    return exists ? __popc(starts & 2 * lanes_below()) : NO_TURN;
}

template <class T> __device__ void add_in_turns(T *sum, T term, int turn) {
    const int last = warp_max(turn);
#pragma unroll 1
    for (int now = 0; now <= last; now++) {
        if (turn == now) {
            *sum += term;
        }
        __syncwarp();
    }
}

template <class T> __device__ T product(const spt_spgemm_step &m, int32_t e, int32_t f) {
    return read_only(static_cast<const T *>(m.a.values) + e) *
           read_only(static_cast<const T *>(m.b.values) + f);
}

// Where a term goes. With blocks, the sums of the twin rows follow `apart` each other.
template <class T> struct Target {
    T *sum;
    int32_t apart;
    int turn; // only its sign, unless the order is fixed

    __device__ void add(const spt_bins &s, int twin, T term) const {
        if (s.is_ordered) {
            add_in_turns(sum + twin * apart, term, turn);
        } else if (turn != NO_TURN) {
            add_atomically(sum + twin * apart, term);
        }
    }
};

template <class T>
__device__ Target<T> target_of(const spt_bins &s, T *sums, int32_t place, int32_t apart,
                               bool exists) {
    return {sums + place, apart,
            s.is_ordered ? quick_turn_of(place, exists)
            : exists     ? 0
                         : NO_TURN};
}

// Block e of A, in a row of blocks `a_row`, times the column of B's twins that starts at entry f.
template <class T>
__device__ void add_block(const spt_bins &s, Span a_row, int32_t e, int32_t f, Target<T> target) {
    const int32_t *ends = s.m.b.row_ptr + read_only(s.m.a.col_idx + e);
    const int32_t b_apart = read_only(ends + 1) - read_only(ends);
    const T *a = static_cast<const T *>(s.m.a.values) + s.edge * (e + (s.edge - 1) * a_row.first);
    T b[SPT_MAX_BLOCK_EDGE];
#pragma unroll
    for (int k = 0; k < SPT_MAX_BLOCK_EDGE; k++) {
        b[k] = k < s.edge ? read_only(static_cast<const T *>(s.m.b.values) + f + k * b_apart) : T{};
    }
#pragma unroll 1
    for (int twin = 0; twin < s.edge; twin++, a += s.edge * a_row.length()) {
        T sum{};
#pragma unroll
        for (int k = 0; k < SPT_MAX_BLOCK_EDGE; k++) {
            sum += (k < s.edge ? read_only(a + k) : T{}) * b[k];
        }
        target.add(s, twin, sum);
    }
}

// A run's columns in shared memory. A row's tag has its first place, its last, and its lane.
struct RunColumns {
    const int32_t *cols;
    int32_t tag;
    int32_t first_step;

    __device__ RunColumns(const spt_bins &s, Run run, Span own, int32_t *room) : cols(room) {
        const Span entries = own.over(run);
        const int32_t first = own.first - entries.first;
        tag = (first & PLACE_MASK) | ((first + own.length() - 1) & PLACE_MASK) << PLACE_BITS |
              lane_index() << 2 * PLACE_BITS;
        const int32_t longest = warp_max(run.has_lane() ? own.length() : 0);
        first_step = longest > 1 ? 1 << (WARP - 1 - __clz(longest - 1)) : 0;
        for (int at = lane_index(); at < entries.length(); at += WARP) {
            room[at] = read_only(s.m.c.col_idx + entries.first + at);
        }
    }

    __device__ static Span row_of(int32_t tag) {
        return {tag & PLACE_MASK, (tag >> PLACE_BITS & PLACE_MASK) + 1};
    }

    __device__ void find(const spt_bins &s, const Terms &terms, int32_t (&places)[CHUNKS]) const {
        int32_t wanted[CHUNKS];
        terms.read_columns(s.m.b, wanted);
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) {
            places[c] = row_of(terms.tag(c)).first;
        }
#pragma unroll 1
        for (int32_t step = first_step; step > 0; step >>= 1) {
#pragma unroll
            for (int c = 0; c < CHUNKS; c++) {
                const int32_t next = min(places[c] + step, row_of(terms.tag(c)).end - 1);
                places[c] = cols[next] <= wanted[c] ? next : places[c];
            }
        }
    }
};

// Calls `use` with each run that has entries, and the first of its kept places. The runs depend
// only on the bins, so places suit them again.
template <class Use>
__device__ void each_light_run(const spt_bins &s, const WarpRows &rows, Use use) {
    const Span own = rows.span_in(s.m.c.row_ptr);
    const Span terms = rows.span_in(s.terms);
    const bool has_terms = (s.places != nullptr ? terms.length() : terms.first) > 0;
    each_run(rows.exists && (has_terms || own.length() == 0), own.length(), s.run_entries,
             [&](Run run) {
                 if (own.over(run).length() > 0) {
                     __syncwarp();
                     use(run, own, from_lane(terms.first, run.first) + lane_index());
                 }
             });
}

__global__ void write_places(const spt_bins s, int warp_bytes) {
    Arena arena(warp_in_block() * warp_bytes);
    auto *segments = arena.take<Segment>(WARP);
    auto *room = arena.take<int32_t>(s.run_entries);
    const WarpRows rows(s);
    each_light_run(s, rows, [&](Run run, Span own, int32_t term) {
        const RunColumns columns(s, run, own, room);
        rows.walk_run(s, run, columns.tag, segments, [&](const Terms &terms) {
            int32_t places[CHUNKS];
            columns.find(s, terms, places);
#pragma unroll
            for (int c = 0; c < CHUNKS; c++) {
                const int turn = turn_of(places[c], terms.exists(c));
                if (terms.exists(c)) {
                    s.places[term + c * WARP] = places[c] | turn << PLACE_BITS;
                }
            }
            term += terms.count;
            return true;
        });
    });
}

template <class T>
__device__ void sum_by_places(const spt_bins &s, const WarpRows &rows, Run run, int32_t term,
                              Segment *segments, T *sums) {
    const Span entries = rows.a.over(run);
    const auto no_tag = [](int32_t) { return 0; };
    walk(s.m, entries.first, entries.end, Share{}, segments, no_tag, [&](const Terms &terms) {
        int32_t kept[CHUNKS];
        T products[CHUNKS];
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) {
            kept[c] = terms.exists(c) ? __ldcs(s.places + term + WarpSteps{}(c)) : NO_TURN;
            products[c] = product<T>(s.m, terms.a_entry(c), terms.b_entry[c]);
        }
#pragma unroll
        for (int c = 0; c < CHUNKS; c++) {
            add_in_turns(sums + (kept[c] & PLACE_MASK), products[c], kept[c] >> PLACE_BITS);
        }
        term += terms.count;
        return true;
    });
}

template <class T, bool HAS_BLOCKS>
__device__ void sum_by_search(const spt_bins &s, const WarpRows &rows, Run run,
                              const RunColumns &columns, Segment *segments, T *sums) {
    rows.walk_run(s, run, columns.tag, segments, [&](const Terms &terms) {
        int32_t places[CHUNKS];
        T products[CHUNKS];
#pragma unroll
        for (int c = 0; c < CHUNKS && !HAS_BLOCKS; c++) {
            products[c] = product<T>(s.m, terms.a_entry(c), terms.b_entry[c]);
        }
        columns.find(s, terms, places);
#pragma unroll
        for (int c = 0; c < CHUNKS && terms.has_chunk(c); c++) {
            if constexpr (HAS_BLOCKS) {
                const Span row = RunColumns::row_of(terms.tag(c));
                const int lane = terms.tag(c) >> 2 * PLACE_BITS;
                add_block(s, rows.a.over({lane, lane + 1}), terms.a_entry(c), terms.b_entry[c],
                          target_of(s, sums, places[c] + (s.edge - 1) * row.first, row.length(),
                                    terms.exists(c)));
            } else {
                target_of(s, sums, places[c], 0, terms.exists(c)).add(s, 0, products[c]);
            }
        }
        return true;
    });
}

template <class T, Method METHOD> __global__ void sum_light_rows(const spt_bins s, int warp_bytes) {
    const int edge = METHOD == BLOCKS ? s.edge : 1;
    Arena arena(warp_in_block() * warp_bytes);
    auto *segments = arena.take<Segment>(WARP);
    T *sums = arena.take<T>(s.run_entries * edge);
    auto *room = arena.take<int32_t>(s.run_entries);
    const WarpRows rows(s);
    each_light_run(s, rows, [&](Run run, Span own, int32_t term) {
        const Span entries = own.over(run);
        for (int at = lane_index(); at < entries.length() * edge; at += WARP) {
            sums[at] = T{};
        }
        if constexpr (METHOD == PLACES) {
            sum_by_places(s, rows, run, term, segments, sums);
        } else {
            sum_by_search<T, METHOD == BLOCKS>(s, rows, run, RunColumns(s, run, own, room),
                                               segments, sums);
        }
        __syncwarp();
        for (int at = lane_index(); at < entries.length() * edge; at += WARP) {
            static_cast<T *>(s.m.c.values)[entries.first * edge + at] = sums[at];
        }
    });
    await_heavy_rows();
}

template <class F> __device__ void each_of_block(int32_t count, F use) {
#pragma unroll 1
    for (auto at = static_cast<int32_t>(threadIdx.x); at < count;
         at += static_cast<int32_t>(blockDim.x)) {
        use(at);
    }
}

// From a heavy row's columns to their places. A bucket covers 2^shift columns, and only those with
// entries are ever written or read.
struct Directory {
    struct alignas(8) Bucket {
        int32_t first;
        uint32_t rest; // a bit for each of 32 columns; for a wider bucket, where it ends
    };

    Bucket *buckets;
    const int32_t *cols;
    int32_t low;
    int shift = LANE_BITS;

    __device__ Directory(Bucket *room, int32_t capacity, const int32_t *columns, int32_t count)
        : buckets(room), cols(columns), low(columns[0]) {
        while ((cols[count - 1] - low) >> shift >= capacity) {
            shift++;
        }
        each_of_block(count, [&](int32_t at) {
            Bucket &bucket = bucket_of(cols[at]);
            if (at == 0 || &bucket_of(cols[at - 1]) != &bucket) {
                bucket = {at, 0};
            }
        });
        __syncthreads();
        each_of_block(count, [&](int32_t at) {
            Bucket &bucket = bucket_of(cols[at]);
            if (shift == LANE_BITS) {
                atomicOr(&bucket.rest, bit_of(cols[at]));
            } else if (at == count - 1 || &bucket_of(cols[at + 1]) != &bucket) {
                bucket.rest = at;
            }
        });
        __syncthreads();
    }

    __device__ Bucket &bucket_of(int32_t col) const { return buckets[(col - low) >> shift]; }
    __device__ uint32_t bit_of(int32_t col) const { return 1U << ((col - low) & (WARP - 1)); }

    __device__ int32_t place_of(int32_t col) const {
        const Bucket bucket = bucket_of(col);
        return shift == LANE_BITS
                   ? bucket.first + __popc(bucket.rest & (bit_of(col) - 1))
                   : spt_lower_bound(cols, bucket.first, static_cast<int32_t>(bucket.rest), col);
    }
};

__device__ int32_t rank_in_huge_row(const spt_huge_rows &huge, int32_t slot, int32_t col) {
    const int32_t first = slot * huge.words;
    const int32_t word = first + (col >> LANE_BITS);
    return read_only(huge.ranks + word) - read_only(huge.ranks + first) +
           __popc(read_only(huge.bits + word) & ((1U << (col & (WARP - 1))) - 1));
}

// A heavy row's sums. The warps have as many copies of them as fit in shared memory, a power of
// two. If none does, they add to C itself. If blocks share the row, C starts as zeros.
template <class T> struct RowSums {
    T *room;
    T *result;
    int32_t count;
    bool is_shared;
    int copies = warps_per_block();

    __device__ void start(int32_t capacity) {
        while (int64_t{copies} * count > capacity) {
            copies /= 2;
        }
        const int32_t zeros = copies > 0 ? copies * count : is_shared ? 0 : count;
        each_of_block(zeros, [&](int32_t at) { (copies > 0 ? room : result)[at] = T{}; });
    }

    __device__ T *of_warp() const {
        return copies > 0 ? room + (warp_in_block() & (copies - 1)) * count : result;
    }

    __device__ void finish() const {
        __syncthreads();
        each_of_block(copies > 0 ? count : 0, [&](int32_t at) {
            T sum = room[at];
#pragma unroll 1
            for (int copy = 1; copy < copies; copy++) {
                sum += room[copy * count + at];
            }
            if (is_shared) {
                add_atomically(result + at, sum);
            } else {
                result[at] = sum;
            }
        });
    }
};

struct HeavySizes {
    int32_t sums;
    int32_t buckets;
    int parts; // the blocks of each huge row, which come first
};

template <class T, bool HAS_BLOCKS, class PlaceOf>
__device__ void sum_share(const spt_bins &s, int32_t row, Share share, Segment *segments,
                          const RowSums<T> &sums, PlaceOf place_of) {
    const Span a_row{s.m.a.row_ptr[row], s.m.a.row_ptr[row + 1]};
    T *own = sums.of_warp();
    walk_row(s.m, row, share, segments, [&](const Terms &terms) {
        int32_t cols[CHUNKS];
        T products[CHUNKS];
        terms.read_columns(s.m.b, cols);
#pragma unroll
        for (int c = 0; c < CHUNKS && !HAS_BLOCKS; c++) {
            products[c] = product<T>(s.m, terms.a_entry(c), terms.b_entry[c]);
        }
#pragma unroll(HAS_BLOCKS ? 1 : CHUNKS)
        for (int c = 0; c < CHUNKS && terms.has_chunk(c); c++) {
            const Target<T> target = target_of(
                s, own, place_of(cols[c]), HAS_BLOCKS ? sums.count / s.edge : 0, terms.exists(c));
            if constexpr (HAS_BLOCKS) {
                add_block(s, a_row, terms.a_entry(c), terms.b_entry[c], target);
            } else {
                target.add(s, 0, products[c]);
            }
        }
    });
}

// In a fixed order, only the warps work that have sums of their own.
template <class T, bool HAS_BLOCKS>
__global__ void __launch_bounds__(MAX_THREADS) sum_heavy_rows(const spt_bins s, HeavySizes sizes) {
    start_light_rows();
    const int32_t slot = static_cast<int32_t>(blockIdx.x) / sizes.parts;
    const bool is_huge = slot < s.huge.count;
    const int32_t row =
        is_huge ? s.huge.rows[slot] : s.heavy_rows[blockIdx.x - s.huge.count * sizes.parts];
    const Span own{s.m.c.row_ptr[row], s.m.c.row_ptr[row + 1]};
    const int32_t a_length = s.m.a.row_ptr[row + 1] - s.m.a.row_ptr[row];
    if (own.length() == 0) {
        return;
    }
    Arena arena(0);
    auto *segments = arena.take_for_each_warp<Segment>(WARP);
    RowSums<T> sums{arena.take<T>(sizes.sums), static_cast<T *>(s.m.c.values) + own.first * s.edge,
                    own.length() * s.edge, is_huge && sizes.parts > 1};
    sums.start(sizes.sums);
    const Directory directory(arena.take<Directory::Bucket>(sizes.buckets), sizes.buckets,
                              s.m.c.col_idx + own.first, is_huge ? 1 : own.length());
    const int warps = s.is_ordered ? max(sums.copies, 1) : warps_per_block();
    if (warp_in_block() < warps) {
        const Share share = sums.is_shared ? Share::of_parts(a_length, sizes.parts)
                                           : Share::of_block(a_length, warps);
        sum_share<T, HAS_BLOCKS>(s, row, share, segments, sums, [&](int32_t col) {
            return is_huge ? rank_in_huge_row(s.huge, slot, col) : directory.place_of(col);
        });
    }
    sums.finish();
}

template <class T> spt_status multiply(const spt_device *device, const spt_bins &s) {
    constexpr int64_t MAX_BUCKETS = 4096;
    constexpr int64_t SUM_BYTES_A_THREAD = 128; // more would leave a multiprocessor too few blocks
    constexpr int64_t VALUE_BYTES = sizeof(T);
    const int parts = s.is_ordered ? 1 : huge_parts(device, s);
    const int64_t buckets = spt_min(s.m.b.cols / WARP + 1, MAX_BUCKETS);
    Grid grid = heavy_grid(device, s, s.heavy_count + int64_t{parts} * s.huge.count, 8 * buckets);
    const int64_t left = device->shared_bytes - static_cast<int64_t>(grid.shared_bytes);
    const int64_t sum_bytes = spt_min(SUM_BYTES_A_THREAD * grid.threads, left / 16 * 16);
    grid.shared_bytes += sum_bytes;
    SPT_TRY(launch_with_room(
        device, s.edge > 1 ? sum_heavy_rows<T, true> : sum_heavy_rows<T, false>, grid, s,
        HeavySizes{static_cast<int32_t>(sum_bytes / VALUE_BYTES), static_cast<int32_t>(buckets),
                   parts}));
    const int64_t entry_bytes = s.edge * VALUE_BYTES + (s.places == nullptr ? 4 : 0);
    return launch_light(device,
                        s.edge > 1            ? sum_light_rows<T, BLOCKS>
                        : s.places != nullptr ? sum_light_rows<T, PLACES>
                                              : sum_light_rows<T, SEARCH>,
                        s, entry_bytes * s.run_entries, grid.blocks > 0);
}

} // namespace
} // namespace spt

spt_status spt_bins_write_places(spt_device *device, const spt_bins *bins) {
    return spt::launch_light(device, spt::write_places, *bins, 4 * int64_t{bins->run_entries});
}

spt_status spt_bins_multiply(spt_device *device, const spt_bins *bins) {
    return spt::with_value_type(
        bins->m.a.type, [&](auto zero) { return spt::multiply<decltype(zero)>(device, *bins); });
}
