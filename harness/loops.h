/* Making a dense matrix, and checking an output, where they lie. */
#ifndef SPT_HARNESS_LOOPS_H
#define SPT_HARNESS_LOOPS_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/parallel_loop.h"
#include "harness/expected.h"
#include "kernels/common/pattern.h"

typedef struct dense_spread {
    spt_value_type type;
    const void *vector;
    void *dense;
    int64_t run; /* of neighbouring elements: a row's, or a column's */
    spt_order order;
} dense_spread;

/* dense = vector times the columns' factors */
SPT_PARALLEL_LOOP(spread_vector, dense_spread, s, i) {
    const bool by_rows = s->order == SPT_ROW_MAJOR;
    const double factor = spt_column_factor(s->type, by_rows ? i % s->run : i / s->run);
    spt_number value = spt_value_get(s->type, s->vector, by_rows ? i / s->run : i % s->run);
    value.re *= factor;
    value.im *= factor;
    spt_value_set(s->type, s->dense, i, value);
}

typedef struct outer_sample {
    spt_pattern pattern;
    int shift; /* see spt_row_shift */
    spt_value_type type;
    const void *u;
    const void *v;
    spt_expected unit; /* for u[i] = v[j] = 1, where its value is exact */
    spt_expected *expected;
} outer_sample;

/* expected[e] = u[i] v[j] unit. Its own three roundings are among the bound's spare ones. */
SPT_PARALLEL_LOOP(sample_outer_product, outer_sample, s, i) {
    const spt_row_share share = spt_row_share_of(i, s->shift);
    const int32_t *row_ptr = s->pattern.row_ptr + share.row;
    const spt_number u = spt_value_get(s->type, s->u, share.row);
    for (int32_t e = row_ptr[0] + share.lane; e < row_ptr[1]; e += share.lanes) {
        const spt_number v = spt_value_get(s->type, s->v, s->pattern.col_idx[e]);
        spt_expected expected = s->unit;
        expected.value.re = (u.re * v.re - u.im * v.im) * s->unit.value.re;
        expected.value.im = (u.re * v.im + u.im * v.re) * s->unit.value.re;
        expected.bound *= (fabs(u.re) + fabs(u.im)) * fmax(fabs(v.re), fabs(v.im));
        s->expected[e] = expected;
    }
}

/* Starts as zeros. */
typedef struct output_verdict {
    uint64_t wrong;
    int32_t row_from_end;    /* the count of rows, less the first that has a fault */
    int32_t column_from_end; /* the same for columns */
    int32_t error_bits;      /* the largest error, a float: these order as their bits do */
} output_verdict;

/* An iteration checks this many of a row's columns, which share its reading of `expected`. */
enum { COLUMNS_EACH = 8 };

typedef struct output_check {
    spt_answer answer;
    int64_t lanes; /* iterations for each row */
    output_verdict *verdict;
} output_check;

SPT_IN_LOOP bool is_finite_number(spt_number number) {
    return fabs(number.re) <= DBL_MAX && fabs(number.im) <= DBL_MAX;
}

SPT_IN_LOOP spt_expected scale_expected(spt_expected expected, double factor) {
    expected.value.re *= factor;
    expected.value.im *= factor;
    expected.bound *= fabs(factor);
    return expected;
}

SPT_IN_LOOP spt_expected widen_expected(spt_expected expected, double declared_tolerance) {
    if (declared_tolerance > 0 && expected.tolerance > 0) {
        const float tolerance = expected.tolerance + (float)declared_tolerance;
        expected.bound *= (double)tolerance / expected.tolerance;
        expected.tolerance = tolerance;
    }
    return expected;
}

/* A half type rounds the finished sum, which may then overflow. */
SPT_IN_LOOP spt_expected round_expected(spt_expected expected, spt_value_type type) {
    if (spt_is_half(type) && expected.range != SPT_NOT_FINITE && expected.bound > 0) {
        const double reach = fabs(expected.value.re) + expected.bound;
        const double rounding = spt_unit_roundoff(type) * fmax(reach, spt_traits_of(type).smallest);
        expected.tolerance =
            (float)fmin(expected.tolerance * (1 + rounding / expected.bound), (double)FLT_MAX);
        expected.bound += rounding;
        expected.range = reach < spt_traits_of(type).largest ? expected.range : SPT_MAY_OVERFLOW;
    }
    return expected;
}

/* Also raises *error to this element's. */
SPT_IN_LOOP bool is_as_expected(spt_number found, spt_expected expected, float *error) {
    if (!is_finite_number(found)) {
        return expected.range != SPT_FINITE;
    }
    if (!is_finite_number(expected.value)) {
        return expected.range == SPT_MAY_OVERFLOW;
    }
    const double off = fmax(fabs(found.re - expected.value.re), fabs(found.im - expected.value.im));
    *error = fmaxf(*error, off > 0 ? (float)(off / expected.bound * expected.tolerance) : 0.0F);
    return off <= expected.bound;
}

SPT_PARALLEL_LOOP(check_output, output_check, c, i) {
    const spt_answer *a = &c->answer;
    const bool by_rows = a->strides.row != 1;
    const int64_t row = by_rows ? i / c->lanes : i % a->rows;
    const spt_expected expected = widen_expected(a->expected[row], a->declared_tolerance);
    uint64_t wrong = 0;
    float error = 0;
    for (int64_t column = by_rows ? i % c->lanes : i / a->rows; column < spt_max(a->columns, 1);
         column += c->lanes) {
        const double factor = a->columns > 0 ? spt_column_factor(a->type, column) : 1;
        const spt_number found =
            spt_value_get(a->type, a->output, row * a->strides.row + column * a->strides.col);
        if (!is_as_expected(found, round_expected(scale_expected(expected, factor), a->type),
                            &error)) {
            wrong++;
            spt_atomic_max(&c->verdict->column_from_end, a->columns - (int32_t)column);
        }
    }
    int32_t bits = 0;
    memcpy(&bits, &error, sizeof bits);
    spt_atomic_max(&c->verdict->error_bits, bits);
    if (wrong > 0) {
        spt_atomic_add64(&c->verdict->wrong, wrong);
        spt_atomic_max(&c->verdict->row_from_end, a->rows - (int32_t)row);
    }
}

#endif
