/* Intel MKL, the baseline on a CPU wherever its module is found: the list of kernels, and SpMV's.
 */
#ifndef SPT_HARNESS_MKL_BASELINE_H
#define SPT_HARNESS_MKL_BASELINE_H

#include "harness/mkl/loader.h"
#include "kernels/operations/product.h"

/* Ends in NULL, at once if there is no module. Loads nothing, so a process may fork after it. */
const spt_kernel *const *spt_mkl_kernels(void);

/* With the module or without, since results from elsewhere may have the name. */
bool spt_mkl_has_kernel(const char *name);

#endif
