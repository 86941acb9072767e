/* The last part of a contest: the winners, converted and timed afresh beside each other. */
#include <string.h>

#include "harness/timing/standings.h"
#include "harness/timing/turn.h"

/* On a GPU, a call this long gains under 1% from what another left in the cache. */
static const double OUTLASTS_CACHE_US = 2000;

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
    for (int turn = 0; turn < (int)spt_end_of_metrics(contest) * contest->samples * f->count;
         turn++) {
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
        *runner = spt_turn_runner(contest);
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
        return spt_turn_judge(contest, at, &f->runners[f->current], status) ? SPT_NO_CASE : at;
    }
    for (int finalist = 0; finalist < f->count; finalist++) { /* they fit only one at a time */
        final alone = {1, {f->cases[finalist]}, {f->times[finalist]}, .current = 0};
        status = race(contest, &alone);
        close_runners(&alone);
        if (!spt_turn_judge(contest, alone.cases[0], &alone.runners[0], status)) {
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
        spt_problem_clear_finalists(contest->record);
        for (int role = 0; role < SPT_ROLES; role++) {
            winners[role] = spt_leader(contest, (spt_role)role);
            if (winners[role] != SPT_NO_CASE && (role == 0 || winners[role] != winners[role - 1])) {
                f.cases[f.count] = winners[role];
                f.times[f.count++] = contest->record->finalists[role].times;
            }
        }
        if (f.count == 0 || !spt_turn_set_up(contest)) {
            return spt_device_sync(contest->device);
        }
        const int dropped = time_finalists(contest, &f);
        SPT_TRY(spt_turn_end(contest, dropped != SPT_NO_CASE ? dropped : f.cases[f.current]));
        if (dropped == SPT_NO_CASE) {
            name_finalists(contest, winners);
            return SPT_OK;
        }
        SPT_TRY(spt_contest_run_heats(contest));
    }
}
