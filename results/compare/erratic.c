#include "results/compare/erratic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/compare/statistics.h"

/* The tail starts where this share of the changes lies beyond, which takes some cases to see. */
static const double TAIL_SHARE = 0.05;
enum { LEAST_CASES = 40 };

/* A slowdown of this ratio is taken at its word, so that no tail hides a large one. */
static const double CLEAR_RATIO = 4.0 / 3;

/* The share of a pool's cases that may be over the threshold by chance. It is more than the tail
 * ever gives, since some kernels are more erratic than others. */
static const double ERRATIC_SHARE = 0.02;

/* The changes' median, and how far from it their tail starts. */
typedef struct tail {
    double centre;
    double start;
} tail;

/* Noise is alike in both directions, so the shorter side leaves out real changes. */
static tail tail_of(double *changes, int count, double threshold) {
    const double centre = spt_quantile(changes, count, 0.5);
    const double start = fmin(centre - spt_quantile(changes, count, TAIL_SHARE),
                              spt_quantile(changes, count, 1 - TAIL_SHARE) - centre);
    return (tail){centre, fmin(start, threshold / 2)};
}

/* Pareto's tail of index 2: a change twice as large is a quarter as likely. */
static double chance_of(tail t, double ratio) {
    const double distance = log(ratio) - fmin(t.centre, 0);
    return TAIL_SHARE * pow(t.start / fmax(distance, t.start), 2);
}

static const spt_reading *about(const void *finding) {
    return &(*(spt_finding *const *)finding)->about;
}

static int by_kernel(const void *a, const void *b) {
    const size_t length = strcspn(about(a)->variant, ":");
    int order = strcmp(about(a)->op, about(b)->op);
    order = order != 0 ? order : (int)length - (int)strcspn(about(b)->variant, ":");
    return order != 0 ? order : strncmp(about(a)->variant, about(b)->variant, length);
}

static int by_variant(const void *a, const void *b) {
    int order = strcmp(about(a)->op, about(b)->op);
    order = order != 0 ? order : strcmp(about(a)->variant, about(b)->variant);
    return order != 0 ? order : strcmp(about(a)->precision, about(b)->precision);
}

static int by_matrix(const void *a, const void *b) {
    return strcmp(about(a)->source, about(b)->source);
}

/* An order in which a pool's cases are equal. */
typedef int (*pooling)(const void *, const void *);

/* Drops each pool that has too many slowdowns for chance. Gives how many findings are left. */
static int drop_slowed_pools(spt_finding **findings, int count, pooling order, double threshold,
                             double alpha) {
    qsort(findings, (size_t)count, sizeof *findings, order);
    int pools = 1;
    for (int at = 1; at < count; at++) {
        pools += order(&findings[at - 1], &findings[at]) != 0;
    }
    int left = 0;
    for (int first = 0, end = 0; first < count; first = end) {
        int over = 0;
        for (; end < count && order(&findings[first], &findings[end]) == 0; end++) {
            over += findings[end]->ratio > 1 + threshold;
        }
        if (spt_binomial_tail(over, end - first, ERRATIC_SHARE) * pools > alpha) {
            memmove(findings + left, findings + first, (size_t)(end - first) * sizeof *findings);
            left += end - first;
        }
    }
    return left;
}

void spt_allow_for_erratic_cases(const spt_compare_request *request, spt_finding **findings,
                                 int count, double *scratch) {
    static const pooling poolings[] = {by_kernel, by_variant, by_matrix};
    if (count < LEAST_CASES) {
        return;
    }
    for (int at = 0; at < count; at++) {
        scratch[at] = log(findings[at]->ratio);
    }
    const tail t = tail_of(scratch, count, request->threshold);
    for (int at = 0; at < SPT_COUNT(poolings); at++) {
        count = drop_slowed_pools(findings, count, poolings[at], request->threshold,
                                  request->alpha / SPT_COUNT(poolings));
    }
    for (int at = 0; at < count; at++) {
        spt_finding *f = findings[at];
        if (f->ratio > 1 && f->ratio < CLEAR_RATIO) {
            f->p_value = fmax(f->p_value, chance_of(t, f->ratio));
        }
    }
}
