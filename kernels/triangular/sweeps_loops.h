#ifndef SPT_KERNELS_TRIANGULAR_SWEEPS_LOOPS_H
#define SPT_KERNELS_TRIANGULAR_SWEEPS_LOOPS_H

#include "kernels/common/arithmetic.h"
#include "kernels/common/matches.h"
#include "kernels/common/pattern.h"
#include "kernels/triangular/factor_pattern.h"

typedef struct factor_sweep {
    spt_factor_pattern pattern;
    spt_value_type type;
    int32_t nnz;
    int shift;
    /* For ILU: the entries by columns. */
    int32_t *col_ptr;     /* NULL in IC */
    spt_pairs by_columns; /* their rows, and themselves */

    const void *values;
    const void *last; /* NULL for the first guess */
    void *next;
    int32_t *broken; /* each sweep's first broken row */
    int32_t done;
    int32_t *broken_row;
} factor_sweep;

/* While the keys are still the columns. */
SPT_PARALLEL_LOOP(start_column, factor_sweep, w, col) {
    w->col_ptr[col] = spt_lower_bound((const int32_t *)w->by_columns.keys, 0, w->nnz, col);
}

/* IC's diagonal; 0 if there is none. */
SPT_IN_LOOP spt_number root_of(spt_number square) {
    return number_of(square.re > 0 ? sqrt(square.re) : 0, 0);
}

/* For entry e at (i, j): a less the sum, over k < min(i, j), of f[i, k] f[k, j], or in IC of
 * f[i, k] conj(f[j, k]). */
SPT_IN_LOOP spt_number swept_rest(const factor_sweep *w, int32_t row, int32_t e) {
    const spt_factor_pattern *p = &w->pattern;
    const int32_t col = p->col_idx[e];
    const bool is_lu = w->col_ptr != NULL;
    spt_number rest = spt_value_get(w->type, w->values, e);
    spt_stretch own = {p->col_idx, p->row_ptr[row], (int32_t)spt_min(e, p->diagonal[row])};
    spt_stretch other = {is_lu ? (const int32_t *)w->by_columns.keys : p->col_idx,
                         is_lu ? w->col_ptr[col] : p->row_ptr[col],
                         is_lu ? w->col_ptr[col + 1] : p->diagonal[col]};
    for (; w->last != NULL && spt_find_match(&own, &other); own.at++, other.at++) {
        const spt_number f =
            spt_value_get(w->type, w->last, is_lu ? w->by_columns.items[other.at] : other.at);
        rest =
            minus(rest, times(spt_value_get(w->type, w->last, own.at), is_lu ? f : conjugate(f)));
    }
    return rest;
}

SPT_IN_LOOP spt_number swept_entry(const factor_sweep *w, int32_t row, int32_t e) {
    const int32_t col = w->pattern.col_idx[e];
    const bool is_lu = w->col_ptr != NULL;
    const spt_number rest = swept_rest(w, row, e);
    if (col >= row) {
        return is_lu ? rest : root_of(rest);
    }
    const spt_number pivot =
        spt_value_get(w->type, w->last != NULL ? w->last : w->values, w->pattern.diagonal[col]);
    return spt_quotient(rest, is_lu || w->last != NULL ? pivot : root_of(pivot));
}

SPT_PARALLEL_LOOP(sweep_row, factor_sweep, w, i) {
    const spt_factor_pattern *p = &w->pattern;
    const spt_row_share s = spt_row_share_of(i, w->shift);
    for (int32_t e = p->row_ptr[s.row] + s.lane; e < p->row_ptr[s.row + 1]; e += s.lanes) {
        if (w->col_ptr == NULL && e > p->diagonal[s.row]) {
            spt_value_copy(w->type, w->next, e, w->values, e);
        } else {
            spt_value_set(w->type, w->next, e, swept_entry(w, s.row, e));
        }
        if (e == p->diagonal[s.row]) {
            const spt_number pivot = spt_value_get(w->type, w->next, e);
            if (is_zero(pivot) || !fits_in(w->type, pivot)) {
                spt_atomic_min(w->broken + w->done, s.row);
            }
        }
    }
}

/* The row of the first sweep that broke down. */
SPT_PARALLEL_LOOP(report_breakdown, factor_sweep, w, only __attribute__((unused))) {
    *w->broken_row = -1;
    for (int32_t at = 0; at < w->done && *w->broken_row < 0; at++) {
        *w->broken_row = w->broken[at] != SPT_NO_ROW ? w->broken[at] : -1;
    }
}

#endif
