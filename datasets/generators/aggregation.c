#include "datasets/generators/aggregation.h"

#include "datasets/generators/terms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* 4 / (3 r), where r = 2 bounds the spectral radius of inv(D) A. */
#define DAMPING (2.0 / 3)

enum { UNASSIGNED = -1 };

typedef struct aggregation {
    const spt_matrix *a;
    int32_t count;
    int32_t *aggregate_of; /* by node */
    int32_t *sizes;
} aggregation;

/* In turn, each node whose neighbours are all unassigned forms an aggregate with them. */
static void form_aggregates(aggregation *g) {
    const spt_matrix *a = g->a;
    memset(g->aggregate_of, UNASSIGNED, (size_t)a->rows * sizeof *g->aggregate_of);
    for (int32_t node = 0; node < a->rows; node++) {
        bool is_root = true;
        for (int32_t e = a->row_ptr[node]; e < a->row_ptr[node + 1]; e++) {
            is_root &= g->aggregate_of[a->col_idx[e]] == UNASSIGNED;
        }
        if (is_root) {
            for (int32_t e = a->row_ptr[node]; e < a->row_ptr[node + 1]; e++) {
                g->aggregate_of[a->col_idx[e]] = g->count;
            }
            g->sizes[g->count++] = spt_row_length(a, node);
        }
    }
}

/* Each other node has a neighbour in one of those, and joins the most strongly coupled. */
static void join_aggregates(const aggregation *g, int32_t *joined) {
    const spt_matrix *a = g->a;
    const double *values = a->values;
    for (int32_t node = 0; node < a->rows; node++) {
        joined[node] = g->aggregate_of[node];
        if (joined[node] != UNASSIGNED) {
            continue;
        }
        double strongest = -1;
        for (int32_t e = a->row_ptr[node]; e < a->row_ptr[node + 1]; e++) {
            if (g->aggregate_of[a->col_idx[e]] != UNASSIGNED && fabs(values[e]) > strongest) {
                strongest = fabs(values[e]);
                joined[node] = g->aggregate_of[a->col_idx[e]];
            }
        }
        g->sizes[joined[node]]++;
    }
}

static void prolongator_row(const void *context, int32_t row, spt_row_sums *sums) {
    const aggregation *g = context;
    const double *values = g->a->values;
    const double factor = DAMPING / values[spt_entry_at(g->a, row, row)];
    for (int32_t e = g->a->row_ptr[row]; e < g->a->row_ptr[row + 1]; e++) {
        const int32_t col = g->a->col_idx[e];
        const int32_t aggregate = g->aggregate_of[col];
        spt_add_term(sums, aggregate,
                     ((col == row) - factor * values[e]) / sqrt(g->sizes[aggregate]));
    }
}

spt_status spt_prolongator(const spt_matrix *a, spt_matrix *p) {
    int32_t *arrays = NULL;
    SPT_TRY(spt_pattern_array((void **)&arrays, a->rows, 3 * sizeof *arrays));
    aggregation g = {.a = a, .aggregate_of = arrays, .sizes = arrays + a->rows};
    int32_t *joined = g.sizes + a->rows;
    form_aggregates(&g);
    join_aggregates(&g, joined);
    g.aggregate_of = joined;
    const spt_status status = spt_matrix_of_terms(a->rows, g.count, prolongator_row, &g, p);
    free(arrays);
    return status;
}

spt_status spt_transpose_of_host(const spt_matrix *a, spt_matrix *t) {
    SPT_TRY(spt_pattern_fits(a->cols, a->rows, a->nnz));
    SPT_TRY(spt_matrix_alloc(t, a->cols, a->rows, a->nnz, a->type));
    memset(t->row_ptr, 0, ((size_t)t->rows + 1) * sizeof *t->row_ptr);
    for (int32_t e = 0; e < a->nnz; e++) {
        t->row_ptr[a->col_idx[e]]++;
    }
    for (int32_t row = 0; row < t->rows; row++) {
        t->row_ptr[row + 1] += t->row_ptr[row];
    }
    for (int32_t row = a->rows - 1; row >= 0; row--) { /* each row fills from its end */
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const int32_t at = --t->row_ptr[a->col_idx[e]];
            t->col_idx[at] = row;
            spt_value_copy(a->type, t->values, at, a->values, e);
        }
    }
    return SPT_OK;
}

/* Adds `factor` times a matrix's row. */
static void add_row(spt_row_sums *sums, double factor, const spt_matrix *matrix, int32_t row) {
    for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
        spt_add_term(sums, matrix->col_idx[e], factor * ((const double *)matrix->values)[e]);
    }
}

typedef struct triple_product {
    spt_matrix r; /* the transpose of P */
    const spt_matrix *a;
    spt_matrix p;
} triple_product;

/* A row of R A has the nodes within 4 steps of an aggregate's root, which are at most 129. */
static void galerkin_row(const void *context, int32_t row, spt_row_sums *sums) {
    const triple_product *t = context;
    spt_row_sums ra;
    ra.length = 0;
    for (int32_t e = t->r.row_ptr[row]; e < t->r.row_ptr[row + 1]; e++) {
        add_row(&ra, ((const double *)t->r.values)[e], t->a, t->r.col_idx[e]);
    }
    for (int32_t k = 0; k < ra.length; k++) {
        add_row(sums, ra.values[k], &t->p, ra.columns[k]);
    }
}

static void mirror_upper_triangle(spt_matrix *matrix) {
    double *values = matrix->values;
#pragma omp parallel for
    for (int32_t row = 0; row < matrix->rows; row++) {
        for (int32_t e = matrix->row_ptr[row]; matrix->col_idx[e] < row; e++) {
            values[e] = values[spt_entry_at(matrix, matrix->col_idx[e], row)];
        }
    }
}

static spt_status multiply(triple_product *t, spt_matrix *coarse) {
    SPT_TRY(spt_prolongator(t->a, &t->p));
    SPT_TRY(spt_transpose_of_host(&t->p, &t->r));
    return spt_matrix_of_terms(t->p.cols, t->p.cols, galerkin_row, t, coarse);
}

spt_status spt_galerkin_operator(const spt_matrix *a, bool is_symmetric, spt_matrix *coarse) {
    triple_product t = {.r.type = SPT_F64, .a = a, .p.type = SPT_F64};
    const spt_status status = multiply(&t, coarse);
    spt_matrix_free(&t.r);
    spt_matrix_free(&t.p);
    if (status == SPT_OK && is_symmetric) {
        mirror_upper_triangle(coarse);
    }
    return status;
}
