/* Measuring, against a clock whose times are planted. */
#include "core/backend.h"
#include "core/clock.h"
#include "runtime/api/context.h"
#include "runtime/api/plan.h"
#include "tests/api/fixture.h"

/* So long that no real delay uses up the budget. */
static const double LAUNCH_US = 1e7;
static const double UPDATE_SHARE = 0.2;
static const double NO_PRODUCT = 0;

/* Plain calls all take a launch's time. Each variant records its loop's updates, which take
 * UPDATE_SHARE of that, and then its iterations, which take its `shares` more. */
static struct planted_clock {
    double shares[SPT_MAX_CANDIDATES];
    double early_slowdown; /* until a second variant is recorded */
    bool refuses;
    int recorded;
    int forgotten;
    const double *replayed;
} planted;

static spt_status record(spt_device *device, spt_work work, void **graph) {
    (void)device;
    (void)work;
    SPT_CHECK(!planted.refuses, SPT_ERROR_DEVICE, "no recording today");
    *graph =
        planted.recorded % 2 == 0 ? (void *)&NO_PRODUCT : &planted.shares[planted.recorded / 2];
    planted.recorded++;
    return SPT_OK;
}

static spt_status replay(spt_device *device, void *graph) {
    (void)device;
    planted.replayed = graph;
    return SPT_OK;
}

static void forget(void *graph) {
    (void)graph;
    planted.forgotten++;
}

static spt_status time_work(spt_device *device, spt_work before, spt_work work, int calls,
                            double *us) {
    (void)device;
    (void)before;
    planted.replayed = NULL;
    SPT_TRY(spt_repeat(work, calls));
    *us = LAUNCH_US * calls;
    if (planted.replayed != NULL) {
        *us *= (UPDATE_SHARE + *planted.replayed) *
               (planted.recorded == 2 ? planted.early_slowdown : 1);
    }
    return SPT_OK;
}

/* Which of the timed variants was chosen, given the first two's shares. Later ones are slow. */
static int winner_of(fixture *f, struct planted_clock clock) {
    static spt_backend backend;
    const spt_backend *real = f->context->device->backend;
    backend = *real;
    backend.time = time_work;
    backend.record = record;
    backend.replay = replay;
    backend.forget = forget;
    planted = clock;
    for (int at = 2; at < SPT_MAX_CANDIDATES; at++) {
        planted.shares[at] = 0.9;
    }
    const sample a = banded_sample(f, 300, 1);
    const spt_csr csr = spell(f, &a, usual);
    spt_options options = SPT_OPTIONS_INIT;
    options.effort = SPT_EFFORT_MEASURE;
    spt_explanation *why = host_buffer(f, sizeof *why);
    spt_plan *plan = NULL;
    f->context->device->backend = &backend;
    assert_ok(spt_plan_create_explained(&plan, f->context, &csr, NULL, &options, why));
    f->context->device->backend = real;
    assert_int_equal(planted.forgotten, planted.recorded);
    assert_multiplies(f, plan, &a, SPT_F64);
    int timed = 0;
    int winner = -1;
    for (int at = 0; at < why->count; at++) {
        const spt_explained_candidate *explained = &why->candidates[at];
        if (strcmp(explained->source, "measured") == 0) {
            winner = strcmp(explained->candidate.name.text, spt_plan_variant(plan)) == 0 ? timed
                                                                                         : winner;
            timed++;
        }
    }
    assert_true(timed >= 2);
    spt_plan_destroy(plan);
    return winner;
}

static void measuring_sees_a_difference_that_launches_hide(void **state) {
    fixture *f = begin(state);
    assert_int_equal(
        winner_of(f, (struct planted_clock){.shares = {0.5, 0.49}, .early_slowdown = 1}), 1);
    assert_int_equal(
        winner_of(f, (struct planted_clock){.shares = {0.5, 0.51}, .early_slowdown = 1}), 0);
}

static void a_leader_that_was_timed_on_a_slow_clock_keeps_its_place(void **state) {
    const struct planted_clock rising = {.shares = {0.5, 0.55}, .early_slowdown = 1.5};
    assert_int_equal(winner_of(begin(state), rising), 0);
}

static void measuring_times_plain_calls_if_it_cannot_record(void **state) {
    const struct planted_clock plain = {.shares = {0.5, 0.1}, .refuses = true};
    assert_int_equal(winner_of(begin(state), plain), 0);
}

int test_measuring(void) {
    const struct CMUnitTest tests[] = {
        ON("cpu", measuring_sees_a_difference_that_launches_hide),
        ON("cpu", a_leader_that_was_timed_on_a_slow_clock_keeps_its_place),
        ON("cpu", measuring_times_plain_calls_if_it_cannot_record),
    };
    return cmocka_run_group_tests_name("measuring", tests, NULL, NULL);
}
