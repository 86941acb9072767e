#include "kernels/triangular/pivot_body.h"

/* a - sum of f[i, k] f[k, j] over k < min(i, j), for entry e at (i, j) */
static inline value TYPED(lu_rest)(const sweep_state *s, const value *f, int32_t row, int32_t e,
                                   value a) {
    const spt_factor_pattern *p = &s->pattern;
    const int32_t col = p->col_idx[e];
    spt_stretch lower = {p->col_idx, p->row_ptr[row], (int32_t)spt_min(e, p->diagonal[row])};
    spt_stretch upper = {s->upper_rows, s->upper_ptr[col], s->upper_ptr[col + 1]};
    for (; spt_find_match(&lower, &upper); lower.at++, upper.at++) {
        a -= f[lower.at] * f[s->upper_entries[upper.at]];
    }
    return a;
}

static inline value TYPED(swept_entry)(const sweep *w, bool is_lu, int32_t row, int32_t e) {
    const sweep_state *s = w->instance->state;
    const spt_factor_pattern *p = &s->pattern;
    const value *a = w->values;
    const value *last = w->last;
    const int32_t col = p->col_idx[e];
    if (is_lu) {
        const value rest = last != NULL ? TYPED(lu_rest)(s, last, row, e, a[e]) : a[e];
        return col < row ? (value)spt_divide(rest, (last != NULL ? last : a)[p->diagonal[col]])
                         : rest;
    }
    if (col > row) {
        return a[e];
    }
    const value rest = last != NULL ? TYPED(cholesky_rest)(p, last, row, e, a[e]) : a[e];
    if (col == row) {
        return TYPED(root)(rest);
    }
    const value pivot = last != NULL ? last[p->diagonal[col]] : TYPED(root)(a[p->diagonal[col]]);
    return rest / __real__ pivot;
}

static void TYPED(sweep_share)(const void *argument, int part, int parts) {
    const sweep *w = argument;
    const spt_factor_pattern *p = w->instance->state;
    const bool is_lu = w->instance->variant.kernel->op == SPT_ILU0;
    value *next = w->next;
    const int32_t end = spt_weighed_share(p->row_ptr, w->instance->rows, part + 1, parts);
    for (int32_t row = spt_weighed_share(p->row_ptr, w->instance->rows, part, parts); row < end;
         row++) {
        for (int32_t e = p->row_ptr[row]; e < p->row_ptr[row + 1]; e++) {
            next[e] = TYPED(swept_entry)(w, is_lu, row, e);
        }
        if (!TYPED(is_pivot)(next[p->diagonal[row]])) {
            spt_note_breakdown(w->broken_row, row);
        }
    }
}
