#include "results/compare/findings.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/compare/noise.h"

/* Two runs are at one level unless they are this many standard deviations of a run apart. */
static const double STEP_DEVIATIONS = 5;
/* A slowdown that reaches both of these never passes, whatever the noise. */
static const double SERIOUS_SLOWDOWN = 0.2;
static const double SERIOUS_THRESHOLDS = 4;

/* Gives each case its observations. Fresh times replace those for which a suspect was picked. */
static void list_cases(spt_comparison *c) {
    spt_observation *o = c->observations.items;
    const spt_observation *end = o + c->observations.count;
    for (c->finding_count = 0; o < end;) {
        spt_finding f = {.was_remeasured = o->age == SPT_AGE_REMEASURED};
        spt_observations *base = &f.contrast.base.observations;
        spt_observations *candidate = &f.contrast.candidate.observations;
        *candidate = *base = (spt_observations){o, 0};
        for (const char *key = o->key; o < end && strcmp(o->key, key) == 0; o++) {
            if (o->age != SPT_AGE_CANDIDATE || !f.was_remeasured) {
                spt_observations *side = o->age > SPT_AGE_CANDIDATE ? base : candidate;
                side->items = side->count++ == 0 ? o : side->items;
            }
        }
        /* A case that left before the newest baseline is not missing now. */
        if (candidate->count > 0 || base->items->age == 1) {
            c->findings[c->finding_count++] = f;
        }
    }
}

/* The worst reading of the side's newest measurement, or NULL. */
static const spt_reading *worst_reading(spt_observations side) {
    static const int badness[] = {
        [SPT_CASE_SKIPPED] = 1, [SPT_CASE_FAILED] = 2, [SPT_CASE_WRONG] = 3};
    const spt_reading *worst = NULL;
    for (int at = 0; at < side.count && side.items[at].age == side.items->age; at++) {
        const spt_reading *reading = &side.items[at].reading;
        worst =
            worst == NULL || badness[reading->outcome] > badness[worst->outcome] ? reading : worst;
    }
    return worst;
}

/* Near the limit, chance decides whether a sweep gives a loser up. The best have more samples. */
static bool is_loser_given_up(const spt_reading *base, const spt_reading *candidate) {
    enum { LOSERS_SAMPLES = 3 };
    return base->count <= LOSERS_SAMPLES &&
           strncmp(candidate->reason, SPT_GIVEN_UP, strlen(SPT_GIVEN_UP)) == 0;
}

/* SPT_CHANGE_SAME leaves it to the numbers. */
static spt_change change_of_outcome(const spt_reading *base, const spt_reading *candidate,
                                    bool base_has_value) {
    if (candidate == NULL) {
        return SPT_CHANGE_MISSING;
    }
    switch (candidate->outcome) {
    case SPT_CASE_WRONG:
        return SPT_CHANGE_WRONG;
    case SPT_CASE_FAILED:
        return base != NULL && base->outcome == SPT_CASE_FAILED ? SPT_CHANGE_STILL_FAILED
                                                                : SPT_CHANGE_FAILED;
    case SPT_CASE_SKIPPED:
        return base == NULL                         ? SPT_CHANGE_NEW
               : base->outcome == SPT_CASE_SKIPPED  ? SPT_CHANGE_STILL_SKIPPED
               : is_loser_given_up(base, candidate) ? SPT_CHANGE_UNTESTED
                                                    : SPT_CHANGE_SKIPPED;
    default:
        return base_has_value || (base != NULL && base->outcome == SPT_CASE_OK) ? SPT_CHANGE_SAME
                                                                                : SPT_CHANGE_NEW;
    }
}

static double typical_scatter(const spt_comparison *c, double *scratch) {
    int count = 0;
    for (const spt_finding *f = c->findings; f < c->findings + c->finding_count; f++) {
        const double scatter = spt_history_scatter(f->contrast.base.observations, scratch + count);
        scratch[count] = scatter;
        count += !isnan(scatter);
    }
    return spt_quantile(scratch, count, 0.5);
}

/* Fills in all that needs no test. */
static void describe(const spt_compare_request *request, spt_finding *f, double scatter,
                     double *scratch) {
    spt_side *base = &f->contrast.base;
    spt_side *candidate = &f->contrast.candidate;
    const spt_reading *before = worst_reading(base->observations);
    const spt_reading *after = worst_reading(candidate->observations);
    assert(before != NULL || after != NULL);
    f->about = after != NULL ? *after : *before;
    const bool is_exact = request->quantity == SPT_QUANTITY_BYTES;
    if (is_exact) { /* so only the newest counts */
        base->observations.count = (int)spt_min(base->observations.count, 1);
    }
    scatter = fmax(scatter, spt_history_scatter(base->observations, scratch));
    const double tolerance = fmax(log1p(request->threshold), STEP_DEVIATIONS * scatter);
    *base = spt_side_of(base->observations, tolerance, scratch);
    *candidate = spt_side_of(candidate->observations, tolerance, scratch);
    if (is_exact) {
        base->value = round(base->value);
        candidate->value = round(candidate->value);
    }
    f->change = change_of_outcome(before, after, !isnan(base->value));
    const bool has_ratio = f->change == SPT_CHANGE_SAME && base->value > 0 && candidate->value > 0;
    f->ratio = has_ratio ? candidate->value / base->value : NAN;
    f->is_control = has_ratio && spt_globs_match(request->controls, &f->about);
    f->change = spt_globs_match(request->mutes, &f->about) ? SPT_CHANGE_MUTED
                : f->is_control                            ? SPT_CHANGE_CONTROL
                                                           : f->change;
}

static spt_change leave_open(spt_finding *f, spt_change change, spt_cause cause) {
    f->cause = cause;
    f->about.reason = change == SPT_CHANGE_UNDECIDED ? spt_cause_names[cause] : f->about.reason;
    return change;
}

static spt_change change_of_slowdown(const spt_compare_request *request, spt_finding *f) {
    const double serious = fmax(SERIOUS_SLOWDOWN, SERIOUS_THRESHOLDS * request->threshold);
    const bool is_serious = !spt_is_over(1 + serious, f->ratio - 1);
    return isnan(f->ratio)     ? leave_open(f, SPT_CHANGE_UNDECIDED, SPT_CAUSE_ZERO_BASE)
           : isnan(f->p_value) ? leave_open(f, SPT_CHANGE_UNDECIDED, SPT_CAUSE_FEW_SAMPLES)
           : f->contrast.candidate.is_disturbed
               ? leave_open(f, SPT_CHANGE_UNDECIDED, SPT_CAUSE_DISTURBED_NEW)
               : leave_open(f, is_serious ? SPT_CHANGE_UNDECIDED : SPT_CHANGE_NOISY,
                            SPT_CAUSE_NOISE);
}

static spt_change change_of_numbers(const spt_comparison *c, spt_finding *f, int tested) {
    const spt_compare_request *request = &c->request;
    const spt_side *base = &f->contrast.base;
    const spt_side *candidate = &f->contrast.candidate;
    if (isnan(base->value) || isnan(candidate->value)) {
        return leave_open(f, SPT_CHANGE_UNDECIDED, SPT_CAUSE_NO_VALUE);
    }
    const bool is_exact = request->quantity == SPT_QUANTITY_BYTES;
    const bool is_over = spt_is_over(candidate->value / base->value, request->threshold);
    if (is_over && (is_exact || f->p_corrected <= request->alpha)) {
        return SPT_CHANGE_SLOWER;
    }
    if (base->is_disturbed && !c->is_same_run) { /* its true time may be any lower one */
        return leave_open(f, SPT_CHANGE_UNDECIDED, SPT_CAUSE_DISTURBED_BASE);
    }
    if (is_over) {
        return change_of_slowdown(request, f);
    }
    const bool is_sure = is_exact || isnan(f->ratio);
    if (!is_sure && isnan(f->p_value)) {
        return leave_open(f, SPT_CHANGE_UNTESTED, SPT_CAUSE_FEW_SAMPLES);
    }
    const bool is_faster = spt_is_over(base->value / candidate->value, request->threshold) &&
                           (is_sure || (1 - f->p_value) * tested <= request->alpha);
    return f->was_remeasured ? SPT_CHANGE_CLEARED : is_faster ? SPT_CHANGE_FASTER : SPT_CHANGE_SAME;
}

static spt_status test_cases(spt_comparison *c, double *scratch, double **p_values) {
    list_cases(c);
    spt_finding *const end = c->findings + c->finding_count;
    const double scatter = typical_scatter(c, scratch);
    for (spt_finding *f = c->findings; f < end; f++) {
        describe(&c->request, f, scatter, scratch);
    }
    SPT_TRY(spt_estimate_noise(c, scratch));
    int tested = 0;
    for (spt_finding *f = c->findings; f < end; f++) {
        const bool needs_test = f->change == SPT_CHANGE_SAME && !isnan(f->ratio) &&
                                c->request.quantity != SPT_QUANTITY_BYTES;
        f->p_corrected = f->p_value = needs_test ? spt_contrast_test(&f->contrast, c->noise) : NAN;
        if (!isnan(f->p_value)) {
            p_values[tested++] = &f->p_corrected;
        }
    }
    spt_holm(p_values, tested);
    for (spt_finding *f = c->findings; f < end; f++) {
        f->change = f->change == SPT_CHANGE_SAME ? change_of_numbers(c, f, tested) : f->change;
        f->is_suspect = f->change == SPT_CHANGE_SLOWER ||
                        (f->change != SPT_CHANGE_UNTESTED && f->cause > SPT_CAUSE_DISTURBED_BASE) ||
                        (f->cause == SPT_CAUSE_NO_VALUE && !isnan(f->contrast.base.value));
    }
    return SPT_OK;
}

spt_status spt_test_cases(spt_comparison *c) {
    const size_t room = (size_t)c->observations.count;
    double *scratch = calloc(2 * room, sizeof *scratch);
    double **p_values = calloc(room, sizeof *p_values);
    free(c->findings);
    c->findings = calloc(room, sizeof *c->findings);
    const spt_status status = scratch != NULL && p_values != NULL && c->findings != NULL
                                  ? test_cases(c, scratch, p_values)
                                  : SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for the cases");
    free(scratch);
    free(p_values);
    return status;
}
