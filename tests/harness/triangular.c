/* The systems that solves and factorisations are timed on, and what their checks reject. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "datasets/source.h"
#include "harness/trial.h"
#include "harness/workloads/triangular/system.h"
#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"
#include "tests/kernels/suite.h"

static const spt_value_type types[] = {SPT_F32, SPT_F64, SPT_C64, SPT_C128};

/* Unsymmetric, with most of its diagonal missing, and dense enough to have triangles. */
#define SCATTERED "gen:uniform,rows=24,length=6"

static spt_matrix load(const char *spec) {
    spt_matrix a;
    assert_ok(spt_source_load(&(spt_source){.spec = (char *)spec}, (spt_warnings){0}, &a));
    return a;
}

static struct {
    spt_device *device;
    spt_trial trial;
    spt_prepared prepared;
    spt_verdict verdict;
} the;

static void convert(const spt_trial *trial, const char *name) {
    spt_variant variant;
    assert_ok(spt_variant_parse(name, SPT_CPU, trial->task.op, &variant));
    assert_ok(trial->workload->create(trial, &variant, &the.prepared));
}

static void start(const char *spec, spt_task task, const char *variant) {
    spt_matrix a = load(spec);
    assert_ok(spt_device_open(&the.device, "cpu"));
    assert_ok(spt_trial_open(&the.trial, the.device, &task, &a));
    spt_matrix_free(&a);
    convert(&the.trial, variant);
}

static void finish(void) {
    the.prepared.destroy(the.prepared.object);
    spt_trial_close(&the.trial);
    spt_device_close(the.device);
}

static bool is_right(void) {
    assert_ok(spt_trial_check(&the.trial, &the.verdict));
    return the.verdict.right;
}

static bool runs_right(void) {
    assert_ok(spt_trial_poison(&the.trial));
    assert_ok(the.trial.workload->run(&the.trial, &the.prepared));
    return is_right();
}

/* The element is off by some thousands of roundings, is NaN, or has the wrong sign. */
static void expect_plants_found(int64_t at, const char *place) {
    const spt_value_type type = the.trial.task.type;
    const spt_number right = spt_value_get(type, the.trial.output, at);
    const double nudge = 4000 * spt_unit_roundoff(type);
    const spt_number plants[] = {{right.re + nudge, right.im},
                                 {NAN, right.im},
                                 {-right.re, -right.im},
                                 {right.re, right.im + nudge}};
    for (int plant = 0; plant < SPT_COUNT(plants) - !spt_is_complex(type); plant++) {
        spt_value_set(type, the.trial.output, at, plants[plant]);
        assert_false(is_right());
        if (strstr(the.verdict.fault, place) == NULL) {
            fail_msg("'%s' does not name %s", the.verdict.fault, place);
        }
    }
    spt_value_set(type, the.trial.output, at, right);
    assert_true(is_right());
}

static void a_wrong_unknown_is_found_and_named(void **state) {
    (void)state;
    for (int at = 0; at < SPT_COUNT(types) * 12; at++) {
        const spt_arguments arguments =
            spt_sptrsv_arguments(at % 2, at / 2 % 2, (spt_transpose)(at / 4 % 3));
        start(SCATTERED, (spt_task){SPT_SPTRSV, arguments, types[at / 12]}, "csr");
        assert_true(runs_right());
        for (int32_t row = 0; row < the.trial.problem.matrix.rows; row++) {
            char place[32];
            (void)snprintf(place, sizeof place, "x[%d]", row);
            expect_plants_found(row, place);
        }
        assert_ok(spt_trial_poison(&the.trial));
        assert_false(is_right());
        finish();
    }
}

static void a_wrong_entry_of_the_factors_is_found_and_named(void **state) {
    static const char *const sweeping[] = {"parilu", "paric"};
    (void)state;
    for (int at = 0; at < SPT_COUNT(types) * 4; at++) {
        const int64_t sweeps = at / 2 % 2 == 0 ? 0 : 2;
        start(SCATTERED, (spt_task){at % 2 == 0 ? SPT_ILU0 : SPT_IC0, {{sweeps}}, types[at / 4]},
              sweeps > 0 ? sweeping[at % 2] : "csr");
        assert_true(runs_right());
        const spt_matrix *a = &the.trial.problem.matrix;
        for (int32_t row = 0; row < a->rows; row++) {
            for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
                char place[32];
                (void)snprintf(place, sizeof place, "(%d, %d)", row, a->col_idx[e]);
                expect_plants_found(e, place);
            }
        }
        assert_ok(spt_trial_poison(&the.trial));
        assert_false(is_right());
        assert_non_null(strstr(the.verdict.fault, "broken_row is 0"));
        finish();
    }
}

static void the_answer_to_another_problem_is_wrong(void **state) {
    const struct {
        const spt_operation *op;
        spt_arguments posed;
        spt_arguments solved;
        const char *variant[2];
    } cases[] = {
        {SPT_SPTRSV, {{0, 0, 0, 0}}, {{0, 0, 0, SPT_IS_UPPER}}, {"csr", "csr"}},
        {SPT_SPTRSV, {{0, 0, 0, 0}}, {{0, 0, 0, SPT_IS_UNIT}}, {"csr", "csr"}},
        {SPT_SPTRSV, {{0, 0, SPT_CONJUGATE_TRANSPOSE}}, {{0, 0, SPT_TRANSPOSE}}, {"csr", "csr"}},
        {SPT_ILU0, {{2}}, {{3}}, {"parilu", "parilu"}},
        {SPT_IC0, {{2}}, {{1}}, {"paric", "paric"}},
        {SPT_ILU0, {{0}}, {{2}}, {"csr", "parilu"}},
        {SPT_IC0, {{0}}, {{2}}, {"csr", "paric"}}};
    (void)state;
    for (int at = 0; at < SPT_COUNT(cases); at++) {
        start(SCATTERED, (spt_task){cases[at].op, cases[at].posed, SPT_C128}, cases[at].variant[0]);
        assert_true(runs_right());
        the.prepared.destroy(the.prepared.object);
        spt_trial other = the.trial;
        other.problem.arguments = cases[at].solved;
        convert(&other, cases[at].variant[1]);
        assert_false(runs_right());
        finish();
    }
}

static void expect_dominant(const spt_matrix *a) {
    double *column_sums = calloc((size_t)a->cols, sizeof *column_sums);
    assert_non_null(column_sums);
    for (int32_t row = 0; row < a->rows; row++) {
        double sum = 0;
        int diagonals = 0;
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const spt_number v = spt_value_get(a->type, a->values, e);
            assert_true(fabs(v.re) >= FLT_MIN && (v.im == 0 || fabs(v.im) >= FLT_MIN));
            assert_true(e == a->row_ptr[row] || a->col_idx[e] > a->col_idx[e - 1]);
            if (a->col_idx[e] == row) {
                assert_true(v.re >= 1 && v.re <= 2 && v.im == 0);
                diagonals++;
            } else {
                sum += hypot(v.re, v.im);
                column_sums[a->col_idx[e]] += hypot(v.re, v.im);
            }
        }
        assert_int_equal(diagonals, 1);
        /* The two together bound a row of the Hermitian matrix that a triangle stands for. */
        column_sums[row] += sum;
    }
    for (int32_t col = 0; col < a->cols; col++) {
        assert_true(column_sums[col] < 0.71);
    }
    free(column_sums);
}

static void a_posed_system_is_dominant_and_has_its_diagonal(void **state) {
    static const char *const specs[] = {SCATTERED, "gen:rmat,scale=8", "gen:stencil5,n=6"};
    (void)state;
    for (int at = 0; at < SPT_COUNT(specs) * SPT_COUNT(types); at++) {
        spt_matrix given = load(specs[at / SPT_COUNT(types)]);
        spt_matrix posed;
        assert_ok(spt_pose_system(&given, types[at % SPT_COUNT(types)], true, &posed));
        expect_dominant(&posed);
        spt_matrix_free(&given);
        spt_matrix_free(&posed);
    }
}

static void a_matrix_with_its_diagonal_keeps_its_pattern(void **state) {
    spt_matrix given = load("gen:fem,n=3");
    spt_matrix posed;
    (void)state;
    assert_ok(spt_pose_system(&given, SPT_F32, false, &posed));
    assert_int_equal(posed.nnz, given.nnz);
    assert_memory_equal(posed.row_ptr, given.row_ptr, (size_t)(given.rows + 1) * sizeof(int32_t));
    assert_memory_equal(posed.col_idx, given.col_idx, (size_t)given.nnz * sizeof(int32_t));
    spt_matrix_free(&given);
    spt_matrix_free(&posed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_unknown_is_found_and_named),
        cmocka_unit_test(a_wrong_entry_of_the_factors_is_found_and_named),
        cmocka_unit_test(the_answer_to_another_problem_is_wrong),
        cmocka_unit_test(a_posed_system_is_dominant_and_has_its_diagonal),
        cmocka_unit_test(a_matrix_with_its_diagonal_keeps_its_pattern)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
