#include "harness/workloads/triangular/factor_reference.h"

#include <stdlib.h>

#include "harness/parallel.h"

#define OUT_OF_MEMORY "out of host memory for the reference factors"

/* For a complex division or a root, the reference's own rounding, and terms of second order. */
enum { SPARE_ROUNDINGS = 12 };

/* The terms of IC's diagonal all have one sign, so their errors may all add up. */
static double tolerance_of(spt_value_type type, int64_t products) {
    return (double)((spt_is_complex(type) ? 2 : 1) * products + SPARE_ROUNDINGS) *
           spt_unit_roundoff(type);
}

/* Ascending values of k, from `at` to before `end`. */
typedef struct span {
    const int32_t *k;
    int32_t at;
    int32_t end;
} span;

/* By bisection, so that a huge row costs its short neighbours little. */
static void skip_below(span *s, int32_t k) {
    for (int32_t beyond = s->end; s->at < beyond && s->k[s->at] < k;) {
        const int32_t middle = s->at + (beyond - s->at) / 2;
        if (s->k[middle] < k) {
            s->at = middle + 1;
        } else {
            beyond = middle;
        }
    }
}

/* The products in one entry's sum. `l` and `u` are the places of the latest one's factors. */
typedef struct product_walk {
    span row;
    span column;
    int32_t l;
    int32_t u;
} product_walk;

static product_walk walk_of(const spt_factor_reference *r, int32_t row, int32_t e) {
    const int32_t col = r->a->col_idx[e];
    return (product_walk){
        .row = {r->a->col_idx, r->a->row_ptr[row], (int32_t)spt_min(e, r->diagonal[row])},
        .column = {r->upper_rows, r->upper_ptr[col], r->upper_ptr[col + 1]}};
}

static bool next_product(const spt_factor_reference *r, product_walk *w) {
    while (w->row.at < w->row.end && w->column.at < w->column.end) {
        const int32_t in_row = w->row.k[w->row.at];
        const int32_t in_column = w->column.k[w->column.at];
        if (in_row == in_column) {
            w->l = w->row.at++;
            w->u = r->upper_entries[w->column.at++];
            return true;
        }
        skip_below(in_row < in_column ? &w->row : &w->column, (int32_t)spt_max(in_row, in_column));
    }
    return false;
}

/* Past the last entry of the row that the factorisation computes. */
static int32_t end_of(const spt_factor_reference *r, int32_t row) {
    return r->is_lu ? r->a->row_ptr[row + 1] : r->diagonal[row] + 1;
}

/* The first pass counts each column's entries, and the second lists them. */
static void list_upper(const spt_factor_reference *r, bool counts) {
    const spt_matrix *a = r->a;
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const int32_t i = r->is_lu ? row : a->col_idx[e];
            const int32_t j = r->is_lu ? a->col_idx[e] : row;
            if (i == j) {
                r->diagonal[row] = e;
            } else if (i < j && counts) {
                r->upper_ptr[j + 2]++;
            } else if (i < j) {
                r->upper_rows[r->upper_ptr[j + 1]] = i;
                r->upper_entries[r->upper_ptr[j + 1]++] = e;
            }
        }
    }
    for (int32_t col = 0; counts && col < a->cols; col++) {
        r->upper_ptr[col + 2] += r->upper_ptr[col + 1];
    }
}

static int64_t count_products(const spt_factor_reference *r) {
    int64_t count = 0;
#pragma omp parallel for schedule(dynamic, 256)                                                    \
    reduction(+ : count) if (r->a->nnz > SPT_MAX_SERIAL_WORK)
    for (int32_t row = 0; row < r->a->rows; row++) {
        for (int32_t e = r->a->row_ptr[row]; e < end_of(r, row); e++) {
            for (product_walk w = walk_of(r, row, e); next_product(r, &w);) {
                count++;
            }
        }
    }
    return count;
}

/* a - the entry's sum, which is empty in the first guess */
static spt_swept_entry rest_of(const spt_factor_reference *r, const spt_swept_entry *last,
                               int32_t row, int32_t e) {
    spt_swept_entry rest = {spt_wide_at(r->a->type, r->a->values, e), 0};
    long double magnitude = spt_wide_size(rest.value);
    int64_t products = 0;
    for (product_walk w = walk_of(r, row, e); last != NULL && next_product(r, &w); products++) {
        const spt_swept_entry l = last[w.l];
        const spt_swept_entry u = last[w.u];
        rest.value -= l.value * (r->is_lu ? u.value : conjl(u.value));
        rest.bound += spt_wide_size(l.value) * u.bound + l.bound * spt_wide_size(u.value);
        magnitude += spt_wide_size(l.value) * spt_wide_size(u.value);
    }
    rest.bound += tolerance_of(r->a->type, products) * magnitude;
    return rest;
}

static spt_swept_entry on_or_above_diagonal(const spt_factor_reference *r,
                                            const spt_swept_entry *last, int32_t row, int32_t e) {
    const spt_swept_entry rest = rest_of(r, last, row, e);
    if (r->is_lu) {
        return rest;
    }
    const long double root = sqrtl(creall(rest.value));
    return (spt_swept_entry){root, rest.bound / root};
}

static spt_swept_entry swept_entry(const spt_factor_reference *r, const spt_swept_entry *last,
                                   int32_t row, int32_t e) {
    const int32_t col = r->a->col_idx[e];
    if (col >= row) {
        return on_or_above_diagonal(r, last, row, e);
    }
    const spt_swept_entry rest = rest_of(r, last, row, e);
    const spt_swept_entry pivot = last != NULL
                                      ? last[r->diagonal[col]]
                                      : on_or_above_diagonal(r, NULL, col, r->diagonal[col]);
    const spt_wide value = rest.value / pivot.value;
    return (spt_swept_entry){value, (rest.bound + spt_wide_size(value) * pivot.bound) /
                                        creall(pivot.value)};
}

static spt_status sweep(spt_factor_reference *r, int64_t sweeps) {
    for (int64_t done = 0; done <= sweeps; done++) {
        spt_swept_entry *next = calloc((size_t)r->a->nnz, sizeof *next);
        SPT_CHECK(next != NULL, SPT_ERROR_MEMORY, OUT_OF_MEMORY);
#pragma omp parallel for schedule(dynamic, 256) if (r->a->nnz > SPT_MAX_SERIAL_WORK)
        for (int32_t row = 0; row < r->a->rows; row++) {
            for (int32_t e = r->a->row_ptr[row]; e < end_of(r, row); e++) {
                next[e] = swept_entry(r, r->swept, row, e);
            }
        }
        free(r->swept);
        r->swept = next;
    }
    return SPT_OK;
}

spt_status spt_factor_reference_make(spt_factor_reference *reference, const spt_matrix *a,
                                     bool is_lu, int64_t sweeps) {
    spt_factor_reference *r = reference;
    *r = (spt_factor_reference){.a = a,
                                .is_lu = is_lu,
                                .diagonal = calloc((size_t)a->rows, sizeof(int32_t)),
                                .upper_ptr = calloc((size_t)a->cols + 2, sizeof(int32_t)),
                                .upper_rows = calloc((size_t)a->nnz, sizeof(int32_t)),
                                .upper_entries = calloc((size_t)a->nnz, sizeof(int32_t))};
    SPT_CHECK(r->diagonal != NULL && r->upper_ptr != NULL && r->upper_rows != NULL &&
                  r->upper_entries != NULL,
              SPT_ERROR_MEMORY, OUT_OF_MEMORY);
    list_upper(r, true);
    list_upper(r, false);
    r->products = count_products(r);
    return sweeps > 0 ? sweep(r, sweeps) : SPT_OK;
}

/* Both are relative to the entry's scale. */
typedef struct deviation {
    float error;
    float bound;
} deviation;

static deviation deviation_of(spt_wide difference, long double bound, long double scale) {
    const long double re = fabsl(creall(difference));
    const long double im = fabsl(cimagl(difference));
    return (deviation){isfinite(re + im) ? (float)(fmaxl(re, im) / scale) : INFINITY,
                       isfinite(scale) ? (float)(bound / scale) : 0};
}

/* Of the entry of L U from A's. */
static deviation from_definition(const spt_factor_reference *r, const void *factors, int32_t row,
                                 int32_t e) {
    const spt_value_type type = r->a->type;
    const int32_t col = r->a->col_idx[e];
    const spt_wide a = spt_wide_at(type, r->a->values, e);
    /* IC's pivots are real and positive, so any other root of the same square shows. */
    const spt_wide pivot = spt_wide_at(type, factors, r->diagonal[col]);
    const spt_wide times = !r->is_lu ? fabsl(creall(pivot)) : col < row ? pivot : 1;
    spt_wide sum = spt_wide_at(type, factors, e) * times;
    long double magnitude = spt_wide_size(a) + spt_wide_size(sum);
    int64_t products = 0;
    for (product_walk w = walk_of(r, row, e); next_product(r, &w); products++) {
        const spt_wide l = spt_wide_at(type, factors, w.l);
        const spt_wide u = spt_wide_at(type, factors, w.u);
        sum += l * (r->is_lu ? u : conjl(u));
        magnitude += spt_wide_size(l) * spt_wide_size(u);
    }
    return deviation_of(sum - a, tolerance_of(type, products) * magnitude, magnitude);
}

static deviation deviation_at(const spt_factor_reference *r, const void *factors, int32_t row,
                              int32_t e) {
    const spt_wide a = spt_wide_at(r->a->type, r->a->values, e);
    const spt_wide found = spt_wide_at(r->a->type, factors, e);
    if (e >= end_of(r, row)) {
        return deviation_of(found - a, 0, spt_wide_size(a));
    }
    if (r->swept == NULL) {
        return from_definition(r, factors, row, e);
    }
    const spt_swept_entry *right = &r->swept[e];
    return deviation_of(found - right->value, right->bound,
                        spt_wide_size(a) + spt_wide_size(right->value));
}

spt_status spt_factor_reference_compare(const spt_factor_reference *reference, const void *factors,
                                        spt_faults *faults) {
    const spt_matrix *a = reference->a;
    deviation *found = calloc((size_t)a->nnz, sizeof *found);
    SPT_CHECK(found != NULL, SPT_ERROR_MEMORY, OUT_OF_MEMORY);
#pragma omp parallel for schedule(dynamic, 256) if (a->nnz > SPT_MAX_SERIAL_WORK)
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            found[e] = deviation_at(reference, factors, row, e);
        }
    }
    *faults = (spt_faults){0};
    for (int32_t e = 0; e < a->nnz; e++) {
        spt_faults_add(faults, e, found[e].error, found[e].bound);
    }
    free(found);
    return SPT_OK;
}

void spt_factor_reference_free(const spt_factor_reference *reference) {
    free(reference->diagonal);
    free(reference->upper_ptr);
    free(reference->upper_rows);
    free(reference->upper_entries);
    free(reference->swept);
}
