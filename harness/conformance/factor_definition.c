#include "harness/conformance/factor_definition.h"

#include <stdlib.h>

#include "core/primitives.h"

/* For a quotient or a root. Each rounding then counts four times: for complex products, and for the
 * reference's own. */
enum { SPARE_ROUNDINGS = 4, ROUNDING_MULTIPLE = 4 };

/* A column of U is searched if it is longer than this many of the row of L. */
enum { SCANNED_MULTIPLE = 8 };

spt_status spt_factor_definition_open(spt_factor_definition *r, const spt_matrix *square,
                                      bool mirrors, bool is_lu, spt_value_type type) {
    const spt_matrix *p = &r->pattern;
    *r = (spt_factor_definition){.is_lu = is_lu, .type = type};
    SPT_TRY(spt_make_sorted(square, mirrors, &r->pattern));
    SPT_TRY(spt_list_columns(p, &r->columns));
    r->diagonal = calloc((size_t)p->rows + 1, sizeof *r->diagonal);
    r->entry_in = calloc((size_t)p->rows + 1, sizeof *r->entry_in);
    r->factors = calloc((size_t)p->nnz + 1, sizeof *r->factors);
    r->last_sweep = calloc((size_t)p->nnz + 1, sizeof *r->last_sweep);
    SPT_CHECK(r->diagonal != NULL && r->entry_in != NULL && r->factors != NULL &&
                  r->last_sweep != NULL,
              SPT_ERROR_MEMORY, "out of host memory for the conformance suite");
    for (int32_t row = 0; row < p->rows; row++) {
        r->diagonal[row] = spt_lower_bound(p->col_idx, p->row_ptr[row], p->row_ptr[row + 1], row);
    }
    return SPT_OK;
}

void spt_factor_definition_close(spt_factor_definition *r) {
    spt_matrix_free(&r->pattern);
    spt_columns_free(&r->columns);
    free(r->diagonal);
    free(r->entry_in);
    free(r->factors);
    free(r->last_sweep);
}

typedef struct sum {
    double complex value;
    double size;      /* of the terms */
    double inherited; /* from their factors' bounds, to first order */
    int terms;
} sum;

static void add_term(const spt_factor_definition *r, const spt_bounded *f, int32_t of_l, int32_t at,
                     sum *s) {
    const spt_bounded l = f[of_l];
    const spt_bounded u = f[r->is_lu ? r->columns.entries[at] : at];
    s->value += l.value * (r->is_lu ? u.value : conj(u.value));
    s->size += spt_size_of(l.value) * spt_size_of(u.value);
    s->inherited += l.bound * spt_size_of(u.value) + spt_size_of(l.value) * u.bound;
    s->terms++;
}

static void enter_row(const spt_factor_definition *r, int32_t row) {
    for (int32_t e = r->pattern.row_ptr[row]; e < r->pattern.row_ptr[row + 1]; e++) {
        r->entry_in[r->pattern.col_idx[e]] = e;
    }
}

/* The terms with k < min(i, j), for entry e of the row that was entered last. */
static sum earlier_terms(const spt_factor_definition *r, const spt_bounded *f, int32_t row,
                         int32_t e) {
    const spt_matrix *p = &r->pattern;
    const int32_t col = p->col_idx[e];
    const int32_t first = p->row_ptr[row];
    const int32_t end = (int32_t)spt_min(e, r->diagonal[row]);
    const int32_t *ks = r->is_lu ? r->columns.rows : p->col_idx; /* of U's column */
    const int32_t *k_ptr = (r->is_lu ? r->columns.col_ptr : p->row_ptr) + col;
    sum s = {0, 0, 0, 0};
    if (k_ptr[1] - k_ptr[0] > (int64_t)SCANNED_MULTIPLE * (end - first)) {
        for (int32_t of_l = first; of_l < end; of_l++) {
            const int32_t at = spt_lower_bound(ks, k_ptr[0], k_ptr[1], p->col_idx[of_l]);
            if (ks[at] == p->col_idx[of_l]) { /* the diagonal ends the search at the latest */
                add_term(r, f, of_l, at, &s);
            }
        }
        return s;
    }
    for (int32_t at = k_ptr[0]; ks[at] < spt_min(row, col); at++) {
        const int32_t of_l = r->entry_in[ks[at]];
        if (of_l >= first && of_l < end && p->col_idx[of_l] == ks[at]) {
            add_term(r, f, of_l, at, &s);
        }
    }
    return s;
}

static int32_t end_of(const spt_factor_definition *r, int32_t row) {
    return r->is_lu ? r->pattern.row_ptr[row + 1] : r->diagonal[row] + 1;
}

/* The definition, solved for entry e. `pivots` has the diagonals of the rows above. */
static spt_bounded solve_for(const spt_factor_definition *r, double complex a, sum s, int32_t row,
                             int32_t e, const spt_bounded *pivots) {
    const int32_t col = r->pattern.col_idx[e];
    const double complex rest = a - s.value;
    const double bound = s.inherited + (s.terms + SPARE_ROUNDINGS) * (spt_size_of(a) + s.size) *
                                           ROUNDING_MULTIPLE * spt_unit_roundoff(r->type);
    if (col < row) {
        const spt_bounded pivot = pivots[r->diagonal[col]];
        const double complex inverse = conj(pivot.value) / creal(pivot.value * conj(pivot.value));
        const double complex l = rest * inverse;
        return (spt_bounded){l, (bound + spt_size_of(l) * pivot.bound) * spt_size_of(inverse)};
    }
    return r->is_lu ? (spt_bounded){rest, bound}
                    : (spt_bounded){sqrt(creal(rest)), bound / sqrt(creal(rest))};
}

/* With `last` the factors themselves, this is elimination. The first guess has no terms. */
static void sweep(const spt_factor_definition *r, const void *values, const spt_bounded *last,
                  bool is_guess) {
    for (int32_t row = 0; row < r->pattern.rows; row++) {
        enter_row(r, row);
        for (int32_t e = r->pattern.row_ptr[row]; e < end_of(r, row); e++) {
            r->factors[e] = solve_for(r, spt_widened(r->type, values, e),
                                      is_guess ? (sum){0, 0, 0, 0} : earlier_terms(r, last, row, e),
                                      row, e, last);
        }
    }
}

void spt_reference_factorise(spt_factor_definition *r, const void *values, int sweeps) {
    sweep(r, values, r->factors, sweeps > 0);
    for (int done = 0; done < sweeps; done++) {
        spt_bounded *last = r->factors;
        r->factors = r->last_sweep;
        r->last_sweep = last;
        sweep(r, values, last, false);
    }
}

void spt_reference_multiply(const spt_factor_definition *r, void *values) {
    const spt_bounded *f = r->factors;
    for (int32_t row = 0; row < r->pattern.rows; row++) {
        enter_row(r, row);
        for (int32_t e = r->pattern.row_ptr[row]; e < end_of(r, row); e++) {
            const int32_t col = r->pattern.col_idx[e];
            const double complex other = r->is_lu && col >= row ? 1 : f[r->diagonal[col]].value;
            spt_narrow(r->type, values, e, earlier_terms(r, f, row, e).value + f[e].value * other);
        }
    }
}
