/* What the CPU kernels share. A kernel's body is a file of its own, written for `value`:
 *
 *     #define SPT_BODY "kernels/csr/cpu_body.h"
 *     #include "kernels/common/each_type.h"
 *
 * includes it once for each combination of types, with TYPED(name) giving each copy its own names.
 * each_isa.h does so for each instruction set as well. x, y and sums are of the type `value`. The
 * matrix's values are `stored`, and are read only through value_at and simd.h's vec_values. */
#ifndef SPT_KERNELS_COMMON_CPU_H
#define SPT_KERNELS_COMMON_CPU_H

#include "core/threads.h"
#include "kernels/operations/product.h"

enum { SPT_LINE_BYTES = 64 };

/* The device's threads, or one if waking them would cost more than they save. Never a number in
 * between: GNU's runtime ends the threads that a smaller team leaves over, and the caller's next
 * loop would have to start them again. */
int spt_threads_for(const spt_device *device, int64_t entries);

/* The same for an instance. An SpMV also counts what it costs to pass x and y between cores. */
int spt_cpu_threads(const spt_instance *instance);

/* Gather instructions beat a load for each lane on some processors, and lose on others. */
#define SPT_GATHER_AXIS SPT_AXIS("gather", 0, 0, 1)

/* What waking threads costs differs tenfold between machines, so a sweep may try doing without. */
#define SPT_SERIAL_AXIS SPT_AXIS("serial", 0, 0, 1)

/* spt_cpu_threads, or one if `serial`. Declines that for a matrix where it cannot win. */
spt_status spt_cpu_threads_unless(const spt_instance *instance, bool serial, int *threads);

/* Whether each thread's share of the matrix stays in its L2, where prefetching only costs. */
bool spt_stays_in_l2(const spt_instance *instance, int threads);

/* How many values a vector holds. */
int spt_lanes_of(spt_isa isa, spt_value_type type);

/* Brings what a stream will need soon into L2. The processor's own prefetcher stops at every
 * page, and keeps too few lines on their way to fill a core's share of the bandwidth. */
static inline void spt_prefetch_ahead(const void *stream) {
    enum { AHEAD_BYTES = 4096 };
    __builtin_prefetch((const char *)stream + AHEAD_BYTES, 0, 2);
}

enum { SPT_MAX_EPILOGUE_PARTS = 1024 };

/* What follows an SpMV, as spt_spmv_fused defines it; see row_epilogue.h. */
typedef struct spt_row_epilogue spt_row_epilogue;
struct spt_row_epilogue {
    void (*apply)(const spt_row_epilogue *epilogue, int64_t first, int count, spt_number *dot);
    int32_t rows;
    void *y;
    spt_scalar beta;
    spt_scalar gamma;
    spt_scalar delta;
    const void *b; /* these are NULL where there is no such term */
    const void *diagonal;
    const void *u;
    const void *v;
    const void *w;
    spt_number *dots; /* for each part */
    int parts;        /* 0 until it has been applied */
};

typedef struct spt_cpu_call spt_cpu_call;
typedef void spt_part_product(const spt_cpu_call *call, int part);

/* One SpMV as its threads see it. It holds copies, since each pointer that a thread follows into
 * the caller's stack is a cache miss. */
struct spt_cpu_call {
    spt_scalar alpha;
    spt_scalar beta;
    spt_part_product *multiply;
    const spt_row_epilogue *epilogue; /* NULL in a plain product */
    const void *layout;               /* the instance's state */
    const void *values;
    const void *x;
    void *y;
    int32_t rows;
    int32_t cols;
    int parts;
};

/* spt_parallel for an SpMV. */
void spt_run_parts(const spt_instance *instance, const spt_operands *operands, int parts,
                   spt_part_product *multiply);

/* The argument of spt_parallel for any other product. */
typedef struct spt_cpu_job {
    const spt_instance *instance;
    const spt_operands *operands;
} spt_cpu_job;

void spt_run_job(const spt_instance *instance, const spt_operands *operands, int parts,
                 spt_part_function *run);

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

/* The copy of a function from each_type.h that suits the types. A row in the lists that has no
 * copy fails to compile, and types without a row never reach a kernel. */
#define SPT_COPY_IF(suffix, S, V, C, name, isa, types)                                             \
    spt_types_are(types, SPT_##S, SPT_##V, SPT_##C) ? name##_##suffix##isa:
#define SPT_COPY_FOR_TYPES(name, real_isa, complex_isa, types)                                     \
    (SPT_REAL_TYPES(SPT_COPY_IF, name, real_isa, types) SPT_COMPLEX_TYPES(                         \
        SPT_COPY_IF, name, complex_isa, types)(__builtin_trap(), name##_f64##real_isa))
#define SPT_TYPED_COPY(name, types) SPT_COPY_FOR_TYPES(name, , , types)

/* The same from each_isa.h, for an instruction set too. */
#ifdef __x86_64__
#define SPT_BEST_COPY(name, isa, types)                                                            \
    ((isa) == SPT_ISA_AVX512 ? SPT_COPY_FOR_TYPES(name, _avx512, _avx2, types)                     \
     : (isa) == SPT_ISA_AVX2 ? SPT_COPY_FOR_TYPES(name, _avx2, _avx2, types)                       \
                             : SPT_COPY_FOR_TYPES(name, _plain, _plain, types))
#else
#define SPT_BEST_COPY(name, isa, types)                                                            \
    ((void)(isa), SPT_COPY_FOR_TYPES(name, _plain, _plain, types))
#endif
#define SPT_BEST(name, instance) SPT_BEST_COPY(name, (instance)->device->isa, (instance)->types)

/* Functions between these two may use the named extensions. */
#define SPT_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define SPT_BEGIN_TARGET(names)                                                                    \
    SPT_PRAGMA(clang attribute push(__attribute__((target(names))), apply_to = function))
#define SPT_END_TARGET SPT_PRAGMA(clang attribute pop)
#else
#define SPT_BEGIN_TARGET(names) SPT_PRAGMA(GCC push_options) SPT_PRAGMA(GCC target(names))
#define SPT_END_TARGET SPT_PRAGMA(GCC pop_options)
#endif

#endif
