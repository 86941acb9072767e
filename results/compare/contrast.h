/* The two sides of one case, and the test of their difference. All numbers are of logarithms. */
#ifndef SPT_RESULTS_COMPARE_CONTRAST_H
#define SPT_RESULTS_COMPARE_CONTRAST_H

#include "results/compare/evidence.h"

typedef struct spt_observations {
    const spt_observation *items; /* by age and run */
    int count;
} spt_observations;

typedef struct spt_side {
    int processes; /* that have samples; if none, the rest is void */
    int least_samples;
    double median;       /* of the processes' medians */
    spt_trimmed trimmed; /* of their trimmed means */
    double within;       /* the variance that its samples alone give to a process's trimmed mean */
    int within_freedom;
} spt_side;

typedef struct spt_contrast {
    spt_side base;
    spt_side candidate;
} spt_contrast;

/* The roughness of a history (see level.h), or NaN if it has under two measurements. In these two,
 * `scratch` has room for twice the observations. */
double spt_history_roughness(spt_observations history, double *scratch);

/* Sums up the measurements at the newest level, within `tolerance`. */
spt_side spt_side_of(spt_observations side, double tolerance, double *scratch);

/* The degrees of freedom that repeated processes give, and the variance between them. */
int spt_contrast_freedom(const spt_contrast *contrast);
double spt_contrast_between(const spt_contrast *contrast);

/* The variance of the difference of the sides, if that of one process were 1. */
double spt_contrast_scale(const spt_contrast *contrast);

/* The one-sided p-value of a slowdown, given the variance between processes that is typical.
 * NaN if there are too few samples. */
double spt_contrast_test(const spt_contrast *contrast, double typical_variance);

#endif
