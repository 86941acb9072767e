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

/* Each stage gets up to this part of the caller's iterations before it is judged. */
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

static double rate_of(const spt_escalation *e, int64_t iterations, double residual) {
    return log(residual / e->first_residual) / (double)(iterations - e->first_iteration);
}

void spt_begin_stage(spt_escalation *e, spt_stage stage, const spt_solve_settings *settings,
                     int32_t rows, int64_t iterations, double residual) {
    const bool is_cg = settings->method == SPT_CG;
    const int share = settings->max_iterations / SHARE_OF_MAX_ITERATIONS + 1;
    const int for_a_point =
        settings->method == SPT_GMRES ? GMRES_FOR_A_POINT : BICGSTAB_FOR_A_POINT;
    const int limit =
        is_cg ? CG_LIMIT : (int)spt_min((int64_t)(for_a_point * sqrt(rows)) + 1, share);
    const int period = is_cg                           ? CG_PERIOD
                       : settings->method == SPT_GMRES ? (int)spt_min(settings->restart, limit)
                                                       : limit;
    const bool has_room =
        !spt_is_fixed_work(settings) && (!is_cg || settings->max_iterations > CG_LIMIT);
    const double rate = iterations > 0 ? fmin(rate_of(e, iterations, residual), 0) : 0;
    *e = (spt_escalation){has_room ? stage : SPT_STAGE_FINAL,
                          limit,
                          stage == SPT_STAGE_JACOBI ? period : share,
                          settings->max_iterations,
                          iterations,
                          residual,
                          rate};
}

/* The polynomial grows without bound over negative eigenvalues, so it does not suit an indefinite
 * matrix. A solve that is nearly done may pass Jacobi's limit. Jacobi's rate is from its first
 * iterations, which are its fastest, so it is no reason to leave a stage that will converge. */
bool spt_should_end_stage(const spt_escalation *e, const spt_krylov *solver, int64_t iterations,
                          bool is_check) {
    const spt_solver_progress *seen = &solver->seen;
    if (e->stage == SPT_STAGE_JACOBI) {
        return is_check && !seen->has_stepped_back &&
               !(spt_krylov_iterations_left(solver) <=
                 fmax((double)(e->limit - iterations), e->limit / 8.0));
    }
    const double residual = spt_krylov_residual(solver, seen->iterations);
    const double rate = rate_of(e, iterations, residual);
    const double last_residual = residual * exp(rate * (double)(e->max_iterations - iterations));
    const bool is_on_course = last_residual <= seen->tolerance / solver->b_factor;
    return seen->has_stepped_back || (is_check && !(rate < e->earlier_rate) && !is_on_course);
}
