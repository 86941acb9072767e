/* When "auto" gives up its stronger preconditioner. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "runtime/solvers/escalation.h"

enum { ROWS = 4000000, JACOBI_ITERATIONS = 30, MAX_ITERATIONS = 10000 };

/* At the factors' first check. The arguments are relative residuals. */
static bool gives_up(double after_jacobi, double at_check) {
    const spt_solve_settings settings = {
        .method = SPT_GMRES, .rtol = 1e-8, .max_iterations = MAX_ITERATIONS, .restart = 30};
    spt_escalation e = {0};
    spt_begin_stage(&e, SPT_STAGE_JACOBI, &settings, ROWS, 0, 1);
    spt_begin_stage(&e, SPT_STAGE_STRONGER, &settings, ROWS, JACOBI_ITERATIONS, after_jacobi);
    spt_krylov solver = {.b_factor = 4, .seen.iterations = e.period};
    solver.seen.tolerance = settings.rtol * solver.b_factor;
    solver.seen.recent[e.period % SPT_MAX_CHECK_EVERY] = at_check * solver.b_factor;
    return spt_should_end_stage(&e, &solver, JACOBI_ITERATIONS + e.period, true);
}

/* A third of the iterations have passed, so the first case ends near 1e-9 and the second 1e-7. */
static void factors_that_will_converge_are_kept(void **state) {
    (void)state;
    assert_false(gives_up(0.5, 6.3e-4));
    assert_true(gives_up(0.5, 2.9e-3));
}

static void slow_factors_are_kept_only_if_jacobi_was_slower(void **state) {
    (void)state;
    assert_false(gives_up(0.9999, 0.1));
    assert_true(gives_up(0.9, 0.1));
    assert_true(gives_up(0.9999, 2));
    assert_true(gives_up(0.9999, NAN));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(factors_that_will_converge_are_kept),
        cmocka_unit_test(slow_factors_are_kept_only_if_jacobi_was_slower)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
