/* Holds a variant to every promise, on one pattern in one precision. */
#ifndef SPT_TESTS_KERNELS_PROMISES_H
#define SPT_TESTS_KERNELS_PROMISES_H

#include "kernels/instance.h"

/* The operands on a device, and the results that a plain loop on the host gives. */
typedef struct trial trial;

/* Uses only the matrix's pattern, which must outlive the trial. */
trial *trial_create(spt_device *device, const spt_matrix *pattern, spt_value_type type);
void trial_destroy(trial *t);

/* SPT_OK, SPT_ERROR_DECLINED, or another failure whose message names the broken promise. */
spt_status trial_run(trial *t, const spt_variant *variant, bool device_scalars);

#endif
