/* Estimating the largest eigenvalue of D^-1 A by a few steps of Lanczos's method. */
#ifndef SPT_RUNTIME_SOLVERS_LANCZOS_H
#define SPT_RUNTIME_SOLVERS_LANCZOS_H

#include "runtime/operators/vectors.h"

enum { SPT_LANCZOS_VECTORS = 3 };

/* For a Hermitian A whose diagonal has one sign, the estimate is a little too low. For any other it
 * is rough. It is always positive, and the same from run to run. Spoils `vectors`, and waits. */
spt_status spt_largest_eigenvalue(spt_operator *a, const void *inverse_diagonal,
                                  void *const vectors[SPT_LANCZOS_VECTORS],
                                  spt_vector_scratch *scratch, double *eigenvalue);

/* Fills `count` values on the device with numbers in [-1, 1) that follow from `seed`. */
spt_status spt_fill_randomly(spt_device *device, spt_value_type type, int64_t count, uint64_t seed,
                             void *values);

#endif
