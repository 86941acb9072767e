/* Checking a caller's options and enums. */
#ifndef SPT_RUNTIME_API_ARGUMENTS_H
#define SPT_RUNTIME_API_ARGUMENTS_H

#include "core/status.h"

/* Checks `given`, which may be NULL or from another version of the header, and fills in the
 * defaults for what it lacks. */
spt_status spt_options_read(const spt_options *given, spt_options *options);
spt_status spt_inverse_options_read(const spt_inverse_options *given, spt_inverse_options *solve);
spt_status spt_solver_options_read(const spt_solver_options *given, spt_solver_options *options);
spt_status spt_spgemm_options_read(const spt_spgemm_options *given, spt_spgemm_options *options);
spt_status spt_epilogue_read(const spt_epilogue *given, spt_epilogue *epilogue);

spt_status spt_check_tolerances(double rtol, double atol, int max_iterations);

/* These refuse a number that is not one of the enum's. */
spt_status spt_check_transpose(const char *name, spt_transpose transpose);
spt_status spt_check_order(const char *name, spt_order order);

#endif
