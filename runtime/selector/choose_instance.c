#include "runtime/selector/choose_instance.h"

#include "runtime/selector/options.h"
#include "runtime/selector/rule.h"

typedef struct request {
    const spt_problem *problem;
    const spt_extra_kernels *extras;
    const spt_options *options;
    spt_explanation *why;
} request;

static spt_status convert(const request *r, const char *name, spt_instance **instance) {
    spt_variant variant;
    SPT_CHECK(spt_variant_parse_among(r->extras, name, r->problem->device->kind, r->problem->op,
                                      &variant) == SPT_OK,
              SPT_ERROR_DECLINED, "%s", spt_last_error());
    return spt_instance_create(instance, &variant, r->problem);
}

/* Declines if none applies. */
static spt_status convert_fastest(const request *r, const char *source,
                                  const spt_candidate *candidates, int count,
                                  spt_instance **instance) {
    bool is_tried[SPT_MAX_CANDIDATES] = {false};
    count = (int)spt_min(count, SPT_MAX_CANDIDATES);
    for (int turn = 0; turn < count; turn++) {
        int best = -1;
        for (int at = 0; at < count; at++) {
            const bool is_faster = best < 0 || spt_options_cost(r->options, &candidates[at]) <
                                                   spt_options_cost(r->options, &candidates[best]);
            best = !is_tried[at] && is_faster ? at : best;
        }
        is_tried[best] = true;
        const spt_status status = convert(r, candidates[best].name.text, instance);
        spt_explain(r->why, source, &candidates[best],
                    status == SPT_OK ? "chosen" : spt_last_error());
        if (status != SPT_ERROR_DECLINED) {
            return status;
        }
    }
    return SPT_FAIL(SPT_ERROR_DECLINED, "no kernel for %s applies: %s", r->problem->op->name,
                    spt_last_error());
}

static spt_status choose(const request *r, const spt_profile *profile, const spt_matrix *known_by,
                         spt_instance **instance) {
    const spt_problem *problem = r->problem;
    *instance = NULL;
    if (profile != NULL) {
        spt_fingerprint fingerprint;
        SPT_TRY(spt_sorted_fingerprint_of(problem->device, known_by, &fingerprint));
        const spt_profile_entry *entry = spt_profile_find(profile, fingerprint, problem);
        const spt_status status =
            entry != NULL ? convert_fastest(r, "profile", entry->candidates, entry->count, instance)
                          : SPT_ERROR_DECLINED;
        if (status != SPT_ERROR_DECLINED) {
            return status;
        }
    }
    spt_features features;
    spt_candidate candidates[SPT_MAX_CANDIDATES];
    SPT_TRY(spt_features_for_calls(problem, 0, &features));
    return convert_fastest(r, "rule", candidates,
                           spt_rule_candidates(problem->device, &features, candidates), instance);
}

spt_status spt_choose_instance(const spt_problem *problem, const spt_profile *profile,
                               const spt_extra_kernels *extras, const spt_matrix *known_by,
                               spt_instance **instance) {
    return choose(&(request){problem, extras, &(spt_options){0}, NULL}, profile, known_by,
                  instance);
}

spt_status spt_choose_instance_for(const spt_problem *problem, const spt_options *options,
                                   const spt_profile *profile, spt_explanation *why,
                                   spt_instance **instance) {
    if (why != NULL) {
        SPT_TRY(spt_sorted_fingerprint_of(problem->device, &problem->matrix, &why->fingerprint));
        SPT_TRY(spt_features_for_calls(problem, 0, &why->features));
    }
    return options->variant == NULL
               ? choose(&(request){problem, NULL, options, why}, profile, &problem->matrix,
                        instance)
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
