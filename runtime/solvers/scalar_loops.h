/* The scalar parts of the methods; see state.h. Each runs for one iteration. */
#ifndef SPT_RUNTIME_SOLVERS_SCALAR_LOOPS_H
#define SPT_RUNTIME_SOLVERS_SCALAR_LOOPS_H

#include "kernels/common/arithmetic.h"
#include "runtime/solvers/state.h"

/* The kernels that make updates themselves take only the bodies. */
#ifdef SPT_ONLY_UPDATE_BODIES
#define SCALAR_UPDATE(name) __device__ inline void name##_body(const spt_solver_scalars *s)
#else
#define SCALAR_UPDATE(name)                                                                        \
    SPT_PARALLEL_LOOP(name, spt_solver_scalars, s, only __attribute__((unused)))
#endif

SPT_IN_LOOP bool is_running(const spt_solver_scalars *s) {
    return s->state->progress.stop == SPT_RUNNING;
}

SPT_IN_LOOP void halt(const spt_solver_scalars *s, spt_stop why) {
    if (is_running(s)) {
        s->state->progress.stop = why;
    }
}

SPT_IN_LOOP spt_number dot_at(const spt_solver_scalars *s, int64_t at) {
    return spt_value_get(s->settings.type, s->state->dots, at);
}

SPT_IN_LOOP double last_norm(const spt_solver_scalars *s) {
    return spt_value_get(spt_traits_of(s->settings.type).real, &s->state->norm, 0).re;
}

/* It is zero once the solve has stopped. */
SPT_IN_LOOP void set_coefficient(const spt_solver_scalars *s, int at, spt_number value) {
    spt_value_set(s->settings.type, &s->state->coefficients[at], 0,
                  is_running(s) ? value : number_of(0, 0));
}

/* a / b. Stops the solve if there is no such number. */
SPT_IN_LOOP spt_number quotient(const spt_solver_scalars *s, spt_number a, spt_number b,
                                spt_stop if_zero) {
    const spt_number result = is_zero(b) ? b : spt_quotient(a, b);
    if (is_zero(b)) {
        halt(s, if_zero);
    } else if (!fits_in(s->settings.type, result) || !fits_in(s->settings.type, b)) {
        halt(s, SPT_STOP_NOT_FINITE);
    }
    return result;
}

/* GMRES goes on when it has settled, but gives its further columns no weight. */
SPT_IN_LOOP void test_convergence(const spt_solver_scalars *s, double residual) {
    if (!(residual <= DBL_MAX)) {
        halt(s, SPT_STOP_NOT_FINITE);
    } else if (residual <= s->state->progress.tolerance) {
        halt(s, SPT_CONVERGED);
    } else if (residual <= s->state->settled && s->settings.method != SPT_GMRES) {
        halt(s, SPT_SETTLED);
    }
}

SPT_IN_LOOP void end_iteration(const spt_solver_scalars *s, double residual) {
    spt_solver_progress *progress = &s->state->progress;
    if (spt_goes_on(&s->settings, progress)) {
        progress->recent[++progress->iterations % SPT_MAX_CHECK_EVERY] = residual;
        test_convergence(s, residual);
    }
}

SPT_IN_LOOP void count_product(const spt_solver_scalars *s) {
    s->state->progress.products += spt_goes_on(&s->settings, &s->state->progress) ? 1 : 0;
}

/* The norm is that of b. */
SCALAR_UPDATE(solve_begin) {
    const double atol =
        s->settings.atol * spt_value_get(s->settings.type, &s->state->b_factor, 0).re;
    s->state->progress.tolerance = fmax(atol, s->settings.rtol * last_norm(s));
    s->state->settled = s->settling * last_norm(s);
    s->state->progress.recent[0] = last_norm(s);
    test_convergence(s, last_norm(s));
}

/* r'z, which without a preconditioner is the norm squared. */
SPT_IN_LOOP spt_number cg_rho(const spt_solver_scalars *s) {
    const spt_number rho = s->settings.is_preconditioned == 0
                               ? number_of(last_norm(s) * last_norm(s), 0)
                               : dot_at(s, 0);
    if (is_zero(rho)) {
        halt(s, SPT_STOP_RHO);
    }
    return rho;
}

SCALAR_UPDATE(cg_begin) { s->state->rho = cg_rho(s); }

/* From p'A p, the coefficients alpha and -alpha. */
SCALAR_UPDATE(cg_alpha) {
    count_product(s);
    s->state->progress.indefinite |= is_running(s) && dot_at(s, 0).re < 0 ? 1 : 0;
    const spt_number alpha = quotient(s, s->state->rho, dot_at(s, 0), SPT_STOP_CURVATURE);
    s->state->progress.has_stepped_back |= is_running(s) && alpha.re < 0 ? 1 : 0;
    set_coefficient(s, 0, alpha);
    set_coefficient(s, 1, scaled(-1, alpha));
}

/* From the new residual, beta as the third coefficient. */
SCALAR_UPDATE(cg_beta) {
    end_iteration(s, last_norm(s));
    const spt_number rho = cg_rho(s);
    set_coefficient(s, 2, quotient(s, rho, s->state->rho, SPT_STOP_RHO));
    s->state->rho = rho;
}

/* From r'r. The first direction is r alone, as the coefficients start as zeros. */
SCALAR_UPDATE(bicgstab_begin) { s->state->rho = dot_at(s, 0); }

/* From shadow'v, the coefficient -alpha. */
SCALAR_UPDATE(bicgstab_alpha) {
    count_product(s);
    s->state->alpha = quotient(s, s->state->rho, dot_at(s, 0), SPT_STOP_SHADOW);
    set_coefficient(s, 0, scaled(-1, s->state->alpha));
}

/* From s't and t't, the coefficients alpha, omega and -omega. Where s is small enough already, or
 * cannot be improved, omega is 0. */
SCALAR_UPDATE(bicgstab_omega) {
    spt_number omega = number_of(0, 0);
    if (last_norm(s) > s->state->progress.tolerance) {
        count_product(s);
        if (!is_zero(dot_at(s, 1))) {
            omega = quotient(s, conjugate(dot_at(s, 0)), dot_at(s, 1), SPT_STOP_OMEGA);
        }
    }
    s->state->omega = omega;
    set_coefficient(s, 0, s->state->alpha);
    set_coefficient(s, 1, omega);
    set_coefficient(s, 2, scaled(-1, omega));
}

/* From the new residual and shadow'r, the coefficients beta and -beta omega. */
SCALAR_UPDATE(bicgstab_beta) {
    spt_solver_state *state = s->state;
    end_iteration(s, last_norm(s));
    const spt_number alpha_over_omega = quotient(s, state->alpha, state->omega, SPT_STOP_OMEGA);
    if (is_zero(dot_at(s, 0))) {
        halt(s, SPT_STOP_RHO);
    }
    const spt_number beta =
        times(quotient(s, dot_at(s, 0), state->rho, SPT_STOP_RHO), alpha_over_omega);
    state->rho = dot_at(s, 0);
    set_coefficient(s, 0, beta);
    set_coefficient(s, 1, scaled(-1, times(beta, state->omega)));
}

/* From the norm of b - A x, the coefficient that makes it 1. That norm overrules the estimate by
 * which the last cycle may have converged. */
SCALAR_UPDATE(gmres_begin) {
    spt_solver_progress *progress = &s->state->progress;
    progress->products += progress->columns > 0 ? 1 : 0;
    progress->columns = s->state->useful = 0;
    progress->stop = progress->stop == SPT_CONVERGED ? SPT_RUNNING : progress->stop;
    test_convergence(s, last_norm(s));
    s->gmres.rhs[0] = number_of(last_norm(s), 0);
    set_coefficient(s, 0, quotient(s, number_of(1, 0), s->gmres.rhs[0], SPT_CONVERGED));
}

SPT_IN_LOOP spt_number gmres_entry(const spt_solver_scalars *s, int row) {
    return plus(spt_value_get(s->settings.type, s->gmres.passes[0], row),
                spt_value_get(s->settings.type, s->gmres.passes[1], row));
}

/* Applies the earlier rotations to the new column, and gives its entry on the diagonal. */
SPT_IN_LOOP spt_number gmres_rotate(const spt_solver_scalars *s, int j) {
    const spt_least_squares *ls = &s->gmres;
    spt_number upper = gmres_entry(s, 0);
    for (int row = 0; row < j; row++) {
        const spt_number lower = gmres_entry(s, row + 1);
        const spt_number sine = ls->sines[row];
        const double cosine = ls->cosines[row];
        ls->triangle[j * (j + 1) / 2 + row] = plus(scaled(cosine, upper), times(sine, lower));
        upper = minus(scaled(cosine, lower), times(conjugate(sine), upper));
    }
    return upper;
}

/* From the projections and the norm of the new basis vector, the coefficient that makes it 1. */
SCALAR_UPDATE(gmres_update_hessenberg) {
    const spt_least_squares *ls = &s->gmres;
    const int j = s->state->progress.columns;
    const double below = last_norm(s);
    count_product(s);
    const spt_number diagonal = is_running(s) ? gmres_rotate(s, j) : number_of(0, 0);
    const double size = size_of(diagonal);
    const double length = hypot(size, below);
    if (!(length > 0 && length <= DBL_MAX)) {
        halt(s, length == 0 ? SPT_STOP_SINGULAR : SPT_STOP_NOT_FINITE);
    }
    if (is_running(s)) {
        const spt_number phase =
            size > 0 ? spt_quotient(diagonal, number_of(size, 0)) : number_of(1, 0);
        s->state->useful += size_of(ls->rhs[j]) > s->state->settled ? 1 : 0;
        ls->cosines[j] = size / length;
        ls->sines[j] = scaled(below / length, phase);
        ls->triangle[j * (j + 1) / 2 + j] = scaled(length, phase);
        ls->rhs[j + 1] = scaled(-1, times(conjugate(ls->sines[j]), ls->rhs[j]));
        ls->rhs[j] = scaled(ls->cosines[j], ls->rhs[j]);
        s->state->progress.columns++;
        end_iteration(s, size_of(ls->rhs[j + 1]));
    }
    set_coefficient(s, 0, quotient(s, number_of(1, 0), number_of(below, 0), SPT_CONVERGED));
}

/* The weights of the cycle's basis vectors, in the place of the first projections. */
SCALAR_UPDATE(gmres_back_substitute) {
    const spt_least_squares *ls = &s->gmres;
    for (int j = s->state->progress.columns - 1; j >= 0; j--) {
        const spt_number *column = &ls->triangle[j * (j + 1) / 2];
        const spt_number weight =
            j < s->state->useful ? spt_quotient(ls->rhs[j], column[j]) : number_of(0, 0);
        for (int row = 0; row < j; row++) {
            ls->rhs[row] = minus(ls->rhs[row], times(column[row], weight));
        }
        spt_value_set(s->settings.type, ls->passes[0], j, weight);
    }
}

#endif
