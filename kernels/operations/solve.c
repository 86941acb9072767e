#include "kernels/operations/solve.h"

const char *const spt_method_names[] = {"cg", "bicgstab", "gmres", "lobpcg", NULL};

const spt_operation spt_solve_operations[1] = {
    {.name = "solve",
     .family = "solve",
     .arguments[SPT_METHOD_ARGUMENT] = {"method", spt_method_names, true},
     .has_matrix = true}};
