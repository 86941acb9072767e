#include "kernels/triangular/work_row_body.h"

/* Solves m T = (the row's unit vector) on the row's pattern, by columns from the diagonal outwards.
 */
static inline void TYPED(invert_row)(const approximate *a, int32_t row, value *work) {
    const spt_matrix *t = &a->triangle;
    const spt_matrix *m = &a->matrices[FIRST];
    const value *given = t->values;
    const int32_t first = m->row_ptr[row];
    const int32_t end = m->row_ptr[row + 1];
    for (int32_t e = first; e < end; e++) {
        work[m->col_idx[e]] = 0;
    }
    work[row] = 1;
    for (int32_t done = 0; done < end - first; done++) {
        const int32_t e = a->is_upper ? first + done : end - 1 - done;
        const int32_t k = m->col_idx[e];
        const value found = (value)spt_divide(work[k], given[a->map.diagonal[k]]);
        const spt_stretch own = {m->col_idx, a->is_upper ? e + 1 : first, a->is_upper ? end : e};
        const spt_stretch other = {t->col_idx, t->row_ptr[k], t->row_ptr[k + 1]};
        ((value *)m->values)[e] = found;
        TYPED(subtract_scaled)(work, own, found, given, other);
    }
}

/* A row of D^-1, and of D^-1 N if there is one. */
static inline void TYPED(scale_row)(const approximate *a, int32_t row) {
    const spt_matrix *n = &a->matrices[REPEATED];
    const value *given = a->triangle.values;
    const value d = given[a->map.diagonal[row]];
    ((value *)a->matrices[FIRST].values)[row] = (value)spt_divide((value)1, d);
    if (a->sweeps > 1) {
        for (int64_t e = n->row_ptr[row]; e < n->row_ptr[row + 1]; e++) {
            ((value *)n->values)[e] = (value)spt_divide(given[e + row + a->is_upper], d);
        }
    }
}

static void TYPED(derive_share)(const void *argument, int part, int parts) {
    const approximate *a = *(const approximate *const *)argument;
    const spt_matrix *t = &a->triangle;
    const int shares = (int)spt_min(parts, a->threads);
    if (part >= shares) {
        return;
    }
    const int32_t end = spt_weighed_share(t->row_ptr, t->rows, part + 1, shares);
    for (int32_t row = spt_weighed_share(t->row_ptr, t->rows, part, shares); row < end; row++) {
        if (a->work != NULL) {
            TYPED(invert_row)(a, row, (value *)a->work + (int64_t)part * t->rows);
        } else {
            TYPED(scale_row)(a, row);
        }
    }
}
