/* Small dense matrices on the host, and their Hermitian eigenproblem. They are column-major and
 * complex, whatever the type of the problem that they come from. Real ones give real results. */
#ifndef SPT_KERNELS_DENSE_HERMITIAN_H
#define SPT_KERNELS_DENSE_HERMITIAN_H

#include <complex.h>

#include "core/base.h"

typedef struct spt_small {
    double complex *values;
    int ld;
} spt_small;

static inline double complex *spt_small_column(spt_small m, int column) {
    return m.values + (int64_t)column * m.ld;
}

static inline double spt_squared_modulus(double complex a) {
    return creal(a) * creal(a) + cimag(a) * cimag(a);
}

/* x'y, where x is conjugated */
double complex spt_small_dot(int count, const double complex *x, const double complex *y);

/* y = y + alpha x */
void spt_small_axpy(int count, double complex alpha, const double complex *x, double complex *y);

void spt_small_scale(int count, double complex alpha, double complex *x);

/* The doubles of work for a matrix of this order. */
static inline int64_t spt_eigenvectors_work(int order) { return (int64_t)order * (order + 2); }

/* Orthonormal eigenvectors for the `count` lowest eigenvalues, in ascending order. `a` has both
 * triangles, is finite and of a size near 1, and is spoilt. */
void spt_lowest_eigenvectors(int order, spt_small a, int count, spt_small vectors, double *work);

#endif
