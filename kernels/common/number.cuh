// Arithmetic that reads the same for real and complex values.
#ifndef SPT_KERNELS_COMMON_NUMBER_CUH
#define SPT_KERNELS_COMMON_NUMBER_CUH

#include <cuda_runtime.h>
#include <type_traits>

#include "core/half.h"

namespace spt {

// Our own, because cuda::std::complex triples the time to compile.
template <class R> struct alignas(2 * sizeof(R)) Complex {
    R re;
    R im;
};

template <class T> constexpr bool IS_COMPLEX = false;
template <class R> constexpr bool IS_COMPLEX<Complex<R>> = true;

template <class T>
constexpr bool IS_HALF = std::is_same_v<T, spt_f16> || std::is_same_v<T, spt_bf16>;

// From a type that is stored to the one that computes, and back. Only a half type changes.
template <class T> __device__ T widen(T a) { return a; }
__device__ inline float widen(spt_f16 a) { return spt_f16_to_float(a.bits); }
__device__ inline float widen(spt_bf16 a) { return spt_bf16_to_float(a.bits); }

template <class V> using Widened = std::conditional_t<IS_HALF<V>, float, V>;

template <class V> __device__ V narrow(Widened<V> a) {
    if constexpr (std::is_same_v<V, spt_f16>) {
        return {spt_float_to_f16(a)};
    } else if constexpr (std::is_same_v<V, spt_bf16>) {
        return {spt_float_to_bf16(a)};
    } else {
        return a;
    }
}

template <class R> __device__ Complex<R> operator+(Complex<R> a, Complex<R> b) {
    return {a.re + b.re, a.im + b.im};
}

template <class R> __device__ Complex<R> operator-(Complex<R> a, Complex<R> b) {
    return {a.re - b.re, a.im - b.im};
}

template <class R> __device__ Complex<R> operator*(Complex<R> a, Complex<R> b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class R> __device__ void operator+=(Complex<R> &a, Complex<R> b) { a = a + b; }

template <class R> __host__ __device__ bool is_zero(R a) { return a == 0; }
template <class R> __host__ __device__ bool is_zero(Complex<R> a) { return a.re == 0 && a.im == 0; }

// Fill has no bit set, unlike a stored zero: see spt_as_stored.
__device__ inline bool is_fill(float a) { return __float_as_int(a) == 0; }
__device__ inline bool is_fill(double a) { return (__double2hiint(a) | __double2loint(a)) == 0; }
template <class R> __device__ bool is_fill(Complex<R> a) { return is_fill(a.re) && is_fill(a.im); }

template <class R> __device__ R conjugate(R a) { return a; }
template <class R> __device__ Complex<R> conjugate(Complex<R> a) { return {a.re, -a.im}; }

// `apply` on each real part.
template <class R, class F> __device__ R by_parts(R a, F apply) { return apply(a); }
template <class R, class F> __device__ Complex<R> by_parts(Complex<R> a, F apply) {
    return {apply(a.re), apply(a.im)};
}

template <class R> __device__ void add_atomically(R *to, R term) { atomicAdd(to, term); }
template <class R> __device__ void add_atomically(Complex<R> *to, Complex<R> term) {
    atomicAdd(&to->re, term.re);
    atomicAdd(&to->im, term.im);
}

// Reads what no running kernel writes, through L1.
template <class R> __device__ R read_only(const R *from) { return __ldg(from); }
template <class R> __device__ Complex<R> read_only(const Complex<R> *from) {
    const auto pair =
        __ldg(reinterpret_cast<const std::conditional_t<sizeof(R) == 4, float2, double2> *>(from));
    return {pair.x, pair.y};
}

// Reads what another block wrote during this kernel, past the L1 cache.
template <class R> __device__ R load_fresh(const R *from) { return __ldcg(from); }
template <class R> __device__ Complex<R> load_fresh(const Complex<R> *from) {
    return {__ldcg(&from->re), __ldcg(&from->im)};
}

} // namespace spt

#endif
