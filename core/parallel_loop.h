/* Parallel loops: independent iterations, written once and run on either kind of device.
 *
 *     typedef struct doubling { int32_t *values; } doubling;
 *     SPT_PARALLEL_LOOP(double_value, doubling, d, i) { d->values[i] *= 2; }
 *
 * gives C code `spt_status double_value(spt_device *, const doubling *, int64_t count)`, which runs
 * the body for every i below count: with OpenMP on a CPU, as a kernel on a GPU. The loops stand in
 * a header, in the common part of C and C++. Exactly one .cu file includes that header, to compile
 * the kernels, so their names are unique across the project. */
#ifndef SPT_CORE_PARALLEL_LOOP_H
#define SPT_CORE_PARALLEL_LOOP_H

#include "core/device.h"

#ifdef __CUDACC__
#include "core/launch.cuh"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define SPT_PARALLEL_LOOP(name, type, arguments, i)                                                \
    static __device__ void name##_body(const type *arguments, int64_t i);                          \
    static __global__ void name##_kernel(const type given, int64_t count) {                        \
        if (spt::thread_index() < count) {                                                         \
            name##_body(&given, spt::thread_index());                                              \
        }                                                                                          \
    }                                                                                              \
    extern "C" SPT_API spt_status spt_##name##_cuda(spt_device *device, const type *given,         \
                                                    int64_t count) {                               \
        return spt::launch(device, name##_kernel, spt::grid_for(count, 256), *given, count);       \
    }                                                                                              \
    static __device__ void name##_body(const type *arguments, int64_t i)

#define SPT_IN_LOOP static inline __device__

SPT_IN_LOOP void spt_atomic_add(int32_t *at, int32_t value) { atomicAdd(at, value); }
SPT_IN_LOOP void spt_atomic_add64(uint64_t *at, uint64_t value) {
    atomicAdd(reinterpret_cast<unsigned long long *>(at), value);
}

/* A plain look first spares most threads the atomic; a stale one only costs them it. */
SPT_IN_LOOP void spt_atomic_min(int32_t *at, int32_t value) {
    if (value < *at) {
        atomicMin(at, value);
    }
}
SPT_IN_LOOP void spt_atomic_max(int32_t *at, int32_t value) {
    if (value > *at) {
        atomicMax(at, value);
    }
}

#else

#include "core/threads.h"

/* So few iterations are not worth waking threads for. */
enum { SPT_SERIAL_ITERATIONS = 16384 };

typedef struct spt_parallel_range {
    const void *given;
    int64_t count;
} spt_parallel_range;

#if SPT_HAVE_CUDA
#define SPT_PARALLEL_LOOP_ON_CUDA(name, device, given, count)                                      \
    spt_##name##_cuda(device, given, count)
#else
#define SPT_PARALLEL_LOOP_ON_CUDA(name, device, given, count)                                      \
    SPT_ERROR_DEVICE /* no such device opens */
#endif

#define SPT_PARALLEL_LOOP(name, type, arguments, i)                                                \
    spt_status spt_##name##_cuda(spt_device *device, const type *given, int64_t count);            \
    static inline void name##_body(const type *arguments, int64_t i);                              \
    static inline void name##_part(const void *argument, int part, int parts) {                    \
        const spt_parallel_range loop = *(const spt_parallel_range *)argument;                     \
        const type given = *(const type *)loop.given;                                              \
        const int64_t end = loop.count * (part + 1) / parts;                                       \
        for (int64_t index = loop.count * part / parts; index < end; index++) {                    \
            name##_body(&given, index);                                                            \
        }                                                                                          \
    }                                                                                              \
    static inline spt_status name(spt_device *device, const type *given, int64_t count) {          \
        if (device->kind == SPT_CUDA) {                                                            \
            return SPT_PARALLEL_LOOP_ON_CUDA(name, device, given, count);                          \
        }                                                                                          \
        const spt_parallel_range loop = {given, count};                                            \
        SPT_PARALLEL(device, count > SPT_SERIAL_ITERATIONS ? device->processors : 1, name##_part,  \
                     loop);                                                                        \
        return SPT_OK;                                                                             \
    }                                                                                              \
    static inline void name##_body(const type *arguments, int64_t i)
// NOLINTEND(bugprone-macro-parentheses)

/* A function that only parallel loops call. */
#define SPT_IN_LOOP static inline

SPT_IN_LOOP void spt_atomic_add(int32_t *at, int32_t value) {
    if (value != 0) {
        (void)__atomic_fetch_add(at, value, __ATOMIC_RELAXED);
    }
}
SPT_IN_LOOP void spt_atomic_add64(uint64_t *at, uint64_t value) {
    (void)__atomic_fetch_add(at, value, __ATOMIC_RELAXED);
}
SPT_IN_LOOP void spt_atomic_min(int32_t *at, int32_t value) {
    int32_t seen = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (value < seen && !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}
SPT_IN_LOOP void spt_atomic_max(int32_t *at, int32_t value) {
    int32_t seen = __atomic_load_n(at, __ATOMIC_RELAXED);
    while (value > seen && !__atomic_compare_exchange_n(at, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}

#endif

#endif
