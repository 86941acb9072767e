/* What a solve adds to its case. docs/solving.md says what each figure means. */
#ifndef SPT_RESULTS_STORE_SOLVES_H
#define SPT_RESULTS_STORE_SOLVES_H

#include "results/store/records.h"
#include "results/store/store.h"

#define SPT_SOLVE_OP "solve"

enum { SPT_SOLVE_NAME_BYTES = 128 };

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
    char preconditioner[SPT_SOLVE_NAME_BYTES]; /* these two are the ones that ran */
    char product[SPT_SOLVE_NAME_BYTES];
    char fallback[SPT_REASON_BYTES]; /* as the solver reports it; it is not stored */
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

/* Within a transaction, after the row of its timing. */
spt_status spt_insert_solve(spt_store *store, int64_t problem, int64_t variant,
                            const spt_solve_record *solve);

#endif
