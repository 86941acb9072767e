/* What stands behind the public spt_context and spt_plan. */
#ifndef SPT_RUNTIME_API_HANDLES_H
#define SPT_RUNTIME_API_HANDLES_H

#include "kernels/plugin/extra_kernels.h"
#include "runtime/api/allocator.h"
#include "runtime/api/vector_state.h"
#include "runtime/operators/wrappers.h"
#include "runtime/solvers/inverse.h"

struct spt_context {
    spt_device *device;
    char device_name[sizeof "cuda:-2147483648"];
    spt_profile *profile; /* NULL until one is loaded */
    char *dump_folder;    /* NULL for no dumps */
    spt_allocator allocator;
    spt_extra_kernels extras;
    int64_t plans;        /* those in `destroyed` too */
    int64_t part_entries; /* most in one part of a plan; 0 means SPT_PART_ENTRIES */
    spt_vector_state vectors;
    spt_plan *destroyed; /* these two are lists of what waits to be freed: see destroy.h */
    spt_context *next_destroyed;
};

typedef struct spt_plan_part {
    int64_t value_count; /* its stretch of the caller's values */
    void *row_ptr;       /* lent to its operator with the caller's columns, or NULL */
    const char *source;
    spt_measurements measurements;
    spt_fingerprint fingerprint; /* only if it was measured */
} spt_plan_part;

/* An operator, and how each part of it was chosen. Only a matrix of more than SPT_PART_ENTRIES has
 * more than one part. */
struct spt_plan {
    spt_context *context;
    spt_plan *next_destroyed;
    spt_operator *op;
    spt_instance *instance; /* in place of all that follows, if the operation has no operator */
    spt_arguments arguments;
    bool solves; /* or else it multiplies */
    spt_inversion inversion;
    bool constant_values;
    spt_column_room scratch; /* see spt_operator_spec */
    int64_t bytes;
    int count;
    spt_plan_part *parts;
    spt_operator_part *terms; /* for each part */
    bool owns_terms;          /* until `op` does */
    spt_variant_name name;    /* these two are the first part's */
    spt_variant_name vector_name;
};

#endif
