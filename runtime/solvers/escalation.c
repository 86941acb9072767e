#include "runtime/solvers/escalation.h"

#include <math.h>

/* Making CG's polynomial takes as long as about 50 iterations, and it saves a third of the rest.
 * The switch loses the Krylov space, so it should come early. */
enum { CG_LIMIT = 150, CG_PERIOD = 12 };

/* An iteration with exact factors costs 5 to 100 with Jacobi, so they pay only where Jacobi does
 * worse than on a plane grid. These are iterations for each point of its side. BiCGSTAB gets more,
 * since its residual may stay level for long and then fall; for that reason too, it is checked only
 * at its limit. */
enum { GMRES_FOR_A_POINT = 4, BICGSTAB_FOR_A_POINT = 32 };

/* So that the stronger one has most of the caller's iterations. */
enum { SHARE_OF_MAX_ITERATIONS = 3 };

/* An odd degree keeps the polynomial positive even where its eigenvalue estimate is too low. It
 * gains by reading single precision, and so nothing in a resident kernel or in a solve that has
 * only that. */
const char *spt_stronger_preconditioner(const spt_solve_settings *settings, bool is_resident) {
    if (settings->method != SPT_CG) {
        return settings->method != SPT_LOBPCG ? "ilu0" : NULL;
    }
    const bool gains = !is_resident && spt_traits_of(settings->type).real == SPT_F64;
    return gains ? "chebyshev:degree=11,f32=1" : NULL;
}

spt_escalation spt_escalation_of(const spt_solve_settings *settings, int32_t rows) {
    if (spt_is_fixed_work(settings) ||
        (settings->method == SPT_CG && settings->max_iterations <= CG_LIMIT)) {
        return (spt_escalation){0};
    }
    if (settings->method == SPT_CG) {
        return (spt_escalation){CG_LIMIT, CG_PERIOD};
    }
    const int for_a_point =
        settings->method == SPT_GMRES ? GMRES_FOR_A_POINT : BICGSTAB_FOR_A_POINT;
    const int limit = (int)spt_min((int64_t)(for_a_point * sqrt(rows)),
                                   settings->max_iterations / SHARE_OF_MAX_ITERATIONS) +
                      1;
    return (spt_escalation){
        limit, settings->method == SPT_GMRES ? (int)spt_min(settings->restart, limit) : limit};
}

/* A solve that is nearly done may pass the limit. */
bool spt_is_too_slow(spt_escalation e, int64_t iterations, double iterations_left) {
    return !(iterations_left <= fmax((double)(e.limit - iterations), e.limit / 8.0));
}
