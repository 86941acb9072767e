#include "selector/choose.h"

#include <stdio.h>

#include "selector/measure.h"
#include "selector/options.h"
#include "selector/rule.h"

static spt_status choose_forced(const spt_request *request, spt_choice *choice) {
    const spt_problem *problem = &request->problem;
    const spt_options *options = &request->options;
    spt_variant variant;
    SPT_TRY(spt_variant_parse(options->variant, problem->device->kind, problem->op, &variant));
    SPT_CHECK(spt_options_allow(options, variant.kernel) == SPT_OK, SPT_ERROR_INVALID,
              "%s cannot be forced: %s", options->variant, spt_last_error());
    const spt_status status =
        spt_instance_create(&choice->instance, &variant, problem, options->memory_limit);
    SPT_CHECK(status == SPT_OK, status, "%s: %s", options->variant, spt_last_error());
    choice->source = "forced";
    return SPT_OK;
}

/* Converts to the cheapest of the candidates that works, if any does. */
static spt_status choose_among(const spt_request *request, const spt_candidate *candidates,
                               int count, bool measure, spt_choice *choice) {
    spt_shortlist list = {.source = choice->source};
    spt_shortlist_add(&list, request, candidates, count);
    SPT_TRY(spt_shortlist_first(&list, request, &choice->instance));
    if (choice->instance == NULL) {
        return SPT_OK;
    }
    const spt_status measured = measure && spt_worth_measuring(&list, request)
                                    ? spt_measure(&list, request, &choice->instance)
                                    : SPT_ERROR_DECLINED;
    if (measured == SPT_ERROR_DECLINED) {
        spt_explain(request->explanation, list.source, &list.finalists[list.next - 1].candidate,
                    "chosen");
    } else {
        SPT_TRY(measured);
        choice->source = "measured";
    }
    spt_shortlist_close(&list, request);
    return SPT_OK;
}

static spt_status note_unused_profile(const spt_request *request, const char *reason) {
    if (request->explanation != NULL) {
        (void)snprintf(request->explanation->profile_unused, SPT_OUTCOME_BYTES, "%s", reason);
    }
    return SPT_OK;
}

static spt_status choose_from_profile(const spt_request *request, const spt_profile *profile,
                                      spt_choice *choice) {
    const spt_problem *problem = &request->problem;
    if (request->options.deterministic) {
        return note_unused_profile(request, "a deterministic plan uses no profile");
    }
    spt_fingerprint fingerprint;
    SPT_TRY(spt_fingerprint_of(problem->device, &problem->matrix, &fingerprint));
    const spt_profile_entry *entry = spt_profile_find(profile, fingerprint, problem);
    if (entry == NULL) {
        return note_unused_profile(request, spt_last_error());
    }
    choice->source = "profile";
    SPT_TRY(choose_among(request, entry->candidates, entry->count, false, choice));
    return choice->instance != NULL
               ? SPT_OK
               : note_unused_profile(request, "none of its variants for this matrix can be used");
}

static spt_status choose_by_rule(const spt_request *request, spt_choice *choice) {
    const spt_problem *problem = &request->problem;
    const spt_options *options = &request->options;
    spt_features features;
    spt_candidate candidates[SPT_MAX_CANDIDATES];
    SPT_TRY(spt_features_of(problem->device, &problem->matrix, &features));
    const int count = spt_rule_candidates(problem->device, &features, candidates);
    const bool measure = options->effort == SPT_EFFORT_MEASURE && !options->deterministic;
    choice->source = "rule";
    SPT_TRY(choose_among(request, candidates, count, measure, choice));
    /* Plain CSR applies to every matrix, so only memory can be lacking. */
    SPT_CHECK(choice->instance != NULL, SPT_ERROR_MEMORY, "no variant fits; the last tried was %s",
              spt_last_error());
    return SPT_OK;
}

spt_status spt_choose(const spt_request *request, const spt_profile *profile, spt_choice *choice) {
    const spt_problem *problem = &request->problem;
    spt_explanation *explanation = request->explanation;
    if (explanation != NULL) {
        SPT_TRY(spt_fingerprint_of(problem->device, &problem->matrix, &explanation->fingerprint));
        SPT_TRY(spt_features_of(problem->device, &problem->matrix, &explanation->features));
    }
    if (request->options.variant != NULL) {
        return choose_forced(request, choice);
    }
    if (profile != NULL) {
        SPT_TRY(choose_from_profile(request, profile, choice));
    }
    return choice->instance != NULL ? SPT_OK : choose_by_rule(request, choice);
}
