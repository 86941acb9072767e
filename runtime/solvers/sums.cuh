// What the solvers' kernels share: sums in double precision, and Gram-Schmidt over a block's rows.
#ifndef SPT_RUNTIME_SOLVERS_SUMS_CUH
#define SPT_RUNTIME_SOLVERS_SUMS_CUH

#include "kernels/common/product.cuh"
#define SPT_ONLY_UPDATE_BODIES
#include "runtime/solvers/scalar_loops.h"

namespace spt {

template <class T> using Wide = std::conditional_t<IS_COMPLEX<T>, Complex<double>, double>;

template <class T> __device__ Wide<T> widened(T a) {
    if constexpr (IS_COMPLEX<T>) {
        return {a.re, a.im};
    } else {
        return a;
    }
}

__device__ inline spt_number as_number(double a) { return {a, 0}; }
__device__ inline spt_number as_number(Complex<double> a) { return {a.re, a.im}; }

// a + k b, without reading b if k is 0
template <class T> __device__ T moved(T a, T k, T b) { return is_zero(k) ? a : a + k * b; }

template <class T> __device__ T scalar_at(const spt_scalar &scalar) {
    return *reinterpret_cast<const T *>(&scalar);
}

// An inner product and a squared norm, which every reduction finds together.
template <class T> struct Sums {
    static constexpr int PARTS = IS_COMPLEX<T> ? 3 : 2;
    double parts[PARTS] = {}; // the norm's first

    __device__ void add_product(T a, T b) {
        const spt_number product = as_number(conjugate(widened(a)) * widened(b));
        parts[1] += product.re;
        if constexpr (IS_COMPLEX<T>) {
            parts[2] += product.im;
        }
    }
    __device__ void add_square(T a) {
        parts[0] += as_number(conjugate(widened(a)) * widened(a)).re;
    }

    // The first of the state's dots, and as the second the square.
    __device__ void note_dots(const spt_solver_scalars &s) const {
        spt_value_set(s.settings.type, s.state->dots, 0,
                      {parts[1], IS_COMPLEX<T> ? parts[PARTS - 1] : 0});
        spt_value_set(s.settings.type, s.state->dots, 1, {parts[0], 0});
    }
};

__device__ inline void note_norm(const spt_solver_scalars &s, double squares) {
    spt_value_set(spt_traits_of(s.settings.type).real, &s.state->norm, 0, {sqrt(squares), 0});
}

// Some rows of GMRES's first `count` vectors.
template <class T> struct Basis {
    const T *first;
    int64_t pitch;
    int count;
    int32_t rows;

    // w - (row i) h
    __device__ T subtracted(int32_t i, T w, const T *h) const {
        constexpr int BATCH = 8;
#pragma unroll 1
        for (int j = 0; j < count; j += BATCH) {
            T v[BATCH];
#pragma unroll
            for (int at = 0; at < BATCH; at++) {
                v[at] =
                    load_if<Load::operand>(first + (j + at) * pitch + i, j + at < count, T{}, 0);
            }
#pragma unroll
            for (int at = 0; at < BATCH; at++) {
                w = j + at < count ? w - v[at] * h[j + at] : w;
            }
        }
        return w;
    }

    // sums[j] += (vector j)'w, for each j from `from` on, and sums[count] += w'w. A warp takes each
    // j.
    __device__ void project(const T *w, Wide<T> *sums, int from = 0) const {
        constexpr int BATCH = 8;
#pragma unroll 1
        for (int j = from + warp_in_block(); j <= count; j += warps_per_block()) {
            const T *vector = first + j * pitch;
            Wide<T> sum{};
#pragma unroll 1
            for (int32_t i = lane_index(); i < rows; i += BATCH * WARP) {
                T v[BATCH];
#pragma unroll
                for (int at = 0; at < BATCH; at++) {
                    v[at] = load_if<Load::operand>(vector + i + at * WARP,
                                                   j < count && i + at * WARP < rows, T{}, 0);
                }
#pragma unroll
                for (int at = 0; at < BATCH; at++) {
                    const T own = i + at * WARP < rows ? w[i + at * WARP] : T{};
                    sum += conjugate(widened(j < count ? v[at] : own)) * widened(own);
                }
            }
            sum = warp_sum(sum);
            if (lane_index() == 0) {
                sums[j] += sum;
            }
        }
    }
};

// Whether the second pass of Gram-Schmidt, with these projections and then w'w, must subtract them.
// GMRES needs the basis orthogonal only to the root of the roundoff, and this keeps well within
// that. The whole block calls it.
template <class T> __device__ bool needs_second_pass(const Wide<T> *sums, int count) {
    constexpr double MAX_SQUARED_COSINE = sizeof(T) == sizeof(Wide<T>) ? 1e-22 : 1e-11;
    bool is_large = false;
    for (auto j = static_cast<int>(threadIdx.x); j < count; j += static_cast<int>(blockDim.x)) {
        is_large |= as_number(conjugate(sums[j]) * sums[j]).re >
                    MAX_SQUARED_COSINE * as_number(sums[count]).re;
    }
    return __syncthreads_or(is_large) != 0;
}

// Keeps a pass's projections, or zeros, for the least-squares problem. The whole block calls it.
template <class T>
__device__ void note_projections(const spt_solver_scalars &s, int pass, const Wide<T> *sums,
                                 int count, bool are_used) {
    for (auto j = static_cast<int>(threadIdx.x); j < count; j += static_cast<int>(blockDim.x)) {
        spt_value_set(s.settings.type, pass == 0 ? s.gmres.passes[0] : s.gmres.passes[1], j,
                      are_used ? as_number(sums[j]) : spt_number{});
    }
    __syncthreads();
}

// Calls `run` with the type as a constant, so that the scalar updates compile for it alone.
template <class F> spt_status with_solver_type(spt_value_type type, F run) {
#define SPT_RUN_WITH_CONSTANT(name, S, V, C, ...)                                                  \
    type == SPT_##V ? run(std::integral_constant<spt_value_type, SPT_##V>{}):
    return SPT_STANDARD_TYPES(SPT_RUN_WITH_CONSTANT, ) SPT_ERROR_DECLINED;
#undef SPT_RUN_WITH_CONSTANT
}

} // namespace spt

#endif
