#include "kernels/triangular/pivot_body.h"

/* Row i -= l[i, k] row k of U, for each k in turn, on the pattern alone. `entry_in` has the row's
 * entry in each column, and what earlier rows left there is outside its range. */
static void TYPED(eliminate)(const spt_factor_pattern *p, value *f, int32_t row,
                             int32_t *entry_in) {
    const int32_t first = p->row_ptr[row];
    const int32_t end = p->row_ptr[row + 1];
    for (int32_t e = first; e < end; e++) {
        entry_in[p->col_idx[e]] = e + 1;
    }
    for (int32_t e = first; e < p->diagonal[row]; e++) {
        const int32_t k = p->col_idx[e];
        const value l = f[e] = (value)spt_divide(f[e], f[p->diagonal[k]]);
        spt_stretch upper = {p->col_idx, p->diagonal[k] + 1, p->row_ptr[k + 1]};
        if (upper.end - upper.at > (int64_t)SCANNED_MULTIPLE * (end - first)) {
            for (spt_stretch own = {p->col_idx, e + 1, end}; spt_find_match(&own, &upper);
                 own.at++) {
                f[own.at] -= l * f[upper.at++];
            }
            continue;
        }
        for (; upper.at < upper.end; upper.at++) {
            const uint32_t place = (uint32_t)(entry_in[p->col_idx[upper.at]] - 1 - first);
            if (place < (uint32_t)(end - first)) {
                f[first + place] -= l * f[upper.at];
            }
        }
    }
}

static void TYPED(factor_rows)(const void *argument, int32_t first, int32_t end, int thread) {
    const spt_factor_job *job = argument;
    const factor_state *s = job->instance->state;
    const spt_factor_pattern p = s->pattern;
    const value *a = job->operands.values;
    value *f = job->operands.factors;
    const bool is_lu = job->instance->variant.kernel->op == SPT_ILU0;
    for (int32_t place = first; place < end; place++) {
        const int32_t row = spt_row_at(&s->schedule, place);
        for (int32_t e = p.row_ptr[row]; e < p.row_ptr[row + 1]; e++) {
            f[e] = a[e];
        }
        if (is_lu) {
            TYPED(eliminate)(&p, f, row, s->entry_in + (int64_t)thread * s->schedule.rows);
        }
        for (int32_t e = p.row_ptr[row]; !is_lu && e <= p.diagonal[row]; e++) {
            const value rest = TYPED(cholesky_rest)(&p, f, row, e, f[e]);
            f[e] = e < p.diagonal[row] ? rest / __real__ f[p.diagonal[p.col_idx[e]]]
                                       : TYPED(root)(rest);
        }
        if (!TYPED(is_pivot)(f[p.diagonal[row]])) {
            spt_note_breakdown(job->operands.broken_row, row);
        }
    }
}
