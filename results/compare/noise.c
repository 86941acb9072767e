#include "results/compare/noise.h"

#include "results/compare/globs.h"

enum { LEAST_CASES_FOR_SPREAD = 12 };

/* The width of the densest third of a normal distribution, in standard deviations. */
static const double DENSEST_THIRD = 0.8615;

/* Each of the next three gives a variance between processes, or NaN if it has nothing to go by. */
static double noise_of_repeats(const spt_comparison *c, const spt_dossier *dossiers,
                               double *numbers) {
    int count = 0;
    for (int at = 0; at < c->finding_count; at++) {
        const spt_contrast *contrast = &dossiers[at].contrast;
        const int freedom = spt_contrast_freedom(contrast);
        if (spt_is_tested(&c->findings[at]) && freedom > 0) {
            /* The median of chi-squared over its degrees of freedom, by Wilson and Hilferty. */
            numbers[count++] = spt_contrast_between(contrast) / pow(1 - 2.0 / (9 * freedom), 3);
        }
    }
    return spt_quantile(numbers, count, 0.5);
}

static double noise_of_controls(const spt_comparison *c, const spt_dossier *dossiers) {
    double sum = 0;
    int count = 0;
    for (int at = 0; at < c->finding_count; at++) {
        if (dossiers[at].is_control) {
            sum += pow(log(c->findings[at].ratio), 2) / spt_contrast_scale(&dossiers[at].contrast);
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

/* Real changes must not pass for noise: only the densest third of the ratios counts, and the
 * noise is at most half the threshold. */
static double noise_of_spread(const spt_comparison *c, double *numbers) {
    int count = 0;
    for (int at = 0; at < c->finding_count; at++) {
        if (spt_is_tested(&c->findings[at])) {
            numbers[count++] = log(c->findings[at].ratio);
        }
    }
    if (count < LEAST_CASES_FOR_SPREAD) {
        return NAN;
    }
    (void)spt_quantile(numbers, count, 0); /* sorts */
    double width = INFINITY;
    for (int at = count / 3; at < count; at++) {
        width = fmin(width, numbers[at] - numbers[at - count / 3]);
    }
    const double deviation = width / DENSEST_THIRD / M_SQRT2;
    return pow(fmin(deviation, c->request.threshold / 2), 2);
}

spt_status spt_estimate_noise(spt_comparison *c, const spt_dossier *dossiers, double *scratch) {
    const double repeats = noise_of_repeats(c, dossiers, scratch);
    const double controls = noise_of_controls(c, dossiers);
    SPT_CHECK(!isnan(controls) || c->request.controls.count == 0 || c->baselines == 0,
              SPT_ERROR_INVALID, "--control '%s' matches no case that both sides timed%s",
              c->request.controls.patterns[0],
              spt_glob_hint(c->evidence, c->request.controls.patterns[0]).text);
    double variance = fmax(repeats, controls);
    c->noise_source = variance == controls ? "controls" : "repeats";
    if (isnan(variance)) {
        variance = noise_of_spread(c, scratch);
        c->noise_source = isnan(variance) ? "assumed" : "spread";
    }
    c->noise = fmax(sqrt(variance), c->request.noise);
    return SPT_OK;
}
