#ifndef SPT_HARNESS_WORKLOADS_SPGEMM_INNER_LOOPS_H
#define SPT_HARNESS_WORKLOADS_SPGEMM_INNER_LOOPS_H

#include "core/parallel_loop.h"
#include "harness/bound.h"
#include "harness/expected.h"
#include "kernels/common/pattern.h"

/* A count is spread over this many words, so that atomics seldom meet. */
enum { TALLY_WORDS = 4096 };

typedef struct inner_job {
    spt_matrix left;
    spt_matrix a;
    spt_matrix b; /* by rows to count terms, and by columns to find entries */
    spt_matrix c;
    int32_t first;
    spt_expected *expected;
    uint64_t *terms;  /* may be NULL */
    int32_t *bad_row; /* C's rows, less the first whose pattern is wrong */
} inner_job;

/* high + low */
typedef struct wide_sum {
    double high;
    double low;
} wide_sum;

typedef struct entry_sum {
    wide_sum re;
    wide_sum im;
    double magnitude; /* NaN if an operand is not finite */
    uint64_t terms;
} entry_sum;

/* Both roundings go to `low`. The product is an fma so that no compiler fuses it with the sum. */
SPT_IN_LOOP void add_exactly(wide_sum *sum, double x, wide_sum y) {
    const double product = fma(x, y.high, 0.0);
    const double high = sum->high + product;
    const double taken = high - sum->high;
    sum->low +=
        (sum->high - (high - taken)) + (product - taken) + fma(x, y.high, -product) + x * y.low;
    sum->high = high;
}

SPT_IN_LOOP void add_multiple(entry_sum *sum, spt_value_type type, spt_number x,
                              const entry_sum *y) {
    add_exactly(&sum->re, x.re, y->re);
    if (spt_is_complex(type)) {
        add_exactly(&sum->re, -x.im, y->im);
        add_exactly(&sum->im, x.re, y->im);
        add_exactly(&sum->im, x.im, y->re);
    }
    sum->magnitude += (fabs(x.re) + fabs(x.im)) * y->magnitude + 0 * x.re + 0 * x.im;
    sum->terms += y->terms;
}

/* The first place after `at` with `key` or more. It gallops, as a hub's row may meet a short one.
 */
SPT_IN_LOOP int32_t skip_to(const int32_t *sorted, int32_t at, int32_t end, int32_t key) {
    int64_t stride = 1;
    for (; at + stride < end && sorted[at + stride] < key; stride *= 2) {
        at += (int32_t)stride;
    }
    return spt_lower_bound(sorted, at + 1, (int32_t)spt_min(at + stride, end), key);
}

SPT_IN_LOOP entry_sum inner_product(const inner_job *j, int32_t row, int32_t col) {
    entry_sum sum = {{0, 0}, {0, 0}, 0, 0};
    const int32_t a_end = j->a.row_ptr[row + 1];
    const int32_t b_end = j->b.row_ptr[col + 1];
    for (int32_t e = j->a.row_ptr[row], f = j->b.row_ptr[col]; e < a_end && f < b_end;) {
        if (j->a.col_idx[e] < j->b.col_idx[f]) {
            e = skip_to(j->a.col_idx, e, a_end, j->b.col_idx[f]);
        } else if (j->a.col_idx[e] > j->b.col_idx[f]) {
            f = skip_to(j->b.col_idx, f, b_end, j->a.col_idx[e]);
        } else {
            const spt_number y = spt_value_get(j->b.type, j->b.values, f++);
            const entry_sum term = {
                {y.re, 0}, {y.im, 0}, fabs(y.re) + fabs(y.im) + 0 * y.re + 0 * y.im, 1};
            add_multiple(&sum, j->a.type, spt_value_get(j->a.type, j->a.values, e++), &term);
        }
    }
    return sum;
}

SPT_IN_LOOP entry_sum entry_of(const inner_job *j, int32_t row, int32_t col) {
    if (j->left.row_ptr == NULL) {
        return inner_product(j, row, col);
    }
    entry_sum sum = {{0, 0}, {0, 0}, 0, 0};
    for (int32_t e = j->left.row_ptr[row]; e < j->left.row_ptr[row + 1]; e++) {
        const entry_sum inner = inner_product(j, j->left.col_idx[e], col);
        if (inner.terms > 0) {
            add_multiple(&sum, j->a.type, spt_value_get(j->a.type, j->left.values, e), &inner);
        }
    }
    return sum;
}

/* A complex product has two terms in each part. */
SPT_IN_LOOP spt_expected expect_entry(const entry_sum *sum, spt_value_type type) {
    const double terms = (double)sum->terms * (spt_is_complex(type) ? 2 : 1);
    const double tolerance = spt_sum_tolerance(terms, type);
    const double bound = tolerance * sum->magnitude + spt_sum_underflow(terms, type);
    const double reach = sum->magnitude + bound;
    const double largest = spt_traits_of(type).largest;
    const spt_expected expected = {{sum->re.high + sum->re.low, sum->im.high + sum->im.low},
                                   bound,
                                   (float)tolerance,
                                   reach < largest    ? SPT_FINITE
                                   : reach >= largest ? SPT_MAY_OVERFLOW
                                                      : SPT_NOT_FINITE};
    return expected;
}

SPT_PARALLEL_LOOP(find_inner_product, inner_job, j, i) {
    const spt_matrix *c = &j->c;
    const int64_t e = j->first + i;
    const int32_t row = spt_range_of(c->row_ptr, c->rows, e);
    const int32_t col = c->col_idx[e];
    entry_sum sum = {{0, 0}, {0, 0}, 0, 0};
    if (col > (e > c->row_ptr[row] ? c->col_idx[e - 1] : -1) && col < c->cols) {
        sum = entry_of(j, row, col);
    }
    j->expected[i] = expect_entry(&sum, j->a.type);
    if (j->terms != NULL) {
        spt_atomic_add64(j->terms + i % TALLY_WORDS, sum.terms);
        spt_atomic_max(j->bad_row, sum.terms == 0 ? c->rows - row : 0);
    }
}

SPT_PARALLEL_LOOP(check_offsets_rise, inner_job, j, row) {
    const int32_t *ends = j->c.row_ptr + row;
    const bool is_right = ends[0] <= ends[1] && (row > 0 || ends[0] == 0) &&
                          (row + 1 < j->c.rows || ends[1] == j->c.nnz);
    spt_atomic_max(j->bad_row, is_right ? 0 : j->c.rows - (int32_t)row);
}

/* For each entry of the first factor. */
SPT_PARALLEL_LOOP(count_entry_terms, inner_job, j, i) {
    const int32_t *ends = j->left.row_ptr != NULL ? j->a.row_ptr + j->left.col_idx[i] : NULL;
    uint64_t terms = 0;
    for (int64_t e = ends != NULL ? ends[0] : i; e < (ends != NULL ? ends[1] : i + 1); e++) {
        terms += (uint64_t)(j->b.row_ptr[j->a.col_idx[e] + 1] - j->b.row_ptr[j->a.col_idx[e]]);
    }
    spt_atomic_add64(j->terms + i % TALLY_WORDS, terms);
}

/* Of `a` with `c`, which has the same sizes and a row. */
SPT_PARALLEL_LOOP(compare_patterns, inner_job, j, i) {
    const spt_matrix *c = &j->c;
    if (i <= c->rows && j->a.row_ptr[i] != c->row_ptr[i]) {
        spt_atomic_max(j->bad_row, c->rows - (int32_t)spt_max(i - 1, 0));
    }
    if (i < c->nnz && j->a.col_idx[i] != c->col_idx[i]) {
        spt_atomic_max(j->bad_row, c->rows - spt_range_of(c->row_ptr, c->rows, i));
    }
}

#endif
