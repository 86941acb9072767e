#include "results/compare/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "core/sort.h"

double spt_quantile(double *values, int count, double share) {
    if (count == 0) {
        return NAN;
    }
    spt_sort_doubles(values, count);
    const double place = share * (count - 1);
    const double below = values[(int)floor(place)];
    return below + (place - floor(place)) * (values[(int)ceil(place)] - below);
}

double spt_sample_variance(const double *values, int count, double *mean) {
    double squares = 0;
    *mean = 0;
    for (int at = 0; at < count; at++) {
        const double step = values[at] - *mean;
        *mean += step / (at + 1);
        squares += step * (values[at] - *mean);
    }
    return squares / (count - 1);
}

spt_trimmed spt_trim(double *values, int count) {
    spt_sort_doubles(values, count);
    const int cut = count / 5;
    const int kept = count - 2 * cut;
    const double least = values[cut];
    const double most = values[count - 1 - cut];
    double sum = 0;
    for (int at = cut; at < count - cut; at++) {
        sum += values[at];
    }
    /* The variance is that of the sample with its ends moved in, not cut off. */
    const double centre = (sum + cut * (least + most)) / count;
    double squares = 0;
    for (int at = 0; at < count; at++) {
        squares += pow(fmin(fmax(values[at], least), most) - centre, 2);
    }
    return (spt_trimmed){kept, sum / kept, kept > 1 ? squares / kept / (kept - 1) : 0};
}

void spt_variance_add(spt_variance *variance, double part, double freedom) {
    if (part > 0) {
        variance->sum += part;
        variance->squares_over_freedom += part * part / freedom;
    }
}

double spt_variance_freedom(spt_variance variance) {
    return variance.squares_over_freedom > 0
               ? variance.sum * variance.sum / variance.squares_over_freedom
               : INFINITY;
}

/* I_x(a, b) for x below (a + 1) / (a + b + 2), by its continued fraction, from the far end. */
static double incomplete_beta(double x, double a, double b) {
    enum { DEPTH = 200 };
    double tail = 1;
    for (int m = DEPTH; m >= 0; m--) {
        const double even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2));
        const double odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1));
        tail = 1 + odd / (1 + even / tail);
    }
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / (a * tail);
}

double spt_student_tail(double t, double freedom) {
    static const double AS_GOOD_AS_NORMAL = 1e6;
    if (freedom > AS_GOOD_AS_NORMAL || isinf(t)) {
        return erfc(t / M_SQRT2) / 2;
    }
    const double a = freedom / 2;
    const double x = freedom / (freedom + t * t);
    const double both_tails = x < (a + 1) / (a + 2.5)
                                  ? incomplete_beta(x, a, 0.5)
                                  : 1 - incomplete_beta(t * t / (freedom + t * t), 0.5, a);
    return t > 0 ? both_tails / 2 : 1 - both_tails / 2;
}

static int ascending_targets(const void *a, const void *b) {
    return spt_compare_doubles(*(double *const *)a, *(double *const *)b);
}

void spt_holm(double **p_values, int count) {
    qsort(p_values, (size_t)count, sizeof *p_values, ascending_targets);
    double highest = 0;
    for (int at = 0; at < count; at++) {
        highest = fmax(highest, fmin(1, *p_values[at] * (count - at)));
        *p_values[at] = highest;
    }
}
