#include "runtime/selector/choose.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "kernels/codes/sample.h"
#include "kernels/common/offers.h"
#include "runtime/operators/transpose.h"
#include "runtime/selector/options.h"
#include "runtime/selector/rule.h"

/* Every plan for a product does both, so a variant of the other one will do too. */
static spt_status parse_forced(const spt_request *request, spt_problem *problem,
                               spt_variant *variant) {
    const char *name = request->options.variant;
    const spt_device_kind device = problem->device->kind;
    const bool for_vectors = problem->op == SPT_SPMM;
    const spt_operation *other = for_vectors ? SPT_SPMV : SPT_SPMM;
    if ((for_vectors || problem->op == SPT_SPMV) &&
        spt_variant_parse_among(request->extras, name, device, problem->op, variant) != SPT_OK &&
        spt_variant_parse_among(request->extras, name, device, other, variant) == SPT_OK) {
        problem->op = other;
        problem->arguments = spt_product_arguments(for_vectors ? 0 : 1, SPT_ROW_MAJOR,
                                                   spt_transpose_of(&problem->arguments));
    }
    return spt_variant_parse_among(request->extras, name, device, problem->op, variant);
}

static spt_status choose_forced(const spt_request *request, spt_choice *choice) {
    spt_operator_spec spec = request->spec;
    const spt_options *options = &request->options;
    spt_variant variant;
    SPT_TRY(parse_forced(request, &spec.problem, &variant));
    SPT_CHECK(spt_options_allow(options, &variant) == SPT_OK, SPT_ERROR_INVALID,
              "%s cannot be forced: %s", options->variant, spt_last_error());
    const spt_status status =
        spt_operator_create(&choice->op, &variant, &spec, options->memory_limit);
    SPT_CHECK(status == SPT_OK, status, "%s: %s", options->variant, spt_last_error());
    choice->source = "forced";
    return SPT_OK;
}

/* Converts to the cheapest of the candidates that works, if any does. */
static spt_status choose_among(const spt_request *request, const spt_candidate *candidates,
                               int count, bool measure, spt_choice *choice) {
    spt_shortlist list = {.source = choice->source};
    spt_shortlist_add(&list, request, candidates, count);
    SPT_TRY(spt_shortlist_first(&list, request, &choice->op));
    if (choice->op == NULL) {
        return SPT_OK;
    }
    const spt_status measured =
        measure && spt_worth_measuring(&list, request)
            ? spt_measure(&list, request, &choice->op, &choice->measurements)
            : SPT_ERROR_DECLINED;
    if (measured == SPT_ERROR_DECLINED) {
        spt_explain(request->explanation, list.source, &list.entries[list.next - 1].candidate,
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

/* A program saves the pattern as it stores it, and `bench` measures it sorted. One call would not
 * repay sorting, and a plan can do without the profile if there is no room to sort. */
static spt_status find_entry(const spt_request *request, const spt_profile *profile,
                             const spt_profile_entry **entry) {
    const spt_problem *problem = &request->spec.problem;
    spt_fingerprint fingerprint;
    SPT_TRY(spt_fingerprint_of(problem->device, &problem->matrix, &fingerprint));
    *entry = spt_profile_find(profile, fingerprint, problem);
    if (*entry != NULL || profile->count == 0 || request->options.expected_calls == 1) {
        return SPT_OK;
    }
    const spt_status status =
        spt_sorted_fingerprint_of(problem->device, &problem->matrix, &fingerprint);
    *entry = status == SPT_OK ? spt_profile_find(profile, fingerprint, problem) : NULL;
    return spt_may_fall_back(request, status) ? SPT_OK : status;
}

static spt_status choose_from_profile(const spt_request *request, const spt_profile *profile,
                                      spt_choice *choice) {
    if (request->options.deterministic) {
        return note_unused_profile(request, "a deterministic plan uses no profile");
    }
    const spt_profile_entry *entry = NULL;
    SPT_TRY(find_entry(request, profile, &entry));
    if (entry == NULL) {
        return note_unused_profile(request, spt_last_error());
    }
    choice->source = "profile";
    SPT_TRY(choose_among(request, entry->candidates, entry->count, false, choice));
    return choice->op != NULL
               ? SPT_OK
               : note_unused_profile(request, "none of its variants for this matrix can be used");
}

static bool may_measure(const spt_options *options) {
    return options->effort == SPT_EFFORT_MEASURE && !options->deterministic;
}

static spt_status note_unused_model(const spt_request *request, const char *reason) {
    if (request->explanation != NULL) {
        (void)snprintf(request->explanation->model_unused, SPT_OUTCOME_BYTES, "%s", reason);
    }
    return SPT_OK;
}

/* The profile's, else the library's own; NULL if neither has one. */
static const spt_model *model_for(const spt_request *request, const spt_profile *profile) {
    const spt_model *model = NULL;
    if (profile != NULL && profile->models.count > 0 && !request->options.deterministic) {
        model = spt_model_find(profile->models, &request->spec.problem);
        if (model == NULL) {
            (void)note_unused_model(request, "it is for another device, operation or precision");
        }
    }
    return model != NULL ? model : spt_model_find(spt_builtin_models, &request->spec.problem);
}

/* `candidates` has room for all of the model's variants, and for the rule's offers. */
static spt_status choose_by_prediction(const spt_request *request, const spt_model *model,
                                       const spt_features *features, spt_candidate *candidates,
                                       spt_choice *choice) {
    const spt_device_kind device = request->spec.problem.device->kind;
    const spt_variant_name favourite = spt_offer_name(spt_rule_favourite(device, features, false));
    if (spt_model_predict(model, features, favourite.text, candidates) != SPT_OK) {
        /* The library's own model leaves other sizes to the rule, which is no cause to warn. */
        return model == spt_model_find(spt_builtin_models, &request->spec.problem)
                   ? SPT_OK
                   : note_unused_model(request, spt_last_error());
    }
    int safe = 0;
    choice->source = "model";
    for (int at = 0; at < model->variant_count; at++) {
        if (spt_check_safe(device, candidates[at].name.text, features) == SPT_OK) {
            candidates[safe++] = candidates[at];
        } else {
            spt_explain_rejected(request->explanation, choice->source, &candidates[at],
                                 spt_last_error());
        }
    }
    const int count =
        spt_add_value_offers(request->spec.problem.device, features, candidates, safe);
    SPT_TRY(choose_among(request, candidates, count, may_measure(&request->options), choice));
    return choice->op != NULL ? SPT_OK
                              : note_unused_model(request, "none of its variants can be used");
}

static spt_status choose_by_model(const spt_request *request, const spt_model *model,
                                  const spt_features *features, spt_choice *choice) {
    spt_candidate *candidates =
        calloc((size_t)model->variant_count + SPT_MAX_CANDIDATES, sizeof *candidates);
    SPT_CHECK(candidates != NULL, SPT_ERROR_MEMORY, "out of host memory while making a plan");
    const spt_status status = choose_by_prediction(request, model, features, candidates, choice);
    free(candidates);
    return status;
}

/* Below that size, fewer bytes gain less than their decoding costs. */
static spt_status add_value_features(const spt_request *request, spt_features *features) {
    const spt_problem *problem = &request->spec.problem;
    const spt_options *options = &request->options;
    if (problem->device->kind != SPT_CUDA || features->nnz == 0 || !spt_is_large(features) ||
        spt_is_half(features->type) || problem->op->offers_go_by_size ||
        options->expected_calls == 1 || (options->deterministic && !options->constant_values)) {
        return SPT_OK;
    }
    const unsigned questions = problem->op == SPT_SPMV ? SPT_ASK_ALL : SPT_ASK_REPEATS;
    spt_workspace memory = {.device = problem->device};
    const spt_status status =
        spt_sample_values(&memory, &problem->matrix, questions, &features->values);
    spt_workspace_free(&memory);
    return status;
}

static spt_status choose_by_features(const spt_request *request, const spt_model *model,
                                     spt_choice *choice) {
    const spt_problem *problem = &request->spec.problem;
    spt_features features;
    SPT_TRY(model != NULL
                ? spt_features_of_problem(problem, &features)
                : spt_features_for_calls(problem, request->options.expected_calls, &features));
    SPT_TRY(add_value_features(request, &features));
    SPT_TRY(model != NULL ? choose_by_model(request, model, &features, choice) : SPT_OK);
    if (choice->op != NULL) {
        return SPT_OK;
    }
    spt_candidate candidates[2 * SPT_MAX_CANDIDATES];
    const int count =
        spt_add_value_offers(problem->device, &features, candidates,
                             spt_rule_candidates(problem->device, &features, candidates));
    choice->source = "rule";
    SPT_TRY(choose_among(request, candidates, count, may_measure(&request->options), choice));
    /* Some offer applies to every matrix, so only memory can be lacking. */
    SPT_CHECK(choice->op != NULL, SPT_ERROR_MEMORY, "no variant fits; the last tried was %s",
              spt_last_error());
    return SPT_OK;
}

/* The model, the rule and measuring see only the copy, as if the caller had given that. */
static spt_status choose_for_copy(const spt_request *request, const spt_profile *profile,
                                  spt_choice *choice) {
    spt_workspace memory = {.device = request->spec.problem.device};
    spt_request copy = *request;
    const double start_us = spt_now_us();
    spt_status status = spt_transpose_spec(&memory, &request->spec, &copy.spec);
    status = status == SPT_OK ? spt_device_sync(memory.device) : status;
    const double transposing_us = spt_now_us() - start_us;
    if (status == SPT_OK) {
        status = choose_by_features(&copy, model_for(&copy, profile), choice);
    }
    for (int at = 0; at < choice->measurements.count; at++) {
        choice->measurements.timed[at].convert_us += transposing_us;
    }
    spt_workspace_free(&memory);
    return status;
}

/* A transposed copy's costs in the rule's units: of a product for products, and of one SpMV for
 * conversions. A copy is repaid after 16 SpMVs. On an H100 that takes about 10 on large matrices,
 * and 35 on small ones. */
static const double COPY_PRODUCT = 0.9;
static const double COPY_CONVERSION = 30;

static spt_candidate costed(const spt_problem *problem, const spt_features *sizes, double product,
                            double conversion) {
    const spt_matrix *a = &problem->matrix;
    return (spt_candidate){.product_us = product * spt_rule_unit_us(problem->device, sizes->bytes),
                           .convert_us =
                               conversion * spt_rule_unit_us(problem->device, spt_matrix_bytes(a))};
}

/* Times the other way too, so that a saved entry serves callers with few calls or little memory.
 * The plan keeps its copy. */
static spt_status also_measure(const spt_request *request, const spt_candidate *scatter,
                               spt_measurements *measurements) {
    spt_request unexplained = *request;
    spt_choice other = {.source = "rule"};
    unexplained.explanation = NULL;
    const spt_status status = choose_among(&unexplained, scatter, 1, true, &other);
    spt_operator_destroy(other.op);
    const bool is_timed = status == SPT_OK && other.measurements.count > 0;
    if (is_timed && measurements->count < SPT_MAX_CANDIDATES) {
        measurements->timed[measurements->count++] = other.measurements.timed[0];
    }
    spt_explain(request->explanation, is_timed ? "measured" : "rule",
                is_timed ? other.measurements.timed : scatter,
                is_timed ? "timed for the profile" : "not tried");
    return spt_may_fall_back(request, status) ? SPT_OK : status;
}

/* Scatters if too few calls repay a transposed copy, or if there is no room for one. */
static spt_status choose_transposed(const spt_request *request, const spt_profile *profile,
                                    spt_choice *choice) {
    const spt_options *options = &request->options;
    const spt_problem *problem = &request->spec.problem;
    const spt_matrix *a = &problem->matrix;
    spt_features sizes = {.rows = a->rows, .cols = a->cols, .nnz = a->nnz};
    spt_features_set_problem(&sizes, problem);
    const spt_offer_walk best = spt_rule_favourite(problem->device->kind, &sizes, true);
    if (best.offer == NULL || options->deterministic) {
        return choose_for_copy(request, profile, choice);
    }
    const spt_candidate copy = costed(problem, &sizes, COPY_PRODUCT, COPY_CONVERSION);
    spt_candidate scatter = costed(problem, &sizes, best.offer->product, best.offer->conversion);
    scatter.name = spt_offer_name(best);
    if (options->expected_calls != 1 &&
        spt_options_cost(options, &copy) <= spt_options_cost(options, &scatter)) {
        const spt_status status = choose_for_copy(request, profile, choice);
        if (status == SPT_OK && choice->measurements.count > 0) {
            return also_measure(request, &scatter, &choice->measurements);
        }
        if (status != SPT_ERROR_MEMORY) {
            spt_explain(request->explanation, "rule", &scatter, "not tried");
            return status;
        }
        spt_operator_destroy(choice->op);
    }
    *choice = (spt_choice){.source = "rule"};
    SPT_TRY(choose_among(request, &scatter, 1, false, choice));
    SPT_CHECK(choice->op != NULL, SPT_ERROR_MEMORY, "no variant fits; the last tried was %s",
              spt_last_error());
    return SPT_OK;
}

/* The fingerprint is of A, and the features are of op(A). */
static spt_status describe(const spt_problem *problem, spt_explanation *explanation) {
    SPT_TRY(spt_fingerprint_of(problem->device, &problem->matrix, &explanation->fingerprint));
    spt_workspace memory = {.device = problem->device};
    spt_operator_spec plain = {.problem = *problem};
    spt_status status =
        spt_transpose_of(&problem->arguments) != SPT_NO_TRANSPOSE
            ? spt_transpose_spec(&memory, &(spt_operator_spec){.problem = *problem}, &plain)
            : SPT_OK;
    if (status == SPT_OK) {
        status = spt_features_of_problem(&plain.problem, &explanation->features);
    }
    spt_workspace_free(&memory);
    return status;
}

spt_status spt_choose(const spt_request *request, const spt_profile *profile, spt_choice *choice) {
    const spt_problem *problem = &request->spec.problem;
    if (request->explanation != NULL) {
        SPT_TRY(describe(problem, request->explanation));
    }
    if (request->options.variant != NULL) {
        return choose_forced(request, choice);
    }
    if (profile != NULL) {
        SPT_TRY(choose_from_profile(request, profile, choice));
    }
    if (choice->op != NULL) {
        return SPT_OK;
    }
    return spt_transpose_of(&problem->arguments) != SPT_NO_TRANSPOSE
               ? choose_transposed(request, profile, choice)
               : choose_by_features(request, model_for(request, profile), choice);
}
