#include "harness/timing/contest.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "harness/operation.h"

enum { HEAT_SAMPLES = 3 };

/* How far behind its camp's best a variant may be after its heat, and still be timed in full. The
 * vendor's margin is wide, so that its best case is never lost to noise. */
static const double OWN_MARGIN = 1.2;
static const double VENDOR_MARGIN = 2;

/* A call this slow and this far behind needs no second opinion. */
static const double HOPELESS_US = 2000;
static const double HOPELESS_MARGIN = 10;

/* On a GPU, calls this long vary little, and each sample is
 * dear. So the margins narrow, for both camps, and one call is enough to stop a variant. */
static const double STEADY_US = 500;
static const double STEADY_MARGIN = 1.1;
static const double STEADY_HOPELESS_MARGIN = 1.5;

/* On a GPU, a call this long gains under 1% from what another left in the cache. */
static const double OUTLASTS_CACHE_US = 2000;

void spt_case_settle(spt_case_record *record, spt_outcome outcome, const char *reason) {
    (void)snprintf(record->reason, sizeof record->reason, "%s", reason);
    record->outcome = outcome;
}

void spt_case_reset(spt_case_record *record) {
    spt_case_settle(record, SPT_CASE_PENDING, "");
    record->error = 0;
    for (int metric = 0; metric < SPT_METRICS; metric++) {
        record->times[metric].count = 0;
    }
}

static void clear_finalists(spt_problem_record *record) {
    for (int role = 0; role < SPT_ROLES; role++) {
        record->finalists[role].variant = NULL;
        for (int metric = 0; metric < SPT_METRICS; metric++) {
            record->finalists[role].times[metric].count = 0;
        }
    }
}

void spt_problem_abandon(spt_problem_record *record, spt_outcome outcome, const char *reason) {
    clear_finalists(record);
    for (int at = 0; at < record->case_count; at++) {
        if (record->cases[at].outcome <= SPT_CASE_OK) {
            spt_case_settle(&record->cases[at], outcome, reason);
        }
    }
}

static spt_metric end_of_metrics(const spt_contest *contest) {
    return contest->skips_cold ? SPT_COLD : SPT_METRICS;
}

static bool can_play(const spt_variant_record *variant, spt_role role) {
    return role == SPT_OWN           ? !variant->is_vendor && variant->is_selectable
           : role == SPT_VENDOR_BEST ? variant->is_vendor
                                     : variant->is_vendor_default;
}

static double warm_us(const spt_contest *contest, int at) {
    return at == SPT_NO_CASE ? INFINITY : contest->record->cases[at].times[SPT_WARM].median_us;
}

/* The fastest case so far that can have the role. */
static int leader(const spt_contest *contest, spt_role role) {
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
    return warm_us(contest, leader(contest, is_vendor ? SPT_VENDOR_BEST : SPT_OWN));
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

/* By one plain call. */
static bool is_hopeless(const spt_contest *contest, bool is_vendor, double call_us) {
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

/* Taking memory from the driver is slow, and would count against whichever conversion came first.
 */
static void grow_pool(spt_contest *contest) {
    spt_device *device = contest->device;
    const int64_t bytes = 2 * spt_conversion_limit(&contest->trial->problem.matrix);
    void *memory = NULL;
    if (device->kind == SPT_CUDA &&
        spt_device_alloc(device, &memory, spt_min(bytes, device->memory_bytes / 2)) == SPT_OK) {
        spt_device_free(device, memory);
    }
}

/* Opens the trial unless it is open. If that cannot be done, the problem is abandoned. */
static bool set_up(spt_contest *contest) {
    if (contest->trial->operation != NULL &&
        spt_task_equal(&contest->trial->task, &contest->task)) {
        return true;
    }
    contest->signs->at_case = SPT_NO_CASE;
    contest->signs->pulse++;
    contest->signs->is_preparing = true;
    const spt_status status =
        spt_trial_open(contest->trial, contest->device, &contest->task, contest->matrix);
    contest->signs->is_preparing = false;
    contest->signs->pulse++;
    if (status != SPT_OK) {
        spt_problem_abandon(contest->record,
                            status == SPT_ERROR_DECLINED ? SPT_CASE_SKIPPED : SPT_CASE_FAILED,
                            spt_last_error());
        spt_trial_close(contest->trial);
        return false;
    }
    if (contest->trial->operation->counts == NULL) {
        contest->record->counts = contest->trial->counts;
    }
    grow_pool(contest);
    return true;
}

/* Records what became of a case. Gives whether all went well. */
static bool judge(spt_contest *contest, int at, const spt_runner *runner, spt_status status) {
    spt_case_record *record = &contest->record->cases[at];
    if (status != SPT_OK) {
        spt_case_settle(record, status == SPT_ERROR_DECLINED ? SPT_CASE_SKIPPED : SPT_CASE_FAILED,
                        spt_last_error());
        return false;
    }
    record->error = fmax(record->error, runner->verdict.error);
    if (!runner->verdict.right) {
        spt_case_settle(record, SPT_CASE_WRONG, runner->verdict.fault);
        return false;
    }
    record->outcome = SPT_CASE_OK;
    return true;
}

/* Ends a case's turn, once its runner is closed. */
static spt_status end_turn(spt_contest *contest, int at) {
    spt_status status = spt_device_sync(contest->device);
    if (at != SPT_NO_CASE) {
        spt_case_record *record = &contest->record->cases[at];
        if (status != SPT_OK && record->outcome != SPT_CASE_FAILED) {
            spt_case_settle(record, SPT_CASE_FAILED, spt_last_error());
        }
        if (record->outcome >= SPT_CASE_WRONG) { /* it may have written anywhere */
            spt_trial_close(contest->trial);
        }
        /* An error stays with a plug-in's own CUDA runtime, where its next kernel would meet it. */
        if (record->outcome == SPT_CASE_FAILED && record->variant->plugin != NULL &&
            contest->device->kind == SPT_CUDA) {
            status = SPT_FAIL(SPT_ERROR_DEVICE, "%s", record->reason);
        }
    }
    contest->signs->at_case = SPT_NO_CASE;
    return status;
}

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
        for (spt_metric metric = SPT_WARM; metric < end_of_metrics(contest); metric++) {
            SPT_TRY(spt_runner_sample(runner, metric, &times[metric], contest->samples, true));
        }
        return SPT_OK;
    }
    const spt_metric last = compares_streams(contest) ? SPT_STREAM : SPT_WARM;
    const int count = (int)spt_min(HEAT_SAMPLES, contest->samples);
    const bool needs_no_more = is_hopeless(contest, record->variant->is_vendor, runner->call_us);
    for (spt_metric metric = SPT_WARM; metric <= last; metric++) {
        if (needs_no_more) {
            keep_one_sample(&times[metric], runner->call_us);
        } else {
            SPT_TRY(spt_runner_sample(runner, metric, &times[metric], count, true));
        }
    }
    return SPT_OK;
}

static spt_runner runner_for(spt_contest *contest) {
    return (spt_runner){.trial = contest->trial,
                        .pulse = &contest->signs->pulse,
                        .renews_batch = !contest->stops_early};
}

static spt_status take_turn(spt_contest *contest, int at, bool in_full) {
    if (!set_up(contest)) {
        return spt_device_sync(contest->device);
    }
    spt_runner runner = runner_for(contest);
    contest->signs->at_case = at;
    (void)judge(contest, at, &runner, measure(contest, at, &runner, in_full));
    spt_runner_close(&runner);
    return end_turn(contest, at);
}

static spt_status run_heat(spt_contest *contest, int at) {
    const spt_case_record *record = &contest->record->cases[at];
    return record->outcome != SPT_CASE_PENDING
               ? SPT_OK
               : take_turn(contest, at,
                           !contest->stops_early || record->variant->is_vendor_default);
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

/* The fastest case that deserves full times and lacks them. */
static int next_contender(const spt_contest *contest) {
    const double own_limit = contender_limit_us(contest, false);
    const double vendor_limit = contender_limit_us(contest, true);
    int next = SPT_NO_CASE;
    for (int at = 0; at < contest->record->case_count; at++) {
        const spt_case_record *record = &contest->record->cases[at];
        if (record->outcome == SPT_CASE_OK && record->times[SPT_STREAM].count == 0 &&
            (warm_us(contest, at) <= (record->variant->is_vendor ? vendor_limit : own_limit) ||
             leads_a_plugin(contest, at)) &&
            warm_us(contest, at) < warm_us(contest, next)) {
            next = at;
        }
    }
    return next;
}

spt_status spt_contest_run_heats(spt_contest *contest) {
    for (int role = 0; role < SPT_ROLES; role++) { /* so that the hopeless are known at once */
        SPT_TRY(run_heat(contest, contest->favorites[role]));
    }
    for (int at = 0; at < contest->record->case_count; at++) {
        SPT_TRY(run_heat(contest, at));
    }
    for (int at = next_contender(contest); at != SPT_NO_CASE; at = next_contender(contest)) {
        SPT_TRY(take_turn(contest, at, true));
    }
    return SPT_OK;
}

/* The finalists that are on the device together. */
typedef struct final {
    int count;
    int cases[SPT_ROLES];
    spt_series *times[SPT_ROLES];
    spt_runner runners[SPT_ROLES];
    int current;
} final;

static spt_runner *turn_to(spt_contest *contest, final *f, int finalist) {
    f->current = finalist;
    contest->signs->at_case = f->cases[finalist];
    return &f->runners[finalist];
}

/* One sample of each in turn, so that drift falls on all alike. Stops at a wrong result. */
static spt_status interleave(spt_contest *contest, final *f) {
    for (int turn = 0; turn < (int)end_of_metrics(contest) * contest->samples * f->count; turn++) {
        const spt_metric metric = (spt_metric)(turn / f->count / contest->samples);
        const int count = turn / f->count % contest->samples + 1;
        spt_runner *runner = turn_to(contest, f, turn % f->count);
        const bool may_be_cold =
            f->count > 1 && (!contest->is_steady || runner->call_us < OUTLASTS_CACHE_US);
        SPT_TRY(metric != SPT_COLD && may_be_cold ? spt_runner_warm_up(runner) : SPT_OK);
        SPT_TRY(spt_runner_sample(runner, metric, &f->times[f->current][metric], count,
                                  count == contest->samples));
        if (!runner->verdict.right) {
            break;
        }
    }
    return SPT_OK;
}

static spt_status race(spt_contest *contest, final *f) {
    for (int finalist = 0; finalist < f->count; finalist++) {
        spt_runner *runner = turn_to(contest, f, finalist);
        *runner = runner_for(contest);
        SPT_TRY(spt_runner_convert(runner, &contest->lineup->entrants[f->cases[finalist]].variant));
        SPT_TRY(spt_runner_verify(runner));
        if (!runner->verdict.right) {
            return SPT_OK;
        }
    }
    return interleave(contest, f);
}

static void close_runners(final *f) {
    for (int finalist = 0; finalist < f->count; finalist++) {
        spt_runner_close(&f->runners[finalist]);
    }
}

/* Gives the case that was found wrong or failed, if any. */
static int time_finalists(spt_contest *contest, final *f) {
    spt_status status = race(contest, f);
    close_runners(f);
    if (status != SPT_ERROR_MEMORY || f->count == 1) {
        const int at = f->cases[f->current];
        return judge(contest, at, &f->runners[f->current], status) ? SPT_NO_CASE : at;
    }
    for (int finalist = 0; finalist < f->count; finalist++) { /* they fit only one at a time */
        final alone = {1, {f->cases[finalist]}, {f->times[finalist]}, .current = 0};
        status = race(contest, &alone);
        close_runners(&alone);
        if (!judge(contest, alone.cases[0], &alone.runners[0], status)) {
            return alone.cases[0];
        }
    }
    return SPT_NO_CASE;
}

static void name_finalists(spt_contest *contest, const int winners[SPT_ROLES]) {
    spt_finalist_record *finalists = contest->record->finalists;
    for (int role = 0; role < SPT_ROLES; role++) {
        if (winners[role] != SPT_NO_CASE) {
            finalists[role].variant = contest->record->cases[winners[role]].variant;
            contest->favorites[role] = winners[role];
        }
    }
    if (winners[SPT_VENDOR_DEFAULT] == winners[SPT_VENDOR_BEST]) {
        for (int metric = 0; metric < SPT_METRICS; metric++) {
            const spt_series *from = &finalists[SPT_VENDOR_BEST].times[metric];
            spt_series *to = &finalists[SPT_VENDOR_DEFAULT].times[metric];
            memcpy(to->samples_us, from->samples_us, (size_t)from->count * sizeof(float));
            to->count = from->count;
            to->median_us = from->median_us;
        }
    }
}

spt_status spt_contest_run_final(spt_contest *contest) {
    for (;;) { /* until no finalist drops out */
        int winners[SPT_ROLES];
        final f = {0};
        clear_finalists(contest->record);
        for (int role = 0; role < SPT_ROLES; role++) {
            winners[role] = leader(contest, (spt_role)role);
            if (winners[role] != SPT_NO_CASE && (role == 0 || winners[role] != winners[role - 1])) {
                f.cases[f.count] = winners[role];
                f.times[f.count++] = contest->record->finalists[role].times;
            }
        }
        if (f.count == 0 || !set_up(contest)) {
            return spt_device_sync(contest->device);
        }
        const int dropped = time_finalists(contest, &f);
        SPT_TRY(end_turn(contest, dropped != SPT_NO_CASE ? dropped : f.cases[f.current]));
        if (dropped == SPT_NO_CASE) {
            name_finalists(contest, winners);
            return SPT_OK;
        }
        SPT_TRY(spt_contest_run_heats(contest));
    }
}
