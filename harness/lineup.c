#include "harness/lineup.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "harness/auto.h"

static bool matches(const char *pattern, const spt_variant *variant) {
    return fnmatch(pattern, variant->kernel->name, 0) == 0 ||
           fnmatch(pattern, spt_variant_format(variant).text, 0) == 0;
}

/* Adds the variant unless it is there. */
static void enter(spt_lineup *lineup, const spt_variant *variant) {
    const spt_kernel *kernel = variant->kernel;
    const spt_variant_name name = spt_variant_format(variant);
    for (int at = 0; at < lineup->count; at++) {
        if (strcmp(lineup->entrants[at].name.text, name.text) == 0) {
            return;
        }
    }
    const bool has_defaults = strcmp(name.text, kernel->name) == 0;
    spt_entrant *entrant = &lineup->entrants[lineup->count++];
    *entrant = (spt_entrant){
        .variant = *variant,
        .name = name,
        .record = {.name = entrant->name.text,
                   .kernel = kernel->name,
                   .format = kernel->format,
                   .is_vendor = (kernel->flags & SPT_KERNEL_VENDOR) != 0,
                   .is_vendor_default =
                       has_defaults && (kernel->flags & SPT_KERNEL_VENDOR_DEFAULT) != 0,
                   .is_selectable = (kernel->flags & SPT_KERNEL_TIMED_ONLY) == 0,
                   .is_deterministic = (kernel->flags & SPT_KERNEL_DETERMINISTIC) != 0}};
}

static spt_status enter_pattern(spt_lineup *lineup, const char *pattern, spt_variant_list sweep,
                                spt_device_kind device, spt_op op) {
    if (strcmp(pattern, spt_auto_kernel.name) == 0) {
        enter(lineup, &(spt_variant){.kernel = &spt_auto_kernel});
        return SPT_OK;
    }
    bool matched = false;
    for (int at = 0; at < sweep.count; at++) {
        if (sweep.variants[at].kernel->device == device && matches(pattern, &sweep.variants[at])) {
            enter(lineup, &sweep.variants[at]);
            matched = true;
        }
    }
    if (matched) {
        return SPT_OK;
    }
    SPT_CHECK(strpbrk(pattern, "*?[") == NULL, SPT_ERROR_INVALID,
              "'%s' matches no %s variant of the sweep; `sparsetune list --variants` names them",
              pattern, spt_device_kind_name(device));
    spt_variant exact;
    SPT_CHECK(spt_variant_parse(pattern, device, op, &exact) == SPT_OK, SPT_ERROR_INVALID,
              "'%s' matches no variant: %s", pattern, spt_last_error());
    enter(lineup, &exact);
    return SPT_OK;
}

static spt_status enter_all(spt_lineup *lineup, const spt_selection *selection,
                            spt_variant_list sweep, spt_device_kind device) {
    const int patterns = selection->pattern_count;
    lineup->entrants = calloc((size_t)sweep.count + (size_t)patterns + 1, sizeof(spt_entrant));
    SPT_CHECK(lineup->entrants != NULL, SPT_ERROR_MEMORY, "out of host memory for the variants");
    for (int at = 0; at < patterns; at++) {
        SPT_TRY(enter_pattern(lineup, selection->patterns[at], sweep, device, selection->op));
    }
    if (patterns == 0) {
        SPT_TRY(enter_pattern(lineup, "*", sweep, device, selection->op));
    }
    if (patterns == 0 && selection->sweep_instead == NULL) {
        enter(lineup, &(spt_variant){.kernel = &spt_auto_kernel});
    }
    return SPT_OK;
}

spt_status spt_lineup_choose(spt_lineup *lineup, const spt_selection *selection,
                             spt_device_kind device) {
    *lineup = (spt_lineup){NULL, 0};
    spt_variant_list listed = {NULL, 0};
    const spt_variant_list *sweep = selection->sweep_instead;
    if (sweep == NULL) {
        SPT_TRY(spt_list_variants(device, selection->op, selection->sweep, &listed));
        sweep = &listed;
    }
    const spt_status status = enter_all(lineup, selection, *sweep, device);
    free(listed.variants);
    if (status != SPT_OK) {
        free(lineup->entrants);
        *lineup = (spt_lineup){NULL, 0};
    }
    return status;
}
