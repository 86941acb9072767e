#include "runtime/solvers/escalation.h"

#include <math.h>
#include <stdlib.h>

/* Making CG's polynomial takes as long as about 50 iterations, and it saves a third of the rest.
 * The switch loses the Krylov space, so it should come early. */
enum { CG_LIMIT = 150, CG_PERIOD = 12 };

/* An iteration with exact factors costs 5 to 100 with Jacobi, so they pay only where Jacobi does
 * much worse than on a plane grid, which takes up to about this many for each point of its side. */
enum { ITERATIONS_FOR_A_POINT = 4 };

/* So that the stronger one has most of the caller's iterations. */
enum { SHARE_OF_MAX_ITERATIONS = 3 };

/* An odd degree keeps the polynomial positive even where its eigenvalue estimate is too low. It
 * gains by reading single precision, and so nothing in a resident kernel or in a solve that has
 * only that. */
const char *spt_stronger_preconditioner(const spt_solve_settings *settings, bool is_resident) {
    if (settings->method != SPT_CG) {
        return settings->method != SPT_LOBPCG ? "ilu0" : NULL;
    }
    return is_resident || spt_traits_of(settings->type).real != SPT_F64 ? NULL
           : getenv("X_POLY") ? getenv("X_POLY")
                              : "chebyshev:degree=7,f32=1";
}

/* BiCGSTAB's residual may stay level for long and then fall, so it is checked only at the limit. */
spt_escalation spt_escalation_of(const spt_solve_settings *settings, int32_t rows) {
    if (spt_is_fixed_work(settings) ||
        (settings->method == SPT_CG && settings->max_iterations <= CG_LIMIT)) {
        return (spt_escalation){0};
    }
    if (settings->method == SPT_CG) {
        return (spt_escalation){CG_LIMIT, CG_PERIOD};
    }
    const int limit = (int)spt_min((int64_t)(ITERATIONS_FOR_A_POINT * sqrt(rows)),
                                   settings->max_iterations / SHARE_OF_MAX_ITERATIONS) +
                      1;
    return (spt_escalation){
        limit, settings->method == SPT_GMRES ? (int)spt_min(settings->restart, limit) : limit};
}

/* A solve that is nearly done may pass the limit. */
bool spt_is_too_slow(spt_escalation e, int64_t iterations, double iterations_left) {
    return !(iterations_left <= fmax((double)(e.limit - iterations), e.limit / 8.0));
}
