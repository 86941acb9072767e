/* A program's own triangular solve in its context. The kernels are solve_cpu.c's. */
#include <setjmp.h>
#include <sparsetune_kernel.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "runtime/api/context.h"

/*  | 2 6 |   |  1  . | | 2 6 |
 *  | 1 4 | = | 0.5 1 | | . 1 |  */
static const spt_csr matrix = {.rows = 2,
                               .cols = 2,
                               .nnz = 4,
                               .row_ptr = (const int32_t[]){0, 2, 4},
                               .col_idx = (const int32_t[]){0, 1, 0, 1},
                               .values = (const double[]){2, 6, 1, 4},
                               .value_type = SPT_F64};

static const char *const sound[] = {"direct", "copying"};

static int set_up(void **state) {
    spt_status status = spt_context_open((spt_context **)state, "cpu", NULL);
    for (int at = 0; status == SPT_OK && sparsetune_kernels[at] != NULL; at++) {
        status = spt_context_register_kernel(*state, sparsetune_kernels[at]);
    }
    return (int)status;
}

static int tear_down(void **state) {
    spt_context_destroy(*state);
    return 0;
}

static spt_plan *plan_for(spt_context *context, const char *variant, spt_inverse_options solve,
                          spt_options options) {
    spt_plan *plan = NULL;
    options.variant = variant;
    if (spt_plan_create_inverse(&plan, context, &matrix, &solve, &options) != SPT_OK) {
        fail_msg("%s: %s", variant, spt_last_error());
    }
    assert_non_null(strstr(spt_plan_variant(plan), variant));
    return plan;
}

/* The solution is always (1, 10). */
static void assert_solves(spt_plan *plan, double first, double second) {
    double x[] = {first, second};
    assert_int_equal(spt_plan_solve(plan, &(double){1}, x, x), SPT_OK);
    assert_memory_equal(x, ((double[]){1, 10}), sizeof x);
}

static void assert_plan_solves(spt_plan *plan, double first, double second) {
    assert_solves(plan, first, second);
    spt_plan_destroy(plan);
}

static void a_plan_uses_it_for_triangles_and_factors(void **state) {
    for (int at = 0; at < 2; at++) {
        spt_inverse_options solve = SPT_INVERSE_OPTIONS_INIT;
        spt_options options = SPT_OPTIONS_INIT;
        assert_plan_solves(plan_for(*state, sound[at], solve, options), 2, 41);
        solve.kind = SPT_ILU;
        assert_plan_solves(plan_for(*state, sound[at], solve, options), 62, 41);
        solve.kind = SPT_TRIANGULAR;
        options.transpose = SPT_TRANSPOSE;
        options.constant_values = 1;
        assert_plan_solves(plan_for(*state, sound[at], solve, options), 12, 40);
        solve.triangle = SPT_UPPER_TRIANGLE;
        solve.unit_diagonal = 1;
        assert_plan_solves(plan_for(*state, sound[at], solve, options), 1, 16);
    }
}

static void a_zero_on_the_diagonal_never_reaches_it(void **state) {
    for (int at = 0; at < 2; at++) {
        spt_plan *plan = plan_for(*state, sound[at], (spt_inverse_options)SPT_INVERSE_OPTIONS_INIT,
                                  (spt_options)SPT_OPTIONS_INIT);
        assert_int_equal(spt_plan_update_values(plan, (double[]){4, 0, 3, 2}, SPT_HOST), SPT_OK);
        assert_solves(plan, 4, 23);
        assert_int_equal(spt_plan_update_values(plan, (double[]){1, 1, 1, 0}, SPT_HOST),
                         SPT_ERROR_INVALID);
        assert_non_null(strstr(spt_last_error(), "row 1 "));
        assert_plan_solves(plan, 4, 23);
    }
}

static void assert_refused(spt_context *context, spt_plugin_kernel kernel, const char *words) {
    kernel.name = "refused";
    assert_int_equal(spt_context_register_kernel(context, &kernel), SPT_ERROR_INVALID);
    assert_non_null(strstr(spt_last_error(), words));
}

static void what_only_a_product_can_declare_is_refused(void **state) {
    spt_plugin_kernel kernel = *sparsetune_kernels[0];
    kernel.flags = SPT_PLUGIN_ONLY_AX;
    assert_refused(*state, kernel, "a solve takes no flags but");
    kernel.flags = 0;
    kernel.tolerance = 1e-7;
    assert_refused(*state, kernel, "no tolerance");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {TEST(a_plan_uses_it_for_triangles_and_factors),
                                       TEST(a_zero_on_the_diagonal_never_reaches_it),
                                       TEST(what_only_a_product_can_declare_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
