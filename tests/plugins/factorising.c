/* A program's own factorisation in its context. The kernels are factor_cpu.c's. */
#include <limits.h>
#include <setjmp.h>
#include <sparsetune_kernel.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "runtime/api/context.h"

/*  | 4 2 |   | 2 . | | 2 1 |
 *  | 2 5 | = | 1 2 | | . 2 |  */
static int32_t row_ptr[] = {0, 2, 4};
static int32_t col_idx[] = {0, 1, 0, 1};
static double values[] = {4, 2, 2, 5};
static const spt_matrix matrix = {2, 2, 4, SPT_F64, row_ptr, col_idx, values};

/* One of the two sound kernels, whose runs are counted. */
typedef struct fixture {
    spt_context *context;
    spt_inverse_options solve;
    const char *op;
} fixture;

static const spt_plugin_kernel *counted;
static int runs;

static spt_status count_run(spt_plugin_plan *plan, const spt_plugin_operands *operands) {
    runs++;
    return counted->run(plan, operands);
}

static fixture begin(int is_ic) {
    fixture f = {.solve = SPT_INVERSE_OPTIONS_INIT, .op = is_ic ? "ic0" : "ilu0"};
    spt_plugin_kernel kernel = *(counted = sparsetune_kernels[is_ic]);
    kernel.run = count_run;
    f.solve.kind = is_ic ? SPT_IC : SPT_ILU;
    runs = 0;
    assert_int_equal(spt_context_open(&f.context, "cpu", NULL), SPT_OK);
    assert_int_equal(spt_context_register_kernel(f.context, &kernel), SPT_OK);
    return f;
}

static spt_status create(const fixture *f, const char *variant, int deterministic,
                         spt_plan **plan) {
    const spt_csr csr = spt_matrix_as_csr(&matrix, SPT_HOST);
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = variant;
    options.deterministic = deterministic;
    return spt_plan_create_inverse(plan, f->context, &csr, &f->solve, &options);
}

/* The solution is always (1, 10). */
static void assert_solves(spt_plan *plan, double first, double second) {
    double x[] = {first, second};
    assert_int_equal(spt_plan_solve(plan, &(double){1}, x, x), SPT_OK);
    assert_memory_equal(x, ((double[]){1, 10}), sizeof x);
}

static void assert_invalid(spt_status status, const char *words) {
    assert_int_equal(status, SPT_ERROR_INVALID);
    assert_non_null(strstr(spt_last_error(), words));
}

static void a_forced_one_factorises_at_each_update_and_reports_a_breakdown(void **state) {
    (void)state;
    for (int is_ic = 0; is_ic < 2; is_ic++) {
        const fixture f = begin(is_ic);
        spt_plan *plan = NULL;
        assert_invalid(create(&f, "entries", 1, &plan), "deterministic is set");
        assert_int_equal(create(&f, "entries", 0, &plan), SPT_OK);
        assert_solves(plan, 24, 52);
        assert_int_equal(spt_plan_update_values(plan, (double[]){1, 3, 3, 13}, SPT_HOST), SPT_OK);
        assert_invalid(spt_plan_update_values(plan, (double[]){1, 3, 3, 9}, SPT_HOST), "row 1 ");
        assert_solves(plan, 31, 133);
        assert_int_equal(runs, 3);
        spt_plan_destroy(plan);
        spt_context_destroy(f.context);
    }
}

static void load_profile_naming_it(const fixture *f) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/factors-%d.json", folder != NULL ? folder : "/tmp",
                   getpid());
    spt_candidate candidates[] = {{{"entries"}, .product_us = 1}, {{"csr"}, .product_us = 2}};
    spt_profile_entry entry = {.device = f->context->device->model,
                               .op = f->op,
                               .op_args = "",
                               .precision = "f64",
                               .matrix = "",
                               .candidates = candidates,
                               .count = 2};
    assert_int_equal(spt_fingerprint_of(f->context->device, &matrix, &entry.fingerprint), SPT_OK);
    assert_int_equal(spt_profile_save_entry(&entry, path), SPT_OK);
    assert_int_equal(spt_context_load_profile(f->context, path), SPT_OK);
    assert_int_equal(unlink(path), 0);
}

static int runs_in_a_plan(const fixture *f, int deterministic) {
    spt_plan *plan = NULL;
    runs = 0;
    assert_int_equal(create(f, NULL, deterministic, &plan), SPT_OK);
    assert_solves(plan, 24, 52);
    spt_plan_destroy(plan);
    return runs;
}

static void a_profile_picks_it_unless_the_plan_is_deterministic(void **state) {
    (void)state;
    for (int is_ic = 0; is_ic < 2; is_ic++) {
        const fixture f = begin(is_ic);
        assert_int_equal(runs_in_a_plan(&f, 0), 0);
        load_profile_naming_it(&f);
        assert_int_equal(runs_in_a_plan(&f, 0), 1);
        assert_int_equal(runs_in_a_plan(&f, 1), 0);
        spt_context_destroy(f.context);
    }
}

static spt_status break_past_the_end(spt_plugin_plan *plan, const spt_plugin_operands *operands) {
    *operands->broken_row = (int32_t)plan->rows;
    return SPT_OK;
}

static void a_gpu_and_a_row_that_is_none_are_refused(void **state) {
    (void)state;
    const fixture f = begin(0);
    spt_plugin_kernel kernel = *counted;
    spt_plan *plan = NULL;
    kernel.name = "stray";
    kernel.run = break_past_the_end;
    assert_int_equal(spt_context_register_kernel(f.context, &kernel), SPT_OK);
    assert_invalid(create(&f, "stray", 0, &plan), "stray gave 2 as the broken row");
    spt_context_destroy(f.context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_forced_one_factorises_at_each_update_and_reports_a_breakdown),
        cmocka_unit_test(a_profile_picks_it_unless_the_plan_is_deterministic),
        cmocka_unit_test(a_gpu_and_a_row_that_is_none_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
