/* A solve's settings as a user spells them. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_OPTIONS_H
#define SPT_HARNESS_WORKLOADS_SOLVE_OPTIONS_H

#include "kernels/variant.h"
#include "runtime/solvers/settings.h"

enum { SPT_SOLVE_ARGUMENTS_BYTES = 384 };

/* The preconditioner's canonical name. `block_size` is 0, or block Jacobi's. */
spt_status spt_name_preconditioner(const char *text, int block_size, spt_device_kind device,
                                   spt_variant_name *name);

/* The canonical text of all that decides the iterates, for `op_args`. `rhs` names b. */
void spt_solve_settings_format(const spt_solve_settings *settings, const char *preconditioner,
                               const char *rhs, char text[SPT_SOLVE_ARGUMENTS_BYTES]);

#endif
