/* Preconditioners and iterative solvers. sparsetune.h includes this, and docs/solvers.md has the
 * preconditioners' names and parameters. */
#ifndef SPARSETUNE_H
#include "sparsetune.h"
#endif

#ifndef SPARSETUNE_SOLVER_H
#define SPARSETUNE_SOLVER_H

#ifdef __cplusplus
extern "C" {
#endif

/* A preconditioner alone, such as "jacobi" or "chebyshev:degree=4". spt_plan_solve applies it, and
 * spt_plan_update_values waits, since new values may be refused. `options` may be NULL. */
SPT_API spt_status spt_plan_create_preconditioner(spt_plan **plan, spt_context *context,
                                                  const spt_csr *matrix, const char *name,
                                                  const spt_options *options);

typedef enum spt_method {
    SPT_CG = 0, /* for a Hermitian positive definite matrix */
    SPT_BICGSTAB = 1,
    SPT_GMRES = 2,
    SPT_LOBPCG = 3 /* for the lowest eigenpairs of a Hermitian matrix */
} spt_method;

enum { SPT_MAX_EIGENVALUES = 256 };

/* y = (the operator) x, on the context's device and in the order of its stream. x and y do not
 * overlap. Any result but 0 makes the solve fail with SPT_ERROR_INVALID. */
typedef int spt_apply_function(void *user, const void *x, void *y);

/* Hears the solver's own residual norm after each iteration, and at the start as iteration 0. Any
 * result but 0 stops the solve, after the iterations that a GPU has already been given. */
typedef int spt_monitor_function(void *user, int64_t iteration, double residual);

/* Start from SPT_SOLVER_OPTIONS_INIT. The struct carries its own size, so that it can grow. */
typedef struct spt_solver_options {
    size_t size;
    spt_method method;
    int restart;                /* the iterations in a cycle of GMRES; 0 means 30 */
    const char *preconditioner; /* a name, "none", or "auto"; NULL is "auto" too */
    /* It stops once |b - A x| is at most rtol |b| or atol. If both are 0, it runs max_iterations
     * exactly. A negative rtol means 1e-8, and 1e-5 in f32 and c64. See spt_solver_eigenpairs too.
     */
    double rtol;
    double atol;
    int max_iterations;
    int check_every;         /* iterations between looks at the device; 0 for the usual number */
    int64_t expected_solves; /* set-up must pay for itself within these; 0 means very many */
    spt_apply_function *precondition; /* the caller's own, in place of a name; it must be linear */
    void *precondition_user;
    spt_monitor_function *monitor; /* may be NULL */
    void *monitor_user;
    int eigenvalues; /* LOBPCG's k, up to SPT_MAX_EIGENVALUES and the rows; 0 means 1 */
    int reserved;    /* 0 */
} spt_solver_options;

// clang-format off
#define SPT_SOLVER_OPTIONS_INIT                                                                    \
    {sizeof(spt_solver_options), SPT_CG, 0, NULL, -1, 0, 10000, 0, 1, NULL, NULL, NULL, NULL, 0, 0}
// clang-format on

typedef enum spt_solve_outcome {
    SPT_SOLVE_CONVERGED = 0,     /* b - A x, computed afresh, meets the tolerance */
    SPT_SOLVE_NOT_CONVERGED = 1, /* it reached max_iterations, or the monitor stopped it */
    SPT_SOLVE_BREAKDOWN = 2,     /* it would have divided by zero, or a value overflowed */
    SPT_SOLVE_INACCURATE = 3     /* rounding keeps b - A x above the tolerance */
} spt_solve_outcome;

/* The solver owns this, so later versions may add to its end. */
typedef struct spt_solver_report {
    spt_solve_outcome outcome;
    const char *reason;         /* empty if it converged */
    const char *product;        /* the variant that multiplies, or "callback" */
    const char *preconditioner; /* the one in use, or "callback" */
    const char *fallback;       /* why "auto" passed over its first choice; else empty */
    int64_t iterations;
    int64_t products; /* in those, without the preconditioner's and the checks of b - A x */
    double rhs_norm;
    double tolerance;
    double true_residual;     /* |b - A x|, or its rounding error where that is larger */
    const double *residuals;  /* the solver's own norms: at the start, and after each iteration */
    const double *elapsed_us; /* since the solve began, for each of those */
} spt_solver_report;

typedef struct spt_solver spt_solver;

/* Plans the product, and makes the preconditioner and the vectors. Waits. Either kind of options
 * may be NULL; `variant` and `storage` in `options` are the product's. A matrix that is not square,
 * or that the named preconditioner cannot be made for, is SPT_ERROR_INVALID. */
SPT_API spt_status spt_solver_create(spt_solver **solver, spt_context *context,
                                     const spt_csr *matrix, const spt_solver_options *settings,
                                     const spt_options *options);

/* The same for the caller's own operator. It has no preconditioner but the caller's. */
SPT_API spt_status spt_solver_create_matrix_free(spt_solver **solver, spt_context *context,
                                                 int64_t rows, spt_value_type value_type,
                                                 spt_apply_function *multiply, void *user,
                                                 const spt_solver_options *settings);

/* Solves A x = b from the guess x0, or from zeros if that is NULL, and waits. All three are on the
 * context's device, and x may be either of the others. Takes no device memory, except once on a GPU
 * if "auto" goes over to a stronger preconditioner; without room it keeps Jacobi. Any outcome but
 * convergence is SPT_ERROR_NOT_CONVERGED, and x is then the last iterate; with both tolerances 0,
 * only a breakdown is. After any other failure x is as it was.
 *
 * If b is zero, so is x. Inf or NaN in b or x0 is SPT_ERROR_INVALID. With both tolerances 0,
 * iterations stop changing x once the residual is within 16 roundoffs of b; they still multiply,
 * but some vector operations read less. A last BiCGSTAB iteration that converges half-way counts,
 * with one product. To scale the system, the start and each restart apply the preconditioner once,
 * or A if there is none. */
SPT_API spt_status spt_solver_solve(spt_solver *solver, const void *b, const void *x0, void *x);

/* With SPT_LOBPCG, in place of spt_solver_solve: the k lowest eigenvalues, ascending and on the
 * host, and orthonormal eigenvectors in x, which is rows x k and may be NULL or x0. The guess x0
 * has up to k columns, of any rank, or is NULL; seeded random vectors make up the rest.
 *
 * A residual is the largest |A x - lambda x| of the k pairs, and must be at most atol, or rtol
 * times the report's rhs_norm. That is the largest |lambda| of the k. So that eigenvalues near 0
 * converge too, it is raised as far as needed for a tolerance of 32 roundings of |A|, but never
 * above |A|. Here |A| counts as at most about 1e7 times its smaller rows, or 400 in f32, so that a
 * penalty on the diagonal hides no eigenvalue.
 *
 * The report's `products` counts vectors. Failures are as in spt_solver_solve, and a
 * matrix that is far from Hermitian is SPT_ERROR_INVALID. Two random products test that, to about
 * one part in 1000. Converged pairs take no more products. A good preconditioner is near the
 * inverse of A - sigma I, for a sigma below the lowest eigenvalue. */
SPT_API spt_status spt_solver_eigenpairs(spt_solver *solver, const spt_dense *x0,
                                         double *eigenvalues, const spt_dense *x);

/* Of the last solve; before one, only the names count. Valid until the solver's next call. */
SPT_API const spt_solver_report *spt_solver_last_report(const spt_solver *solver);

/* New values for the same pattern, as spt_plan_update_values takes them. Waits. If a named
 * preconditioner refuses them, the solver has the new matrix and the old preconditioner. */
SPT_API spt_status spt_solver_update_values(spt_solver *solver, const void *values,
                                            spt_location location);

/* For later solves, with the meanings that they have in the options. */
SPT_API spt_status spt_solver_set_tolerances(spt_solver *solver, double rtol, double atol,
                                             int max_iterations);

/* The memory that the solver keeps on its device. */
SPT_API int64_t spt_solver_bytes(const spt_solver *solver);

/* As spt_plan_destroy. NULL is allowed. */
SPT_API void spt_solver_destroy(spt_solver *solver);

#ifdef __cplusplus
}
#endif

#endif
