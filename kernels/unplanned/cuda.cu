// A group of lanes spans a tile of C's columns, and a team of groups shares a stretch of entries.
// Each row has a team, but a long row has whole blocks, so that it does not hold up the others. In
// a small matrix, several blocks each take a slice of its columns, which needs no second launch. In
// a large one, an earlier launch sums each chunk of entries that lies within one row. Sums have a
// fixed order.
#include "core/async_memory.h"
#include "core/launch.cuh"
#include "kernels/common/types.cuh"
#include "kernels/unplanned/unplanned.h"

namespace spt {
namespace {

constexpr int THREAD_BITS = 8;
constexpr int THREADS = 1 << THREAD_BITS;
constexpr int BATCH = 4;           // rows of B that a group waits for together
constexpr int GROUP_ENTRIES = 16;  // of a mean row, or up to twice as many
constexpr int LONG_ENTRIES = 64;   // for each group of a team
constexpr int SLICE_LANE_BITS = 1; // the narrowest slice still reads whole sectors
constexpr int CHUNK = 256;
constexpr int CHUNK_THREAD_BITS = 7;
constexpr int CHUNKED_ENTRIES = 1 << 18; // a smaller product takes no longer than two launches

__device__ bool is_below(int32_t index, int32_t limit) {
    return static_cast<uint32_t>(index) < static_cast<uint32_t>(limit);
}

// -1 or `rows` if no row has it.
__device__ int32_t row_of(const spt_unplanned_matrix &a, int32_t entry) {
    return spt_lower_bound(a.row_indices, 0, a.rows + 1, entry + 1) - 1;
}

__device__ int32_t narrowed(const int32_t *indices, bool is_wide, int64_t at) {
    const int64_t index = is_wide ? reinterpret_cast<const int64_t *>(indices)[at] : indices[at];
    return index == static_cast<int32_t>(index) ? static_cast<int32_t>(index) : -1;
}

template <class Bits> __global__ void copy_matrix(spt_unplanned_copy copy) {
    const int64_t at = thread_index();
    if (at < copy.from.nnz) {
        const Bits value = static_cast<const Bits *>(copy.from.values)[at];
        copy.col_idx[at] = narrowed(copy.from.col_idx, copy.has_wide_cols, at);
        static_cast<Bits *>(copy.values)[at] = value;
    }
    if (at < spt_row_index_count(&copy.from)) {
        copy.row_indices[at] = narrowed(copy.from.row_indices, copy.has_wide_rows, at);
    }
}

// A lane has N neighbouring columns.
template <class V, int N> struct Gather {
    using T = Widened<V>;
    using Piece = std::conditional_t<N == 1, V, uint4>;

    spt_unplanned_product p;
    T *chunk_sums; // a row like C's for each chunk, or nullptr
    int tiles;
    int lane_bits;
    int team_bits;
    int slice_bits; // a tile has up to 2^slice_bits slices
    int first_lane; // of this slice in its tile

    __device__ int group() const { return static_cast<int>(threadIdx.x) >> lane_bits; }
    __device__ int member(int bits) const { return group() & ((1 << bits) - 1); }
    __device__ int team() const { return group() >> team_bits; }
    __host__ __device__ int teams() const { return THREADS >> (lane_bits + team_bits); }
    __device__ int block() const { return static_cast<int>(blockIdx.x) / tiles; } // of its tile
    __device__ int32_t first_team() const { return block() * teams(); }
    __device__ int32_t column() const {
        const int lane = static_cast<int>(threadIdx.x) & ((1 << lane_bits) - 1);
        return (static_cast<int>(blockIdx.x) % tiles * WARP + first_lane + lane) * N;
    }

    __device__ bool is_long(int32_t first, int32_t end) const {
        return int64_t{end} - first > LONG_ENTRIES << team_bits;
    }

    // A run of 2^slice_bits blocks watches for long rows among as many as its teams have. These
    // lie far apart, because long rows are often neighbours.
    __device__ int32_t watched_row(int at) const {
        return at * (static_cast<int>(gridDim.x) / tiles >> slice_bits) + (block() >> slice_bits);
    }

    // This block's slice of a long row. A longer row has more, and a spare one lies past the tile.
    __device__ Gather slice_of(int at, int32_t first, int32_t end) const {
        Gather slice = *this;
#pragma unroll 1
        while (lane_bits - slice.lane_bits < slice_bits &&
               int64_t{end} - first > GROUP_ENTRIES * THREADS >> slice.lane_bits) {
            slice.lane_bits--;
        }
        slice.first_lane = ((block() + at) & ((1 << slice_bits) - 1)) << slice.lane_bits;
        return slice;
    }

    __device__ void add_entries(T (&sums)[N], int32_t first, int32_t end, int step) const {
        const V *b = static_cast<const V *>(p.b) + column();
#pragma unroll 1
        for (int32_t e = first; e < end; e += BATCH * step) {
            int32_t cols[BATCH];
            T factors[BATCH];
            Piece pieces[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const int32_t at = min(e + i * step, end - 1);
                cols[i] = p.a.col_idx[at];
                factors[i] = widen(static_cast<const V *>(p.a.values)[at]);
            }
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const bool is_valid = is_below(cols[i], p.a.cols);
                pieces[i] = Piece{};
                if (is_valid && e + i * step < end) {
                    pieces[i] = *reinterpret_cast<const Piece *>(b + cols[i] * p.b_ld);
                }
                factors[i] = e + i * step >= end ? 0 : is_valid ? factors[i] : NAN;
            }
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                V elements[N];
                memcpy(elements, &pieces[i], sizeof elements);
#pragma unroll
                for (int k = 0; k < N; k++) {
                    sums[k] += factors[i] * widen(elements[k]);
                }
            }
        }
    }

    __device__ T *sums_of(int32_t chunk) const {
        return chunk_sums + int64_t{chunk} * p.columns + column();
    }

    // This group's share, in a team of 2^bits.
    __device__ void add_row(T (&sums)[N], int32_t first, int32_t end, int bits) const {
        int32_t chunk = (first + CHUNK - 1) / CHUNK;
        if (chunk_sums != nullptr && chunk < end / CHUNK) {
            add_entries(sums, first + member(bits), chunk * CHUNK, 1 << bits);
#pragma unroll BATCH
            for (chunk += member(bits); chunk < end / CHUNK; chunk += 1 << bits) {
#pragma unroll
                for (int k = 0; k < N; k++) {
                    sums[k] += sums_of(chunk)[k];
                }
            }
            first = end / CHUNK * CHUNK;
        }
        add_entries(sums, first + member(bits), end, 1 << bits);
    }

    // Over each team. The whole block calls it.
    __device__ void join(T (&sums)[N], int bits) const {
        __shared__ T passed[N][THREADS];
#pragma unroll 1
        for (int distance = (1 << bits) / 2; distance > 0; distance /= 2) {
#pragma unroll
            for (int k = 0; k < N; k++) {
                passed[k][threadIdx.x] = sums[k];
            }
            __syncthreads();
#pragma unroll
            for (int k = 0; k < N; k++) {
                sums[k] += passed[k][threadIdx.x ^ (distance << lane_bits)];
            }
            __syncthreads();
        }
    }

    // Likewise.
    __device__ void write_row(bool is_wanted, int32_t row, int32_t first, int32_t end,
                              int bits) const {
        const bool is_valid =
            0 <= first && first <= end && end <= p.a.nnz && (row > 0 || first == 0);
        is_wanted = is_wanted && column() < p.columns;
        T sums[N] = {};
        if (is_wanted && is_valid) {
            add_row(sums, first, end, bits);
        }
        join(sums, bits);
        if (is_wanted && member(bits) == 0) {
            V elements[N];
#pragma unroll
            for (int k = 0; k < N; k++) {
                elements[k] = narrow<V>(is_valid ? sums[k] : NAN);
            }
            Piece piece;
            memcpy(&piece, elements, sizeof piece);
            *reinterpret_cast<Piece *>(static_cast<V *>(p.c) + row * p.c_ld + column()) = piece;
        }
    }

    __device__ bool has_slice(int at) const {
        if (at >= teams() << slice_bits || watched_row(at) >= p.a.rows) {
            return false;
        }
        const int32_t *ends = p.a.row_indices + watched_row(at);
        return is_long(ends[0], ends[1]) &&
               slice_of(at, ends[0], ends[1]).first_lane < 1 << lane_bits;
    }

    __device__ void write_slice(int at) const {
        const int32_t row = watched_row(at);
        const int32_t *ends = p.a.row_indices + row;
        const Gather slice = slice_of(at, ends[0], ends[1]);
        slice.write_row(true, row, ends[0], ends[1], THREAD_BITS - slice.lane_bits);
    }
};

template <class V, int N> __global__ void sum_chunks(Gather<V, N> g) {
    const int32_t chunk = g.first_team() + g.team();
    const int32_t first = chunk * CHUNK;
    const int32_t row = chunk < g.p.a.nnz / CHUNK ? row_of(g.p.a, first) : -1;
    const bool is_wanted = is_below(row, g.p.a.rows) && g.column() < g.p.columns &&
                           g.p.a.row_indices[row + 1] >= first + CHUNK;
    Widened<V> sums[N] = {};
    if (is_wanted) {
        g.add_entries(sums, first + g.member(g.team_bits), first + CHUNK, 1 << g.team_bits);
    }
    g.join(sums, g.team_bits);
    if (is_wanted && g.member(g.team_bits) == 0) {
#pragma unroll
        for (int k = 0; k < N; k++) {
            g.sums_of(chunk)[k] = sums[k];
        }
    }
}

template <class V, int N> __global__ void __launch_bounds__(THREADS) gather_rows(Gather<V, N> g) {
    __shared__ unsigned masks[THREADS / WARP]; // of the watched rows that have a slice here
    const int32_t *row_ptr = g.p.a.row_indices;
    const int32_t row = g.first_team() + g.team();
    const bool exists = row < g.p.a.rows;
    const int32_t first = exists ? row_ptr[row] : 0;
    const int32_t end = exists ? row_ptr[row + 1] : 0;
    const bool has_slice = g.has_slice(static_cast<int>(threadIdx.x));
    const unsigned mask = __ballot_sync(~0U, has_slice ? 1 : 0);
    if (lane_index() == 0) {
        masks[threadIdx.x / WARP] = mask;
    }
    const bool has_slices = __syncthreads_or(has_slice ? 1 : 0) != 0;
    g.write_row(exists && !g.is_long(first, end), row, first, end, g.team_bits);
#pragma unroll 1
    for (int warp = 0; has_slices && warp < THREADS / WARP; warp++) {
#pragma unroll 1
        for (unsigned left = masks[warp]; left != 0; left &= left - 1) {
            g.write_slice(warp * WARP + __ffs(static_cast<int>(left)) - 1);
        }
    }
}

template <class V, int N>
spt_status launch_teams(spt_device *device, void (*kernel)(Gather<V, N>), Gather<V, N> g,
                        int64_t teams, int team_bits) {
    g.team_bits = static_cast<int>(spt_min(team_bits, THREAD_BITS - g.lane_bits));
    const int64_t blocks = spt_ceil_div(teams, g.teams() << g.slice_bits) << g.slice_bits;
    return launch(device, kernel, {blocks * g.tiles, THREADS}, g);
}

template <class V, int N> spt_status gather_by(spt_device *device, const spt_unplanned_product &p) {
    Gather<V, N> g{};
    g.p = p;
    g.lane_bits = spt_ceil_log2(spt_min(p.columns / N, WARP));
    g.tiles = static_cast<int>(spt_ceil_div(p.columns / N, WARP));
    spt_status status = SPT_OK;
    if (p.a.nnz >= CHUNKED_ENTRIES && spt_has_async_memory(device)) {
        const int64_t chunks = p.a.nnz / CHUNK;
        void *memory = nullptr;
        SPT_TRY(spt_async_alloc(device, &memory, chunks * p.columns * sizeof *g.chunk_sums));
        g.chunk_sums = static_cast<Widened<V> *>(memory);
        status = launch_teams(device, sum_chunks<V, N>, g, chunks, CHUNK_THREAD_BITS - g.lane_bits);
    } else {
        g.slice_bits = static_cast<int>(spt_max(g.lane_bits - SLICE_LANE_BITS, 0));
    }
    // Narrow groups share a row sooner, so that a warp reads neighbouring entries.
    const int64_t groups = p.a.nnz / p.a.rows / spt_min(GROUP_ENTRIES, 2 << g.lane_bits);
    if (status == SPT_OK) {
        status =
            launch_teams(device, gather_rows<V, N>, g, p.a.rows, spt_ceil_log2(groups / 2 + 1));
    }
    if (g.chunk_sums != nullptr) {
        spt_async_free(device, g.chunk_sums);
    }
    return status;
}

template <class V> spt_status gather(spt_device *device, const spt_unplanned_product &p) {
    constexpr int N = sizeof(uint4) / sizeof(V);
    const uintptr_t addresses = reinterpret_cast<uintptr_t>(p.b) | reinterpret_cast<uintptr_t>(p.c);
    const bool is_aligned =
        addresses % sizeof(uint4) == 0 && (p.columns | p.b_ld | p.c_ld) % N == 0;
    return is_aligned ? gather_by<V, N>(device, p) : gather_by<V, 1>(device, p);
}

template <class T> __global__ void clear_result(spt_unplanned_product p, int lane_bits) {
    const int64_t row = thread_index() >> lane_bits;
    for (int j = lane_index() % (1 << lane_bits); row < p.c_rows && j < p.columns; j += WARP) {
        static_cast<T *>(p.c)[row * p.c_ld + j] = 0;
    }
}

template <class T> __global__ void scatter_entries(spt_unplanned_product p, int lane_bits) {
    if (thread_index() >> lane_bits >= p.a.nnz) {
        return;
    }
    const auto e = static_cast<int32_t>(thread_index() >> lane_bits);
    const int32_t row = p.a.is_csr ? row_of(p.a, e) : p.a.row_indices[e];
    if (p.a.is_csr && row == p.a.rows) { // past row_ptr's end, where no row gathers either
        return;
    }
    const int32_t to = p.transposes ? p.a.col_idx[e] : row;
    const int32_t from = p.transposes ? row : p.a.col_idx[e];
    const bool is_valid = is_below(to, p.c_rows) && is_below(from, p.b_rows);
    const T factor = static_cast<const T *>(p.a.values)[e];
    T *c = static_cast<T *>(p.c) + (is_below(to, p.c_rows) ? to : 0) * p.c_ld;
#pragma unroll BATCH
    for (int j = lane_index() % (1 << lane_bits); j < p.columns; j += WARP) {
        add_atomically<T>(
            c + j,
            is_valid ? factor * read_only(static_cast<const T *>(p.b) + from * p.b_ld + j) : NAN);
    }
}

template <class T> spt_status scatter(spt_device *device, const spt_unplanned_product &p) {
    const int bits = spt_ceil_log2(spt_min(p.columns, WARP));
    SPT_TRY(launch(device, clear_result<T>, grid_for(int64_t{p.c_rows} << bits, THREADS), p, bits));
    return launch(device, scatter_entries<T>, grid_for(int64_t{p.a.nnz} << bits, THREADS), p, bits);
}

} // namespace
} // namespace spt

spt_status spt_unplanned_copy_cuda(spt_device *device, const spt_unplanned_copy *copy) {
    const int64_t bytes = spt_value_bytes(copy->from.type);
    const int64_t count = spt_max(copy->from.nnz, spt_row_index_count(&copy->from));
    return spt::launch(device,
                       bytes == 2   ? spt::copy_matrix<uint16_t>
                       : bytes == 4 ? spt::copy_matrix<uint32_t>
                                    : spt::copy_matrix<uint64_t>,
                       spt::grid_for(count, spt::THREADS), *copy);
}

#define REAL_AND_HALF_TYPES(F, ...) SPT_REAL_TYPES(F, __VA_ARGS__) SPT_HALF_TYPES(F, __VA_ARGS__)

spt_status spt_unplanned_multiply_cuda(spt_device *device, const spt_unplanned_product *p) {
    const auto gather = [&](auto types) {
        return spt::gather<typename decltype(types)::Vector>(device, *p);
    };
    const auto scatter = [&](auto types) {
        return spt::scatter<typename decltype(types)::Vector>(device, *p);
    };
    const spt_types types = spt_types_of(p->a.type);
    return spt_gathers(p) ? SPT_WITH_TYPES(REAL_AND_HALF_TYPES, types, gather)
                          : SPT_WITH_TYPES(SPT_REAL_TYPES, types, scatter);
}
