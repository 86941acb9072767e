/* LOBPCG (Knyazev, 2001): the lowest eigenpairs of a Hermitian matrix.
 *
 * Each iteration is Rayleigh-Ritz on [X P W]: the Ritz vectors, the directions in which they last
 * moved, and their preconditioned residuals. A pair that has converged stays in X and P, and so
 * still improves, but adds nothing to W. */
#ifndef SPT_RUNTIME_SOLVERS_LOBPCG_H
#define SPT_RUNTIME_SOLVERS_LOBPCG_H

#include "runtime/operators/vectors.h"
#include "runtime/solvers/log.h"
#include "runtime/solvers/settings.h"
#include "runtime/solvers/subspace.h"

typedef struct spt_eigensolver {
    spt_subspace space;
    int wanted;
    int block;     /* the vectors in X */
    char *weights; /* of Jacobi's preconditioner, for a shifted A */
    spt_vector_scratch *scratch;
} spt_eigensolver;

/* One solve's question. The dense matrices are checked, and either may be NULL. */
typedef struct spt_eigenproblem {
    spt_solve_settings settings;
    int exponent; /* the operator is 2^exponent A */
    const spt_dense *x0;
    const spt_dense *x;
    /* Each is NULL for no preconditioner. One that does not suit brings on the next. */
    spt_operator *const *preconditioners;
    int count;
} spt_eigenproblem;

/* The dense_cols that its product is to be planned for. */
int spt_lobpcg_dense_cols(int wanted);

/* The device's memory is kept in `memory`, and the rest until its space is closed. */
spt_status spt_lobpcg_open(spt_eigensolver *solver, spt_workspace *memory, spt_operator *a,
                           bool takes_dense, int wanted);

/* Not converging is no failure: the log says so. `used` is the last preconditioner's place. */
spt_status spt_lobpcg_solve(spt_eigensolver *solver, const spt_eigenproblem *problem,
                            double *eigenvalues, spt_solve_log *log, int *used);

#endif
