#include "runtime/selector/choose_instance.h"

#include "runtime/selector/options.h"
#include "runtime/selector/rule.h"

/* Declines if none applies. */
static spt_status convert_fastest(const spt_problem *problem, const spt_extra_kernels *extras,
                                  const spt_options *options, const spt_candidate *candidates,
                                  int count, spt_instance **instance) {
    bool is_tried[SPT_MAX_CANDIDATES] = {false};
    count = (int)spt_min(count, SPT_MAX_CANDIDATES);
    for (int turn = 0; turn < count; turn++) {
        int best = -1;
        for (int at = 0; at < count; at++) {
            const bool is_faster = best < 0 || spt_options_cost(options, &candidates[at]) <
                                                   spt_options_cost(options, &candidates[best]);
            best = !is_tried[at] && is_faster ? at : best;
        }
        is_tried[best] = true;
        spt_variant variant;
        if (spt_variant_parse_among(extras, candidates[best].name.text, problem->device->kind,
                                    problem->op, &variant) == SPT_OK) {
            const spt_status status = spt_instance_create(instance, &variant, problem);
            if (status != SPT_ERROR_DECLINED) {
                return status;
            }
        }
    }
    return SPT_FAIL(SPT_ERROR_DECLINED, "no kernel for %s applies: %s", problem->op->name,
                    spt_last_error());
}

static spt_status choose(const spt_problem *problem, const spt_profile *profile,
                         const spt_extra_kernels *extras, const spt_matrix *known_by,
                         const spt_options *options, spt_instance **instance) {
    *instance = NULL;
    if (profile != NULL) {
        spt_fingerprint fingerprint;
        SPT_TRY(spt_sorted_fingerprint_of(problem->device, known_by, &fingerprint));
        const spt_profile_entry *entry = spt_profile_find(profile, fingerprint, problem);
        const spt_status status = entry != NULL
                                      ? convert_fastest(problem, extras, options, entry->candidates,
                                                        entry->count, instance)
                                      : SPT_ERROR_DECLINED;
        if (status != SPT_ERROR_DECLINED) {
            return status;
        }
    }
    spt_features features;
    spt_candidate candidates[SPT_MAX_CANDIDATES];
    SPT_TRY(spt_features_for_calls(problem, 0, &features));
    return convert_fastest(problem, extras, options, candidates,
                           spt_rule_candidates(problem->device, &features, candidates), instance);
}

spt_status spt_choose_instance(const spt_problem *problem, const spt_profile *profile,
                               const spt_extra_kernels *extras, const spt_matrix *known_by,
                               spt_instance **instance) {
    return choose(problem, profile, extras, known_by, &(spt_options){0}, instance);
}

spt_status spt_choose_instance_for(const spt_problem *problem, const spt_options *options,
                                   const spt_profile *profile, spt_instance **instance) {
    return options->variant == NULL
               ? choose(problem, profile, NULL, &problem->matrix, options, instance)
               : spt_name_or_choose_instance(problem, options->variant, profile, instance);
}

spt_status spt_name_or_choose_instance(const spt_problem *problem, const char *name,
                                       const spt_profile *profile, spt_instance **instance) {
    if (name == NULL) {
        return spt_choose_instance(problem, profile, NULL, &problem->matrix, instance);
    }
    spt_variant variant;
    SPT_TRY(spt_variant_parse(name, problem->device->kind, problem->op, &variant));
    return spt_instance_create(instance, &variant, problem);
}
