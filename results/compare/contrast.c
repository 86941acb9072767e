#include "results/compare/contrast.h"

#include <math.h>

#include "results/compare/level.h"

enum {
    LEAST_SAMPLES = 3,
    LEAST_PROCESS_FREEDOM = 2, /* for a test without them */
    /* The typical variance counts as this many degrees of freedom beside a case's own. More would
     * alarm on the noisiest cases, and fewer would need more processes. */
    TYPICAL_FREEDOM = 4
};

/* A matrix that a run had under two names is still one process. */
static bool counts(spt_observations side, int at) {
    const spt_observation *o = &side.items[at];
    return o->reading.count > 0 && (at == 0 || o[-1].reading.run != o->reading.run);
}

/* The median of each measurement that has samples, with its age. Gives how many there are. */
static int history_of(spt_observations side, double *scratch, double *values, int *ages) {
    int count = 0;
    for (int at = 0; at < side.count;) {
        const int age = side.items[at].age;
        int processes = 0;
        for (; at < side.count && side.items[at].age == age; at++) {
            if (counts(side, at)) {
                scratch[processes++] = side.items[at].median;
            }
        }
        if (processes > 0) {
            ages[count] = age;
            values[count++] = spt_quantile(scratch, processes, 0.5);
        }
    }
    return count;
}

double spt_history_roughness(spt_observations history, double *scratch) {
    double values[SPT_MOST_HISTORY];
    int ages[SPT_MOST_HISTORY];
    const int count = history_of(history, scratch, values, ages);
    return count > 1 ? spt_roughness(values, count) : NAN;
}

spt_side spt_side_of(spt_observations side, double tolerance, double *scratch) {
    double values[SPT_MOST_HISTORY];
    int ages[SPT_MOST_HISTORY];
    bool is_level[SPT_MOST_HISTORY];
    const int count = history_of(side, scratch, values, ages);
    spt_mark_level(values, count, tolerance, is_level);

    spt_side sum = {.least_samples = INT32_MAX};
    double *medians = scratch;
    double *means = scratch + side.count;
    for (int at = 0, place = 0; at < side.count && place < count; at++) {
        const spt_observation *o = &side.items[at];
        place += o->age > ages[place];
        if (place < count && is_level[place] && counts(side, at)) {
            medians[sum.processes] = o->median;
            means[sum.processes++] = o->trimmed.mean;
            sum.least_samples = (int)spt_min(sum.least_samples, o->reading.count);
            sum.within += o->trimmed.variance;
            sum.within_freedom += o->trimmed.kept - 1;
        }
    }
    sum.median = spt_quantile(medians, sum.processes, 0.5);
    if (sum.processes > 0) {
        sum.trimmed = spt_trim(means, sum.processes);
        sum.within /= sum.processes;
    }
    return sum;
}

int spt_contrast_freedom(const spt_contrast *contrast) {
    return contrast->base.trimmed.kept + contrast->candidate.trimmed.kept - 2;
}

static double squares_of(spt_trimmed t) { return t.variance * t.kept * (t.kept - 1); }

double spt_contrast_between(const spt_contrast *contrast) {
    const int freedom = spt_contrast_freedom(contrast);
    return (squares_of(contrast->base.trimmed) + squares_of(contrast->candidate.trimmed)) /
           fmax(freedom, 1);
}

double spt_contrast_scale(const spt_contrast *contrast) {
    return 1.0 / contrast->base.trimmed.kept + 1.0 / contrast->candidate.trimmed.kept;
}

/* With one process a side and no typical variance, this is Yuen's test. */
double spt_contrast_test(const spt_contrast *contrast, double typical_variance) {
    const spt_side *base = &contrast->base;
    const spt_side *candidate = &contrast->candidate;
    const int freedom = spt_contrast_freedom(contrast);
    if (spt_min(base->least_samples, candidate->least_samples) < LEAST_SAMPLES &&
        freedom < LEAST_PROCESS_FREEDOM) {
        return NAN;
    }
    const double own = (double)freedom / (freedom + TYPICAL_FREEDOM);
    const double scale = spt_contrast_scale(contrast);
    spt_variance variance = {0};
    spt_variance_add(&variance, own * scale * spt_contrast_between(contrast), freedom);
    spt_variance_add(&variance, (1 - own) * scale * typical_variance, INFINITY);
    spt_variance_add(&variance, (1 - own) * base->within / base->trimmed.kept,
                     base->within_freedom);
    spt_variance_add(&variance, (1 - own) * candidate->within / candidate->trimmed.kept,
                     candidate->within_freedom);
    const double difference = candidate->trimmed.mean - base->trimmed.mean;
    const double t = difference != 0 ? difference / sqrt(variance.sum) : 0;
    const double least_freedom = freedom > 0 ? freedom + TYPICAL_FREEDOM : 1;
    return spt_student_tail(t, fmax(spt_variance_freedom(variance), least_freedom));
}
