/* The matrix as every suite hands it to a variant, and the values that replace its first ones. */
#ifndef SPT_HARNESS_CONFORMANCE_MATRIX_H
#define SPT_HARNESS_CONFORMANCE_MATRIX_H

#include "runtime/operators/operator.h"

/* Both on the device. Start from {0}. */
typedef struct spt_suite_matrix {
    spt_matrix kept;
    spt_matrix lent; /* the copy that a variant converts */
} spt_suite_matrix;

/* Release it even after a failure. */
spt_status spt_suite_matrix_upload(spt_device *device, const spt_matrix *host,
                                   spt_suite_matrix *matrix);
void spt_suite_matrix_release(spt_device *device, spt_suite_matrix *matrix);

/* Makes an operator for the problem with this matrix, and then spoils the arrays that it was made
 * from, so that a variant which still reads them is wrong. */
spt_status spt_suite_convert(spt_operator **op, const spt_variant *variant, spt_problem problem,
                             const spt_suite_matrix *matrix);

/* The same for an operation whose instances are no operators. */
spt_status spt_suite_instance(spt_instance **instance, const spt_variant *variant,
                              spt_problem problem, const spt_suite_matrix *matrix);

/* A seeded value for entry e that is no whole number, so that sums of them round. */
spt_number spt_draw_value(int64_t e);

/* Gives every other zero a minus sign, so that a kernel meets both kinds of stored zero. */
static inline spt_number spt_sign_zero(spt_number number, int64_t e) {
    number.re = number.re == 0 && e % 2 != 0 ? -0.0 : number.re;
    return number;
}

/* How far a row's sum of those may be off, relative to the sum of its terms' magnitudes. */
double spt_row_tolerance(const spt_matrix *host, int32_t row);

#endif
