/* Measuring a line-up on one problem.
 *
 * Every variant is verified and gets a few warm samples. Those near the best of their camp (own or
 * vendor) are then timed in full, and last the winners are timed afresh beside each other. All
 * progress is kept in the record, so another process can carry on where one has died. */
#ifndef SPT_HARNESS_TIMING_CONTEST_H
#define SPT_HARNESS_TIMING_CONTEST_H

#include "harness/lineup.h"
#include "harness/timing/runner.h"

enum { SPT_NO_CASE = -1 };

/* What another process may watch. */
typedef struct spt_vital_signs {
    atomic_int pulse;         /* counts up while the work moves on */
    atomic_int at_case;       /* the one to blame for a crash, or SPT_NO_CASE */
    atomic_bool is_preparing; /* the problem itself */
} spt_vital_signs;

typedef struct spt_contest {
    spt_device *device;
    spt_task task;
    const spt_matrix *matrix; /* on the host */
    const spt_lineup *lineup;
    int samples;
    bool stops_early;
    bool skips_cold;
    bool is_steady; /* long calls vary little, as on a GPU */

    /* Has a case for each entrant, and room for `samples` in each series. */
    spt_problem_record *record;
    spt_vital_signs *signs;

    /* These outlast the problem, and start as zeros. */
    bool *has_run;  /* for each entrant: whether it has in this process and task */
    int *favorites; /* for each role: the last winner */

    spt_trial *trial; /* closed, or open for the same matrix; left for the caller to close */
} spt_contest;

/* Just past the last metric that is taken. */
static inline spt_metric spt_end_of_metrics(const spt_contest *contest) {
    return contest->skips_cold ? SPT_COLD : SPT_METRICS;
}

/* What befalls a variant goes into the record. These two fail only if the device is lost. */
spt_status spt_contest_run_heats(spt_contest *contest);
spt_status spt_contest_run_final(spt_contest *contest);

#endif
