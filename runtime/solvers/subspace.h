/* An orthonormal basis S, with A S and the projection H = S'A S.
 *
 * New vectors are made orthonormal before they are multiplied, and old ones are only ever combined
 * by orthonormal coefficients. So no step magnifies the error in A S, however dependent the vectors
 * that were offered, and the projected eigenproblem is a standard one. */
#ifndef SPT_RUNTIME_SOLVERS_SUBSPACE_H
#define SPT_RUNTIME_SOLVERS_SUBSPACE_H

#include "kernels/dense/tall.h"
#include "runtime/operators/operator.h"

typedef struct spt_subspace {
    spt_operator *a;
    double factor; /* A stands for the operator times this power of two */
    spt_tall tall;
    spt_workspace host; /* only beside a GPU: for the small matrices */
    int size;
    char *basis;
    char *images; /* the columns after the first `size` of these two are the caller's to use */
    char *packed; /* an SpMM's operand; NULL if the operator takes only vectors */
    spt_small projection;
    bool is_finite; /* false once vectors were refused for Inf or NaN in them or their images */
    spt_small gram; /* these three are for work */
    spt_small coefficients;
    double *work;
} spt_subspace;

/* The columns of the row-major SpMM that multiplies so many vectors; 0 if SpMVs are faster. */
int spt_product_width(int vectors);

/* For `capacity` vectors, of which up to `block` come at a time. The memory is kept in `memory`. */
spt_status spt_subspace_open(spt_subspace *s, spt_workspace *memory, spt_operator *a,
                             bool takes_dense, int block, int capacity);

/* Also after a failure, or for a zeroed one. */
void spt_subspace_close(spt_subspace *s);

static inline void *spt_basis_vector(const spt_subspace *s, int at) {
    return spt_tall_column(&s->tall, s->basis, at);
}

static inline void *spt_basis_image(const spt_subspace *s, int at) {
    return spt_tall_column(&s->tall, s->images, at);
}

static inline double spt_rayleigh_quotient(const spt_subspace *s, int at) {
    return creal(spt_small_column(s->projection, at)[at]);
}

/* Sets the images of the `count` vectors after the basis, and spoils the images after those. */
spt_status spt_subspace_multiply(const spt_subspace *s, int count);

/* Adds what is new in the `count` vectors after the basis, whose sizes must be near 1. */
spt_status spt_subspace_extend(spt_subspace *s, int count);

/* Rayleigh-Ritz: the basis becomes the `count` lowest Ritz vectors. After them come the directions
 * in which those left the span of the first `count` vectors. */
spt_status spt_subspace_contract(spt_subspace *s, int count);

#endif
