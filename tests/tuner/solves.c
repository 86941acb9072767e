/* A solve as an operation: what its check rejects, and the way from a sweep to a caller's `auto`.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "harness/trial.h"
#include "harness/workloads/solve/solve.h"
#include "kernels/operations/solve.h"
#include "runtime/solvers/preconditioners.h"
#include "tests/kernels/suite.h"
#include "tuner/tune.h"

enum { ROWS = 4, NNZ = 12 };

/* Kershaw's matrix is positive definite, and IC(0) breaks down on it. The other is dominant. */
static int32_t row_ptr[] = {0, 3, 6, 9, 12};
static int32_t col_idx[] = {0, 1, 3, 0, 1, 2, 1, 2, 3, 0, 2, 3};
static const double kershaw[] = {3, -2, 2, -2, 3, -2, -2, 3, -2, 2, -2, 3};
static const double dominant[] = {9, -2, 2, -2, 9, -2, -2, 9, -2, 2, -2, 9};

static spt_matrix matrix_of(const double *values) {
    return (spt_matrix){.rows = ROWS,
                        .cols = ROWS,
                        .nnz = NNZ,
                        .row_ptr = row_ptr,
                        .col_idx = col_idx,
                        .values = (void *)values,
                        .type = SPT_F64};
}

/* The host's matrix changes by `share` of one entry after the device's was made from it. */
static spt_status check_against_changed(spt_value_type type, double share, spt_verdict *verdict) {
    double values[NNZ];
    memcpy(values, dominant, sizeof values);
    const spt_matrix a = matrix_of(values);
    spt_device *device = NULL;
    spt_trial trial = {0};
    spt_variant variant;
    spt_prepared prepared;
    double us = 0;
    assert_ok(spt_device_open(&device, "cpu"));
    assert_ok(spt_trial_open(&trial, device, &(spt_task){.op = SPT_SOLVE, .type = type}, &a));
    assert_ok(spt_preconditioner_parse("jacobi", SPT_CPU, &variant));
    assert_ok(trial.workload->create(&trial, &variant, &prepared));
    assert_ok(
        trial.workload->time_call(&trial, &prepared, &(spt_call_limits){INFINITY, INFINITY}, &us));
    values[0] *= 1 + share;
    trial.checked = &prepared;
    const spt_status status = spt_trial_check(&trial, verdict);
    prepared.destroy(prepared.object);
    spt_trial_close(&trial);
    spt_device_close(device);
    return status;
}

static void a_false_claim_of_convergence_is_wrong(void **state) {
    spt_verdict verdict;
    (void)state;
    assert_ok(check_against_changed(SPT_F64, 0, &verdict));
    assert_true(verdict.right);
    assert_ok(check_against_changed(SPT_F64, 1e-6, &verdict));
    assert_false(verdict.right);
    assert_non_null(strstr(verdict.fault, "it claimed"));
}

/* x[0] is 9/73 and the tolerance 2e-5, so the first row's residual is 2% over that. */
static void a_miss_within_rounding_is_only_inaccurate(void **state) {
    spt_verdict verdict;
    (void)state;
    assert_int_equal(check_against_changed(SPT_F32, 1.02 * 2e-5 / (9 * 9.0 / 73), &verdict),
                     SPT_ERROR_DECLINED);
    assert_non_null(strstr(spt_last_error(), "inaccurate"));
}

static void sweep_and_tune(const char *preconditioners, const char *out) {
    static spt_solve_report report;
    char database[SPT_PATH_BYTES];
    const spt_matrix a = matrix_of(dominant);
    assert_ok(spt_make_temporary_file(database, sizeof database));
    spt_solve_job job = {.source = &(spt_source){.spec = "a", .name = "a"},
                         .matrix = &a,
                         .options = SPT_SOLVER_OPTIONS_INIT,
                         .is_sweep = true,
                         .device = "cpu",
                         .samples = 1,
                         .database = database};
    assert_ok(spt_add_preconditioners(&job.preconditioners, preconditioners));
    assert_ok(spt_solve(&job, &report));
    spt_solve_report_free(&report);
    spt_profile *profile = NULL;
    assert_ok(spt_tune(
        &(spt_tuning){
            .database = database, .out = out, .notes = stderr, .disturbed = &(spt_disturbed){0}},
        &profile));
    spt_profile_destroy(profile);
    assert_int_equal(unlink(database), 0);
}

static void expect_solved_with(spt_solver *solver, const double *values, const char *name) {
    const double b[ROWS] = {1, 2, 3, 4};
    double x[ROWS];
    assert_ok(spt_solver_solve(solver, b, NULL, x));
    assert_string_equal(spt_solver_last_report(solver)->preconditioner, name);
    for (int row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int e = row_ptr[row]; e < row_ptr[row + 1]; e++) {
            sum += values[e] * x[col_idx[e]];
        }
        assert_true(fabs(sum - b[row]) < 1e-7);
    }
}

static void auto_takes_the_tuned_choice_while_the_values_allow_it(void **state) {
    char path[SPT_PATH_BYTES];
    const spt_matrix a = matrix_of(dominant);
    const spt_csr csr = spt_matrix_as_csr(&a, SPT_HOST);
    spt_context *context = NULL;
    spt_solver *solver = NULL;
    (void)state;
    assert_ok(spt_make_temporary_file(path, sizeof path));
    assert_int_equal(unlink(path), 0);
    sweep_and_tune("ic0", path);
    assert_ok(spt_context_create(&context, "cpu"));
    assert_ok(spt_context_load_profile(context, path));
    assert_int_equal(unlink(path), 0);
    assert_ok(spt_solver_create(&solver, context, &csr, NULL, NULL));
    expect_solved_with(solver, dominant, "ic0");
    assert_ok(spt_solver_update_values(solver, kershaw, SPT_HOST));
    expect_solved_with(solver, kershaw, "jacobi");
    assert_non_null(strstr(spt_solver_last_report(solver)->fallback, "breaks down"));
    assert_ok(spt_solver_update_values(solver, dominant, SPT_HOST));
    expect_solved_with(solver, dominant, "ic0");
    spt_solver_destroy(solver);
    spt_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_false_claim_of_convergence_is_wrong),
        cmocka_unit_test(a_miss_within_rounding_is_only_inaccurate),
        cmocka_unit_test(auto_takes_the_tuned_choice_while_the_values_allow_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
