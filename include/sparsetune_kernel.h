/* Your own kernel, for sparsetune to check, time, tune and select.
 *
 * Fill in an spt_plugin_kernel. Then either export it from a shared object with SPT_EXPORT_KERNELS,
 * which needs this header but no library, or register it with a context. Valid C11 and C++.
 *
 * The structs grow only at their ends, and zero in a new member means what its absence did; but
 * spt_plugin_axis, which stands in arrays, never grows. The version changes only if older plug-ins
 * can no longer work. */
#ifndef SPARSETUNE_KERNEL_H
#define SPARSETUNE_KERNEL_H

#include "sparsetune.h"

#define SPT_PLUGIN_VERSION 1

#ifdef __cplusplus
extern "C" {
#endif

typedef enum spt_plugin_device { SPT_PLUGIN_CPU = 1, SPT_PLUGIN_CUDA = 2 } spt_plugin_device;

typedef enum spt_plugin_op {
    SPT_PLUGIN_SPMV = 0,
    SPT_PLUGIN_SPMM = 1,
    SPT_PLUGIN_SPTRSV = 2, /* see spt_plugin_plan */
    SPT_PLUGIN_ILU0 = 3,   /* for these two, see spt_plugin_operands */
    SPT_PLUGIN_IC0 = 4
} spt_plugin_op;

enum spt_plugin_precision {
    SPT_PLUGIN_F32 = 1,
    SPT_PLUGIN_F64 = 2,
    SPT_PLUGIN_C64 = 4,
    SPT_PLUGIN_C128 = 8
};

enum spt_plugin_flag {
    SPT_PLUGIN_DETERMINISTIC = 1, /* bitwise equal results from run to run */
    SPT_PLUGIN_FILLS = 2,         /* may skip stored zeros, and so miss 0 x Inf = NaN */
    SPT_PLUGIN_CONVERTS = 4,      /* has no use for the CSR arrays once prepared */

    /* Any of these makes a research kernel, which is timed but never selected. */
    SPT_PLUGIN_ONLY_AX = 8,          /* computes y = A x, whatever alpha and beta are */
    SPT_PLUGIN_NEEDS_CLEARED_Y = 16, /* the same, from a y of zeros; the clearing is timed */
    SPT_PLUGIN_NO_GRAPH = 32         /* `run` cannot be captured in a CUDA graph */
};

/* A parameter. Every combination of values is a variant, named like "mine:lanes=4,threads=128". */
typedef struct spt_plugin_axis {
    const char *name;
    const int *values; /* the first is the default, which names leave out */
    int count;         /* up to 32 */
} spt_plugin_axis;

/* One variant on one matrix. sparsetune makes it, and it stays in place until `free` returns. */
typedef struct spt_plugin_plan {
    size_t size; /* of this struct as sparsetune knows it */

    /* The matrix in CSR, on the device, with at least one entry. Indices count from 0, and a row's
     * columns may be unsorted and may repeat. The arrays last as long as the plan, unless the
     * kernel declares SPT_PLUGIN_CONVERTS. */
    int64_t rows;
    int64_t cols;
    int64_t nnz;
    const int32_t *row_ptr;
    const int32_t *col_idx;
    const void *values;
    spt_value_type value_type;

    const int *parameters; /* a value for each axis, in their order */
    void *stream;          /* the cudaStream_t for this call's work; it may differ in the next */

    /* Within `prepare`: memory on the device, aligned to 256 and ready for work on `stream`. It is
     * counted, and is freed with the plan. After NULL, return any failure. Up to 24 calls. */
    void *(*allocate)(struct spt_plugin_plan *plan, size_t bytes);

    /* The kernel sets these, which start as zeros. */
    void *state;
    int64_t bytes;       /* of device memory that it keeps and did not get from `allocate` */
    const char *message; /* why a call failed or declined; read as soon as that returns */

    /* In SPT_PLUGIN_SPTRSV only, where `run` computes y = alpha T^-1 x, and y may be x. T is the
     * lower or the upper triangle of the matrix, which is square; the kernel must ignore the other.
     * With a unit diagonal it ignores the stored one too. Otherwise each row has entries on the
     * diagonal, whose sum is not zero. */
    int upper;
    int unit_diagonal;
} spt_plugin_plan;

/* y = alpha A x + beta y. With beta = 0, y must not be read. */
typedef struct spt_plugin_operands {
    const void *alpha; /* the scalars are on the host, in the plan's type; alpha is never 0 */
    const void *x;
    const void *beta;
    void *y;

    /* In SpMM only, where each call may have others. X(i, j) is at x[i * x_row + j * x_col]. */
    int64_t columns;
    int64_t x_row;
    int64_t x_col;
    int64_t y_row;
    int64_t y_col;
    int conjugate_x;

    /* In SPT_PLUGIN_ILU0 and SPT_PLUGIN_IC0 only, whose plan has a pattern but no values: square,
     * with columns that strictly ascend and a whole diagonal. There are no scalars. x has A's
     * values, and `run` writes the factors to y, which may be x. In ILU each entry is U's or a unit
     * L's. IC puts L in the lower triangle, reads only that and the real part of the diagonal, and
     * copies the rest. If a pivot is zero or not finite, or in IC not positive, `run` writes the
     * first such row here, which is on the device, and returns SPT_OK. */
    int32_t *broken_row;
} spt_plugin_operands;

/* Start it with SPT_PLUGIN_HEAD. What is marked optional may be left zero. */
typedef struct spt_plugin_kernel {
    int version;
    size_t size;

    const char *name;    /* a letter, then letters, digits, _ or -; up to 31 in all */
    const char *summary; /* optional: one line for `sparsetune list` */
    spt_plugin_device device;
    spt_plugin_op op;
    unsigned precisions;         /* SPT_PLUGIN_F64 and the like, or-ed together */
    unsigned flags;              /* optional */
    const spt_plugin_axis *axes; /* optional */
    int axis_count;              /* up to 8 */

    /* Converts the matrix, and may wait for the stream. SPT_ERROR_DECLINED says that the variant
     * does not apply. */
    spt_status (*prepare)(spt_plugin_plan *plan);
    /* Multiplies, solves or factorises, on the stream. Allocates nothing and never waits. */
    spt_status (*run)(spt_plugin_plan *plan, const spt_plugin_operands *operands);
    /* Optional. Follows every `prepare`, even one that failed. */
    void (*free)(spt_plugin_plan *plan);
    /* Optional: takes in the new plan->values, on the stream and in place. Without it, new values
     * mean `free` and `prepare` again. `allocate` then gives the same arrays as before, so graphs
     * stay valid unless `run` uses other memory. */
    spt_status (*update_values)(spt_plugin_plan *plan);

    /* Optional, for mixed precision: how far an element of y may be off beyond the rounding of its
     * own type, as a share of the sum of its terms' magnitudes. Below 1; rounding the values to
     * float needs 6e-8. Any but 0 makes a research kernel. */
    double tolerance;
} spt_plugin_kernel;

#define SPT_PLUGIN_HEAD .version = SPT_PLUGIN_VERSION, .size = sizeof(spt_plugin_kernel)

/* What a plug-in exports: its kernels, ending in NULL. */
SPT_API extern const spt_plugin_kernel *const sparsetune_kernels[];

/* Once in a plug-in, with the addresses of up to 32 kernels: SPT_EXPORT_KERNELS(&mine); */
#define SPT_EXPORT_KERNELS(...)                                                                    \
    const spt_plugin_kernel *const sparsetune_kernels[] = {__VA_ARGS__, NULL}

/* Lets the context's plans use the kernel, where a profile or options.variant names it. The
 * descriptor is copied. Fails if the kernel is for another kind of device, or its name is taken. */
SPT_API spt_status spt_context_register_kernel(spt_context *context,
                                               const spt_plugin_kernel *kernel);

/* Loads a plug-in into this process for good, and registers its kernels for the context's kind of
 * device: all of them, or after a failure none. */
SPT_API spt_status spt_context_load_plugin(spt_context *context, const char *path);

#ifdef __cplusplus
}
#endif

#endif
