// Waiting for a value by polling the value itself, which needs no flag and no fence.
//
// A value that has not been written has all its bits set. That is a NaN, so a result with those
// bits is written as another NaN, and no value can make a wait endless.
#ifndef SPT_KERNELS_SYNCFREE_POLLING_CUH
#define SPT_KERNELS_SYNCFREE_POLLING_CUH

#include "core/launch.cuh"
#include "kernels/common/divide.h"
#include "kernels/common/types.cuh"

namespace spt {

__device__ inline bool is_unwritten(int32_t a) { return a == -1; }
__device__ inline bool is_unwritten(float a) { return __float_as_int(a) == -1; }
__device__ inline bool is_unwritten(double a) { return __double2hiint(a) == -1; }
template <class R> __device__ bool is_unwritten(Complex<R> a) {
    return is_unwritten(a.re) || is_unwritten(a.im);
}

__device__ inline float nan_like(float /*type*/, int32_t high) { return __int_as_float(high); }
__device__ inline double nan_like(double /*type*/, int32_t high) {
    return __hiloint2double(high, -1);
}

template <class T> __device__ T unwritten() {
    return by_parts(T{}, [](auto part) { return nan_like(part, -1); });
}

template <class T> __device__ T as_written(T value) {
    return by_parts(
        value, [](auto part) { return is_unwritten(part) ? nan_like(part, INT32_MAX) : part; });
}

// These take an address in shared or in global memory.
template <class R> __device__ R peek(const R *at) { return *static_cast<const volatile R *>(at); }
template <class R> __device__ Complex<R> peek(const Complex<R> *at) {
    return {peek(&at->re), peek(&at->im)};
}

template <class R> __device__ void publish(R *at, R value) {
    *static_cast<volatile R *>(at) = value;
}
template <class R> __device__ void publish(Complex<R> *at, Complex<R> value) {
    publish(&at->re, value.re);
    publish(&at->im, value.im);
}

// `seen` is what an earlier peek gave.
template <class T> __device__ T await(const T *at, T seen) {
    while (is_unwritten(seen)) {
        seen = peek(at);
    }
    return seen;
}
template <class T> __device__ T await(const T *at) { return await(at, peek(at)); }

// Numbers the blocks in the order in which they start, from 0 to `last` and round again. A block
// that waits only for lower numbers therefore waits only for blocks that are running or have ended.
// All of its threads call this, and it is a barrier for them. `room` is in shared memory.
__device__ inline uint32_t take_ticket(uint32_t *counter, uint32_t last, uint32_t *room) {
    if (threadIdx.x == 0) {
        *room = last > 0 ? atomicInc(counter, last) : 0;
    }
    __syncthreads();
    return *room;
}

__device__ inline void sleep_ns([[maybe_unused]] unsigned duration) {
#if SPT_ARCH >= 700
    __nanosleep(duration);
#endif
}

template <class R> __device__ R quotient(R a, R b) { return a / b; }
template <class R> __device__ Complex<R> quotient(Complex<R> a, Complex<R> b) {
    const spt_number q = spt_quotient({a.re, a.im}, {b.re, b.im});
    return {static_cast<R>(q.re), static_cast<R>(q.im)};
}

} // namespace spt

#endif
