/* What the check of a result accepts and what it rejects. The results are put there by hand. */
#include <math.h>
#include <stdlib.h>

#include "harness/trial.h"
#include "tests/harness/harness.h"

enum { LONGEST = 200000 };

/* A matrix of one row on a device, and the terms of its product. */
typedef struct one_row {
    spt_device *device;
    spt_trial trial;
    int32_t length;
    spt_number terms[LONGEST];
} one_row;

static one_row row;

static void set_row(void **state, spt_value_type type, int32_t length, const double *values,
                    int value_count) {
    row.device = open_or_skip(*state);
    row.length = length;
    spt_matrix matrix = full_matrix(1, length, values, value_count);
    assert_ok(
        spt_trial_open(&row.trial, row.device, &(spt_task){.op = SPT_SPMV, .type = type}, &matrix));
    static spt_scalar x[LONGEST];
    assert_ok(spt_device_read(row.device, x, row.trial.input, length * spt_value_bytes(type)));
    for (int32_t e = 0; e < length; e++) {
        const double value = values[e % value_count];
        const double a = spt_traits_of(type).real == SPT_F32 ? (float)value : value;
        const spt_number b = spt_value_get(type, x, e);
        row.terms[e] = (spt_number){a * b.re, a * b.im};
    }
    spt_matrix_free(&matrix);
}

static void clear_row(void) {
    spt_trial_close(&row.trial);
    spt_device_close(row.device);
}

/* Adds the terms up in the row's own precision, in either direction, but for one. */
static spt_number add_up(bool backwards, int32_t left_out) {
    const bool single = spt_traits_of(row.trial.problem.matrix.type).real == SPT_F32;
    spt_number sum = {0, 0};
    for (int32_t step = 0; step < row.length; step++) {
        const int32_t e = backwards ? row.length - 1 - step : step;
        const spt_number term = e != left_out ? row.terms[e] : (spt_number){0, 0};
        sum = single ? (spt_number){(float)sum.re + (float)term.re, (float)sum.im + (float)term.im}
                     : (spt_number){sum.re + term.re, sum.im + term.im};
    }
    return sum;
}

static spt_verdict verdict_on(spt_number y) {
    const spt_value_type type = row.trial.problem.matrix.type;
    spt_scalar value;
    spt_value_set(type, &value, 0, y);
    spt_verdict verdict;
    assert_ok(spt_device_copy(row.device, row.trial.output, &value, spt_value_bytes(type)));
    assert_ok(spt_trial_check(&row.trial, &verdict));
    return verdict;
}

static bool accepts(double y) { return verdict_on((spt_number){y, 0}).right; }

static void any_order_of_adding_is_right(void **state) {
    static const double values[] = {1e8, 1, -3.3, 0.1, 1e-9, 7, -1e8};
    static const int32_t lengths[] = {1, 2, 7, 100, LONGEST};
    for (int type = SPT_F32; type <= SPT_C128; type++) {
        for (int at = 0; at < SPT_COUNT(lengths); at++) {
            set_row(state, (spt_value_type)type, lengths[at], values, SPT_COUNT(values));
            assert_true(verdict_on(add_up(false, -1)).right);
            assert_true(verdict_on(add_up(true, -1)).right);
            clear_row();
        }
    }
}

static void any_one_dropped_entry_is_wrong(void **state) {
    static const double values[] = {4, -1, 0.25};
    enum { LENGTH = 500 };
    for (int type = SPT_F32; type <= SPT_C128; type++) {
        set_row(state, (spt_value_type)type, LENGTH, values, SPT_COUNT(values));
        for (int32_t e = 0; e < LENGTH; e++) {
            assert_false(verdict_on(add_up(false, e)).right);
        }
        clear_row();
    }
}

static void the_error_is_relative_to_the_terms(void **state) {
    set_row(state, SPT_F64, 2, (double[]){1000, 1}, 2);
    const double magnitude = fabs(row.terms[0].re) + fabs(row.terms[1].re);
    const spt_verdict verdict = verdict_on((spt_number){add_up(false, -1).re + magnitude / 8, 0});
    assert_false(verdict.right);
    assert_float_equal(verdict.error, 0.125, 1e-6);
    assert_contains(verdict.fault, "y[0] is ");
    assert_contains(verdict.fault, "(1 of 1 wrong)");
    clear_row();
}

static void single_precision_does_not_pass_for_double(void **state) {
    set_row(state, SPT_F64, 3, (double[]){0.1}, 1);
    assert_false(accepts((float)add_up(false, -1).re));
    clear_row();
}

/* The values are scaled into f16's range, where the largest here is 4. */
static void a_half_type_may_round_only_once_and_never_overflows(void **state) {
    enum { LENGTH = 300 };
    for (spt_value_type type = SPT_F16; type <= SPT_BF16; type++) {
        const double scale = type == SPT_F16 ? 0x1p-38 : 1;
        set_row(state, type, LENGTH, (double[]){0x1p40, -0x3p38}, 2);
        const double sum = scale * add_up(false, -1).re;
        assert_true(accepts(sum));
        assert_false(accepts(sum * (1 + 4 * spt_unit_roundoff(type))) || accepts(INFINITY));
        for (int32_t e = 0; e < LENGTH; e += 37) {
            assert_false(accepts(scale * add_up(false, e).re));
        }
        clear_row();
    }
}

static void a_wrong_imaginary_part_is_wrong(void **state) {
    set_row(state, SPT_C128, 3, (double[]){2}, 1);
    const spt_number sum = add_up(false, -1);
    assert_false(verdict_on((spt_number){sum.re, -sum.im}).right);
    assert_false(verdict_on((spt_number){sum.re, NAN}).right);
    clear_row();
}

static void an_empty_row_is_exactly_zero(void **state) {
    set_row(state, SPT_F64, 0, (double[]){1}, 1);
    assert_true(accepts(0) && accepts(-0.0));
    assert_false(accepts(1e-300) || accepts(NAN));
    clear_row();
}

static void tiny_terms_may_be_flushed_to_zero(void **state) {
    set_row(state, SPT_F32, 4, (double[]){1e-38, 1e-42, 1e-60}, 3);
    assert_true(accepts(add_up(false, -1).re) && accepts(0));
    assert_false(accepts(1e-35));
    clear_row();
}

static void a_sum_that_may_overflow_may_be_either(void **state) {
    set_row(state, SPT_F32, 64, (double[]){2e37}, 1);
    assert_true(accepts(add_up(false, -1).re) && accepts(INFINITY) && accepts(NAN));
    assert_false(accepts(1));
    clear_row();
}

static void inf_and_nan_must_come_through(void **state) {
    static const struct {
        spt_value_type type;
        double value;
    } cases[] = {{SPT_F64, NAN}, {SPT_F64, -INFINITY}, {SPT_C128, INFINITY}, {SPT_F32, 1e300}};
    for (int at = 0; at < SPT_COUNT(cases); at++) {
        set_row(state, cases[at].type, 2, (double[]){1, cases[at].value}, 2);
        assert_true(verdict_on(add_up(false, -1)).right);
        assert_false(verdict_on(add_up(false, 1)).right);
        clear_row();
    }
}

int test_verifying(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(any_order_of_adding_is_right),
        ON_EACH_DEVICE(any_one_dropped_entry_is_wrong),
        ON_EACH_DEVICE(the_error_is_relative_to_the_terms),
        ON_EACH_DEVICE(single_precision_does_not_pass_for_double),
        ON_EACH_DEVICE(a_half_type_may_round_only_once_and_never_overflows),
        ON_EACH_DEVICE(a_wrong_imaginary_part_is_wrong),
        ON_EACH_DEVICE(an_empty_row_is_exactly_zero),
        ON_EACH_DEVICE(tiny_terms_may_be_flushed_to_zero),
        ON_EACH_DEVICE(a_sum_that_may_overflow_may_be_either),
        ON_EACH_DEVICE(inf_and_nan_must_come_through),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
