/* Whether a plan, or an update of its values, will repay its cost. A run is the products between
 * two changes of a matrix. */
#ifndef SPT_ADAPTERS_PETSC_PAYBACK_H
#define SPT_ADAPTERS_PETSC_PAYBACK_H

#include <stdbool.h>
#include <stdint.h>

/* How plans, or updates, have turned out. */
typedef struct spt_petsc_ledger {
    double balance; /* seconds gained, less those spent */
    int doublings;  /* of the wait for the next one */
} spt_petsc_ledger;

/* Starts as zeros. */
typedef struct spt_petsc_payback {
    int64_t run, last_run;
    int64_t credit;   /* products that a plan would have gained on, after paying for updates */
    int64_t served;   /* by the plan, since it was made */
    int64_t updated;  /* `served` at its last update */
    bool has_changed; /* since its first product */
    bool has_updated;
    spt_petsc_ledger updates;
    /* The shortest times so far, which other work disturbs least; 0 before the first. */
    double petsc_s, own_s, update_s;
    double plan_s;
    bool is_on_gpu;
} spt_petsc_payback;

/* Timing a GPU would mean waiting for it. After this a model stands in for the given seconds. */
void spt_petsc_assume_gpu(spt_petsc_payback *payback, int64_t nnz, bool is_stencil);

void spt_petsc_count_petsc_product(spt_petsc_payback *payback, double seconds);
void spt_petsc_count_own_product(spt_petsc_payback *payback, double seconds);
void spt_petsc_count_plan(spt_petsc_payback *payback, double seconds);
void spt_petsc_count_update(spt_petsc_payback *payback, double seconds);
void spt_petsc_count_change(spt_petsc_payback *payback, bool plan_was_current);

/* The pattern has changed, or the matrix is gone. */
void spt_petsc_count_end(spt_petsc_payback *payback);

bool spt_petsc_plan_pays(const spt_petsc_payback *payback, int64_t nnz);
bool spt_petsc_update_pays(const spt_petsc_payback *payback);
bool spt_petsc_plan_is_slower(const spt_petsc_payback *payback);

#endif
