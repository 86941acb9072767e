#include "harness/workloads/solve/variants.h"

#include <stdio.h>

#include "kernels/operations/solve.h"
#include "runtime/solvers/preconditioners.h"

/* Its format is its preconditioner. */
#define BASELINE(on, word)                                                                         \
    {.name = SPT_BASELINE_PREFIX word,                                                             \
     .format = (word),                                                                             \
     .summary = "the preconditioner " word ", in the baseline's solver",                           \
     .caveat = "it is a baseline",                                                                 \
     .op = SPT_SOLVE,                                                                              \
     .device = (on),                                                                               \
     .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_TIMED_ONLY}

static const spt_kernel on_cpu[] = {BASELINE(SPT_CPU, "ic0"), BASELINE(SPT_CPU, "ilu0"),
                                    BASELINE(SPT_CPU, "jacobi"), BASELINE(SPT_CPU, "none")};
static const spt_kernel on_gpu[] = {BASELINE(SPT_CUDA, "jacobi"), BASELINE(SPT_CUDA, "ic0"),
                                    BASELINE(SPT_CUDA, "ilu0"), BASELINE(SPT_CUDA, "none")};

const spt_kernel *spt_solve_kernel_at(spt_device_kind device, int at) {
    int own = 0;
    while (spt_preconditioner_at(device, own) != NULL) {
        own++;
    }
    if (at < own) {
        return spt_preconditioner_at(device, own - 1 - at);
    }
    return at - own < SPT_COUNT(on_cpu) ? &(device == SPT_CPU ? on_cpu : on_gpu)[at - own] : NULL;
}

spt_solver_recipe spt_recipe_of(const spt_variant *variant) {
    const spt_kernel *kernel = variant->kernel;
    if ((kernel->flags & SPT_KERNEL_VENDOR) == 0) {
        return (spt_solver_recipe){.preconditioner = spt_variant_format(variant)};
    }
    spt_solver_recipe recipe = {.is_baseline = true};
    (void)snprintf(recipe.preconditioner.text, SPT_VARIANT_NAME_BYTES, "%s", kernel->format);
    return recipe;
}
