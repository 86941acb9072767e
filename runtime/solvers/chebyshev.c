/* With the interval's centre c and half width h, rho_0 = h / c and rho_k = 1 / (2 c / h - rho_k-1):
 *
 *     x_1   = D^-1 b / c
 *     x_k+1 = x_k + rho_k rho_k-1 (x_k - x_k-1) + (2 rho_k / h) D^-1 (b - A x_k)
 *
 * Each step is one product with an epilogue. */
#include "runtime/solvers/chebyshev.h"

#include "core/storage.h"
#include "runtime/operators/fused.h"
#include "runtime/solvers/jacobi.h"
#include "runtime/solvers/lanczos.h"
#include "runtime/solvers/narrowed.h"

/* The interval, in units of the estimate. Lanczos's is too low, and the polynomial grows beyond the
 * top. What lies under the bottom is left to a Krylov method or a coarser grid. */
static const double TOP = 1.1;
enum { SMOOTHING_RATIO = 30 };

/* For a Krylov method, the ratio grows as the degree squared. The polynomial then saves nearly as
 * many iterations as its degree, and still keeps the interval well away from 0. */
enum { RATIO_FOR_A_SQUARE = 3 };

enum { JACOBI, PRODUCT, PARTS };

typedef struct chebyshev {
    spt_operator op;
    spt_operator *parts[PARTS]; /* without a product if `a` is lent */
    spt_operator *a;            /* by A, or by the narrowed matrix */
    int degree;
    double bottom;
    /* D^-1 over the largest eigenvalue of D^-1 A. So no scalar depends on the values, and a
     * captured graph follows an update. With a narrowed matrix, it is b instead. */
    void *diagonal;
    spt_narrowed narrowed; /* if it has scales */
    double eigenvalue;
    void *rooms[SPT_LANCZOS_VECTORS];
    spt_vector_scratch *scratch;
} chebyshev;

static bool is_narrowed(const chebyshev *c) { return c->narrowed.scales != NULL; }

static spt_status narrow(chebyshev *c, const void *values) {
    return spt_narrowed_update(&c->narrowed, c->op.device, values,
                               spt_diagonal_of(c->parts[JACOBI]), c->rooms, c->scratch);
}

static spt_status estimate(chebyshev *c) {
    const void *inverse = spt_diagonal_of(c->parts[JACOBI]);
    if (is_narrowed(c)) {
        SPT_TRY(SPT_ON_ROWS(c->a, NULL, FILL, .scalars = {SPT_REAL(c->a, 1)},
                            .outputs = {c->diagonal}));
        return spt_largest_eigenvalue(c->a, c->diagonal, c->rooms, c->scratch, &c->eigenvalue);
    }
    SPT_TRY(spt_largest_eigenvalue(c->a, inverse, c->rooms, c->scratch, &c->eigenvalue));
    return SPT_ON_ROWS(c->a, NULL, SCAL, .scalars = {SPT_REAL(c->a, 1 / c->eigenvalue)},
                       .inputs = {inverse}, .outputs = {c->diagonal});
}

static spt_status update_values(spt_operator *op, const void *values) {
    chebyshev *c = (chebyshev *)op;
    SPT_TRY(spt_operator_update_values(c->parts[JACOBI], values));
    if (is_narrowed(c)) {
        SPT_TRY(narrow(c, values));
        values = c->narrowed.matrix.values;
    }
    SPT_TRY(c->parts[PRODUCT] != NULL ? spt_operator_update_values(c->parts[PRODUCT], values)
                                      : SPT_OK);
    return estimate(c);
}

/* An iterate is a multiple of a vector, so that x_1 needs no pass where D is 1. */
typedef struct iterate {
    const void *vector;
    double factor;
} iterate;

/* The steps after x_1, for alpha b, with `unit` times `diagonal` as D^-1. The last writes y. */
typedef struct recurrence {
    spt_number alpha;
    const void *b;
    const void *diagonal;
    double unit;
    void *y;
} recurrence;

static spt_status take_steps(const chebyshev *c, const recurrence *r, iterate x) {
    spt_operator *a = c->a;
    const double centre = (TOP + c->bottom) / 2;
    const double half_width = (TOP - c->bottom) / 2;
    iterate previous = {NULL, 0};
    double rho = half_width / centre;
    for (int step = 1; step < c->degree; step++) {
        const double next_rho = 1 / (2 * centre / half_width - rho);
        const double weight = 2 * next_rho / half_width * r->unit;
        const spt_scalar beta =
            spt_scalar_of(a->types.vector, weight * r->alpha.re, weight * r->alpha.im);
        void *next = step + 1 == c->degree ? r->y : c->rooms[step % SPT_COUNT(c->rooms)];
        SPT_TRY(spt_operator_apply_fused(
            a,
            &(spt_operands){SPT_REAL(a, -weight * x.factor), x.vector, &beta, next,
                            SPT_VECTOR_SHAPE},
            &(spt_epilogue){.b = r->b,
                            .diagonal = r->diagonal,
                            .gamma = SPT_REAL(a, (1 + next_rho * rho) * x.factor),
                            .u = x.vector,
                            .delta = SPT_REAL(a, -next_rho * rho * previous.factor),
                            .v = previous.vector},
            NULL));
        previous = x;
        x = (iterate){next, 1};
        rho = next_rho;
    }
    return SPT_OK;
}

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    const chebyshev *c = (chebyshev *)op;
    const spt_number alpha = spt_value_get(op->types.vector, operands->alpha, 0);
    const double centre = (TOP + c->bottom) / 2;
    if (is_narrowed(c)) {
        const recurrence r = {{1, 0},
                              c->diagonal,
                              NULL,
                              1 / c->eigenvalue,
                              c->rooms[(c->degree - 1) % SPT_COUNT(c->rooms)]};
        SPT_TRY(spt_narrow_vector(&c->narrowed, op->device, operands->x, c->diagonal));
        SPT_TRY(take_steps(c, &r, (iterate){r.b, r.unit / centre}));
        return spt_widen_vector(&c->narrowed, op->device, alpha.re, r.y, operands->y);
    }
    const spt_scalar first = spt_scalar_of(op->types.vector, alpha.re / centre, alpha.im / centre);
    SPT_TRY(SPT_ON_ROWS(op, NULL, AXY, .scalars = {&first}, .inputs = {c->diagonal, operands->x},
                        .outputs = {c->rooms[0]}));
    return take_steps(c, &(recurrence){alpha, operands->x, c->diagonal, 1, operands->y},
                      (iterate){c->rooms[0], 1});
}

static spt_footprint footprint(const spt_operator *op) {
    return spt_footprint_of_pair(((const chebyshev *)op)->parts);
}

static void free_parts(spt_operator *op) {
    for (int at = 0; at < PARTS; at++) {
        spt_operator_destroy(((chebyshev *)op)->parts[at]);
    }
}

/* It borrows the pattern of `a`. */
static spt_status make_jacobi(chebyshev *c, const spt_request *request, const spt_matrix *a) {
    const spt_problem *problem = &request->spec.problem;
    spt_request inner = spt_inner_request(request, problem->op, problem->arguments, a);
    spt_choice choice = {0};
    inner.spec.problem.lends_pattern = true;
    const spt_status status = spt_invert_blocks(&inner, &(spt_inversion){.size = 1}, NULL, &choice);
    c->parts[JACOBI] = choice.op;
    return status;
}

static spt_status take_vectors(chebyshev *c, int64_t bytes) {
    SPT_TRY(spt_take_bytes(&c->op.memory, SPT_KEPT, (void *)&c->diagonal, bytes));
    for (int at = 0; at < SPT_COUNT(c->rooms); at++) {
        SPT_TRY(spt_take_bytes(&c->op.memory, SPT_KEPT, (void *)&c->rooms[at], bytes));
    }
    return spt_take_vector_scratch(&c->op.memory, SPT_KEPT, &c->scratch);
}

static spt_status make(const spt_request *request, const spt_inversion *how,
                       const spt_profile *profile, spt_choice *choice) {
    static const spt_operator_methods methods = {
        .apply = apply, .update_values = update_values, .footprint = footprint, .free = free_parts};
    const spt_problem *problem = &request->spec.problem;
    const bool rounds = spt_storage_rounds(how->storage, problem->matrix.type);
    const bool narrows = rounds && how->serves_hermitian_method && problem->matrix.rows > 0;
    const int ratio = how->serves_hermitian_method ? RATIO_FOR_A_SQUARE * how->size * how->size : 0;
    spt_matrix a = problem->matrix;
    SPT_TRY(spt_start_inverse(request, &methods, sizeof(chebyshev), choice));
    chebyshev *c = (chebyshev *)choice->op;
    c->degree = how->size;
    c->bottom = TOP / (double)spt_max(ratio, SMOOTHING_RATIO);
    SPT_TRY(spt_keep_pattern(&c->op.memory, problem, &a));
    SPT_TRY(make_jacobi(c, request, &a));
    SPT_TRY(take_vectors(c, a.rows * spt_value_bytes(a.type) / (narrows ? 2 : 1)));
    if (narrows) {
        SPT_TRY(spt_narrowed_open(&c->narrowed, &c->op.memory,
                                  problem->constant_values ? SPT_SCRATCH : SPT_KEPT, &a));
        SPT_TRY(narrow(c, a.values));
        a = c->narrowed.matrix;
    }
    c->a = how->product;
    if (how->product == NULL || rounds) {
        spt_request steps = *request;
        steps.options.expected_calls =
            spt_min(steps.options.expected_calls, INT32_MAX) * (how->size - 1);
        SPT_TRY(spt_choose_product(&steps, &a, how->storage, profile, choice, &c->parts[PRODUCT]));
        c->a = c->parts[PRODUCT];
    } else {
        choice->source = "rule";
    }
    return estimate(c);
}

spt_status spt_invert_by_chebyshev(const spt_request *request, const spt_inversion *how,
                                   const spt_profile *profile, spt_choice *choice) {
    return spt_make_inverse(make, request, how, profile, choice);
}
