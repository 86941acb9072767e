/* With the interval's centre c and half width h, rho_0 = h / c and rho_k = 1 / (2 c / h - rho_k-1):
 *
 *     x_1   = D^-1 b / c
 *     x_k+1 = x_k + rho_k rho_k-1 (x_k - x_k-1) + (2 rho_k / h) D^-1 (b - A x_k)
 *
 * Each step is one product with an epilogue. */
#include "runtime/solvers/chebyshev.h"

#include "runtime/operators/fused.h"
#include "runtime/solvers/jacobi.h"
#include "runtime/solvers/lanczos.h"

/* The interval, in units of the estimate. Lanczos's is too low, and the polynomial grows beyond the
 * top. What lies under the bottom is left to a Krylov method or a coarser grid. */
static const double TOP = 1.1;
static const double BOTTOM = 1.1 / 30;

enum { JACOBI, PRODUCT, PARTS };

typedef struct chebyshev {
    spt_operator op;
    spt_operator *parts[PARTS]; /* without a product if `a` is lent */
    spt_operator *a;
    int degree;
    /* D^-1 over the largest eigenvalue of D^-1 A. So no scalar depends on the values, and a
     * captured graph follows an update. */
    void *diagonal;
    void *rooms[SPT_LANCZOS_VECTORS];
    spt_vector_scratch *scratch;
} chebyshev;

static spt_status estimate(chebyshev *c) {
    const void *inverse = spt_diagonal_of(c->parts[JACOBI]);
    double eigenvalue = 0;
    SPT_TRY(spt_largest_eigenvalue(c->a, inverse, c->rooms, c->scratch, &eigenvalue));
    return SPT_ON_ROWS(&c->op, NULL, SCAL, .scalars = {SPT_REAL(&c->op, 1 / eigenvalue)},
                       .inputs = {inverse}, .outputs = {c->diagonal});
}

static spt_status update_values(spt_operator *op, const void *values) {
    chebyshev *c = (chebyshev *)op;
    for (int at = 0; at < PARTS && c->parts[at] != NULL; at++) {
        SPT_TRY(spt_operator_update_values(c->parts[at], values));
    }
    return estimate(c);
}

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    const chebyshev *c = (chebyshev *)op;
    const spt_value_type type = op->types.vector;
    const spt_number alpha = spt_value_get(type, operands->alpha, 0);
    const double centre = (TOP + BOTTOM) / 2;
    const double half_width = (TOP - BOTTOM) / 2;
    const spt_scalar first = spt_scalar_of(type, alpha.re / centre, alpha.im / centre);
    const void *previous = NULL;
    void *x = c->rooms[0];
    SPT_TRY(SPT_ON_ROWS(op, NULL, AXY, .scalars = {&first}, .inputs = {c->diagonal, operands->x},
                        .outputs = {x}));
    double rho = half_width / centre;
    for (int step = 1; step < c->degree; step++) {
        const double next_rho = 1 / (2 * centre / half_width - rho);
        const double weight = 2 * next_rho / half_width;
        const spt_scalar beta = spt_scalar_of(type, weight * alpha.re, weight * alpha.im);
        void *next = step + 1 == c->degree ? operands->y : c->rooms[step % SPT_COUNT(c->rooms)];
        SPT_TRY(spt_operator_apply_fused(
            c->a, &(spt_operands){SPT_REAL(op, -weight), x, &beta, next, SPT_VECTOR_SHAPE},
            &(spt_epilogue){.b = operands->x,
                            .diagonal = c->diagonal,
                            .gamma = SPT_REAL(op, 1 + next_rho * rho),
                            .u = x,
                            .delta = SPT_REAL(op, -next_rho * rho),
                            .v = previous},
            NULL));
        previous = x;
        x = next;
        rho = next_rho;
    }
    return SPT_OK;
}

static spt_footprint footprint(const spt_operator *op) {
    return spt_footprint_of_pair(((const chebyshev *)op)->parts);
}

static void free_parts(spt_operator *op) {
    for (int at = 0; at < PARTS; at++) {
        spt_operator_destroy(((chebyshev *)op)->parts[at]);
    }
}

static spt_status make_jacobi(chebyshev *c, const spt_request *request) {
    const spt_problem *problem = &request->spec.problem;
    spt_request inner =
        spt_inner_request(request, problem->op, problem->arguments, &problem->matrix);
    spt_choice choice = {0};
    inner.spec.problem.lends_pattern = problem->lends_pattern;
    const spt_status status = spt_invert_blocks(&inner, &(spt_inversion){.size = 1}, NULL, &choice);
    c->parts[JACOBI] = choice.op;
    return status;
}

static spt_status make(const spt_request *request, const spt_inversion *how,
                       const spt_profile *profile, spt_choice *choice) {
    static const spt_operator_methods methods = {
        .apply = apply, .update_values = update_values, .footprint = footprint, .free = free_parts};
    const spt_matrix *a = &request->spec.problem.matrix;
    SPT_TRY(spt_start_inverse(request, &methods, sizeof(chebyshev), choice));
    chebyshev *c = (chebyshev *)choice->op;
    c->degree = how->size;
    SPT_TRY(make_jacobi(c, request));
    if (how->product == NULL || how->storage != SPT_STORE_AS_GIVEN) {
        SPT_TRY(spt_choose_product(request, a, how->storage, profile, choice, &c->parts[PRODUCT]));
        c->a = c->parts[PRODUCT];
    } else {
        c->a = how->product;
        choice->source = "rule";
    }
    const int64_t bytes = a->rows * spt_value_bytes(a->type);
    SPT_TRY(spt_take_bytes(&c->op.memory, SPT_KEPT, (void *)&c->diagonal, bytes));
    for (int at = 0; at < SPT_COUNT(c->rooms); at++) {
        SPT_TRY(spt_take_bytes(&c->op.memory, SPT_KEPT, (void *)&c->rooms[at], bytes));
    }
    SPT_TRY(spt_take_vector_scratch(&c->op.memory, SPT_KEPT, &c->scratch));
    return estimate(c);
}

spt_status spt_invert_by_chebyshev(const spt_request *request, const spt_inversion *how,
                                   const spt_profile *profile, spt_choice *choice) {
    return spt_make_inverse(make, request, how, profile, choice);
}
