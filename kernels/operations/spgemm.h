/* Sparse times sparse: C = A B, or the Galerkin product C = B^H (A B), which takes two such steps.
 *
 * Making an instance is the symbolic phase, and reads no values. Running it is the numeric phase.
 * C's pattern is structural, and its rows strictly ascend. */
#ifndef SPT_KERNELS_OPERATIONS_SPGEMM_H
#define SPT_KERNELS_OPERATIONS_SPGEMM_H

#include "kernels/kernel.h"

SPT_BEGIN_C

extern const spt_operation spt_spgemm_operations[1];
#define SPT_SPGEMM (&spt_spgemm_operations[0])

/* The second says what counts: 0 for the numeric phase alone, 1 for both phases together. The
 * features' `of_operation` has them in the same places. */
enum { SPT_GALERKIN_ARGUMENT, SPT_PHASES_ARGUMENT };

static inline spt_arguments spt_spgemm_arguments(bool is_galerkin, bool counts_both_phases) {
    return (spt_arguments){{is_galerkin, counts_both_phases}};
}

static inline bool spt_counts_both_phases(const spt_features *features) {
    return features->of_operation[SPT_PHASES_ARGUMENT] != 0;
}

typedef struct spt_spgemm_problem {
    spt_problem problem; /* its matrix is A, and its lends_pattern goes for B too */
    spt_matrix b;
    int64_t memory_limit; /* for the instance and the caller's C; 0 means none */
} spt_spgemm_problem;

typedef struct spt_spgemm_operands {
    const void *a;
    const void *b;
    void *c;
} spt_spgemm_operands;

/* c = a b. A kernel's `analyse` completes c's pattern. During a run, all three have their values.
 */
typedef struct spt_spgemm_step {
    spt_matrix a;
    spt_matrix b;
    spt_matrix c;
} spt_spgemm_step;

enum { SPT_MAX_SPGEMM_STEPS = 2 };

typedef struct spt_spgemm_state {
    int count;
    spt_spgemm_step steps[SPT_MAX_SPGEMM_STEPS];
    int32_t *origin; /* for each entry of B^H, its place in B */
    int32_t cols;    /* of B and C, as the caller knows them */
    int32_t *labels; /* NULL, or else the caller's number for each of the steps' columns */
} spt_spgemm_state;

static inline spt_spgemm_state *spt_spgemm_state_of(const spt_instance *instance) {
    return (spt_spgemm_state *)instance->op_state;
}

/* Writes the values of one step's c. A vendor's may point c at arrays of its own instead. */
typedef spt_status spt_spgemm_function(spt_instance *instance, int step);
#define SPT_SPGEMM_RUN(function) SPT_RUN_AS(spt_spgemm_function, function)

/* Ordered on the device's stream. Allocates nothing and never waits. */
spt_status spt_spgemm_run(spt_instance *instance, const spt_spgemm_operands *operands);

/* C's sizes, and its values after a run. Only the next function gives its pattern. */
spt_matrix spt_spgemm_result(const spt_instance *instance);

/* Ordered on the stream. */
spt_status spt_spgemm_write_pattern(const spt_instance *instance, void *row_ptr, void *col_idx,
                                    spt_index_type type, int base, spt_location location);

SPT_END_C

#endif
