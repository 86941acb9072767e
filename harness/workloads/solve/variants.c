#include "harness/workloads/solve/variants.h"

#include <stdio.h>

#include "kernels/operations/solve.h"
#include "kernels/registry.h"
#include "runtime/solvers/preconditioners.h"

/* Its format is its preconditioner. */
#define BASELINE(on, word)                                                                         \
    {.name = SPT_BASELINE_PREFIX word,                                                             \
     .format = (word),                                                                             \
     .summary = "the preconditioner " word ", on the baseline's product",                          \
     .caveat = "it is a baseline",                                                                 \
     .op = SPT_SOLVE,                                                                              \
     .device = (on),                                                                               \
     .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_TIMED_ONLY}

#define BASELINES(on)                                                                              \
    {BASELINE(on, "ic0"), BASELINE(on, "ilu0"), BASELINE(on, "jacobi"), BASELINE(on, "none")}

static const spt_kernel on_cpu[] = BASELINES(SPT_CPU);
static const spt_kernel on_gpu[] = BASELINES(SPT_CUDA);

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

const char *spt_baseline_product(spt_device_kind device) {
    const unsigned flag = device == SPT_CUDA ? SPT_KERNEL_VENDOR_DEFAULT : SPT_KERNEL_PLAIN;
    const spt_kernel *const *kernel = spt_described_kernels;
    while ((*kernel)->device != device || (*kernel)->op != SPT_SPMV ||
           ((*kernel)->flags & flag) == 0) {
        kernel++;
    }
    return (*kernel)->name;
}

spt_solver_recipe spt_recipe_of(const spt_variant *variant) {
    const spt_kernel *kernel = variant->kernel;
    if ((kernel->flags & SPT_KERNEL_VENDOR) == 0) {
        return (spt_solver_recipe){.preconditioner = spt_variant_format(variant)};
    }
    spt_solver_recipe recipe = {.product = spt_baseline_product(kernel->device),
                                .is_baseline = true};
    (void)snprintf(recipe.preconditioner.text, SPT_VARIANT_NAME_BYTES, "%s", kernel->format);
    return recipe;
}
