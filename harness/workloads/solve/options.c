#include "harness/workloads/solve/options.h"

#include <stdio.h>

#include "kernels/operations/solve.h"
#include "runtime/solvers/preconditioners.h"

#define BLOCK_JACOBI "block-jacobi"

spt_status spt_name_preconditioner(const char *text, int block_size, spt_device_kind device,
                                   spt_variant_name *name) {
    SPT_CHECK(block_size == 0 || strcmp(text, BLOCK_JACOBI) == 0, SPT_ERROR_INVALID,
              "--block-size is for --preconditioner " BLOCK_JACOBI);
    *name = (spt_variant_name){"auto"};
    if (strcmp(text, name->text) != 0) {
        spt_variant variant;
        SPT_TRY(spt_preconditioner_parse(text, device, &variant));
        variant.parameters[0] = block_size > 0 ? block_size : variant.parameters[0];
        *name = spt_variant_format(&variant);
    }
    return SPT_OK;
}

/* Parameters follow the preconditioner as arguments, and a block size is always among them. */
void spt_solve_settings_format(const spt_solve_settings *s, const char *preconditioner,
                               const char *rhs, char text[SPT_SOLVE_ARGUMENTS_BYTES]) {
    char restart[24] = "";
    if (s->restart > 0) {
        (void)snprintf(restart, sizeof restart, ",restart=%d", s->restart);
    }
    (void)snprintf(text, SPT_SOLVE_ARGUMENTS_BYTES,
                   "method=%s%s,preconditioner=%s%s,rtol=%g,atol=%g,max_iterations=%d,rhs=%s",
                   spt_method_names[s->method], restart, preconditioner,
                   strcmp(preconditioner, BLOCK_JACOBI) == 0 ? ",block_size=4" : "", s->rtol,
                   s->atol, s->max_iterations, rhs);
    char *colon = strchr(text, ':');
    if (colon != NULL) {
        *colon = ',';
    }
}
