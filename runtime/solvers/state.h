/* A solver's scalars, which stay on the device.
 *
 * Between vector operations, a loop of one iteration turns their results into the next ones'
 * coefficients. It also decides when to stop, and from then on gives coefficients that leave x as
 * it is. So the host may queue iterations ahead, and look only now and then. */
#ifndef SPT_RUNTIME_SOLVERS_STATE_H
#define SPT_RUNTIME_SOLVERS_STATE_H

#include "runtime/solvers/settings.h"

typedef enum spt_stop {
    SPT_RUNNING,
    SPT_CONVERGED,
    SPT_SETTLED, /* short of the tolerance, but all that is left of the residual is rounding */
    SPT_STOP_NOT_FINITE, /* this and the rest are breakdowns */
    SPT_STOP_CURVATURE,
    SPT_STOP_RHO,
    SPT_STOP_SHADOW,
    SPT_STOP_OMEGA,
    SPT_STOP_SINGULAR
} spt_stop;

/* What the host looks at. */
typedef struct spt_solver_progress {
    spt_stop stop;
    int32_t iterations;
    int32_t products;
    int32_t columns;          /* in this cycle of GMRES */
    int32_t indefinite;       /* CG has met a direction of negative curvature */
    int32_t has_stepped_back; /* its alpha was negative, which a definite A and M rule out */
    double tolerance;
    double recent[SPT_MAX_CHECK_EVERY]; /* residual norms, by iteration modulo this size */
} spt_solver_progress;

/* Whether further iterations count. Fixed work goes on once it has settled, with x left alone. */
SPT_INLINE bool spt_goes_on(const spt_solve_settings *settings,
                            const spt_solver_progress *progress) {
    return progress->stop == SPT_RUNNING ||
           (progress->stop == SPT_SETTLED && spt_is_fixed_work(settings));
}

/* An spt_scalar has the solve's type. */
typedef struct spt_solver_state {
    spt_scalar one;
    spt_scalar zero;
    spt_scalar minus_one;
    spt_scalar b_factor; /* these two are powers of two; see scale.h */
    spt_scalar m_factor;
    spt_scalar coefficients[3];
    spt_scalar dots[2]; /* room for two results side by side */
    spt_scalar norm;    /* real */
    spt_number rho;
    spt_number alpha;
    spt_number omega;
    double curvature; /* p'A p, in a resident CG */
    double settled;   /* the residual that `settling` comes to */
    int32_t useful;   /* the columns of this cycle that GMRES added before it settled */
    int32_t repeats;  /* the new column needs its second projections subtracted */
    spt_solver_progress progress;
} spt_solver_state;

/* GMRES's least-squares problem, kept triangular by Givens rotations. */
typedef struct spt_least_squares {
    spt_number *triangle; /* column j starts at j (j + 1) / 2 */
    spt_number *sines;
    double *cosines;
    spt_number *rhs;
    void *passes[2]; /* the projections of two passes of Gram-Schmidt, in the solve's type */
} spt_least_squares;

/* What every scalar update is given. */
typedef struct spt_solver_scalars {
    spt_solve_settings settings;
    double settling; /* the residual, relative to b, at which a solve has settled */
    spt_solver_state *state;
    spt_least_squares gmres;
} spt_solver_scalars;

#endif
