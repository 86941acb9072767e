/* A matrix of double precision, scaled to a unit diagonal and rounded to single precision.
 *
 * With S = |D|^-1/2, it is N = sign(D) S A S, which is similar to D^-1 A, and Hermitian if A is and
 * D has one sign. So p(D^-1 A) D^-1 r = S p(N) sign(D) S r, and a polynomial p can run wholly in
 * single precision, on half the bytes. Only r must then be of moderate size. */
#ifndef SPT_RUNTIME_SOLVERS_NARROWED_H
#define SPT_RUNTIME_SOLVERS_NARROWED_H

#include "runtime/operators/vectors.h"

typedef struct spt_narrowed {
    spt_matrix matrix; /* N */
    float *scales;     /* sign(D) S, over its largest element */
    double factor;     /* that element squared */
} spt_narrowed;

/* Takes its arrays from `memory`, and shares the pattern of `a`. */
spt_status spt_narrowed_open(spt_narrowed *n, spt_workspace *memory, spt_lifetime lifetime,
                             const spt_matrix *a);

/* Sets N from A's values. Spoils `rooms`, two vectors, and waits. A diagonal that spans too many
 * orders for single precision is SPT_ERROR_INVALID, and changes nothing. */
spt_status spt_narrowed_update(spt_narrowed *n, spt_device *device, const void *values,
                               const void *inverse_diagonal, void *const rooms[2],
                               spt_vector_scratch *scratch);

/* to = sign(D) S r, and to = alpha S z, but for factors that cancel. alpha is real. */
spt_status spt_narrow_vector(const spt_narrowed *n, spt_device *device, const void *r, void *to);
spt_status spt_widen_vector(const spt_narrowed *n, spt_device *device, double alpha, const void *z,
                            void *to);

#endif
