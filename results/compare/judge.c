/* From the observations to a finding for each case. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "results/compare/erratic.h"
#include "results/compare/globs.h"
#include "results/compare/noise.h"

/* Two runs are at one level unless they are this many standard deviations of a run apart. */
static const double STEP_DEVIATIONS = 5;
/* So that rounding does not take a change of exactly the threshold over it. */
static const double ROUNDING = 1e-6;

typedef struct court {
    spt_comparison *comparison;
    spt_dossier *dossiers; /* beside the findings */
    int count;
    double *scratch;              /* for twice the observations */
    double *numbers;              /* one for each case */
    double **p_values;            /* the same */
    spt_finding **on_one_process; /* the same */
} court;

/* SPT_CHANGE_SAME leaves it to the numbers. */
static spt_change change_of_outcome(const spt_reading *base, const spt_reading *candidate) {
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
        return base == NULL                        ? SPT_CHANGE_NEW
               : base->outcome == SPT_CASE_SKIPPED ? SPT_CHANGE_STILL_SKIPPED
                                                   : SPT_CHANGE_SKIPPED;
    default:
        return base != NULL && base->outcome == SPT_CASE_OK ? SPT_CHANGE_SAME : SPT_CHANGE_NEW;
    }
}

static double typical_roughness(court *c) {
    int count = 0;
    for (int at = 0; at < c->count; at++) {
        c->numbers[count] = spt_history_roughness(c->dossiers[at].base, c->scratch);
        count += !isnan(c->numbers[count]);
    }
    return spt_quantile(c->numbers, count, 0.5);
}

static spt_finding weigh(court *c, spt_dossier *d, double roughness) {
    const spt_compare_request *request = &c->comparison->request;
    const spt_observations newest = d->remeasured.count > 0 ? d->remeasured : d->candidate;
    const spt_reading *base = spt_worst_reading(d->base);
    const spt_reading *candidate = spt_worst_reading(newest);
    const spt_reading *about = candidate != NULL ? candidate : base;
    assert(about != NULL);
    roughness = fmax(roughness, spt_history_roughness(d->base, c->scratch));
    const double tolerance = fmax(log1p(request->threshold), STEP_DEVIATIONS * roughness);
    if (request->quantity == SPT_QUANTITY_BYTES) { /* exact, so only the newest counts */
        d->base.count = (int)spt_min(d->base.count, 1);
    }
    d->contrast = (spt_contrast){spt_side_of(d->base, tolerance, c->scratch),
                                 spt_side_of(newest, tolerance, c->scratch)};
    spt_finding f = {.about = *about,
                     .change = change_of_outcome(base, candidate),
                     .base = exp(d->contrast.base.median),
                     .candidate = exp(d->contrast.candidate.median),
                     .p_value = NAN,
                     .p_corrected = NAN,
                     .was_remeasured = d->remeasured.count > 0};
    f.ratio = f.change == SPT_CHANGE_SAME ? f.candidate / f.base : NAN;
    if (request->quantity == SPT_QUANTITY_BYTES) {
        f.base = round(f.base);
        f.candidate = round(f.candidate);
    }
    d->is_control = spt_globs_match(request->controls, &f.about) && !isnan(f.ratio);
    f.change = spt_globs_match(request->mutes, &f.about) ? SPT_CHANGE_MUTED
               : d->is_control                           ? SPT_CHANGE_CONTROL
                                                         : f.change;
    return f;
}

static spt_change change_of_numbers(const spt_compare_request *request, const spt_finding *f,
                                    int tested) {
    const double limit = (1 + request->threshold) * (1 + ROUNDING);
    const bool is_exact = request->quantity == SPT_QUANTITY_BYTES && !isnan(f->ratio);
    if (!is_exact && isnan(f->p_value)) {
        return f->ratio <= limit ? SPT_CHANGE_UNTESTED : SPT_CHANGE_UNDECIDED;
    }
    if (f->ratio > limit) {
        return is_exact || f->p_corrected <= request->alpha ? SPT_CHANGE_SLOWER : SPT_CHANGE_NOISY;
    }
    if (f->was_remeasured) {
        return SPT_CHANGE_CLEARED;
    }
    const bool is_sure = is_exact || (1 - f->p_value) * tested <= request->alpha;
    return f->ratio * limit < 1 && is_sure ? SPT_CHANGE_FASTER : SPT_CHANGE_SAME;
}

/* Gives how many cases could be tested. Imported cases have no kernels to be pooled by. */
static int test_cases(court *c) {
    spt_comparison *out = c->comparison;
    int count = 0;
    for (int at = 0; at < c->count; at++) {
        spt_finding *f = &out->findings[at];
        const spt_contrast *contrast = &c->dossiers[at].contrast;
        f->p_value = spt_is_tested(f) ? spt_contrast_test(contrast, out->noise * out->noise) : NAN;
        if (!isnan(f->p_value) && contrast->base.processes == 1 && !out->evidence->by_name) {
            c->on_one_process[count++] = f;
        }
    }
    spt_allow_for_erratic_cases(&out->request, c->on_one_process, count, c->numbers);
    int tested = 0;
    for (spt_finding *f = out->findings; f < out->findings + c->count; f++) {
        f->p_corrected = f->p_value;
        if (!isnan(f->p_value)) {
            c->p_values[tested++] = &f->p_corrected;
        }
    }
    spt_holm(c->p_values, tested);
    return tested;
}

static spt_status try_cases(court *c) {
    spt_comparison *out = c->comparison;
    c->count = spt_open_dossiers(out->evidence, c->dossiers);
    const double roughness = typical_roughness(c);
    for (int at = 0; at < c->count; at++) {
        out->findings[at] = weigh(c, &c->dossiers[at], roughness);
    }
    out->finding_count = c->count;
    SPT_TRY(spt_estimate_noise(out, c->dossiers, c->numbers));
    const int tested = out->request.quantity != SPT_QUANTITY_BYTES ? test_cases(c) : 0;
    for (spt_finding *f = out->findings; f < out->findings + c->count; f++) {
        if (f->change == SPT_CHANGE_SAME) {
            f->change = change_of_numbers(&out->request, f, tested);
        }
    }
    return SPT_OK;
}

spt_status spt_judge(spt_comparison *comparison) {
    const size_t room = (size_t)comparison->evidence->count;
    court c = {.comparison = comparison,
               .dossiers = calloc(room, sizeof *c.dossiers),
               .scratch = calloc(2 * room, sizeof *c.scratch),
               .numbers = calloc(room, sizeof *c.numbers),
               .p_values = calloc(room, sizeof *c.p_values),
               .on_one_process = calloc(room, sizeof *c.on_one_process)};
    free(comparison->findings);
    comparison->findings = calloc(room, sizeof *comparison->findings);
    const spt_status status = c.dossiers != NULL && c.scratch != NULL && c.numbers != NULL &&
                                      c.p_values != NULL && c.on_one_process != NULL &&
                                      comparison->findings != NULL
                                  ? try_cases(&c)
                                  : SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for the cases");
    free(c.dossiers);
    free(c.scratch);
    free(c.numbers);
    free(c.p_values);
    free(c.on_one_process);
    return status;
}
