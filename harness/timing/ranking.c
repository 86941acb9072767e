#include "harness/timing/ranking.h"

#include <math.h>

/* How far behind the best a variant may be after its first samples, and still be timed in full.
 * The vendor's margin is wide, so that its best case is never lost to noise. */
static const double OWN_MARGIN = 1.2;
static const double VENDOR_MARGIN = 2;

/* A call this slow and this far behind is not worth more samples. */
static const double SLOW_US = 2000;
static const double FAR_MARGIN = 10;

/* The same for an operation with long calls, where losers would take most of a sweep's time. */
static const double LONG_US = 100000;
static const double LONG_FAR_MARGIN = 2;

/* On a GPU, calls this long vary little, and each sample is dear. So all the margins narrow. */
static const double STEADY_US = 500;
static const double STEADY_MARGIN = 1.1;
static const double STEADY_FAR_MARGIN = 1.5;

static bool suits_role(const spt_variant_record *variant, spt_role role) {
    switch (role) {
    case SPT_OWN:
        return !variant->is_vendor && variant->is_selectable;
    case SPT_VENDOR_BEST:
        return variant->is_vendor;
    case SPT_VENDOR_DEFAULT:
        return variant->is_vendor_default;
    default:
        return variant->is_plain;
    }
}

/* Infinite unless the case is right. */
static double time_us(const spt_benchmark *benchmark, int at) {
    const spt_case_record *cases = benchmark->record->cases;
    return at != SPT_NO_CASE && cases[at].outcome == SPT_CASE_OK
               ? cases[at].times[spt_benchmark_ranking(benchmark)].median_us
               : INFINITY;
}

int spt_fastest_for_role(const spt_benchmark *benchmark, spt_role role) {
    int best = SPT_NO_CASE;
    for (int at = 0; at < benchmark->record->case_count; at++) {
        if (suits_role(benchmark->record->cases[at].variant, role) &&
            time_us(benchmark, at) < time_us(benchmark, best)) {
            best = at;
        }
    }
    return best;
}

bool spt_is_fastest_of_kernel(const spt_benchmark *benchmark, int at) {
    const spt_case_record *cases = benchmark->record->cases;
    int best = SPT_NO_CASE;
    for (int other = 0; other < benchmark->record->case_count; other++) {
        if (cases[other].variant->kernel == cases[at].variant->kernel &&
            time_us(benchmark, other) < time_us(benchmark, best)) {
            best = other;
        }
    }
    return best == at;
}

static double best_us(const spt_benchmark *benchmark, bool is_vendor) {
    return time_us(benchmark,
                   spt_fastest_for_role(benchmark, is_vendor ? SPT_VENDOR_BEST : SPT_OWN));
}

static bool is_steady(const spt_benchmark *benchmark, double us) {
    return benchmark->is_steady && us > STEADY_US && !spt_has_long_calls(benchmark->task.op);
}

bool spt_is_far_behind(const spt_benchmark *benchmark, bool is_vendor, double us) {
    const double behind = us / best_us(benchmark, is_vendor);
    if (spt_has_long_calls(benchmark->task.op)) {
        return us > LONG_US && behind > LONG_FAR_MARGIN;
    }
    return (is_steady(benchmark, us) && behind > STEADY_FAR_MARGIN) ||
           (us > SLOW_US && behind > FAR_MARGIN);
}

double spt_case_give_up_us(const spt_benchmark *benchmark, int at) {
    const spt_sweep_entry *entry = &benchmark->sweep_list->entries[at];
    return entry->is_named ? INFINITY : spt_give_up_us(best_us(benchmark, entry->record.is_vendor));
}

/* The slowest time that deserves full times. */
static double limit_us(const spt_benchmark *benchmark, bool is_vendor) {
    const double us = best_us(benchmark, is_vendor);
    const double margin = is_vendor ? VENDOR_MARGIN : OWN_MARGIN;
    return (is_steady(benchmark, us) ? STEADY_MARGIN : margin) * us;
}

/* The metrics are taken in order. */
static bool has_full_times(const spt_benchmark *benchmark, const spt_case_record *record) {
    spt_metric last = SPT_COLD;
    while (!spt_benchmark_takes(benchmark, last, true)) {
        last--;
    }
    return record->times[last].count == benchmark->samples;
}

/* Whoever names a plug-in wants its times, however far behind it is. */
int spt_next_to_time_in_full(const spt_benchmark *benchmark) {
    const double own_limit = limit_us(benchmark, false);
    const double vendor_limit = limit_us(benchmark, true);
    int next = SPT_NO_CASE;
    for (int at = 0; at < benchmark->record->case_count; at++) {
        const spt_case_record *record = &benchmark->record->cases[at];
        const double us = time_us(benchmark, at);
        if (us < time_us(benchmark, next) && !has_full_times(benchmark, record) &&
            (us <= (record->variant->is_vendor ? vendor_limit : own_limit) ||
             (record->variant->plugin != NULL && spt_is_fastest_of_kernel(benchmark, at)))) {
            next = at;
        }
    }
    return next;
}
