/* A solver's plans: the product's and the preconditioner's. Making them from one import of the
 * matrix, choosing for "auto", and giving them new values. All calls need the device entered. */
#ifndef SPT_RUNTIME_API_SOLVER_PLANS_H
#define SPT_RUNTIME_API_SOLVER_PLANS_H

#include "runtime/api/handles.h"
#include "runtime/solvers/escalation.h"
#include "runtime/solvers/log.h"
#include "runtime/solvers/resident.h"

/* The one asked for or chosen; and for "auto", Jacobi and then none to fall back on. */
enum { SPT_MAX_PRECONDITIONERS = 3 };

typedef struct spt_solver_preconditioner {
    spt_plan *plan; /* NULL for none */
    bool is_stale;  /* it refused the present values, and so is passed over */
} spt_solver_preconditioner;

/* Start with only the context set. Destroy it even after a failure. */
typedef struct spt_solver_plans {
    spt_context *context;
    spt_plan *product;
    spt_solver_preconditioner preconditioners[SPT_MAX_PRECONDITIONERS];
    int count;
    int64_t values;        /* in an update; -1 if there is no matrix */
    spt_resident resident; /* if it has blocks, the product is readable */
    spt_stage stage;       /* with Jacobi's, the product is readable */
    const char *stronger;  /* the next stage's preconditioner */
    spt_method method;
    spt_options options; /* the preconditioners' */
    int exponent; /* the plans are of 2^exponent A, if A's own values are near the type's limits */
    char passed_over[SPT_LOG_TEXT_BYTES]; /* why "auto" could not make its first choice */
    char refused[SPT_LOG_TEXT_BYTES];     /* why one is stale */
} spt_solver_plans;

/* Both kinds of options are checked and complete. */
spt_status spt_solver_plans_make(spt_solver_plans *plans, const spt_csr *matrix,
                                 const spt_solver_options *settings, const spt_options *options);

spt_status spt_solver_plans_make_matrix_free(spt_solver_plans *plans, int32_t rows,
                                             spt_value_type type, spt_apply_function *multiply,
                                             void *user, const spt_solver_options *settings);

spt_status spt_solver_plans_update(spt_solver_plans *plans, const void *values,
                                   spt_location location);

/* From Jacobi's stage, puts the stronger preconditioner first, if it can be made. From that one's,
 * destroys it. */
spt_status spt_solver_plans_advance(spt_solver_plans *plans);

/* Gives the preconditioners that are not stale, best first, and how many they are. */
int spt_solver_plans_usable(const spt_solver_plans *plans,
                            spt_plan *usable[SPT_MAX_PRECONDITIONERS]);

void spt_solver_plans_destroy(spt_solver_plans *plans);

#endif
