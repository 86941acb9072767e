// One block of a resident kernel: its rows in shared memory, their product, and sums across blocks.
#ifndef SPT_RUNTIME_SOLVERS_RESIDENT_BLOCK_CUH
#define SPT_RUNTIME_SOLVERS_RESIDENT_BLOCK_CUH

#include "runtime/solvers/resident.h"
#include "runtime/solvers/sums.cuh"

namespace spt {

constexpr int WARPS = SPT_RESIDENT_THREADS / WARP;
constexpr int BATCH = 5;

// The first four are in the order of bicgstab.c's vectors. CG has R and P there, A p as V, and A z
// as T.
enum Vector : uint8_t { R, T_VECTOR, P, V, X, SHADOW, DIAGONAL };

// A value on its way to other blocks. Each word has 32 of its bits and a round's number, and is
// written and read whole. So a reader that finds the number in all of them has the value, and needs
// no fence.
template <class T> struct alignas(2 * sizeof(T) < 16 ? 8 : 16) Post {
    static constexpr int WORDS = sizeof(T) / sizeof(uint32_t);
    uint64_t words[WORDS];

    __device__ void write(T value, uint32_t round) {
        uint32_t bits[WORDS];
        memcpy(bits, &value, sizeof value);
        const uint64_t mark = uint64_t{round} << 32;
        if constexpr (WORDS == 1) {
            *static_cast<volatile uint64_t *>(words) = mark | bits[0];
        } else {
#pragma unroll
            for (int at = 0; at < WORDS; at += 2) {
                asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};" ::"l"(words + at),
                             "l"(mark | bits[at]), "l"(mark | bits[at + 1])
                             : "memory");
            }
        }
    }

    __device__ Post read() const {
        Post copy;
        if constexpr (WORDS == 1) {
            copy.words[0] = *static_cast<const volatile uint64_t *>(words);
        } else {
#pragma unroll
            for (int at = 0; at < WORDS; at += 2) {
                asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
                             : "=l"(copy.words[at]), "=l"(copy.words[at + 1])
                             : "l"(words + at)
                             : "memory");
            }
        }
        return copy;
    }
};

// values[i] = *posts[i], once all are of this round. The loads have no condition, so that they
// start together.
template <class T, int Count>
__device__ void await_posts(T (&values)[Count], const Post<T> *const (&posts)[Count],
                            uint32_t round) {
    for (uint32_t stale = 1; stale != 0;) {
        Post<T> copies[Count];
#pragma unroll
        for (int i = 0; i < Count; i++) {
            copies[i] = posts[i]->read();
        }
        stale = 0;
#pragma unroll
        for (int i = 0; i < Count; i++) {
            uint32_t bits[Post<T>::WORDS];
#pragma unroll
            for (int at = 0; at < Post<T>::WORDS; at++) {
                bits[at] = static_cast<uint32_t>(copies[i].words[at]);
                stale |= static_cast<uint32_t>(copies[i].words[at] >> 32) ^ round;
            }
            memcpy(&values[i], bits, sizeof(T));
        }
    }
}

template <class T> __device__ void copy_words(T *to, const T *from, int count = 1) {
    for (auto at = threadIdx.x; at < count * sizeof(T) / sizeof(uint32_t); at += blockDim.x) {
        reinterpret_cast<uint32_t *>(to)[at] = reinterpret_cast<const uint32_t *>(from)[at];
    }
}

template <class T> __device__ T times_real(T a, double by) {
    return by_parts(a, [=](auto part) { return part * static_cast<decltype(part)>(by); });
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
    uint32_t round = *resident.round + 1;
    uint32_t offered = 0; // the round of the last offers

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
        __syncthreads();
        each_row([&](int32_t i) { static_cast<T *>(run.x)[first + i] = at(X, i); });
        if (blockIdx.x == 0) {
            copy_words(run.scalars.state, scalars.state);
            *resident.round = round;
        }
    }

    // The next product's x is value(i). A reduction must lie between a product and the next offers,
    // which overwrite what it read, and between two offers.
    template <class Value> __device__ void offer(Value value) {
        offered = round;
        each_row([&](int32_t i) {
            static_cast<Post<T> *>(resident.exchange)[first + i].write(value(i), round);
        });
    }

    __device__ void find_terms() const {
        const auto *offers = static_cast<const Post<T> *>(resident.exchange);
#pragma unroll 1
        for (auto e = static_cast<int32_t>(threadIdx.x); e < nnz;
             e += BATCH * SPT_RESIDENT_THREADS) {
            const Post<T> *posts[BATCH];
            T factors[BATCH];
            T x[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const int32_t own = min(e + i * SPT_RESIDENT_THREADS, nnz - 1);
                posts[i] = offers + cols[own];
                factors[i] = values[own];
            }
            await_posts(x, posts, offered);
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                if (e + i * SPT_RESIDENT_THREADS < nnz) {
                    terms[e + i * SPT_RESIDENT_THREADS] = factors[i] * x[i];
                }
            }
        }
    }

    // Has some thread call use(i, y) with each row's y = A x. A barrier must follow.
    template <class Use> __device__ void multiply(Use use) const {
        find_terms();
        __syncthreads();
        const int lanes = 1 << resident.shift;
        const int lane = lane_index() & (lanes - 1);
#pragma unroll 1
        for (int32_t base = 0; base + (warp * WARP >> resident.shift) < rows;
             base += SPT_RESIDENT_THREADS >> resident.shift) {
            const int32_t i = base + static_cast<int32_t>(threadIdx.x >> resident.shift);
            const int32_t end = i < rows ? row_ptr[i + 1] : 0;
            const auto term = [&](int32_t e) { return e < end ? terms[e] : T{}; };
            T sum{};
#pragma unroll 1
            for (int32_t e = i < rows ? row_ptr[i] + lane : 0; e < end; e += 4 * lanes) {
                sum += (terms[e] + term(e + lanes)) + (term(e + 2 * lanes) + term(e + 3 * lanes));
            }
            sum = group_sum(sum, lanes);
            if (lane == 0 && i < rows) {
                use(i, times_real(sum, run.a_factor));
            }
        }
    }

    // For one warp, in its first lane: waits for every block's post of one sum.
    __device__ double total_of(const Post<double> *of_block) const {
        double total = 0;
#pragma unroll 1
        for (unsigned block = lane_index(); block < gridDim.x; block += BATCH * WARP) {
            const Post<double> *posts[BATCH];
            double parts[BATCH];
#pragma unroll
            for (unsigned i = 0; i < BATCH; i++) {
                posts[i] = of_block + min(block + i * WARP, gridDim.x - 1);
            }
            await_posts(parts, posts, round);
#pragma unroll
            for (unsigned i = 0; i < BATCH; i++) {
                total += block + i * WARP < gridDim.x ? parts[i] : 0;
            }
        }
        return warp_sum(total);
    }

    // totals[j] = the sum over all blocks of own(j), which thread j calls, for j below `count`. A
    // block cannot be two rounds ahead of another, so the posts of two rounds suffice.
    template <class Own> __device__ void add_across_blocks(int count, Own own) {
        round++;
        auto *posts = reinterpret_cast<Post<double> *>(
            resident.posts + round % 2 * spt_resident_post_words(gridDim.x) / 2);
        const auto j = static_cast<int>(threadIdx.x);
        __syncthreads();
        if (gridDim.x == 1 && j < count) {
            totals[j] = own(j);
        } else if (j < count) {
            posts[j * gridDim.x + blockIdx.x].write(own(j), round);
        }
#pragma unroll 1
        for (int at = warp; gridDim.x > 1 && at < count; at += WARPS) {
            const double total = total_of(posts + int64_t{at} * gridDim.x);
            if (lane_index() == 0) {
                totals[at] = total;
            }
        }
        __syncthreads();
    }

    // Replaces each thread's parts by their sums over the grid.
    template <int Count> __device__ void add_up(double (&parts)[Count]) {
#pragma unroll
        for (double &part : parts) {
            part = warp_sum(part);
        }
#pragma unroll
        for (int part = 0; part < Count; part++) {
            if (lane_index() == 0) {
                warp_sums[part][warp] = parts[part];
            }
        }
        add_across_blocks(Count, [&](int part) {
            double quarters[4] = {};
#pragma unroll
            for (int at = 0; at < WARPS; at++) {
                quarters[at % 4] += warp_sums[part][at];
            }
            return (quarters[0] + quarters[1]) + (quarters[2] + quarters[3]);
        });
#pragma unroll
        for (int part = 0; part < Count; part++) {
            parts[part] = totals[part];
        }
    }

    // The one thread that writes the state. It is the least likely to have rows.
    static __device__ bool keeps_state() { return threadIdx.x == SPT_RESIDENT_THREADS - 1; }

    template <class Update> __device__ void update_state(Update update) const {
        if (keeps_state()) {
            update();
        }
        __syncthreads();
    }

    // Adds up every thread's sums, notes them as dots, and calls `update` with the squares.
    template <class Update> __device__ void reduce(Sums<T> sums, Update update) {
        add_up(sums.parts);
        update_state([&] {
            sums.note_dots(scalars);
            update(sums.parts[0]);
        });
    }
};

} // namespace spt

#endif
