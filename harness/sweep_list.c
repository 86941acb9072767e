#include "harness/sweep_list.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "harness/auto.h"
#include "harness/mkl/baseline.h"
#include "harness/workload.h"
#include "harness/workloads/solve/variants.h"
#include "harness/workloads/spgemm/vendor.h"
#include "harness/workloads/vector/vendor.h"

enum { MAX_BASELINES = 64 };

bool spt_glob_matches(const char *pattern, const spt_variant *variant) {
    return fnmatch(pattern, variant->kernel->name, 0) == 0 ||
           fnmatch(pattern, spt_variant_format(variant).text, 0) == 0;
}

int spt_sweep_list_find(const spt_sweep_list *sweep_list, const char *name) {
    int at = sweep_list->count - 1;
    while (at >= 0 && strcmp(sweep_list->entries[at].name.text, name) != 0) {
        at--;
    }
    return at;
}

/* Adds the variant unless it is there. */
static void enter(spt_sweep_list *sweep_list, const spt_variant *variant) {
    const spt_kernel *kernel = variant->kernel;
    const spt_variant_name name = spt_variant_format(variant);
    if (spt_sweep_list_find(sweep_list, name.text) >= 0) {
        return;
    }
    const bool has_defaults = strcmp(name.text, kernel->name) == 0;
    const spt_plugin *plugin = spt_plugin_of(kernel);
    spt_sweep_entry *entry = &sweep_list->entries[sweep_list->count++];
    *entry = (spt_sweep_entry){
        .variant = *variant,
        .name = name,
        .record = {.name = entry->name.text,
                   .kernel = kernel->name,
                   .format = kernel->format,
                   .is_vendor = (kernel->flags & SPT_KERNEL_VENDOR) != 0,
                   .is_vendor_default =
                       has_defaults && (kernel->flags & SPT_KERNEL_VENDOR_DEFAULT) != 0,
                   .is_plain = has_defaults && (kernel->flags & SPT_KERNEL_PLAIN) != 0,
                   .is_selectable = (kernel->flags & SPT_KERNEL_TIMED_ONLY) == 0,
                   .is_deterministic = (kernel->flags & SPT_KERNEL_DETERMINISTIC) != 0,
                   .plugin = plugin != NULL ? plugin->file : NULL,
                   .caveat = plugin != NULL ? kernel->caveat : NULL,
                   .needs_plain_calls = (kernel->flags & SPT_KERNEL_NO_GRAPH) != 0}};
}

/* The vendors' kernels that the registry lacks, and the ways to run a solve, ending in NULL. */
static const spt_kernel *const *baselines(void) {
    static const spt_kernel *all[MAX_BASELINES + 1];
    int count = 0;
    for (const spt_kernel *const *mkl = spt_mkl_kernels(); *mkl != NULL; mkl++) {
        all[count++] = *mkl;
    }
    for (int at = 0; spt_solve_kernel_at(SPT_CPU, at) != NULL; at++) {
        all[count++] = spt_solve_kernel_at(SPT_CPU, at);
    }
#if SPT_HAVE_CUDA
    for (int at = 0; spt_solve_kernel_at(SPT_CUDA, at) != NULL; at++) {
        all[count++] = spt_solve_kernel_at(SPT_CUDA, at);
    }
    for (int at = 0; at < SPT_CUBLAS_KERNELS; at++) {
        all[count++] = &spt_cublas_kernels[at];
    }
    for (int at = 0; at < SPT_CUSPARSE_VECTOR_KERNELS; at++) {
        all[count++] = &spt_cusparse_vector_kernels[at];
    }
    all[count++] = &spt_cusparse_spgemm;
    all[count++] = &spt_cusparse_spgemm_reuse;
#endif
    all[count] = NULL;
    return all;
}

spt_extra_kernels spt_sweep_extra_kernels(const spt_plugins *plugins) {
    spt_extra_kernels extras = plugins != NULL ? plugins->extras : (spt_extra_kernels){0};
    extras.baselines = baselines();
    return extras;
}

static spt_status enter_pattern(spt_sweep_list *sweep_list, const spt_selection *selection,
                                const char *pattern, spt_variant_list sweep, spt_device_kind device,
                                const spt_task *task) {
    const spt_operation *op = task->op;
    if (strcmp(pattern, spt_auto_kernel.name) == 0) {
        SPT_CHECK(spt_workload_of(op)->has_auto, SPT_ERROR_INVALID,
                  "the selector does not choose for %s, so there is no `auto`", op->name);
        enter(sweep_list, &(spt_variant){.kernel = &spt_auto_kernel});
        return SPT_OK;
    }
    bool matched = false;
    for (int at = 0; at < sweep.count; at++) {
        const spt_kernel *kernel = sweep.variants[at].kernel;
        if (kernel->device == device && kernel->op == op &&
            spt_glob_matches(pattern, &sweep.variants[at]) &&
            spt_variant_suits(&sweep.variants[at], &task->arguments)) {
            enter(sweep_list, &sweep.variants[at]);
            matched = true;
        }
    }
    if (matched) {
        const int named = spt_sweep_list_find(sweep_list, pattern);
        if (named >= 0) {
            sweep_list->entries[named].is_named = true;
        }
        return SPT_OK;
    }
    SPT_CHECK(strpbrk(pattern, "*?[") == NULL, SPT_ERROR_INVALID,
              "'%s' matches no %s variant of the sweep that suits the problem; "
              "`sparsetune list --variants` names them",
              pattern, spt_device_kind_name(device));
    spt_variant exact;
    const spt_extra_kernels extras = spt_sweep_extra_kernels(selection->plugins);
    SPT_CHECK(spt_variant_parse_among(&extras, pattern, device, op, &exact) == SPT_OK,
              SPT_ERROR_INVALID, "'%s' matches no variant: %s", pattern, spt_last_error());
    enter(sweep_list, &exact);
    sweep_list->entries[spt_sweep_list_find(sweep_list, spt_variant_format(&exact).text)].is_named =
        true;
    return SPT_OK;
}

/* Marks the patterns that match. */
static spt_status choose(spt_sweep_list *sweep_list, const spt_selection *selection,
                         spt_device_kind device, const spt_task *task, bool *matched) {
    const spt_extra_kernels extras = spt_sweep_extra_kernels(selection->plugins);
    const spt_variant_list *instead = selection->sweep_instead;
    spt_variant_list listed = {NULL, 0};
    SPT_TRY(instead == NULL
                ? spt_list_variants(&extras, device, task->op, selection->sweep, &listed)
                : SPT_OK);
    const spt_variant_list sweep = instead != NULL ? *instead : listed;
    const int patterns = selection->pattern_count;
    sweep_list->entries =
        calloc((size_t)sweep.count + (size_t)patterns + 1, sizeof(spt_sweep_entry));
    for (int at = 0; sweep_list->entries != NULL && at < spt_max(patterns, 1); at++) {
        const char *pattern = patterns > 0 ? selection->patterns[at] : "*";
        matched[at] |= enter_pattern(sweep_list, selection, pattern, sweep, device, task) == SPT_OK;
    }
    free(listed.variants);
    SPT_CHECK(sweep_list->entries != NULL, SPT_ERROR_MEMORY, "out of host memory for the variants");
    if (patterns == 0 && instead == NULL && spt_workload_of(task->op)->has_auto) {
        enter(sweep_list, &(spt_variant){.kernel = &spt_auto_kernel});
    }
    return SPT_OK;
}

/* A plug-in's kernels and a vendor's count too. */
static spt_status check_has_kernels(const spt_selection *selection, spt_device_kind device,
                                    const spt_operation *op) {
    const spt_extra_kernels extras = spt_sweep_extra_kernels(selection->plugins);
    spt_variant_list listed = {NULL, 0};
    SPT_TRY(spt_list_variants(&extras, device, op, SPT_SWEEP_DEFAULT, &listed));
    free(listed.variants);
    SPT_CHECK(listed.count > 0 || device == SPT_CPU || selection->sweep_instead != NULL,
              SPT_ERROR_INVALID, "this build has no %s kernels for a GPU; use the device cpu",
              op->name);
    return SPT_OK;
}

static spt_status choose_all(spt_sweep_list *sweep_lists, const spt_selection *selection,
                             const spt_task_list *tasks, spt_device_kind device, bool *matched) {
    SPT_CHECK(matched != NULL, SPT_ERROR_MEMORY, "out of host memory for the variants");
    SPT_TRY(check_has_kernels(selection, device, tasks->items[0].op));
    for (int at = 0; at < tasks->count; at++) {
        SPT_TRY(choose(&sweep_lists[at], selection, device, &tasks->items[at], matched));
    }
    if (selection->plugins != NULL && selection->plugins->refused > 0 && sweep_lists[0].count > 0) {
        return SPT_OK;
    }
    for (int at = 0; at < spt_max(selection->pattern_count, 1); at++) {
        if (!matched[at]) { /* alone, it fails with the right message */
            const char *pattern = selection->pattern_count > 0 ? selection->patterns[at] : "*";
            return enter_pattern(&sweep_lists[0], selection, pattern, (spt_variant_list){NULL, 0},
                                 device, &tasks->items[0]);
        }
    }
    return SPT_OK;
}

spt_status spt_sweep_lists_choose(spt_sweep_list *sweep_lists, const spt_selection *selection,
                                  const spt_task_list *tasks, spt_device_kind device) {
    memset(sweep_lists, 0, (size_t)tasks->count * sizeof *sweep_lists);
    bool *matched = calloc((size_t)selection->pattern_count + 1, sizeof *matched);
    const spt_status status = choose_all(sweep_lists, selection, tasks, device, matched);
    free(matched);
    if (status != SPT_OK) {
        spt_sweep_lists_free(sweep_lists, tasks->count);
        memset(sweep_lists, 0, (size_t)tasks->count * sizeof *sweep_lists);
    }
    return status;
}

void spt_sweep_lists_free(const spt_sweep_list *sweep_lists, int count) {
    for (int at = 0; at < count; at++) {
        free(sweep_lists[at].entries);
    }
}
