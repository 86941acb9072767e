/* Problems, kernels, variants and instances.
 *
 * A problem is what to compute. A kernel is one way to compute it, described by one constant
 * descriptor. A variant is a kernel with its parameters fixed. An instance is a variant made ready
 * for one problem: it owns the converted matrix. */
#ifndef SPT_KERNELS_KERNEL_H
#define SPT_KERNELS_KERNEL_H

#include "core/matrix.h"
#include "core/workspace.h"
#include "kernels/features.h"

SPT_BEGIN_C

enum { SPT_MAX_AXES = 8, SPT_VARIANT_NAME_BYTES = 128 };

/* What all problems have. An operation that needs more starts its own type of problem with this. */
typedef struct spt_problem {
    const spt_operation *op;
    spt_arguments arguments;
    spt_device *device;
    spt_matrix
        matrix; /* on the device, in the storage type; in an operation without one, just that */
    spt_value_type vector_type;  /* 0 for the matrix's */
    spt_value_type compute_type; /* 0 for the one that goes with the vectors */
    bool lends_pattern;   /* row_ptr and col_idx outlive the instance, which may go on using them */
    bool device_scalars;  /* the operands' scalars are on the device, and read in stream order */
    bool constant_values; /* no update will come, so its maps need not be kept */
    bool is_rounded;      /* to f32 or less, as updates will be too, wherever f32 has the range */
} spt_problem;

SPT_INLINE spt_types spt_problem_types(const spt_problem *problem) {
    spt_types types =
        spt_types_of(problem->vector_type != 0 ? problem->vector_type : problem->matrix.type);
    types.storage = problem->matrix.type;
    types.compute = problem->compute_type != 0 ? problem->compute_type : types.compute;
    return types;
}

/* A parameter. Defaults never change, since names omit them. */
typedef struct spt_axis {
    const char *name;
    int default_value;
    int count;
    const int *values; /* the legal ones */
} spt_axis;

#define SPT_AXIS(name, default_value, ...)                                                         \
    {                                                                                              \
        name, default_value, SPT_COUNT(((int[]){__VA_ARGS__})), (const int[]) { __VA_ARGS__ }      \
    }

/* The CUDA thread block, for kernels that are indifferent to it but for speed. */
#define SPT_THREADS_AXIS SPT_AXIS("threads", 256, 64, 128, 256, 512)

/* A default sweep. */
#define SPT_SWEEP(...) ((const char *const[]){__VA_ARGS__, NULL})

enum spt_kernel_flag {
    SPT_KERNEL_VENDOR = 1,         /* a baseline, not one of ours */
    SPT_KERNEL_VENDOR_DEFAULT = 2, /* the baseline that a user gets without choosing */
    SPT_KERNEL_DETERMINISTIC = 4,  /* bitwise equal results from run to run */
    SPT_KERNEL_FILLS = 8,          /* may skip stored zeros; only outside kernels do */
    SPT_KERNEL_TIMED_ONLY = 16,    /* breaks a promise (see `caveat`), so is never selected */
    /* Is given A itself, and applies the transpose in its arguments, which must be set. Every other
     * kernel is given a copy of op(A), and sees no transpose. Its offers see no features of the
     * pattern but its size. */
    SPT_KERNEL_SCATTERS = 32,
    SPT_KERNEL_KEEPS_CSR = 64, /* its format is the caller's layout, so converting is copying */
    SPT_KERNEL_PLAIN = 128,    /* its defaults are the baseline where there is no vendor */
    SPT_KERNEL_FUSES =
        256, /* applies an epilogue as it goes: see common/row_epilogue.h and gpu_epilogue.h */
    SPT_KERNEL_TAKES_ROWS = 1 << 14 /* a solve that also takes what spt_is_by_rows */
};

/* More flags, which only outside kernels have. */
enum spt_extra_kernel_flag {
    SPT_KERNEL_PLUGIN = 1 << 9,       /* it is an spt_adapter, and sweeps every legal variant */
    SPT_KERNEL_ONLY_AX = 1 << 10,     /* takes only alpha = 1 and beta = 0 */
    SPT_KERNEL_NO_GRAPH = 1 << 11,    /* must be run by plain calls */
    SPT_KERNEL_REBUILDS = 1 << 12,    /* converts again for new values, so graphs may not last */
    SPT_KERNEL_FIXED_VALUES = 1 << 13 /* takes no new values */
};

/* A variant that a kernel proposes for a matrix that no profile knows, and only where it cannot be
 * far behind the best. `analyse` may still decline, so the features need only make it likely to
 * suit. Costs are rough, and in units of one product in plain CSR. Offers that rest on the values
 * in the same way should exclude each other, since each may convert before it declines. */
typedef struct spt_offer {
    const char *parameters;                      /* as in the variant's name; "" for the defaults */
    bool (*suits)(const spt_features *features); /* NULL if it suits every matrix */
    double product;
    double conversion;
    bool loses_ties; /* against offers without this; among the rest the faster product wins */
} spt_offer;

#define SPT_OFFERS(...) ((const spt_offer[]){__VA_ARGS__, {.parameters = NULL}})

/* A build without CUDA trains and evaluates a GPU's model, so it has the GPU kernels' descriptors.
 * This holds the members that it cannot have. */
#if SPT_HAVE_CUDA
#define SPT_WITH_CUDA(...) __VA_ARGS__
#else
#define SPT_WITH_CUDA(...) .run = NULL
#endif

typedef struct spt_instance spt_instance;
typedef struct spt_variant spt_variant;

/* A kernel's `run` has the type that its operation gives. The operation's header has a macro, such
 * as SPT_PRODUCT_RUN, that checks that type and hides it. */
typedef void spt_run_function(void);
// NOLINTNEXTLINE(bugprone-macro-parentheses): the first argument is a type
#define SPT_RUN_AS(type, function) _Generic(function, type *: (spt_run_function *)(function))

typedef struct spt_kernel {
    const char *name;
    const char *format;
    const char *summary; /* one line for `list` */
    const char *caveat;  /* which promise a timed-only kernel breaks */
    const spt_operation *op;
    spt_device_kind device;
    /* The combinations that it compiles, from SPT_TYPE_LIST; NULL for SPT_STANDARD_TYPES. It sees
     * no other. */
    const spt_types *types;
    unsigned flags;
    int algorithm; /* a vendor's number for it, where descriptors share their functions */

    spt_axis axes[SPT_MAX_AXES]; /* ends at the first without a name */
    /* The default sweep, as parameter lists ("" for the defaults), ending in NULL. NULL alone
     * means only the defaults. */
    const char *const *sweep;
    /* Optional: why legal values do not go together, or NULL if they do. */
    const char *(*conflict)(const int *parameters);
    /* Optional: whether the variant takes only some values. Models go by patterns alone, so they
     * leave such a variant to its offers. */
    bool (*rests_on_values)(const int *parameters);

    /* Optional: without any, only a profile, a model or the caller chooses this kernel. */
    const spt_offer *offers;
    /* What no model may overrule: declines, with the reason, a variant that could be many times
     * slower than the best. NULL means spt_safe_by_rows; see kernels/common/safety.h. */
    spt_status (*check_safe)(const spt_variant *variant, const spt_features *features);

    size_t state_bytes; /* of instance->state, which starts zeroed */

    /* Declines with a reason, or reserves all that `prepare` needs in instance->memory.
     * A matrix without entries reaches none of these functions. */
    spt_status (*analyse)(spt_instance *instance, const spt_matrix *matrix);
    /* Fills the reserved arrays with the pattern. */
    spt_status (*prepare)(spt_instance *instance, const spt_matrix *matrix);
    /* Writes the values, given on the device in CSR order. Follows `prepare`. NULL where all that
     * takes is to put them in instance->values. */
    spt_status (*update_values)(spt_instance *instance, const void *values);
    spt_run_function *run;
    /* Optional: frees what instance->memory does not hold. Also called after a failure. */
    void (*free)(spt_instance *instance);
} spt_kernel;

struct spt_variant {
    const spt_kernel *kernel;
    int parameters[SPT_MAX_AXES]; /* in the order of the kernel's axes */
};

/* Where a format keeps the matrix's values. See kernels/common/values.h. */
typedef struct spt_values {
    void *array;
    int64_t slots;
    int32_t *slot_of;  /* for each CSR entry; with neither map, entry e is in slot e */
    int32_t *entry_of; /* in place of slot_of: for each slot, its CSR entry or -1 */
    int32_t *row_ptr;  /* only where entries of a row may share a slot, and so must be added */
    bool mapped;       /* whether either map is reserved, */
    bool gathered;     /* whether that is entry_of, */
    bool shared;       /* and whether row_ptr is */
} spt_values;

/* A faster path that rests on what the values are, such as few or symmetric. A `compress` follows
 * every write of instance->values, allocates nothing, and finds whether they suit the path. If they
 * do not, products read the plain values. If they do and are constant, the plain ones are freed.
 *
 * A CPU's gives the answer. A GPU's never waits, and leaves it in `mode` for the kernel to read, so
 * that a captured graph follows it. There, first values that do not suit make the variant decline.
 */
typedef struct spt_compression {
    bool (*compress)(spt_instance *instance, void *state);
    spt_status (*compress_cuda)(spt_instance *instance, void *state);
    void *state;
    bool is_current; /* what `compress` last gave */
    int32_t *mode;   /* on the GPU: 0 for plain values; the rest is the path's to define */
} spt_compression;

typedef struct spt_csr_layout {
    int32_t *row_ptr;
    int32_t *col_idx;
} spt_csr_layout;

struct spt_instance {
    spt_variant variant;
    spt_arguments arguments;
    spt_device *device;
    spt_types types;
    int32_t rows; /* of op(A) */
    int32_t cols;
    int32_t nnz;
    bool borrows_pattern;
    bool device_scalars; /* only ever on a GPU */
    bool constant_values;
    bool is_rounded;
    spt_workspace memory;
    spt_values values;
    spt_compression compression; /* optional; `analyse` sets it before it reserves the values */
    const spt_csr_layout *csr; /* the pattern, in a format that keeps it and the values as given */
    void *state;               /* the kernel's */
    void *op_state;            /* the operation's */
};

SPT_END_C

#endif
