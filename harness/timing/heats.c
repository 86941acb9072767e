/* The first part of a contest: a few samples of every variant, and full times for the contenders.
 */
#include <math.h>
#include <stdio.h>

#include "harness/timing/standings.h"
#include "harness/timing/turn.h"

enum { HEAT_SAMPLES = 3 };

/* Whether converting may load code that has not run yet: which code runs depends on the variant
 * and on the matrix. */
static bool may_be_first_use(const spt_contest *contest, int at) {
    const spt_entrant *entrants = contest->lineup->entrants;
    for (int other = 0; other < contest->lineup->count; other++) {
        if (entrants[other].variant.kernel == entrants[at].variant.kernel &&
            contest->record->cases[other].outcome == SPT_CASE_OK) {
            return !contest->has_run[at];
        }
    }
    return true;
}

static spt_status convert(spt_contest *contest, int at, spt_runner *runner) {
    spt_case_record *record = &contest->record->cases[at];
    const spt_variant *variant = &contest->lineup->entrants[at].variant;
    const bool is_first = record->outcome == SPT_CASE_PENDING;
    SPT_TRY(spt_runner_convert(runner, variant));
    if (is_first && may_be_first_use(contest, at)) {
        SPT_TRY(spt_runner_convert(runner, variant));
    }
    contest->has_run[at] = true;
    (void)snprintf(record->reason, sizeof record->reason, "%s", contest->trial->note);
    if (runner->instance->variant.kernel != variant->kernel) {
        (void)snprintf(record->reason, sizeof record->reason, "picked %s",
                       spt_variant_format(&runner->instance->variant).text);
    }
    const spt_footprint footprint = spt_instance_footprint(runner->instance);
    record->bytes = footprint.bytes;
    record->peak_bytes = footprint.peak_bytes;
    record->convert_us =
        is_first ? runner->convert_us : fmin(record->convert_us, runner->convert_us);
    return SPT_OK;
}

/* A kernel that cannot be captured is compared on stream time, so all its rivals need one. */
static bool compares_streams(const spt_contest *contest) {
    for (int at = 0; at < contest->lineup->count; at++) {
        if (contest->lineup->entrants[at].record.needs_plain_calls) {
            return true;
        }
    }
    return false;
}

static void keep_one_sample(spt_series *series, double us) {
    series->count = 1;
    series->median_us = series->samples_us[0] = (float)us;
}

static spt_status measure(spt_contest *contest, int at, spt_runner *runner, bool in_full) {
    spt_case_record *record = &contest->record->cases[at];
    spt_series *times = record->times;
    SPT_TRY(convert(contest, at, runner));
    SPT_TRY(spt_runner_verify(runner));
    if (in_full) {
        for (spt_metric metric = SPT_WARM; metric < spt_end_of_metrics(contest); metric++) {
            SPT_TRY(spt_runner_sample(runner, metric, &times[metric], contest->samples, true));
        }
        return SPT_OK;
    }
    const spt_metric last = compares_streams(contest) ? SPT_STREAM : SPT_WARM;
    const int count = (int)spt_min(HEAT_SAMPLES, contest->samples);
    const bool needs_no_more =
        spt_is_hopeless(contest, record->variant->is_vendor, runner->call_us);
    for (spt_metric metric = SPT_WARM; metric <= last; metric++) {
        if (needs_no_more) {
            keep_one_sample(&times[metric], runner->call_us);
        } else {
            SPT_TRY(spt_runner_sample(runner, metric, &times[metric], count, true));
        }
    }
    return SPT_OK;
}

static spt_status take_turn(spt_contest *contest, int at, bool in_full) {
    if (!spt_turn_set_up(contest)) {
        return spt_device_sync(contest->device);
    }
    spt_runner runner = spt_turn_runner(contest);
    contest->signs->at_case = at;
    (void)spt_turn_judge(contest, at, &runner, measure(contest, at, &runner, in_full));
    spt_runner_close(&runner);
    return spt_turn_end(contest, at);
}

static spt_status run_heat(spt_contest *contest, int at) {
    const spt_case_record *record = &contest->record->cases[at];
    return record->outcome != SPT_CASE_PENDING
               ? SPT_OK
               : take_turn(contest, at,
                           !contest->stops_early || record->variant->is_vendor_default);
}

spt_status spt_contest_run_heats(spt_contest *contest) {
    for (int role = 0; role < SPT_ROLES; role++) { /* so that the hopeless are known at once */
        SPT_TRY(run_heat(contest, contest->favorites[role]));
    }
    for (int at = 0; at < contest->record->case_count; at++) {
        SPT_TRY(run_heat(contest, at));
    }
    for (int at = spt_next_contender(contest); at != SPT_NO_CASE;
         at = spt_next_contender(contest)) {
        SPT_TRY(take_turn(contest, at, true));
    }
    return SPT_OK;
}
