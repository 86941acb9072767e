/* The matrices that an approximate inverse multiplies by, from a sorted triangle T = D + N. */
#ifndef SPT_RUNTIME_SOLVERS_APPROXIMATE_LOOPS_H
#define SPT_RUNTIME_SOLVERS_APPROXIMATE_LOOPS_H

#include "kernels/common/arithmetic.h"
#include "kernels/common/matches.h"
#include "kernels/common/pattern.h"

typedef struct derivation {
    spt_matrix t;
    const int32_t *diagonal;
    bool is_upper;
    int shift;
    spt_matrix m;
} derivation;

/* Solves m T = (the row's unit vector) on the row's pattern, by columns from the diagonal outwards.
 */
SPT_PARALLEL_LOOP(invert_row, derivation, d, row) {
    const spt_matrix *t = &d->t;
    const spt_matrix *m = &d->m;
    const int32_t first = m->row_ptr[row];
    const int32_t end = m->row_ptr[row + 1];
    for (int32_t e = first; e < end; e++) {
        spt_value_set(m->type, m->values, e, number_of(m->col_idx[e] == row ? 1 : 0, 0));
    }
    for (int32_t done = 0; done < end - first; done++) {
        const int32_t e = d->is_upper ? first + done : end - 1 - done;
        const int32_t k = m->col_idx[e];
        const spt_number found = spt_quotient(spt_value_get(m->type, m->values, e),
                                              spt_value_get(m->type, t->values, d->diagonal[k]));
        spt_stretch own = {m->col_idx, d->is_upper ? e + 1 : first, d->is_upper ? end : e};
        spt_stretch other = {t->col_idx, t->row_ptr[k], t->row_ptr[k + 1]};
        spt_value_set(m->type, m->values, e, found);
        for (; spt_find_match(&own, &other); own.at++, other.at++) {
            spt_value_set(m->type, m->values, own.at,
                          minus(spt_value_get(m->type, m->values, own.at),
                                times(found, spt_value_get(m->type, t->values, other.at))));
        }
    }
}

/* The pattern of T^0. The row may be the number of rows. */
SPT_PARALLEL_LOOP(list_diagonal, derivation, d, row) {
    d->m.row_ptr[row] = (int32_t)row;
    if (row < d->m.rows) {
        d->m.col_idx[row] = (int32_t)row;
    }
}

/* N's pattern, likewise. */
SPT_PARALLEL_LOOP(start_strict_row, derivation, d, row) {
    d->m.row_ptr[row] = d->t.row_ptr[row] - (int32_t)row;
}

/* The columns and values of D^-1 N. */
SPT_PARALLEL_LOOP(scale_strict_row, derivation, d, i) {
    const spt_matrix *n = &d->m;
    const spt_row_share s = spt_row_share_of(i, d->shift);
    const spt_number diagonal = spt_value_get(n->type, d->t.values, d->diagonal[s.row]);
    for (int32_t e = n->row_ptr[s.row] + s.lane; e < n->row_ptr[s.row + 1]; e += s.lanes) {
        const int32_t given = e + s.row + (d->is_upper ? 1 : 0);
        n->col_idx[e] = d->t.col_idx[given];
        spt_value_set(n->type, n->values, e,
                      spt_quotient(spt_value_get(n->type, d->t.values, given), diagonal));
    }
}

#endif
