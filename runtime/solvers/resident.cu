// The kernels of resident.h. They take the steps of cg.c and bicgstab.c, with the same updates of
// the scalars, whose own kernels are compiled here too.
#define SPT_MEETS_HALVES 0
#include "runtime/solvers/resident.h"

#include <cooperative_groups.h>

#include "kernels/common/product.cuh"
#include "runtime/solvers/scalar_loops.h"

namespace spt {
namespace {

constexpr int WARPS = SPT_RESIDENT_THREADS / WARP;
constexpr int BATCH = 5;

// The first four are in the order of bicgstab.c's vectors. CG has R and P there, and T as its q.
enum Vector : uint8_t { R, T_VECTOR, P, V, X, SHADOW, DIAGONAL };

template <class T> using Wide = std::conditional_t<IS_COMPLEX<T>, Complex<double>, double>;

template <class T> __device__ Wide<T> widened(T a) {
    if constexpr (IS_COMPLEX<T>) {
        return {a.re, a.im};
    } else {
        return a;
    }
}

__device__ spt_number as_number(double a) { return {a, 0}; }
__device__ spt_number as_number(Complex<double> a) { return {a.re, a.im}; }

// An inner product and a squared norm, which every reduction finds together.
template <class T> struct Sums {
    Wide<T> dot{};
    double squares = 0;

    __device__ void add_product(T a, T b) { dot += conjugate(widened(a)) * widened(b); }
    __device__ void add_square(T a) { squares += as_number(conjugate(widened(a)) * widened(a)).re; }
    __device__ void add(const Sums &other) {
        dot += other.dot;
        squares += other.squares;
    }
    __device__ Sums over_warp() const { return {warp_sum(dot), warp_sum(squares)}; }
};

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

// a + k b, without reading b if k is 0
template <class T> __device__ T moved(T a, T k, T b) { return is_zero(k) ? a : a + k * b; }

template <class T> struct Block {
    const spt_resident &resident;
    const spt_resident_run &run;
    spt_solver_scalars scalars; // with the state in shared memory
    Sums<T> *warp_sums;
    int32_t warp = warp_of(static_cast<int32_t>(threadIdx.x));
    int32_t first = 0;
    int32_t rows = 0;
    int32_t nnz = 0;
    T *values = nullptr;
    T *terms = nullptr;
    T *vectors = nullptr;
    int32_t *cols = nullptr;
    int32_t *row_ptr = nullptr;
    int reductions = 0;

    template <class F> __device__ void each_row(F visit) const {
#pragma unroll 1
        for (auto i = static_cast<int32_t>(threadIdx.x); i < rows; i += SPT_RESIDENT_THREADS) {
            visit(i);
        }
    }

    __device__ T &at(Vector vector, int32_t i) const { return vectors[vector * rows + i]; }

    __device__ T coefficient(int which) const {
        return *reinterpret_cast<const T *>(&scalars.state->coefficients[which]);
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
        const T m_factor = *reinterpret_cast<const T *>(&run.scalars.state->m_factor);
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
            *scalars.state = *run.scalars.state;
        }
        __syncthreads();
    }

    // Where the method keeps its vector `which` between launches.
    __device__ T &kept(int which, int32_t i) const {
        return static_cast<T *>(run.vectors)[which * run.pitch + first + i];
    }

    __device__ void store() const {
        each_row([&](int32_t i) { static_cast<T *>(run.x)[first + i] = at(X, i); });
        if (blockIdx.x == 0 && threadIdx.x == 0) {
            *run.scalars.state = *scalars.state;
        }
    }

    static __device__ void meet() {
        if (gridDim.x > 1) {
            cooperative_groups::this_grid().sync();
        } else {
            __syncthreads();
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

    __device__ void multiply(T k, Vector y) const {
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
                at(y, i) =
                    by_parts(sum, [&](auto part) { return part * decltype(part)(run.a_factor); });
            }
        }
        __syncthreads();
    }

    // For one warp, in its first lane.
    static __device__ Sums<T> total_of(const Sums<T> *partials) {
        Sums<T> total;
#pragma unroll 1
        for (unsigned first = threadIdx.x; first < gridDim.x; first += BATCH * WARP) {
            Sums<T> parts[BATCH];
#pragma unroll
            for (unsigned i = 0; i < BATCH; i++) {
                const Sums<T> &part = partials[min(first + i * WARP, gridDim.x - 1)];
                parts[i] = {load_fresh(&part.dot), load_fresh(&part.squares)};
            }
#pragma unroll
            for (unsigned i = 0; i < BATCH; i++) {
                total.add(first + i * WARP < gridDim.x ? parts[i] : Sums<T>{});
            }
        }
        return total.over_warp();
    }

    // Adds up every thread's sums, and has one thread of each block call `update` with the totals.
    template <class Update> __device__ void reduce(Sums<T> sums, Update update) {
        auto *partials =
            reinterpret_cast<Sums<T> *>(resident.partials) + reductions++ % 2 * gridDim.x;
        if (warp * WARP < rows) {
            sums = sums.over_warp();
        }
        if (lane_index() == 0) {
            warp_sums[warp] = sums;
        }
        __syncthreads();
        if (warp == 0) {
            sums = (lane_index() < WARPS ? warp_sums[lane_index()] : Sums<T>{}).over_warp();
        }
        if (gridDim.x > 1) {
            if (threadIdx.x == 0) {
                partials[blockIdx.x] = sums;
            }
            meet();
            if (warp == 0) {
                sums = total_of(partials);
            }
        }
        if (threadIdx.x == 0) {
            update(sums);
        }
        __syncthreads();
    }

    __device__ void note_dot(int which, spt_number dot) const {
        spt_value_set(scalars.settings.type, scalars.state->dots, which, dot);
    }
    __device__ void note_norm(double squares) const {
        spt_value_set(spt_traits_of(scalars.settings.type).real, &scalars.state->norm, 0,
                      {sqrt(squares), 0});
    }
};

template <class T> __device__ void iterate_cg(Block<T> &b) {
    enum : uint8_t { KEPT_R, KEPT_P };
    b.each_row([&](int32_t i) {
        b.at(R, i) = b.kept(KEPT_R, i);
        b.offer(i, b.at(P, i) = b.kept(KEPT_P, i));
    });
    b.meet();
    T beta{};
    for (int done = 0; done < b.run.iterations && b.goes_on(); done++) {
        Sums<T> sums;
        b.multiply(beta, T_VECTOR);
        b.each_row([&](int32_t i) { sums.add_product(b.at(P, i), b.at(T_VECTOR, i)); });
        b.reduce(sums, [&](const Sums<T> &total) {
            b.note_dot(0, as_number(total.dot));
            cg_alpha_body(&b.scalars, 0);
        });
        sums = {};
        b.each_row([&](int32_t i) {
            const T r = b.at(R, i) = moved(b.at(R, i), b.coefficient(1), b.at(T_VECTOR, i));
            const T z = b.preconditioned(R, i);
            b.offer(i, z, b.at(P, i));
            b.at(X, i) = moved(b.at(X, i), b.coefficient(0), b.at(P, i));
            sums.add_product(r, z);
            sums.add_square(r);
        });
        b.reduce(sums, [&](const Sums<T> &total) {
            b.note_dot(0, as_number(total.dot));
            b.note_norm(total.squares);
            cg_beta_body(&b.scalars, 0);
        });
        beta = b.coefficient(2);
        b.each_row(
            [&](int32_t i) { b.at(P, i) = moved(b.preconditioned(R, i), beta, b.at(P, i)); });
    }
    b.each_row([&](int32_t i) {
        b.kept(KEPT_R, i) = b.at(R, i);
        b.kept(KEPT_P, i) = b.at(P, i);
    });
}

template <class T> __device__ void first_half_step(Block<T> &b) {
    Sums<T> sums;
    b.each_row([&](int32_t i) {
        b.at(P, i) =
            moved(moved(b.at(R, i), b.coefficient(0), b.at(P, i)), b.coefficient(1), b.at(V, i));
        b.offer(i, b.preconditioned(P, i));
    });
    b.meet();
    b.multiply({}, V);
    b.each_row([&](int32_t i) { sums.add_product(b.at(SHADOW, i), b.at(V, i)); });
    b.reduce(sums, [&](const Sums<T> &total) {
        b.note_dot(0, as_number(total.dot));
        bicgstab_alpha_body(&b.scalars, 0);
    });
    sums = {};
    b.each_row([&](int32_t i) {
        sums.add_square(b.at(R, i) = moved(b.at(R, i), b.coefficient(0), b.at(V, i)));
        b.offer(i, b.preconditioned(R, i));
    });
    b.reduce(sums, [&](const Sums<T> &total) { b.note_norm(total.squares); });
}

template <class T> __device__ void second_half_step(Block<T> &b) {
    Sums<T> sums;
    b.multiply({}, T_VECTOR);
    b.each_row([&](int32_t i) {
        sums.add_product(b.at(R, i), b.at(T_VECTOR, i));
        sums.add_square(b.at(T_VECTOR, i));
    });
    b.reduce(sums, [&](const Sums<T> &total) {
        b.note_dot(0, as_number(total.dot));
        b.note_dot(1, as_number(total.squares));
        bicgstab_omega_body(&b.scalars, 0);
    });
    sums = {};
    b.each_row([&](int32_t i) {
        b.at(X, i) = moved(moved(b.at(X, i), b.coefficient(0), b.preconditioned(P, i)),
                           b.coefficient(1), b.preconditioned(R, i));
        const T r = b.at(R, i) = moved(b.at(R, i), b.coefficient(2), b.at(T_VECTOR, i));
        sums.add_product(b.at(SHADOW, i), r);
        sums.add_square(r);
    });
    b.reduce(sums, [&](const Sums<T> &total) {
        b.note_dot(0, as_number(total.dot));
        b.note_norm(total.squares);
        bicgstab_beta_body(&b.scalars, 0);
    });
}

template <class T> __device__ void iterate_bicgstab(Block<T> &b) {
    b.each_row([&](int32_t i) {
        for (const Vector vector : {R, P, V}) {
            b.at(vector, i) = b.kept(vector, i);
        }
    });
    for (int done = 0; done < b.run.iterations && b.goes_on(); done++) {
        first_half_step(b);
        second_half_step(b);
    }
    b.each_row([&](int32_t i) {
        for (const Vector vector : {R, P, V}) {
            b.kept(vector, i) = b.at(vector, i);
        }
    });
}

template <spt_value_type Type>
__global__ void __launch_bounds__(SPT_RESIDENT_THREADS)
    iterate(const spt_resident resident, const spt_resident_run run) {
    using T = typename TypeOf<Type>::Type;
    __shared__ spt_solver_state state;
    __shared__ Complex<double> warp_sums[2 * WARPS];
    Block<T> b{resident, run, run.scalars, reinterpret_cast<Sums<T> *>(warp_sums)};
    b.scalars.state = &state;
    b.scalars.settings.type = Type; // so that the updates compile for it alone
    b.load();
    if (run.scalars.settings.method == SPT_CG) {
        iterate_cg(b);
    } else {
        iterate_bicgstab(b);
    }
    b.store();
}

using Kernel = void (*)(spt_resident, spt_resident_run);

#define SPT_KERNEL_IF(name, S, V, C, type) (type) == SPT_##V ? iterate<SPT_##V>:
Kernel kernel_for(spt_value_type type) { return SPT_STANDARD_TYPES(SPT_KERNEL_IF, type) nullptr; }

} // namespace
} // namespace spt

spt_status spt_resident_allow_cuda(const spt_device *device, const spt_resident *resident,
                                   int *blocks) {
    const spt::Kernel kernel = spt::kernel_for(resident->a.type);
    cudaFuncAttributes attributes{};
    int cooperates = 0;
    SPT_TRY(SPT_CUDA_CALL(cudaFuncGetAttributes(&attributes, kernel)));
    SPT_TRY(SPT_CUDA_CALL(cudaFuncSetAttribute(
        kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
        static_cast<int>(static_cast<size_t>(device->shared_bytes) - attributes.sharedSizeBytes))));
    SPT_TRY(SPT_CUDA_CALL(
        cudaDeviceGetAttribute(&cooperates, cudaDevAttrCooperativeLaunch, device->ordinal)));
    *blocks = cooperates != 0 ? device->processors : 0;
    return SPT_OK;
}

spt_status spt_resident_iterate_cuda(spt_device *device, const spt_resident *resident,
                                     const spt_resident_run *run) {
    void *arguments[] = {const_cast<spt_resident *>(resident), const_cast<spt_resident_run *>(run)};
    return spt_cuda_status(cudaLaunchCooperativeKernel(spt::kernel_for(resident->a.type),
                                                       resident->blocks, SPT_RESIDENT_THREADS,
                                                       static_cast<void **>(arguments),
                                                       static_cast<size_t>(resident->shared_bytes),
                                                       static_cast<cudaStream_t>(device->stream)),
                           "launching a solver's iterations");
}
