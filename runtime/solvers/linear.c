#include "runtime/solvers/linear.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "runtime/operators/vectors.h"

/* A run that leaves more of the true residual than this is the last. */
static const double MIN_PROGRESS = 0.5;

/* A later run aims at half the tolerance, to get clear of it. But it reduces the residual by no
 * more than this, which is enough to tell whether the true one follows. */
static const double MAX_REDUCTION = 1e-3;

/* Any number but a power of two, so that a product by it rounds. */
static const double PERTURBATION = 0.7;

static const char *const breakdowns[] = {
    [SPT_STOP_NOT_FINITE] = "a value overflowed or is not a number",
    [SPT_STOP_CURVATURE] = "p'Ap is zero, so the matrix is not positive definite",
    [SPT_STOP_RHO] = "rho, the residual's inner product, is zero",
    [SPT_STOP_SHADOW] = "Ap is orthogonal to the shadow residual",
    [SPT_STOP_OMEGA] = "omega is zero, so the residual cannot be smoothed",
    [SPT_STOP_SINGULAR] = "the Krylov space is exhausted, so the matrix is singular"};

/* Norms are in the units of b_factor b, whose largest element is near 1. */
typedef struct progress {
    spt_linear_solver *solver;
    const spt_linear_system *system;
    spt_solve_log *log;
    spt_operator *a;
    spt_vectors shape;
    double b_factor;
    int x_exponent; /* the caller's x is 2^x_exponent solver->x */
    double tolerance;
    double residual; /* of solver->x */
    bool has_x;      /* or else that stands for zeros */
    int64_t before;  /* iterations before this run */
    double looked_us;
    spt_escalation escalation;
    bool ends_stage;
} progress;

spt_status spt_linear_open(spt_linear_solver *solver, spt_workspace *memory, spt_operator *a,
                           const spt_solve_settings *settings) {
    SPT_TRY(spt_krylov_open(&solver->krylov, memory, a, settings));
    return spt_take_bytes(memory, SPT_KEPT, (void *)&solver->x,
                          a->rows * spt_value_bytes(settings->type));
}

/* Until the stage is final, a run is allowed one period at a time. */
static int allowed_iterations(const progress *p, int done) {
    const int64_t most = p->system->settings.max_iterations - p->before;
    return (int)(p->escalation.stage != SPT_STAGE_FINAL
                     ? spt_min((int64_t)done + p->escalation.period, most)
                     : most);
}

/* The time since the last look is shared evenly among the queued iterations. */
static spt_status hear(void *listener, spt_krylov *k, int queued) {
    progress *p = listener;
    const double now_us = spt_now_us() - p->log->start_us;
    for (int done = 1; p->log->count <= p->before + k->seen.iterations; done++) {
        const double norm = spt_krylov_residual(k, (int)(p->log->count - p->before));
        SPT_TRY(spt_log_add(p->log, norm / p->b_factor,
                            p->looked_us + (now_us - p->looked_us) * done / queued));
    }
    p->looked_us = now_us;
    if (p->log->is_stopped) {
        k->scalars.settings.max_iterations = k->seen.iterations;
    } else if (p->escalation.stage != SPT_STAGE_FINAL && k->seen.stop == SPT_RUNNING) {
        int *allowed = &k->scalars.settings.max_iterations;
        const bool is_check = k->seen.iterations == *allowed;
        p->ends_stage =
            spt_should_end_stage(&p->escalation, k, p->log->report.iterations, is_check);
        *allowed = p->ends_stage ? k->seen.iterations
                   : is_check    ? allowed_iterations(p, k->seen.iterations)
                                 : *allowed;
    }
    return SPT_OK;
}

/* r = b_factor b - weight A x, and its norm. x may be NULL for zeros. */
static spt_status find_residual(const progress *p, double weight, const void *x, void *r,
                                double *norm) {
    spt_operator *a = p->a;
    spt_scalar result;
    if (x != NULL) {
        SPT_TRY(spt_operator_apply(
            a, &(spt_operands){SPT_REAL(a, 1), x, SPT_REAL(a, 0), r, SPT_VECTOR_SHAPE}));
    }
    SPT_TRY(SPT_ON_ROWS(a, p->solver->krylov.scratch, AXPBY_NRM2,
                        .scalars = {SPT_REAL(a, p->b_factor), SPT_REAL(a, x != NULL ? -weight : 0)},
                        .inputs = {p->system->b, r}, .outputs = {r}, .result = &result));
    *norm = spt_value_get(spt_traits_of(p->shape.value_type).real, &result, 0).re;
    return SPT_OK;
}

/* Leaves b - A x as the next run's right-hand side. Where its terms cancel, a small norm may be an
 * accident of rounding, so the norm is the larger of two that are rounded differently. */
static spt_status check(const progress *p, void *x, double *norm) {
    const spt_krylov *k = &p->solver->krylov;
    const spt_type_traits traits = spt_traits_of(p->shape.value_type);
    void *other = spt_krylov_vector(k, 0);
    double second = 0;
    if (abs(p->x_exponent) > traits.digits) { /* the caller's x may overflow, or lose digits */
        SPT_TRY(spt_scale_by_power(k->device, p->shape, p->x_exponent, x, x));
        SPT_TRY(spt_scale_by_power(k->device, p->shape, -p->x_exponent, x, x));
    }
    SPT_TRY(find_residual(p, 1, x, k->b, norm));
    SPT_TRY(SPT_ON_ROWS(p->a, NULL, SCAL, .scalars = {SPT_REAL(p->a, PERTURBATION)}, .inputs = {x},
                        .outputs = {other}));
    SPT_TRY(find_residual(p, 1 / PERTURBATION, other, spt_krylov_vector(k, 1), &second));
    *norm = isnan(*norm) || *norm > second ? *norm : second;
    return SPT_OK;
}

static spt_status start_from_guess(progress *p) {
    const spt_krylov *k = &p->solver->krylov;
    const void *x0 = p->system->x0;
    p->has_x = x0 != NULL;
    SPT_TRY(p->has_x ? spt_scale_by_power(k->device, p->shape, -p->x_exponent, x0, p->solver->x)
                     : SPT_OK);
    return find_residual(p, 1, p->has_x ? p->solver->x : NULL, k->b, &p->residual);
}

/* Takes the run's x if it is the first, or an improvement. A preconditioner that has failed its
 * stage must not spoil the x of an earlier one. */
static spt_status run(progress *p, spt_operator *m, bool is_first) {
    spt_krylov *k = &p->solver->krylov;
    spt_solve_settings settings = p->system->settings;
    p->before = p->log->report.iterations;
    settings.max_iterations = allowed_iterations(p, 0);
    if (!spt_is_fixed_work(&settings)) {
        settings.rtol = is_first ? 0 : MAX_REDUCTION;
        settings.atol = fmax(is_first ? p->tolerance : p->tolerance / 2, DBL_MIN);
    }
    SPT_TRY(spt_krylov_run(k, m, &settings, (spt_krylov_monitor){hear, p}));
    p->log->report.products += k->seen.products;
    if (p->has_x) {
        SPT_TRY(SPT_ON_ROWS(p->a, NULL, AXPBY, .scalars = {SPT_REAL(p->a, 1), SPT_REAL(p->a, 1)},
                            .inputs = {p->solver->x, k->x}, .outputs = {k->x}));
    }
    double norm = 0;
    SPT_TRY(check(p, k->x, &norm));
    const bool has_failed = p->escalation.stage == SPT_STAGE_STRONGER &&
                            p->escalation.first_iteration > 0 && p->has_x &&
                            (p->ends_stage || settings.method != SPT_CG);
    if ((is_first && !has_failed) || norm < p->residual) {
        void *spare = p->solver->x;
        p->solver->x = k->x;
        k->x = spare;
        p->residual = norm;
        p->has_x = true;
    }
    return SPT_OK;
}

static bool has_broken_down(const progress *p) {
    return p->solver->krylov.seen.stop >= SPT_STOP_NOT_FINITE || !isfinite(p->residual);
}

static bool may_go_on(const progress *p) {
    return !(p->residual <= p->tolerance) && !p->log->is_stopped &&
           p->log->report.iterations < p->system->settings.max_iterations &&
           !spt_is_fixed_work(&p->system->settings);
}

static spt_status refine(progress *p, spt_operator *m) {
    double earlier = p->residual;
    SPT_TRY(run(p, m, true));
    while (may_go_on(p) && !p->ends_stage && p->residual < MIN_PROGRESS * earlier) {
        earlier = p->residual;
        SPT_TRY(run(p, m, false));
    }
    return SPT_OK;
}

static void conclude(const progress *p) {
    const spt_solve_settings *settings = &p->system->settings;
    const spt_solver_progress *seen = &p->solver->krylov.seen;
    const bool has_met = seen->stop == SPT_CONVERGED || seen->stop == SPT_SETTLED;
    const bool is_unfinished = spt_goes_on(settings, seen);
    spt_solve_log *log = p->log;
    log->report.true_residual = p->residual / p->b_factor;
    if (p->residual <= p->tolerance && !(is_unfinished && spt_is_fixed_work(settings))) {
        spt_log_end(log, SPT_SOLVE_CONVERGED, "%s", "");
    } else if (has_broken_down(p)) {
        spt_log_end(log, SPT_SOLVE_BREAKDOWN, "%s",
                    has_met || is_unfinished ? "the solution overflowed" : breakdowns[seen->stop]);
    } else if (log->is_stopped) {
        spt_log_end(log, SPT_SOLVE_NOT_CONVERGED, "the monitor stopped it");
    } else if (is_unfinished) {
        spt_log_end(log, SPT_SOLVE_NOT_CONVERGED, "reached the limit of %d iterations%s",
                    settings->max_iterations,
                    has_met            ? "; x had stopped changing, as only rounding was left"
                    : seen->indefinite ? "; the matrix is not positive definite"
                                       : "");
    } else {
        spt_log_end(
            log, SPT_SOLVE_INACCURATE,
            "the tolerance is %.3g, but the true residual stays at %.3g: %s cannot reach it",
            log->report.tolerance, log->report.true_residual, spt_value_type_name(settings->type));
    }
}

static spt_status find_largest(const progress *p, const char *name, const void *vector,
                               double *largest) {
    const spt_krylov *k = &p->solver->krylov;
    SPT_TRY(spt_largest_of(k->device, p->shape, k->scratch, vector, largest));
    SPT_CHECK(isfinite(*largest), SPT_ERROR_INVALID, "%s has a value that is not finite", name);
    return SPT_OK;
}

/* Leaves b_factor 0 if b is. */
static spt_status find_units(progress *p) {
    const spt_linear_system *system = p->system;
    const double smallest = spt_traits_of(p->shape.value_type).smallest;
    spt_solver_report *report = &p->log->report;
    double largest = 0;
    double norm = 0;
    SPT_TRY(system->x0 != NULL ? find_largest(p, "x0", system->x0, &largest) : SPT_OK);
    SPT_TRY(find_largest(p, "b", system->b, &largest));
    report->rhs_norm = 0;
    report->tolerance = system->settings.atol;
    if (largest > 0) {
        const int exponent = ilogb(fmin(fmax(largest, smallest), 1 / smallest));
        p->b_factor = ldexp(1, -exponent);
        p->x_exponent = exponent + system->exponent;
        SPT_TRY(find_residual(p, 1, NULL, p->solver->krylov.b, &norm));
        p->tolerance = fmax(system->settings.rtol * norm, system->settings.atol * p->b_factor);
        p->residual = norm;
        report->rhs_norm = norm / p->b_factor;
        report->tolerance = p->tolerance / p->b_factor;
    }
    return SPT_OK;
}

static spt_status give_zeros(const progress *p) {
    SPT_TRY(spt_log_add(p->log, 0, spt_now_us() - p->log->start_us));
    p->log->report.true_residual = 0;
    spt_log_end(p->log, SPT_SOLVE_CONVERGED, "%s", "");
    return spt_device_fill(p->a->device, p->system->x, 0,
                           p->a->rows * spt_value_bytes(p->shape.value_type));
}

static void begin_stage(progress *p, spt_stage stage) {
    spt_begin_stage(&p->escalation, stage, &p->system->settings, p->a->rows,
                    p->log->report.iterations, p->residual);
    p->ends_stage = false;
}

/* Factors may get BiCGSTAB and GMRES past a breakdown. */
static bool ends_stage(const progress *p) {
    return may_go_on(p) &&
           (p->ends_stage || (p->escalation.stage == SPT_STAGE_JACOBI && has_broken_down(p) &&
                              p->system->settings.method != SPT_CG));
}

/* CG's x is better than its start even where its residual is not. */
static spt_status advance(progress *p, double first_residual, int *count) {
    const spt_linear_system *system = p->system;
    const bool keeps_x = p->residual < first_residual || (system->settings.method == SPT_CG &&
                                                          p->escalation.stage == SPT_STAGE_JACOBI);
    spt_stage stage = SPT_STAGE_FINAL;
    SPT_TRY(system->advance(system->owner, &stage, count));
    SPT_TRY(keeps_x ? find_residual(p, 1, p->solver->x, p->solver->krylov.b, &p->residual)
                    : start_from_guess(p));
    begin_stage(p, stage);
    return refine(p, system->preconditioners[0]);
}

static spt_status solve(progress *p, int *used) {
    const spt_linear_system *system = p->system;
    int count = system->count;
    SPT_TRY(system->x0 != NULL ? start_from_guess(p) : SPT_OK);
    const double first_residual = p->residual;
    begin_stage(p, system->stage);
    SPT_TRY(refine(p, system->preconditioners[0]));
    while (ends_stage(p)) {
        SPT_TRY(advance(p, first_residual, &count));
    }
    begin_stage(p, SPT_STAGE_FINAL);
    while (*used + 1 < count && may_go_on(p) && has_broken_down(p)) {
        SPT_TRY(start_from_guess(p));
        SPT_TRY(refine(p, system->preconditioners[++*used]));
    }
    conclude(p);
    return spt_scale_by_power(p->a->device, p->shape, p->x_exponent, p->solver->x, system->x);
}

spt_status spt_linear_solve(spt_linear_solver *solver, const spt_linear_system *system,
                            spt_solve_log *log, int *used) {
    spt_operator *a = solver->krylov.a;
    progress p = {solver, system, log, a, .shape = SPT_VECTORS_INIT(a->types.vector, a->rows)};
    solver->krylov.tuning = system->tuning;
    *used = 0;
    spt_log_begin(log);
    SPT_TRY(find_units(&p));
    SPT_TRY(p.b_factor > 0 ? solve(&p, used) : give_zeros(&p));
    return spt_device_sync(a->device);
}
