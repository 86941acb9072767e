/* The plug-in's decisions, on a simulated clock on which PETSc's product takes 1. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "adapters/petsc/payback.h"

enum { RUNS = 1000 };

static const double OWN_PRODUCT = 0.6;

/* Over PETSc's time, for a planned matrix whose runs have the two lengths in turn. */
static double time_ratio(int first, int second, double update) {
    spt_petsc_payback payback = {0};
    spt_petsc_count_petsc_product(&payback, 1);
    double time = 0;
    for (int run = 0; run < RUNS; run++) {
        bool is_current = false;
        for (int left = run % 2 == 0 ? first : second; left > 0; left--) {
            if (!is_current && spt_petsc_update_pays(&payback)) {
                spt_petsc_count_update(&payback, update);
                time += update;
                is_current = true;
            }
            const double product = is_current ? OWN_PRODUCT : 1;
            (is_current ? spt_petsc_count_own_product : spt_petsc_count_petsc_product)(&payback,
                                                                                       product);
            time += product;
        }
        spt_petsc_count_change(&payback, is_current);
    }
    return time / (RUNS * (first + second) / 2.0);
}

static void updates_never_lose_much(void **state) {
    (void)state;
    const double updates[] = {2, 7, 20};
    for (int at = 0; at < 3; at++) {
        for (int first = 1; first < 120; first += 1 + first / 16) {
            assert_true(time_ratio(first, first, updates[at]) < 1.01);
            assert_true(time_ratio(first, 1, updates[at]) < 1.01);
            assert_true(time_ratio(first, first / 2 + 1, updates[at]) < 1.01);
        }
    }
}

static void long_runs_gain_nearly_all_that_they_could(void **state) {
    (void)state;
    assert_true(time_ratio(50, 50, 7) < OWN_PRODUCT + 7.0 / 50 + 0.01);
    assert_true(time_ratio(500, 1, 7) < OWN_PRODUCT + 0.06);
}

static void a_plan_is_slower_only_after_a_trial(void **state) {
    (void)state;
    spt_petsc_payback payback = {0};
    spt_petsc_count_petsc_product(&payback, 1);
    spt_petsc_count_own_product(&payback, 5);
    assert_false(spt_petsc_plan_is_slower(&payback));
    for (int product = 0; product < 20; product++) {
        spt_petsc_count_own_product(&payback, 1.1);
    }
    assert_true(spt_petsc_plan_is_slower(&payback));
    spt_petsc_count_own_product(&payback, 0.9);
    assert_false(spt_petsc_plan_is_slower(&payback));
}

static int products_before_a_gpu_plan(int64_t nnz, bool is_stencil) {
    spt_petsc_payback payback = {0};
    int products = 0;
    spt_petsc_assume_gpu(&payback, nnz, is_stencil);
    for (; !spt_petsc_plan_pays(&payback, nnz); products++) {
        spt_petsc_count_petsc_product(&payback, 1e-6); /* a launch, and no product's time */
    }
    for (int product = 0; product < 100; product++) {
        spt_petsc_count_own_product(&payback, 1);
    }
    assert_false(spt_petsc_plan_is_slower(&payback));
    return products;
}

/* A product of 30M entries takes over 100 us, and one of 20,000 under 10. */
static void a_gpu_plans_large_matrices_sooner_and_trusts_no_clock(void **state) {
    (void)state;
    assert_in_range(products_before_a_gpu_plan(30000000, false), 25, 50);
    assert_in_range(products_before_a_gpu_plan(30000000, true), 10, 16);
    assert_in_range(products_before_a_gpu_plan(20000, false), 100, 300);
    assert_in_range(products_before_a_gpu_plan(20000, true), 100, 300);
}

/* Gives how many products went before the plan. A product saves half of its `product_s`. */
static int use_matrix(double product_s, int served) {
    spt_petsc_payback payback = {0};
    int waited = 0;
    for (; !spt_petsc_plan_pays(&payback, 1000000); waited++) {
        spt_petsc_count_petsc_product(&payback, product_s);
    }
    spt_petsc_count_plan(&payback, 15 * product_s);
    for (int product = 0; product < served; product++) {
        spt_petsc_count_own_product(&payback, product_s / 2);
    }
    spt_petsc_count_end(&payback);
    return waited;
}

static void only_losses_that_no_gain_covers_make_later_plans_wait(void **state) {
    (void)state;
    const int wait = use_matrix(1, 50);            /* gains 10 */
    assert_int_equal(use_matrix(0.01, 2), wait);   /* a coarse level, which loses 0.14 */
    assert_int_equal(use_matrix(1, 2), wait);      /* loses 14 */
    assert_int_equal(use_matrix(1, 32), 2 * wait); /* gains 1 */
    assert_int_equal(use_matrix(1, 100), 2 * wait);
    assert_int_equal(use_matrix(1, 100), wait);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_never_lose_much),
        cmocka_unit_test(long_runs_gain_nearly_all_that_they_could),
        cmocka_unit_test(a_plan_is_slower_only_after_a_trial),
        cmocka_unit_test(a_gpu_plans_large_matrices_sooner_and_trusts_no_clock),
        cmocka_unit_test(only_losses_that_no_gain_covers_make_later_plans_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
