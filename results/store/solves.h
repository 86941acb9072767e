/* What a solve adds to its case. docs/solving.md says what each figure means. */
#ifndef SPT_RESULTS_STORE_SOLVES_H
#define SPT_RESULTS_STORE_SOLVES_H

#include "results/store/write.h"

#define SPT_SOLVE_OP "solve"

typedef struct spt_residual {
    double norm;
    double elapsed_us; /* since set-up began */
} spt_residual;

/* Start from {0}, and free() the points. */
typedef struct spt_history {
    spt_residual *points; /* by iteration, from 0 */
    int count;
    int room;
} spt_history;

spt_status spt_history_add(spt_history *history, spt_residual point);

/* "converged" */
const char *spt_solve_outcome_name(spt_solve_outcome outcome);

typedef struct spt_solve_record {
    const char *method;
    const char *preconditioner;
    const char *product; /* the variant that the plan ran */
    bool is_baseline;
    spt_solve_outcome outcome;
    char reason[SPT_REASON_BYTES];
    int64_t iterations;
    int64_t products;
    double rhs_norm;
    double tolerance;
    double true_residual;
    double setup_us;
    double solve_us;
    spt_history history;
} spt_solve_record;

/* Stores a whole run of one problem, in one transaction. `solves` has a record for each of its
 * cases, which counts if the case is ok. */
spt_status spt_store_add_solve(spt_store *store, const spt_run_record *run,
                               const spt_source_record *source, const spt_solve_record *solves);

#endif
