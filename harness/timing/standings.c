#include "harness/timing/standings.h"

#include <math.h>

/* How far behind its camp's best a variant may be after its heat, and still be timed in full. The
 * vendor's margin is wide, so that its best case is never lost to noise. */
static const double OWN_MARGIN = 1.2;
static const double VENDOR_MARGIN = 2;

/* A call this slow and this far behind needs no second opinion. */
static const double HOPELESS_US = 2000;
static const double HOPELESS_MARGIN = 10;

/* On a GPU, calls this long vary little, and each sample is dear. So the margins narrow, for both
 * camps, and one call is enough to stop a variant. */
static const double STEADY_US = 500;
static const double STEADY_MARGIN = 1.1;
static const double STEADY_HOPELESS_MARGIN = 1.5;

static bool can_play(const spt_variant_record *variant, spt_role role) {
    return role == SPT_OWN           ? !variant->is_vendor && variant->is_selectable
           : role == SPT_VENDOR_BEST ? variant->is_vendor
                                     : variant->is_vendor_default;
}

static double warm_us(const spt_contest *contest, int at) {
    return at == SPT_NO_CASE ? INFINITY : contest->record->cases[at].times[SPT_WARM].median_us;
}

int spt_leader(const spt_contest *contest, spt_role role) {
    int best = SPT_NO_CASE;
    for (int at = 0; at < contest->record->case_count; at++) {
        const spt_case_record *record = &contest->record->cases[at];
        if (record->outcome == SPT_CASE_OK && can_play(record->variant, role) &&
            warm_us(contest, at) < warm_us(contest, best)) {
            best = at;
        }
    }
    return best;
}

static double camp_best_us(const spt_contest *contest, bool is_vendor) {
    return warm_us(contest, spt_leader(contest, is_vendor ? SPT_VENDOR_BEST : SPT_OWN));
}

static bool is_steady(const spt_contest *contest, double us) {
    return contest->is_steady && us > STEADY_US;
}

/* How much longer than a recorded call a plain one may take, going by the cases that have both
 * times. With thousands of launches in a call, that is several times. */
static double launch_factor(const spt_contest *contest, bool is_vendor) {
    double factor = 1;
    for (int at = 0; at < contest->record->case_count; at++) {
        const spt_case_record *record = &contest->record->cases[at];
        if (record->outcome == SPT_CASE_OK && record->variant->is_vendor == is_vendor &&
            record->times[SPT_STREAM].count > 0) {
            factor = fmax(factor, record->times[SPT_STREAM].median_us / warm_us(contest, at));
        }
    }
    return factor;
}

bool spt_is_hopeless(const spt_contest *contest, bool is_vendor, double call_us) {
    const double best_us = camp_best_us(contest, is_vendor) * launch_factor(contest, is_vendor);
    return (is_steady(contest, call_us) && call_us > STEADY_HOPELESS_MARGIN * best_us) ||
           (call_us > HOPELESS_US && call_us > HOPELESS_MARGIN * best_us);
}

/* The slowest warm time that deserves full times. */
static double contender_limit_us(const spt_contest *contest, bool is_vendor) {
    const double best_us = camp_best_us(contest, is_vendor);
    const double margin = is_vendor ? VENDOR_MARGIN : OWN_MARGIN;
    return (is_steady(contest, best_us) ? STEADY_MARGIN : margin) * best_us;
}

/* Whoever names a plug-in wants its times, however far behind it is. */
static bool leads_a_plugin(const spt_contest *contest, int at) {
    const spt_case_record *cases = contest->record->cases;
    for (int other = 0; cases[at].variant->plugin != NULL && other < contest->record->case_count;
         other++) {
        if (cases[other].variant->kernel == cases[at].variant->kernel &&
            cases[other].outcome == SPT_CASE_OK && warm_us(contest, other) < warm_us(contest, at)) {
            return false;
        }
    }
    return cases[at].variant->plugin != NULL;
}

/* The metrics are taken in order. */
static bool has_full_times(const spt_contest *contest, const spt_case_record *record) {
    return record->times[spt_end_of_metrics(contest) - 1].count == contest->samples;
}

int spt_next_contender(const spt_contest *contest) {
    const double own_limit = contender_limit_us(contest, false);
    const double vendor_limit = contender_limit_us(contest, true);
    int next = SPT_NO_CASE;
    for (int at = 0; at < contest->record->case_count; at++) {
        const spt_case_record *record = &contest->record->cases[at];
        if (record->outcome == SPT_CASE_OK && !has_full_times(contest, record) &&
            (warm_us(contest, at) <= (record->variant->is_vendor ? vendor_limit : own_limit) ||
             leads_a_plugin(contest, at)) &&
            warm_us(contest, at) < warm_us(contest, next)) {
            next = at;
        }
    }
    return next;
}
