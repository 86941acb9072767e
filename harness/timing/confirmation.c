/* The last part of a benchmark: all that a printed ratio may compare, converted and timed afresh,
 * in turns. The least of many noisy times flatters its owner, and three samples are few. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/timing/ranking.h"

/* Variants without a role are on the device together while they keep this share of its memory. */
enum { MEMORY_DIVISOR = 8 };

/* Two medians of one variant that differ by this factor cannot both be undisturbed. */
static const double MAX_DISAGREEMENT = 1.5;

typedef struct candidate {
    int at; /* its case */
    unsigned roles;
    spt_runner runner;
} candidate;

/* The candidates that are on the device together. */
typedef struct group {
    candidate *members;
    int count;
    candidate *current;
} group;

static spt_runner *select_member(spt_benchmark *benchmark, group *g, int member) {
    g->current = &g->members[member];
    benchmark->heartbeat->at_case = g->current->at;
    return &g->current->runner;
}

/* Brings each of the candidate's times to `count` samples. */
static spt_status take_samples(spt_benchmark *benchmark, candidate *c, int count) {
    spt_series *times = benchmark->record->cases[c->at].confirmed;
    SPT_TRY(spt_runner_warm_up(&c->runner));
    for (spt_metric metric = SPT_WARM; metric < SPT_METRICS; metric++) {
        if (spt_benchmark_takes(benchmark, metric, c->roles != 0)) {
            SPT_TRY(
                spt_runner_sample(&c->runner, metric, times, count, count == benchmark->samples));
        }
    }
    return SPT_OK;
}

/* One sample of each in turn, so that drift falls on all alike. Stops at a wrong result. */
static spt_status interleave(spt_benchmark *benchmark, group *g) {
    for (int member = 0; member < g->count; member++) {
        spt_runner *runner = select_member(benchmark, g, member);
        *runner = spt_benchmark_runner(benchmark);
        SPT_TRY(
            spt_runner_convert(runner, &benchmark->sweep_list->entries[g->current->at].variant));
        SPT_TRY(spt_runner_verify(runner));
        if (!runner->verdict.right) {
            return SPT_OK;
        }
    }
    for (int turn = 0; turn < benchmark->samples * g->count; turn++) {
        const spt_runner *runner = select_member(benchmark, g, turn % g->count);
        SPT_TRY(take_samples(benchmark, g->current, turn / g->count + 1));
        if (!runner->verdict.right) {
            break;
        }
    }
    return SPT_OK;
}

static spt_status time_group(spt_benchmark *benchmark, group *g) {
    const spt_status status = interleave(benchmark, g);
    for (int member = 0; member < g->count; member++) {
        spt_runner_close(&g->members[member].runner);
    }
    return status;
}

/* Gives the case that was found wrong or failed, if any. */
static int settle_group(spt_benchmark *benchmark, const group *g, spt_status status) {
    if (!spt_benchmark_settle(benchmark, g->current->at, &g->current->runner, status)) {
        return g->current->at;
    }
    for (const candidate *c = g->members; c < g->current; c++) {
        (void)spt_benchmark_settle(benchmark, c->at, &c->runner, SPT_OK);
    }
    return SPT_NO_CASE;
}

/* The same. Members that do not fit together are timed one at a time. */
static int confirm_group(spt_benchmark *benchmark, group g) {
    const spt_status status = time_group(benchmark, &g);
    if (status != SPT_ERROR_MEMORY || g.count == 1) {
        return settle_group(benchmark, &g, status);
    }
    int dropped = SPT_NO_CASE;
    for (int member = 0; member < g.count && dropped == SPT_NO_CASE; member++) {
        group alone = {&g.members[member], 1, NULL};
        dropped = settle_group(benchmark, &alone, time_group(benchmark, &alone));
    }
    return dropped;
}

/* The same for all candidates. */
static int confirm_all(spt_benchmark *benchmark, candidate *candidates, int count) {
    const int64_t budget = benchmark->device->memory_bytes / MEMORY_DIVISOR;
    int dropped = SPT_NO_CASE;
    for (int first = 0, end = 0; first < count && dropped == SPT_NO_CASE; first = end) {
        for (int64_t bytes = 0; end < count; end++) {
            bytes += benchmark->record->cases[candidates[end].at].bytes;
            if (end > first && candidates[end].roles == 0 && bytes > budget) {
                break;
            }
        }
        dropped = confirm_group(benchmark, (group){&candidates[first], end - first, NULL});
    }
    return dropped;
}

/* A report can set any kernel against any other, with default or with tuned parameters. Long
 * calls are too dear for that. */
static bool may_be_compared(const spt_benchmark *benchmark, int at) {
    const spt_case_record *record = &benchmark->record->cases[at];
    const bool stands_for_kernel = strcmp(record->variant->name, record->variant->kernel) == 0 ||
                                   spt_is_fastest_of_kernel(benchmark, at);
    return record->outcome == SPT_CASE_OK &&
           (benchmark->sweep_list->entries[at].is_named ||
            (stands_for_kernel && !spt_has_long_calls(benchmark->task.op)));
}

/* Those with a role come first. Gives how many there are in all. */
static int list_candidates(const spt_benchmark *benchmark, candidate *candidates) {
    int holders[SPT_ROLES];
    int count = 0;
    for (int role = 0; role < SPT_ROLES; role++) {
        holders[role] = spt_fastest_for_role(benchmark, (spt_role)role);
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int at = 0; at < benchmark->record->case_count; at++) {
            unsigned roles = 0;
            for (int role = 0; role < SPT_ROLES; role++) {
                roles |= holders[role] == at ? 1U << role : 0;
            }
            if (pass == 0 ? roles != 0 : roles == 0 && may_be_compared(benchmark, at)) {
                candidates[count++] = (candidate){.at = at, .roles = roles};
            }
        }
    }
    return count;
}

static void assign_roles(spt_benchmark *benchmark, const candidate *candidates, int count) {
    for (const candidate *c = candidates; c < candidates + count; c++) {
        benchmark->record->cases[c->at].roles = c->roles;
        for (int role = 0; role < SPT_ROLES; role++) {
            if ((c->roles & 1U << role) != 0) {
                benchmark->last_winners[role] = c->at;
            }
        }
    }
}

static spt_status confirm(spt_benchmark *benchmark, candidate *candidates) {
    for (;;) { /* until no candidate drops out */
        spt_problem_clear_confirmation(benchmark->record);
        const int count = list_candidates(benchmark, candidates);
        if (count == 0 || !spt_benchmark_open_trial(benchmark)) {
            return spt_device_sync(benchmark->device);
        }
        const int dropped = confirm_all(benchmark, candidates, count);
        SPT_TRY(spt_benchmark_end_case(
            benchmark, dropped != SPT_NO_CASE ? dropped : candidates[count - 1].at));
        if (dropped == SPT_NO_CASE) {
            assign_roles(benchmark, candidates, count);
            return SPT_OK;
        }
        SPT_TRY(spt_benchmark_screen(benchmark));
    }
}

/* Of our best and the vendor's, by warm times, which are no differences and so vary least. */
static bool disagrees_with_screening(const spt_problem_record *record) {
    for (int role = SPT_OWN; role <= SPT_VENDOR_BEST; role++) {
        const spt_case_record *best = spt_problem_role(record, (spt_role)role);
        if (best != NULL && best->times[SPT_WARM].count > 2) {
            const double ratio =
                best->confirmed[SPT_WARM].median_us / best->times[SPT_WARM].median_us;
            if (ratio > MAX_DISAGREEMENT || ratio < 1 / MAX_DISAGREEMENT) {
                return true;
            }
        }
    }
    return false;
}

/* Either part may be the disturbed one, so both are done again. */
static spt_status measure_again(spt_benchmark *benchmark, candidate *candidates) {
    spt_problem_record *record = benchmark->record;
    spt_problem_clear_confirmation(record);
    for (int at = 0; at < record->case_count; at++) {
        if (record->cases[at].outcome == SPT_CASE_OK) {
            spt_case_reset(&record->cases[at]);
        }
    }
    SPT_TRY(spt_benchmark_screen(benchmark));
    SPT_TRY(confirm(benchmark, candidates));
    if (disagrees_with_screening(record)) {
        (void)snprintf(record->disturbance, sizeof record->disturbance,
                       "the machine's speed changed between one timing and the next");
    }
    return SPT_OK;
}

spt_status spt_benchmark_confirm(spt_benchmark *benchmark) {
    spt_problem_record *record = benchmark->record;
    candidate *candidates = calloc((size_t)record->case_count + 1, sizeof *candidates);
    if (candidates == NULL) {
        spt_problem_abandon(record, SPT_CASE_FAILED, "out of host memory for the confirmation");
        return SPT_OK;
    }
    spt_status status = confirm(benchmark, candidates);
    if (status == SPT_OK && record->disturbance[0] == '\0' && disagrees_with_screening(record)) {
        status = measure_again(benchmark, candidates);
    }
    free(candidates);
    return status;
}
