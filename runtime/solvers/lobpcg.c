#include "runtime/solvers/lobpcg.h"

#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "runtime/operators/loops.h"
#include "runtime/solvers/jacobi.h"
#include "runtime/solvers/lanczos.h"
#include "runtime/solvers/lobpcg_loops.h"

enum {
    /* Rounding x leaves a residual of about one rounding of |A|. This many can be relied on. */
    FLOOR_ROUNDINGS = 32,
    /* The iterations after which A S is computed afresh, since its recurrence drifts. */
    REFRESH_EVERY = 50,
    /* The checks in a row that may find nothing gained, before it gives up. */
    MAX_SETBACKS = 3,
    /* A vector whose largest element is within so many binades of 1 needs no scaling. */
    SAFE_EXPONENT = 16,
    /* Ritz vectors beyond the wanted ones, which get no residual of their own. They cost about what
     * they save, but keep the last pair from crawling where the next eigenvalue is close. */
    GUARDS = 2
};

/* Of |A - A'| to |A|. The limit leaves room for a callback that is not exact. */
static const double MAX_ASYMMETRY = 1e-3;

/* A check that leaves more of the least residual so far than this is a setback. */
static const double MIN_PROGRESS = 0.7;

/* Jacobi's shift is this much more than it must be, so that it seldom changes. */
static const double SHIFT_MARGIN = 1.05;

/* Values are in the units of the subspace's A, whose size is near 1. */
typedef struct progress {
    spt_eigensolver *solver;
    spt_subspace *space;
    const spt_eigenproblem *problem;
    spt_solve_log *log;
    spt_vectors shape;
    int exponent; /* the caller's values are 2^exponent times these */
    int used;     /* the preconditioner's place */
    uint64_t seed;
    double norm;      /* of A, from below */
    double small_row; /* the size of the smaller rows of A */
    double asymmetry;
    double shift; /* of the solver's weights; negative until they are set */

    double values[SPT_MAX_EIGENVALUES];
    double residuals[SPT_MAX_EIGENVALUES];
    double worst; /* of those */
    double scale; /* what rtol is relative to */
    double tolerance;
    double aim;    /* the share of the tolerance at which a pair rests */
    bool is_fresh; /* the residuals are from a product by X itself */

    double least; /* of the fresh `worst` */
    int setbacks; /* in a row */
    int idle;     /* iterations in a row that added no vector */
} progress;

int spt_lobpcg_dense_cols(int wanted) { return spt_product_width(wanted); }

spt_status spt_lobpcg_open(spt_eigensolver *solver, spt_workspace *memory, spt_operator *a,
                           bool takes_dense, int wanted) {
    SPT_CHECK(wanted <= a->rows, SPT_ERROR_INVALID,
              "eigenvalues is %d, but the matrix has only %d rows", wanted, a->rows);
    solver->wanted = wanted;
    solver->block = (int)spt_min(wanted + GUARDS, a->rows);
    takes_dense = takes_dense && spt_lobpcg_dense_cols(wanted) > 0;
    SPT_TRY(spt_subspace_open(&solver->space, memory, a, takes_dense, solver->block,
                              3 * solver->block));
    SPT_TRY(spt_take_vector_scratch(memory, SPT_KEPT, &solver->scratch));
    return spt_tall_take(&solver->space.tall, memory, 1, &solver->weights);
}

static double floor_of(const progress *p) {
    return FLOOR_ROUNDINGS * spt_unit_roundoff(p->shape.value_type) * p->norm;
}

/* The least scale, at which eigenvalues near 0 converge too. A few huge rows, such as those of a
 * penalty for a boundary condition, must not raise it: their rounding would cover all the lowest
 * eigenvalues, and any vector would pass. */
static double least_scale(const progress *p, double rtol) {
    const double roundoff = spt_unit_roundoff(p->shape.value_type);
    const double size = fmin(p->norm, p->small_row / sqrt(roundoff));
    return size * fmin(1, FLOOR_ROUNDINGS * roundoff / rtol);
}

static spt_status fill_randomly(progress *p, int first, int last) {
    for (int at = first; at < last; at++) {
        SPT_TRY(spt_fill_randomly(p->space->a->device, p->shape.value_type, p->shape.length,
                                  spt_mix(p->seed++), spt_basis_vector(p->space, at)));
    }
    return SPT_OK;
}

/* Gives the largest element that it had. */
static spt_status bring_near_one(const progress *p, void *vector, double *largest) {
    spt_device *device = p->space->a->device;
    SPT_TRY(spt_largest_of(device, p->shape, p->solver->scratch, vector, largest));
    const int exponent = *largest > 0 && isfinite(*largest) ? ilogb(*largest) : 0;
    return abs(exponent) > SAFE_EXPONENT
               ? spt_scale_by_power(device, p->shape, -exponent, vector, vector)
               : SPT_OK;
}

/* Finds A's units, its size and its asymmetry from two random vectors u and v. On average, |A u|
 * and |u'A v - (A u)'v| are in the same ratio as the Frobenius norms of A and A - A'. */
static spt_status probe(progress *p) {
    spt_subspace *s = p->space;
    const spt_columns vectors = {s->basis, 2};
    const spt_columns images = {s->images, 2};
    const double smallest = spt_traits_of(p->shape.value_type).smallest;
    double complex g[4];
    double largest = 0;
    s->factor = 1;
    SPT_TRY(fill_randomly(p, 0, 2));
    SPT_TRY(spt_subspace_multiply(s, 1));
    SPT_TRY(spt_largest_of(s->a->device, p->shape, p->solver->scratch, s->images, &largest));
    const int exponent = largest > 0 ? ilogb(fmin(fmax(largest, smallest), 1 / smallest)) : 0;
    s->factor = ldexp(1, -exponent);
    p->exponent = exponent - p->problem->exponent;
    SPT_TRY(spt_subspace_multiply(s, 2));
    SPT_TRY(spt_tall_gram(&s->tall, images, images, (spt_small){g, 2}));
    const double size = sqrt(creal(g[0] + g[3]));
    SPT_CHECK(isfinite(size), SPT_ERROR_INVALID, "a product by the matrix is not finite");
    SPT_TRY(spt_tall_gram(&s->tall, vectors, vectors, (spt_small){g, 2}));
    p->norm = size / sqrt(creal(g[0] + g[3]));
    SPT_TRY(spt_tall_gram(&s->tall, vectors, images, (spt_small){g, 2}));
    p->asymmetry = size > 0 ? (cabs(g[1] - conj(g[2])) + fabs(cimag(g[0]))) / size : 0;
    SPT_CHECK(p->asymmetry <= MAX_ASYMMETRY, SPT_ERROR_INVALID,
              "the matrix is not Hermitian, as LOBPCG needs; if it holds only one triangle, say so "
              "in the options");
    return spt_lowest_decile_of(s->a->device, p->shape, s->images, s->basis, &p->small_row);
}

static int64_t row_stride(const spt_dense *m) { return m->order == SPT_ROW_MAJOR ? m->ld : 1; }

static void *column_in(const progress *p, const spt_dense *m, int64_t column) {
    const int64_t place = m->order == SPT_ROW_MAJOR ? column : column * m->ld;
    return (char *)m->values + place * spt_value_bytes(p->shape.value_type);
}

/* Random vectors stand in for those that the guess lacks, or that depend on the others. */
static spt_status start(progress *p) {
    enum { MAX_DRAWS = 8 };
    spt_subspace *s = p->space;
    const spt_dense *x0 = p->problem->x0;
    const int block = p->solver->block;
    for (int j = 0; x0 != NULL && j < x0->cols; j++) {
        void *x = spt_basis_vector(s, j);
        double largest = 0;
        const column_taking taking = {p->shape.value_type, false, column_in(p, x0, j),
                                      row_stride(x0), x};
        SPT_TRY(take_column(s->a->device, &taking, x0->rows));
        SPT_TRY(bring_near_one(p, x, &largest));
        SPT_CHECK(isfinite(largest), SPT_ERROR_INVALID, "x0 has a value that is not finite");
    }
    SPT_TRY(x0 != NULL ? spt_subspace_extend(s, (int)x0->cols) : SPT_OK);
    for (int draw = 0; draw < MAX_DRAWS && s->size < block; draw++) {
        SPT_TRY(fill_randomly(p, s->size, block));
        SPT_TRY(spt_subspace_extend(s, block - s->size));
    }
    SPT_CHECK(s->size == block, SPT_ERROR_INVALID, "a product by the matrix is not finite");
    return spt_subspace_contract(s, block);
}

/* Leaves the residuals after the basis's images. Rounding may not put equal values out of order. */
static spt_status find_residuals(progress *p) {
    const spt_subspace *s = p->space;
    const spt_solve_settings *settings = &p->problem->settings;
    const int wanted = p->solver->wanted;
    p->worst = 0;
    for (int j = 0; j < wanted; j++) {
        spt_scalar norm;
        p->values[j] = fmax(spt_rayleigh_quotient(s, j), j > 0 ? p->values[j - 1] : -INFINITY);
        SPT_TRY(SPT_ON_ROWS(s->a, p->solver->scratch, AXPBY_NRM2,
                            .scalars = {SPT_REAL(s->a, 1), SPT_REAL(s->a, -p->values[j])},
                            .inputs = {spt_basis_image(s, j), spt_basis_vector(s, j)},
                            .outputs = {spt_basis_image(s, s->size + j)}, .result = &norm));
        p->residuals[j] = spt_value_get(spt_traits_of(p->shape.value_type).real, &norm, 0).re;
        p->worst = fmax(p->worst, p->residuals[j]);
    }
    p->scale = fmax(fabs(p->values[0]), fabs(p->values[wanted - 1]));
    if (settings->rtol > 0) {
        p->scale = fmax(p->scale, least_scale(p, settings->rtol));
    }
    p->tolerance = fmax(settings->rtol * p->scale, ldexp(settings->atol, -p->exponent));
    return SPT_OK;
}

/* Makes X and P orthonormal again, and multiplies them. */
static spt_status refresh(progress *p) {
    spt_subspace *s = p->space;
    const int block = p->solver->block;
    const int directions = s->size - block;
    s->size = 0;
    SPT_TRY(spt_subspace_extend(s, block));
    SPT_CHECK(s->size == block, SPT_ERROR_INVALID, "a product by the matrix is not finite");
    SPT_TRY(spt_subspace_extend(s, directions));
    p->is_fresh = true;
    return find_residuals(p);
}

static bool has_converged(const progress *p) { return p->is_fresh && p->worst <= p->tolerance; }

/* Finds the residuals, and finds them afresh if anything is to be concluded from them. */
static spt_status check(progress *p, int64_t iteration) {
    const spt_solve_settings *settings = &p->problem->settings;
    p->is_fresh = false;
    SPT_TRY(find_residuals(p));
    const bool seems_done = p->worst <= p->aim * p->tolerance;
    if (seems_done || iteration == settings->max_iterations ||
        iteration % REFRESH_EVERY == REFRESH_EVERY - 1) {
        SPT_TRY(refresh(p));
        const bool is_stuck = seems_done || p->worst <= floor_of(p);
        p->setbacks = is_stuck && p->worst > MIN_PROGRESS * p->least ? p->setbacks + 1 : 0;
        p->least = fmin(p->least, p->worst);
        p->aim = seems_done ? 0.5 : p->aim;
    }
    return spt_log_add(p->log, ldexp(p->worst, p->exponent), spt_now_us() - p->log->start_us);
}

/* D^-1 does not suit a matrix that has negative eigenvalues. This gives (D + shift)^-1 instead,
 * with a shift that outweighs the lowest Ritz value and the lowest element of D. */
static spt_status shift_jacobi(progress *p, const void *inverse) {
    spt_device *device = p->space->a->device;
    jacobi_shift s = {p->shape.value_type, p->space->factor, 0, inverse, p->solver->weights};
    const double needed = fmax(-p->values[0], 0);
    double lowest = 0;
    if (needed <= p->shift) {
        return SPT_OK;
    }
    SPT_TRY(write_negative_part(device, &s, p->shape.length));
    SPT_TRY(spt_largest_of(device, p->shape, p->solver->scratch, s.weights, &lowest));
    s.shift = p->shift = SHIFT_MARGIN * fmax(needed, lowest);
    return write_shifted_inverse(device, &s, p->shape.length);
}

static spt_status precondition(progress *p, const void *r, void *w) {
    spt_operator *a = p->space->a;
    spt_operator *m = p->problem->preconditioners[p->used];
    const void *inverse_diagonal = spt_diagonal_of(m);
    double largest = 0;
    if (inverse_diagonal != NULL) {
        SPT_TRY(shift_jacobi(p, inverse_diagonal));
        SPT_TRY(SPT_ON_ROWS(a, NULL, AXY, .scalars = {SPT_REAL(a, 1)},
                            .inputs = {p->solver->weights, r}, .outputs = {w}));
    } else if (m != NULL) {
        SPT_TRY(spt_operator_apply(
            m, &(spt_operands){SPT_REAL(a, 1), r, SPT_REAL(a, 0), w, SPT_VECTOR_SHAPE}));
    } else {
        SPT_TRY(spt_scale_by_power(a->device, p->shape, 0, r, w));
    }
    return bring_near_one(p, w, &largest);
}

static spt_status iterate(progress *p) {
    spt_subspace *s = p->space;
    const int before = s->size;
    int count = 0;
    for (int j = 0; j < p->solver->wanted; j++) {
        if (p->residuals[j] > p->aim * p->tolerance) {
            SPT_TRY(precondition(p, spt_basis_image(s, before + j),
                                 spt_basis_vector(s, before + count)));
            count++;
        }
    }
    s->is_finite = true;
    SPT_TRY(spt_subspace_extend(s, count));
    p->log->report.products += s->size - before;
    p->idle = s->size > before ? 0 : p->idle + 1;
    for (int at = 0; at < s->size; at++) {
        p->norm = fmax(p->norm, fabs(spt_rayleigh_quotient(s, at)));
    }
    return spt_subspace_contract(s, p->solver->block);
}

static bool is_indefinite(const progress *p) { return p->values[0] < -floor_of(p); }

/* Whether the preconditioner stands for A's inverse, which leads to the eigenvalues nearest 0. */
static bool inverts(const progress *p) {
    const spt_operator *m = p->problem->preconditioners[p->used];
    return m != NULL && spt_diagonal_of(m) == NULL;
}

/* With no new vector, one iteration still uses up P. */
static bool is_exhausted(const progress *p) { return p->idle > 1; }

static bool goes_on(progress *p) {
    const spt_solve_settings *settings = &p->problem->settings;
    if (p->log->is_stopped || p->log->report.iterations >= settings->max_iterations) {
        return false;
    }
    if (has_converged(p) || p->setbacks >= MAX_SETBACKS) {
        return spt_is_fixed_work(settings);
    }
    const bool has_failed = is_exhausted(p) && p->worst > floor_of(p);
    if (p->used + 1 < p->problem->count && (has_failed || (is_indefinite(p) && inverts(p)))) {
        p->used++;
        p->idle = 0;
    }
    return !is_exhausted(p) || (spt_is_fixed_work(settings) && !has_failed);
}

static const char *hint_of(const progress *p) {
    if (p->asymmetry > FLOOR_ROUNDINGS * FLOOR_ROUNDINGS * spt_unit_roundoff(p->shape.value_type)) {
        return "; the matrix is not quite Hermitian";
    }
    return is_indefinite(p) && inverts(p)
               ? "; the matrix has negative eigenvalues, which the preconditioner may not suit"
               : "";
}

static void conclude(const progress *p) {
    const spt_solve_settings *settings = &p->problem->settings;
    spt_solve_log *log = p->log;
    log->report.rhs_norm = ldexp(p->scale, p->exponent);
    log->report.tolerance = fmax(ldexp(settings->rtol * p->scale, p->exponent), settings->atol);
    log->report.true_residual = ldexp(p->worst, p->exponent);
    if (!isfinite(log->report.rhs_norm)) {
        spt_log_end(log, SPT_SOLVE_BREAKDOWN, "an eigenvalue overflowed");
    } else if (has_converged(p)) {
        spt_log_end(log, SPT_SOLVE_CONVERGED, "%s", "");
    } else if (log->is_stopped) {
        spt_log_end(log, SPT_SOLVE_NOT_CONVERGED, "the monitor stopped it");
    } else if (log->report.iterations >= settings->max_iterations) {
        spt_log_end(log, SPT_SOLVE_NOT_CONVERGED, "reached the limit of %d iterations%s",
                    settings->max_iterations, hint_of(p));
    } else if (is_exhausted(p) && p->worst > floor_of(p)) {
        spt_log_end(log, SPT_SOLVE_BREAKDOWN, "%s%s",
                    p->space->is_finite ? "the preconditioned residuals add no new direction"
                                        : "a value overflowed or is not a number",
                    hint_of(p));
    } else {
        spt_log_end(
            log, SPT_SOLVE_INACCURATE,
            "the tolerance is %.3g, but the worst residual stays at %.3g: %s cannot reach it%s",
            log->report.tolerance, log->report.true_residual, spt_value_type_name(settings->type),
            hint_of(p));
    }
}

static spt_status give_pairs(const progress *p, double *eigenvalues) {
    spt_device *device = p->space->a->device;
    const spt_dense *x = p->problem->x;
    for (int j = 0; j < p->solver->wanted; j++) {
        eigenvalues[j] = ldexp(p->values[j], p->exponent);
    }
    for (int j = 0; x != NULL && j < p->solver->wanted; j++) {
        const column_update copy = {.type = p->shape.value_type,
                                    .alpha = {1, 0},
                                    .product = spt_basis_vector(p->space, j),
                                    .column = column_in(p, x, j),
                                    .stride = row_stride(x)};
        SPT_TRY(update_column(device, &copy, x->rows));
    }
    return spt_device_sync(device);
}

spt_status spt_lobpcg_solve(spt_eigensolver *solver, const spt_eigenproblem *problem,
                            double *eigenvalues, spt_solve_log *log, int *used) {
    spt_subspace *s = &solver->space;
    progress p = {solver,
                  s,
                  problem,
                  log,
                  .shape = SPT_VECTORS_INIT(s->tall.type, s->tall.rows),
                  .shift = -1,
                  .aim = 1,
                  .least = INFINITY};
    s->size = 0;
    spt_log_begin(log);
    SPT_TRY(probe(&p));
    SPT_TRY(start(&p));
    SPT_TRY(check(&p, 0));
    while (goes_on(&p)) {
        SPT_TRY(iterate(&p));
        SPT_TRY(check(&p, log->report.iterations + 1));
    }
    SPT_TRY(p.is_fresh ? SPT_OK : refresh(&p));
    conclude(&p);
    *used = p.used;
    return give_pairs(&p, eigenvalues);
}
