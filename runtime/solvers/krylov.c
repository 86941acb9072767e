#include "runtime/solvers/krylov.h"

#include <math.h>

#include "runtime/operators/vectors.h"
#include "runtime/solvers/jacobi.h"
#include "runtime/solvers/scalar_loops.h"
#include "runtime/solvers/scale.h"

enum { PITCH_MULTIPLE = 64 }; /* so that every vector is aligned as the first is */

/* Fixed work settles at so many roundings of b. A singular system's residual gets no lower. */
enum { SETTLING_ROUNDINGS = 16 };

static const spt_krylov_method *const methods[] = {
    [SPT_CG] = &spt_cg, [SPT_BICGSTAB] = &spt_bicgstab, [SPT_GMRES] = &spt_gmres};

static spt_status take_least_squares(spt_krylov *s, spt_workspace *memory) {
    spt_least_squares *ls = &s->scalars.gmres;
    const int64_t rows = s->cycle + 1;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, ls->triangle, rows * s->cycle / 2));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, ls->sines, rows));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, ls->cosines, rows));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, ls->rhs, rows));
    for (int pass = 0; pass < SPT_COUNT(ls->passes); pass++) {
        SPT_TRY(spt_take_bytes(memory, SPT_KEPT, (void *)&ls->passes[pass],
                               rows * spt_value_bytes(s->shape.value_type)));
    }
    return s->takes_steps
               ? SPT_TAKE(memory, SPT_KEPT, s->partials, rows * spt_arnoldi_blocks(s->device))
               : SPT_OK;
}

int spt_products_per_iteration(spt_method method) {
    return method == SPT_LOBPCG ? 1 : methods[method]->products;
}

/* A recurrence's residual falls on when the true one no longer can, until it underflows or the
 * method diverges. */
static double settling_of(const spt_krylov *s) {
    const double roundoff = spt_unit_roundoff(s->shape.value_type);
    return roundoff * (spt_is_fixed_work(&s->scalars.settings) ? SETTLING_ROUNDINGS : roundoff);
}

spt_status spt_krylov_open(spt_krylov *s, spt_workspace *memory, spt_operator *a,
                           const spt_solve_settings *settings) {
    *s = (spt_krylov){
        .method = methods[settings->method],
        .device = a->device,
        .a = a,
        .takes_steps = a->device->kind == SPT_CUDA,
        .shape = {settings->type, a->rows, 1, spt_round_up(a->rows, PITCH_MULTIPLE), SPT_DEVICE},
        .cycle = (int)spt_min(settings->restart, a->rows)};
    const int64_t bytes = s->shape.pitch * spt_value_bytes(settings->type);
    SPT_TRY(spt_take_vector_scratch(memory, SPT_KEPT, &s->scratch));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->scalars.state, 1));
    SPT_TRY(spt_take_bytes(memory, SPT_KEPT, (void *)&s->b, bytes));
    SPT_TRY(spt_take_bytes(memory, SPT_KEPT, (void *)&s->x, bytes));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->vectors, (s->method->vectors + s->cycle) * bytes));
    return s->cycle > 0 ? take_least_squares(s, memory) : SPT_OK;
}

static spt_status look(spt_krylov *s) {
    return SPT_READ(s->device, s->seen, &s->scalars.state->progress);
}

static spt_status look_and_tell(spt_krylov *s, spt_krylov_monitor monitor, int queued) {
    SPT_TRY(look(s));
    return monitor.hear(monitor.listener, s, queued);
}

static spt_status begin(spt_krylov *s) {
    spt_solver_state *state = s->scalars.state;
    SPT_TRY(spt_scale_system(s));
    SPT_TRY(SPT_VECTOR(s, FILL, .scalars = {&state->zero}, .outputs = {s->x}));
    SPT_TRY(SPT_VECTOR(s, AXPBY_NRM2, .scalars = {&state->one, &state->zero},
                       .inputs = {s->b, s->b}, .outputs = {spt_krylov_vector(s, 0)},
                       .result = &state->norm));
    SPT_TRY(solve_begin(s->device, &s->scalars, 1));
    return s->method->begin(s);
}

static bool resides(const spt_krylov *s) {
    return s->resident.blocks > 0 && (s->m == NULL || s->diagonal != NULL);
}

static spt_status queue(spt_krylov *s, int iterations) {
    if (resides(s)) {
        return spt_resident_iterate(s->device, &s->resident,
                                    &(spt_resident_run){s->scalars, iterations, s->a_factor,
                                                        s->diagonal, s->b, s->x, s->vectors,
                                                        s->shape.pitch});
    }
    for (int ahead = 0; ahead < iterations; ahead++) {
        SPT_TRY(s->takes_steps ? s->method->iterate_in_steps(s, ahead)
                               : s->method->iterate(s, ahead));
    }
    return SPT_OK;
}

double spt_krylov_iterations_left(const spt_krylov *s) {
    const spt_solver_progress *seen = &s->seen;
    const int span = (int)spt_min(seen->iterations, 16);
    const double now = seen->recent[seen->iterations % SPT_MAX_CHECK_EVERY];
    const double earlier = seen->recent[(seen->iterations - span) % SPT_MAX_CHECK_EVERY];
    return now < earlier && seen->tolerance > 0
               ? span * log(seen->tolerance / now) / log(now / earlier)
               : INFINITY;
}

/* A look leaves a GPU idle for about as long as a small iteration takes, but iterations that are
 * queued past the last that counts take their whole time. A resident kernel runs none of those. */
static int usual_check_every(const spt_krylov *s) {
    enum { FEWEST = 2, UNFUSED = 8, MOST = 24 };
    if (resides(s) || !s->takes_steps) {
        return resides(s) ? SPT_MAX_CHECK_EVERY : s->device->kind == SPT_CUDA ? UNFUSED : 1;
    }
    const double likely = fmin(0.75 * spt_krylov_iterations_left(s), s->seen.iterations);
    return (int)fmin(fmax(likely, FEWEST), MOST);
}

/* How many iterations may be queued now. */
static int allowance(const spt_krylov *s) {
    const spt_solve_settings *settings = &s->scalars.settings;
    const int64_t left =
        spt_min(settings->check_every > 0 ? settings->check_every : usual_check_every(s),
                settings->max_iterations - s->seen.iterations);
    return !spt_goes_on(settings, &s->seen) ? 0
           : s->cycle > 0                   ? (int)spt_min(left, s->cycle - s->seen.columns)
                                            : (int)left;
}

/* Where b - A x belies the cycle's estimate, rounding has taken over, and further cycles would only
 * repeat this one. The caller then starts again from the residual, or gives up. */
static spt_status end_cycle(spt_krylov *s) {
    const double estimate = s->seen.recent[s->seen.iterations % SPT_MAX_CHECK_EVERY];
    const bool had_converged = s->seen.stop == SPT_CONVERGED;
    spt_scalar norm;
    SPT_TRY(s->method->end_cycle(s));
    SPT_TRY(look(s));
    SPT_TRY(SPT_READ(s->device, norm, &s->scalars.state->norm));
    const double fresh = spt_value_get(spt_traits_of(s->shape.value_type).real, &norm, 0).re;
    if (s->seen.stop == SPT_RUNNING && !spt_is_fixed_work(&s->scalars.settings) &&
        (had_converged || fresh > 2 * estimate)) {
        s->seen.stop = SPT_SETTLED;
    }
    return SPT_OK;
}

spt_status spt_krylov_run(spt_krylov *s, spt_operator *m, const spt_solve_settings *settings,
                          spt_krylov_monitor monitor) {
    s->m = m;
    s->diagonal = spt_diagonal_of(m);
    s->scalars.settings = *settings;
    s->scalars.settings.is_preconditioned = m != NULL;
    s->scalars.settling = settling_of(s);
    SPT_TRY(begin(s));
    SPT_TRY(look_and_tell(s, monitor, 1));
    for (int queued = allowance(s); queued > 0; queued = allowance(s)) {
        SPT_TRY(queue(s, queued));
        SPT_TRY(look_and_tell(s, monitor, queued));
        if (s->seen.columns > 0 && allowance(s) == 0) {
            SPT_TRY(end_cycle(s));
        }
    }
    return spt_scale_solution(s);
}

double spt_krylov_residual(const spt_krylov *s, int iteration) {
    return s->seen.recent[iteration % SPT_MAX_CHECK_EVERY] / s->b_factor;
}
