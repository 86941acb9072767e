#include "harness/answer.h"

#include <stdio.h>

#include "harness/bound.h"
#include "harness/loops.h"
#include "harness/parallel.h"

spt_expected spt_expect_sum(const spt_sum *sum, spt_value_type type) {
    if (!isfinite(sum->magnitude)) {
        return (spt_expected){.value = {NAN, NAN}, .range = SPT_NOT_FINITE};
    }
    type = spt_traits_of(type).compute;
    const long double largest = spt_traits_of(type).largest;
    const double terms = (double)sum->terms;
    const double tolerance = spt_sum_tolerance(terms, type);
    const long double bound = tolerance * sum->magnitude + spt_sum_underflow(terms, type);
    return (spt_expected){.value = {(double)sum->re, (double)sum->im},
                          .bound = (double)bound,
                          .tolerance = (float)tolerance,
                          .range =
                              sum->magnitude + bound < largest ? SPT_FINITE : SPT_MAY_OVERFLOW};
}

/* With `digits` bits, the leading one included. */
static double random_part(uint64_t counter, int digits) {
    const uint64_t bits = spt_mix(counter);
    const double magnitude = 0.5 + (double)(bits >> (65 - digits)) / (double)(1ULL << digits);
    return (bits & 1) != 0 ? -magnitude : magnitude;
}

void spt_fill_random(spt_value_type type, void *values, int64_t count, uint64_t seed,
                     int spare_bits) {
    const int digits = spt_traits_of(type).digits - spare_bits;
#pragma omp parallel for schedule(static) if (count > SPT_MAX_SERIAL_WORK)
    for (int64_t i = 0; i < count; i++) {
        const uint64_t counter = (seed << 40) + 2 * (uint64_t)i;
        spt_value_set(type, values, i,
                      (spt_number){random_part(counter, digits), random_part(counter + 1, digits)});
    }
}

static void format_number(char *text, size_t size, spt_value_type type, spt_number number) {
    const int digits = spt_traits_of(type).decimal_digits;
    if (spt_is_complex(type)) {
        (void)snprintf(text, size, "%.*g%+.*gi", digits, number.re, digits, number.im);
    } else {
        (void)snprintf(text, size, "%.*g", digits, number.re);
    }
}

static spt_status count_faults(spt_device *device, const spt_answer *answer,
                               output_verdict *counted) {
    output_check check = {.answer = *answer,
                          .lanes = spt_ceil_div(spt_max(answer->columns, 1), COLUMNS_EACH)};
    if (answer->columns == 0) {
        check.answer.strides = (spt_strides){1, 0};
    }
    *counted = (output_verdict){0};
    SPT_TRY(spt_device_alloc(device, (void **)&check.verdict, sizeof *counted));
    spt_status status = SPT_FILL(device, check.verdict, 0, 1);
    status = status == SPT_OK ? check_output(device, &check, answer->rows * check.lanes) : status;
    status = status == SPT_OK ? SPT_READ(device, *counted, check.verdict) : status;
    spt_device_free(device, check.verdict);
    return status;
}

/* Names the first wrong element of the first wrong row. */
static spt_status describe_fault(spt_device *device, const spt_answer *answer,
                                 output_verdict counted, spt_verdict *verdict) {
    const bool is_spmm = answer->columns > 0;
    const int64_t bytes = spt_value_bytes(answer->type);
    const int32_t row = answer->rows - counted.row_from_end;
    spt_answer one_row = *answer;
    one_row.rows = 1;
    one_row.expected += row;
    one_row.output =
        (const char *)answer->output + (is_spmm ? answer->strides.row : 1) * row * bytes;
    output_verdict in_row;
    SPT_TRY(count_faults(device, &one_row, &in_row));
    const int32_t column = is_spmm ? answer->columns - in_row.column_from_end : 0;
    spt_scalar found;
    spt_expected expected;
    SPT_TRY(spt_device_read(device, &found,
                            (const char *)one_row.output + column * answer->strides.col * bytes,
                            bytes));
    SPT_TRY(SPT_READ(device, expected, one_row.expected));
    expected = widen_expected(expected, answer->declared_tolerance);
    expected = scale_expected(expected, is_spmm ? spt_column_factor(answer->type, column) : 1);
    expected = round_expected(expected, answer->type);
    char place[32];
    char is[64];
    char should_be[64];
    (void)snprintf(place, sizeof place, is_spmm ? "%d, %d" : "%d", row, column);
    format_number(is, sizeof is, answer->type, spt_value_get(answer->type, &found, 0));
    format_number(should_be, sizeof should_be, answer->type, expected.value);
    (void)snprintf(verdict->fault, sizeof verdict->fault,
                   "%s[%s] is %s, not %s within %.2g (%llu of %lld wrong)", answer->name, place, is,
                   should_be, expected.bound, (unsigned long long)counted.wrong,
                   (long long)answer->rows * spt_max(answer->columns, 1));
    if (!is_finite_number(spt_value_get(answer->type, &found, 0)) ||
        expected.range == SPT_NOT_FINITE) {
        verdict->error = INFINITY;
    }
    return SPT_OK;
}

spt_status spt_answer_check(spt_device *device, const spt_answer *answer, spt_verdict *verdict) {
    output_verdict counted;
    SPT_TRY(count_faults(device, answer, &counted));
    float error = 0;
    memcpy(&error, &counted.error_bits, sizeof error);
    *verdict = (spt_verdict){.right = counted.wrong == 0, .error = error};
    return verdict->right ? SPT_OK : describe_fault(device, answer, counted, verdict);
}
