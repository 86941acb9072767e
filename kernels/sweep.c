/* Listing the variants that the registry's kernels offer. */
#include <stdlib.h>

#include "kernels/plugin/extra_kernels.h"
#include "kernels/registry.h"
#include "kernels/variant.h"

static spt_status add(spt_variant_list *list, const spt_variant *variant) {
    enum { GROWTH = 64 };
    if (list->count % GROWTH == 0) {
        spt_variant *grown =
            realloc(list->variants, (size_t)(list->count + GROWTH) * sizeof *grown);
        SPT_CHECK(grown != NULL, SPT_ERROR_MEMORY, "out of host memory while listing variants");
        list->variants = grown;
    }
    list->variants[list->count++] = *variant;
    return SPT_OK;
}

static spt_status add_default_sweep(spt_variant_list *list, const spt_kernel *kernel) {
    static const char *const defaults_only[] = {"", NULL};
    const char *const *sweep = kernel->sweep != NULL ? kernel->sweep : defaults_only;
    for (; *sweep != NULL; sweep++) {
        spt_variant variant;
        SPT_TRY(spt_variant_of(kernel, *sweep, &variant));
        SPT_TRY(add(list, &variant));
    }
    return SPT_OK;
}

static spt_status add_every_legal(spt_variant_list *list, const spt_kernel *kernel) {
    const int axes = spt_axis_count(kernel);
    int combinations = 1;
    for (int at = 0; at < axes; at++) {
        combinations *= kernel->axes[at].count;
    }
    for (int combination = 0; combination < combinations; combination++) {
        spt_variant variant = {.kernel = kernel};
        int rest = combination;
        int varied = 0;
        for (int at = axes - 1; at >= 0; at--) {
            variant.parameters[at] = kernel->axes[at].values[rest % kernel->axes[at].count];
            rest /= kernel->axes[at].count;
            varied += variant.parameters[at] != kernel->axes[at].default_value;
        }
        if ((varied <= 1 || (kernel->flags & SPT_KERNEL_AXIS_BY_AXIS) == 0) &&
            (kernel->conflict == NULL || kernel->conflict(variant.parameters) == NULL)) {
            SPT_TRY(add(list, &variant));
        }
    }
    return SPT_OK;
}

spt_status spt_list_variants(const spt_extra_kernels *extras, spt_device_kind device,
                             const spt_operation *op, spt_sweep sweep, spt_variant_list *list) {
    *list = (spt_variant_list){NULL, 0};
    spt_status status = SPT_OK;
    const spt_kernel *kernel = NULL;
    for (int at = 0; status == SPT_OK && (kernel = spt_kernel_at(extras, at)) != NULL; at++) {
        if (kernel->device == device && kernel->op == op) {
            status = sweep == SPT_SWEEP_DEFAULT && (kernel->flags & SPT_KERNEL_PLUGIN) == 0
                         ? add_default_sweep(list, kernel)
                         : add_every_legal(list, kernel);
        }
    }
    if (status != SPT_OK) {
        free(list->variants);
        *list = (spt_variant_list){NULL, 0};
    }
    return status;
}
