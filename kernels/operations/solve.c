#include "kernels/operations/solve.h"

#include <string.h>

#include "kernels/kernel.h"

const char *const spt_method_names[] = {"cg", "bicgstab", "gmres", "lobpcg", NULL};

/* IC and Chebyshev need a Hermitian definite matrix, on which ILU only repeats IC's factors. */
static bool suits(const spt_variant *variant, const spt_arguments *arguments) {
    const char *format = variant->kernel->format;
    return spt_needs_hermitian((spt_method)arguments->values[SPT_METHOD_ARGUMENT])
               ? strcmp(format, "ilu0") != 0
               : strcmp(format, "ic0") != 0 && strcmp(format, "chebyshev") != 0;
}

const spt_operation spt_solve_operations[1] = {
    {.name = "solve",
     .family = "solve",
     .arguments[SPT_METHOD_ARGUMENT] = {"method", spt_method_names, true},
     .has_matrix = true,
     .suits = suits}};
