#include "harness/workloads/spgemm/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness/parallel.h"

typedef struct row_entry {
    spt_sum sum;
    int32_t col;
} row_entry;

/* Its entries are in the order in which they came. */
typedef struct sparse_row {
    int32_t length;
    row_entry *entries;
    int32_t *place_of; /* for each column; what is stale there leads to another column */
} sparse_row;

static row_entry *find(const sparse_row *row, int32_t col) {
    const int32_t place = row->place_of[col];
    return place < row->length && row->entries[place].col == col ? &row->entries[place] : NULL;
}

/* to = from m. A magnitude covers the terms of both parts. */
static void multiply(const sparse_row *from, const spt_matrix *m, sparse_row *to) {
    const bool is_complex = spt_is_complex(m->type);
    to->length = 0;
    for (const row_entry *x = from->entries; x < from->entries + from->length; x++) {
        for (int32_t e = m->row_ptr[x->col]; e < m->row_ptr[x->col + 1]; e++) {
            const spt_number y = spt_value_get(m->type, m->values, e);
            row_entry *found = find(to, m->col_idx[e]);
            if (found == NULL) {
                to->place_of[m->col_idx[e]] = to->length;
                found = &to->entries[to->length++];
                *found = (row_entry){.col = m->col_idx[e]};
            }
            found->sum.re += x->sum.re * y.re;
            if (is_complex) {
                found->sum.re -= x->sum.im * y.im;
                found->sum.im += x->sum.re * y.im + x->sum.im * y.re;
            }
            found->sum.magnitude += x->sum.magnitude * (fabs(y.re) + fabs(y.im));
            found->sum.terms += x->sum.terms;
        }
    }
}

static bool is_within(spt_number found, const spt_sum *sum, spt_value_type type, double *error) {
    const spt_expected expected = spt_expect_sum(sum, type);
    if (!isfinite(found.re) || !isfinite(found.im) || expected.range == SPT_NOT_FINITE) {
        return isfinite(found.re) && isfinite(found.im) ? false : expected.range != SPT_FINITE;
    }
    const double off = fmax(fabs(found.re - expected.value.re), fabs(found.im - expected.value.im));
    *error = off > 0 ? fmax(*error, off / expected.bound * expected.tolerance) : *error;
    return off <= expected.bound;
}

/* With as many entries as the reference, all of them in it and ascending, the patterns are equal.
 */
static void judge_row(const sparse_row *right, const spt_matrix *c, int32_t row,
                      spt_verdict *verdict) {
    const int64_t first = c->row_ptr[row];
    const int64_t end = c->row_ptr[row + 1];
    if (first < 0 || end > c->nnz || end - first != right->length) {
        (void)snprintf(verdict->fault, sizeof verdict->fault,
                       "row %d of C has %lld entries, not %d", row, (long long)(end - first),
                       right->length);
        return;
    }
    for (int64_t e = first, last = -1; e < end; last = c->col_idx[e++]) {
        const int32_t col = c->col_idx[e];
        const row_entry *entry = col > last && col < c->cols ? find(right, col) : NULL;
        const spt_number found = spt_value_get(c->type, c->values, e);
        if (entry == NULL) {
            (void)snprintf(verdict->fault, sizeof verdict->fault,
                           "row %d of C has column %d, out of order or outside the pattern", row,
                           col);
            return;
        }
        if (!is_within(found, &entry->sum, c->type, &verdict->error)) {
            (void)snprintf(verdict->fault, sizeof verdict->fault,
                           "C[%d, %d] is %.17g%+.17gi, not %.17g%+.17gi", row, col, found.re,
                           found.im, (double)entry->sum.re, (double)entry->sum.im);
            return;
        }
    }
}

/* Starts from a row of the identity. A complex product has two terms in each part. */
static const sparse_row *multiply_out(const spt_matrix *factors, int count, int32_t row,
                                      sparse_row *rows) {
    row_entry one = {{.re = 1, .magnitude = 1, .terms = spt_is_complex(factors->type) ? 2 : 1},
                     row};
    const sparse_row unit = {1, &one, NULL};
    for (int at = 0; at < count; at++) {
        multiply(at == 0 ? &unit : &rows[(at - 1) % 2], &factors[at], &rows[at % 2]);
    }
    return &rows[(count - 1) % 2];
}

spt_status spt_spgemm_judge(const spt_matrix *factors, int count, const spt_matrix *c,
                            spt_verdict *verdict) {
    const size_t width = (size_t)spt_max(factors[0].cols, c->cols) + 1;
    bool has_room = true;
    *verdict = (spt_verdict){.right = true};
    if (c->rows != factors[0].rows || c->cols != factors[count - 1].cols || c->row_ptr[0] != 0 ||
        c->row_ptr[c->rows] != c->nnz) {
        *verdict = (spt_verdict){.error = INFINITY, .fault = "C has the wrong size"};
        return SPT_OK;
    }
#pragma omp parallel reduction(& : has_room) if (c->nnz > SPT_MAX_SERIAL_WORK)
    {
        row_entry *entries = calloc(2 * width, sizeof *entries);
        int32_t *places = calloc(2 * width, sizeof *places);
        spt_verdict own = {0};
        has_room = entries != NULL && places != NULL;
#pragma omp for schedule(dynamic, 16)
        for (int32_t row = 0; row < c->rows; row++) {
            if (has_room && own.fault[0] == '\0') {
                sparse_row rows[2] = {{0, entries, places}, {0, entries + width, places + width}};
                judge_row(multiply_out(factors, count, row, rows), c, row, &own);
            }
        }
#pragma omp critical
        {
            own.right = own.fault[0] == '\0';
            const double error = fmax(verdict->error, own.right ? own.error : INFINITY);
            *verdict = own.right ? *verdict : own;
            verdict->error = error;
        }
        free(entries);
        free(places);
    }
    SPT_CHECK(has_room, SPT_ERROR_MEMORY, "out of host memory for the right answer");
    return SPT_OK;
}
