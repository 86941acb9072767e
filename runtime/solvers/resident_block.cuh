// One block of a resident kernel: its rows in shared memory, their product, and sums across blocks.
#ifndef SPT_RUNTIME_SOLVERS_RESIDENT_BLOCK_CUH
#define SPT_RUNTIME_SOLVERS_RESIDENT_BLOCK_CUH

#include "runtime/solvers/resident.h"
#include "runtime/solvers/sums.cuh"

namespace spt {

constexpr int WARPS = SPT_RESIDENT_THREADS / WARP;
constexpr int BATCH = 5;

// The first four are in the order of bicgstab.c's vectors. CG has R and P there, and T as its q.
enum Vector : uint8_t { R, T_VECTOR, P, V, X, SHADOW, DIAGONAL };

// Two neighbours that another block wrote.
template <class T> __device__ void load_pair(const T *pair, T &u, T &w) {
    if constexpr (IS_COMPLEX<T>) {
        load_pair(&pair[0].re, u.re, u.im);
        load_pair(&pair[1].re, w.re, w.im);
    } else {
        const auto both = __ldcg(
            reinterpret_cast<const std::conditional_t<sizeof(T) == 4, float2, double2> *>(pair));
        u = both.x;
        w = both.y;
    }
}

// A word is read or written whole, so one with the round's number has its half of the value.
__device__ inline void post(uint64_t *words, double value, uint32_t round) {
    const uint64_t mark = uint64_t{round} << 32;
    asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(words),
                 "l"(mark | static_cast<uint32_t>(__double2loint(value))),
                 "l"(mark | static_cast<uint32_t>(__double2hiint(value)))
                 : "memory");
}

// Gives whether the value is of this round.
__device__ inline bool read_post(const uint64_t *words, double &value, uint32_t round) {
    uint64_t low = 0;
    uint64_t high = 0;
    asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(low), "=l"(high)
                 : "l"(words)
                 : "memory");
    value = __hiloint2double(static_cast<int>(high), static_cast<int>(low));
    return low >> 32 == round && high >> 32 == round;
}

template <class T> __device__ void copy_words(T *to, const T *from, int count = 1) {
    for (auto at = threadIdx.x; at < count * sizeof(T) / sizeof(uint32_t); at += blockDim.x) {
        reinterpret_cast<uint32_t *>(to)[at] = reinterpret_cast<const uint32_t *>(from)[at];
    }
}

template <class T> struct Block {
    const spt_resident &resident;
    const spt_resident_run &run;
    spt_solver_scalars scalars; // with the state in shared memory
    double *totals;             // in shared memory: what add_across_blocks adds
    double (*warp_sums)[WARPS];
    int32_t warp = warp_of(static_cast<int32_t>(threadIdx.x));
    int32_t first = 0;
    int32_t rows = 0;
    int32_t nnz = 0;
    T *values = nullptr;
    T *terms = nullptr;
    T *vectors = nullptr;
    int32_t *cols = nullptr;
    int32_t *row_ptr = nullptr;
    uint32_t round = *resident.round;

    template <class F> __device__ void each_row(F visit) const {
#pragma unroll 1
        for (auto i = static_cast<int32_t>(threadIdx.x); i < rows; i += SPT_RESIDENT_THREADS) {
            visit(i);
        }
    }

    __device__ T &at(Vector vector, int32_t i) const { return vectors[vector * rows + i]; }

    __device__ T coefficient(int which) const {
        return scalar_at<T>(scalars.state->coefficients[which]);
    }

    __device__ T preconditioned(Vector vector, int32_t i) const {
        return run.diagonal != nullptr ? at(DIAGONAL, i) * at(vector, i) : at(vector, i);
    }

    __device__ bool goes_on() const {
        return spt_goes_on(&scalars.settings, &scalars.state->progress);
    }

    __device__ int32_t first_row(int64_t block) const {
        const spt_matrix &a = resident.a;
        const int64_t before = spt_resident_bytes(sizeof(T), a.rows, a.nnz) * block / gridDim.x;
        int32_t low = 0;
        for (int32_t high = a.rows; low < high;) {
            const int32_t middle = (low + high) / 2;
            const bool is_before =
                spt_resident_bytes(sizeof(T), middle, a.row_ptr[middle]) < before;
            low = is_before ? middle + 1 : low;
            high = is_before ? high : middle;
        }
        return low;
    }

    __device__ void load() {
        const spt_matrix &a = resident.a;
        const int32_t bound = first_row(blockIdx.x + lane_index() % 2);
        first = from_lane(bound, 0);
        rows = from_lane(bound, 1) - first;
        const int32_t base = a.row_ptr[first];
        nnz = a.row_ptr[first + rows] - base;
        values = shared_array<T>();
        terms = values + nnz;
        vectors = terms + nnz;
        cols = reinterpret_cast<int32_t *>(vectors + SPT_RESIDENT_VECTORS * rows);
        row_ptr = cols + nnz;
#pragma unroll 1
        for (auto e = static_cast<int32_t>(threadIdx.x); e < nnz; e += SPT_RESIDENT_THREADS) {
            values[e] = static_cast<const T *>(a.values)[base + e];
            cols[e] = a.col_idx[base + e];
        }
        const T m_factor = scalar_at<T>(run.scalars.state->m_factor);
        each_row([&](int32_t i) {
            row_ptr[i + 1] = a.row_ptr[first + i + 1] - base;
            at(X, i) = static_cast<const T *>(run.x)[first + i];
            at(SHADOW, i) = static_cast<const T *>(run.b)[first + i];
            if (run.diagonal != nullptr) {
                at(DIAGONAL, i) = m_factor * static_cast<const T *>(run.diagonal)[first + i];
            }
        });
        if (threadIdx.x == 0) {
            row_ptr[0] = 0;
        }
        copy_words(scalars.state, run.scalars.state);
        __syncthreads();
    }

    // Where the method keeps its vector `which` between launches.
    __device__ T &kept(int which, int32_t i) const {
        return static_cast<T *>(run.vectors)[which * run.pitch + first + i];
    }

    __device__ void store() const {
        each_row([&](int32_t i) { static_cast<T *>(run.x)[first + i] = at(X, i); });
        if (blockIdx.x == 0) {
            copy_words(run.scalars.state, scalars.state);
            *resident.round = round;
        }
    }

    // The next product's x is u + k w, for a k that may come from the barrier between. So the new
    // direction of CG needs no barrier of its own.
    __device__ void offer(int32_t i, T u, T w = {}) const {
        T *pair = static_cast<T *>(resident.exchange) + 2 * static_cast<int64_t>(first + i);
        pair[0] = u;
        pair[1] = w;
    }

    // The loads of a batch have no condition, so that they start together.
    __device__ void find_terms(T k) const {
        const auto *pairs = static_cast<const T *>(resident.exchange);
#pragma unroll 1
        for (auto e = static_cast<int32_t>(threadIdx.x); e < nnz;
             e += BATCH * SPT_RESIDENT_THREADS) {
            T u[BATCH];
            T w[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const T *pair = pairs + 2 * cols[min(e + i * SPT_RESIDENT_THREADS, nnz - 1)];
                load_pair(pair, u[i], w[i]);
            }
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const int32_t own = e + i * SPT_RESIDENT_THREADS;
                const T x = moved(u[i], k, w[i]);
                if (own < nnz) {
                    terms[own] = values[own] * x;
                }
            }
        }
    }

    __device__ void multiply(T k, Vector y, double factor = 1) const {
        find_terms(k);
        __syncthreads();
        const int lanes = 1 << resident.shift;
        const int lane = lane_index() & (lanes - 1);
#pragma unroll 1
        for (int32_t base = 0; base < rows; base += SPT_RESIDENT_THREADS >> resident.shift) {
            const int32_t i = base + static_cast<int32_t>(threadIdx.x >> resident.shift);
            const int32_t end = i < rows ? row_ptr[i + 1] : 0;
            T sum{};
#pragma unroll 1
            for (int32_t e = i < rows ? row_ptr[i] + lane : 0; e < end; e += 2 * lanes) {
                sum += terms[e] + (e + lanes < end ? terms[e + lanes] : T{});
            }
            sum = group_sum(sum, lanes);
            if (lane == 0 && i < rows) {
                at(y, i) = by_parts(sum, [&](auto part) {
                    return part * decltype(part)(run.a_factor) * decltype(part)(factor);
                });
            }
        }
        __syncthreads();
    }

    // For one warp, in its first lane: waits for every block's post of one sum.
    __device__ double total_of(const uint64_t *posts) const {
        double total = 0;
#pragma unroll 1
        for (unsigned block = lane_index(); block < gridDim.x; block += BATCH * WARP) {
            double parts[BATCH];
            for (bool has_all = false; !has_all;) {
                has_all = true;
#pragma unroll
                for (unsigned i = 0; i < BATCH; i++) {
                    parts[i] = 0;
                    if (block + i * WARP < gridDim.x) {
                        has_all &=
                            read_post(posts + size_t{2} * (block + i * WARP), parts[i], round);
                    }
                }
            }
#pragma unroll
            for (const double part : parts) {
                total += part;
            }
        }
        return warp_sum(total);
    }

    // totals[j] = the sum over all blocks of own(j), for j below `count`. With `has_offered`, all
    // blocks' offers can then be read; they are read from L2, so the reader needs no fence. A block
    // cannot be two rounds ahead of another, so the posts of two rounds suffice.
    template <class Own> __device__ void add_across_blocks(int count, bool has_offered, Own own) {
        round++;
        uint64_t *posts = resident.posts + round % 2 * spt_resident_post_words(gridDim.x) / 2;
        const auto j = static_cast<int>(threadIdx.x);
        __syncthreads();
        if (gridDim.x == 1 && j < count) {
            totals[j] = own(j);
        } else if (j < count) {
            const double sum = own(j);
            if (has_offered) {
                __threadfence();
            }
            post(posts + size_t{2} * (j * gridDim.x + blockIdx.x), sum, round);
        }
#pragma unroll 1
        for (int at = warp; gridDim.x > 1 && at < count; at += WARPS) {
            const double total = total_of(posts + size_t{2} * at * gridDim.x);
            if (lane_index() == 0) {
                totals[at] = total;
            }
        }
        __syncthreads();
    }

    // Waits for all blocks' offers.
    __device__ void meet() {
        add_across_blocks(1, true, [](int) { return 0.0; });
    }

    // Adds up every thread's sums, and has one thread of each block call `update` with the totals.
    template <class Update>
    __device__ void reduce(const Sums<T> &sums, bool has_offered, Update update) {
#pragma unroll
        for (int part = 0; part < Sums<T>::PARTS; part++) {
            const double sum = warp * WARP < rows ? warp_sum(sums.parts[part]) : 0;
            if (lane_index() == 0) {
                warp_sums[part][warp] = sum;
            }
        }
        add_across_blocks(Sums<T>::PARTS, has_offered, [&](int part) {
            double quarters[4] = {};
#pragma unroll
            for (int at = 0; at < WARPS; at++) {
                quarters[at % 4] += warp_sums[part][at];
            }
            return (quarters[0] + quarters[1]) + (quarters[2] + quarters[3]);
        });
        if (threadIdx.x == 0) {
            const Sums<T> total = *reinterpret_cast<const Sums<T> *>(totals);
            total.note_dots(scalars);
            update(total.parts[0]);
        }
        __syncthreads();
    }
};

} // namespace spt

#endif
