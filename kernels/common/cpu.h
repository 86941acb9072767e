/* What the CPU kernels share. A kernel's body is a file of its own, written for `value`:
 *
 *     #define SPT_BODY "kernels/csr/cpu_body.h"
 *     #include "kernels/common/each_type.h"
 *
 * includes it once for each value type, with TYPED(name) giving each copy its own names. */
#ifndef SPT_KERNELS_COMMON_CPU_H
#define SPT_KERNELS_COMMON_CPU_H

#include <omp.h>

#include "kernels/kernel.h"

/* Below this many entries, waking threads costs more than they save. */
enum { SPT_PARALLEL_ENTRIES = 20000 };

static inline int spt_cpu_threads(const spt_instance *instance) {
    return (int64_t)instance->nnz + instance->rows < SPT_PARALLEL_ENTRIES
               ? 1
               : instance->device->processors;
}

/* Where share `part` of `parts` starts, among `count` things of equal cost. */
static inline int32_t spt_even_share(int32_t count, int part, int parts) {
    return (int32_t)((int64_t)count * part / parts);
}

/* The same among things whose costs `offsets` accumulates, such as rows under row_ptr. */
static inline int32_t spt_weighed_share(const int32_t *offsets, int32_t count, int part,
                                        int parts) {
    return part == parts
               ? count
               : spt_lower_bound(offsets, 0, count, spt_even_share(offsets[count], part, parts));
}

/* Calls the copy of a body's function that suits the instance. */
#define SPT_CALL_TYPED(name, instance, ...)                                                        \
    ((instance)->type == SPT_F32   ? name##_f32(instance, __VA_ARGS__)                             \
     : (instance)->type == SPT_F64 ? name##_f64(instance, __VA_ARGS__)                             \
     : (instance)->type == SPT_C64 ? name##_c64(instance, __VA_ARGS__)                             \
                                   : name##_c128(instance, __VA_ARGS__))

#endif
