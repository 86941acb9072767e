/* The steps are those of Jacobi-preconditioned CG, whose coefficients give Lanczos's tridiagonal
 * matrix. */
#include "runtime/solvers/lanczos.h"

#include <math.h>
#include <stdlib.h>

#include "runtime/operators/fused.h"
#include "runtime/solvers/lanczos_loops.h"

enum { STEPS = 12, BISECTIONS = 30 };

typedef struct tridiagonal {
    int size;
    double diagonal[STEPS];
    double squares[STEPS]; /* of the elements before the diagonal */
} tridiagonal;

spt_status spt_fill_randomly(spt_device *device, spt_value_type type, int64_t count, uint64_t seed,
                             void *values) {
    return draw_start_element(device, &(random_filling){type, seed, values}, count);
}

/* Whether all pivots of (bound I - T) are positive. */
static bool exceeds_eigenvalues(const tridiagonal *t, double bound) {
    double pivot = 1;
    for (int at = 0; at < t->size && pivot > 0; at++) {
        pivot = bound - t->diagonal[at] - t->squares[at] / pivot;
    }
    return pivot > 0;
}

/* The eigenvalues of D^-1 A have the mean 1, so the largest is no less. Those of T are positive, so
 * none is above their sum. */
static double largest_of(const tridiagonal *t) {
    double low = 1;
    double high = 1;
    for (int at = 0; at < t->size; at++) {
        high += t->diagonal[at];
    }
    for (int step = 0; step < BISECTIONS; step++) {
        const double middle = sqrt(low) * sqrt(high);
        *(exceeds_eigenvalues(t, middle) ? &high : &low) = middle;
    }
    return high;
}

static double real_part(const spt_operator *a, const spt_scalar *scalar) {
    return spt_value_get(a->types.vector, scalar, 0).re;
}

spt_status spt_largest_eigenvalue(spt_operator *a, const void *inverse_diagonal,
                                  void *const vectors[SPT_LANCZOS_VECTORS],
                                  spt_vector_scratch *scratch, double *eigenvalue) {
    void *r = vectors[0];
    void *p = vectors[1];
    void *q = vectors[2]; /* and D^-1 r */
    const spt_scalar *one = SPT_REAL(a, 1);
    tridiagonal t = {0};
    double rho = 0;
    double alpha = 1;
    SPT_TRY(spt_fill_randomly(a->device, a->types.vector, a->rows, 1, r));
    for (; t.size < spt_min(STEPS, a->rows); t.size++) {
        spt_scalar dot;
        SPT_TRY(SPT_ON_ROWS(a, scratch, AXY_DOTC, .scalars = {one}, .inputs = {inverse_diagonal, r},
                            .outputs = {q}, .result = &dot));
        const double beta = t.size > 0 ? real_part(a, &dot) / rho : 0;
        const double carried = beta / alpha;
        rho = real_part(a, &dot);
        SPT_TRY(SPT_ON_ROWS(a, NULL, AXPBY, .scalars = {one, SPT_REAL(a, beta)}, .inputs = {q, p},
                            .outputs = {p}));
        SPT_TRY(spt_operator_apply_fused(
            a, &(spt_operands){one, p, SPT_REAL(a, 0), q, SPT_VECTOR_SHAPE},
            &(spt_epilogue){.w = p, .dot = &dot}, scratch));
        t.squares[t.size] = carried / alpha;
        alpha = rho / real_part(a, &dot);
        t.diagonal[t.size] = 1 / alpha + carried;
        if (!(alpha > 0 && beta >= 0 && isfinite(alpha + t.diagonal[t.size] + t.squares[t.size]))) {
            break; /* the space is exhausted, or A is not definite */
        }
        SPT_TRY(SPT_ON_ROWS(a, NULL, AXPBY, .scalars = {SPT_REAL(a, -alpha), one}, .inputs = {q, r},
                            .outputs = {r}));
    }
    *eigenvalue = largest_of(&t);
    return SPT_OK;
}
