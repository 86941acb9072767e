#ifndef SPT_KERNELS_COMMON_PATTERN_LOOPS_H
#define SPT_KERNELS_COMMON_PATTERN_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"

typedef struct pattern_query {
    spt_pattern pattern;
    int32_t *answer;
    spt_pairs pairs;
} pattern_query;

SPT_PARALLEL_LOOP(note_row_hint, spt_pattern, p, i) {
    p->row_hint[i] = spt_range_of(p->row_ptr, p->rows, spt_min(i << SPT_HINT_SHIFT, p->nnz - 1));
}

SPT_PARALLEL_LOOP(find_disorder, pattern_query, q, e) {
    const spt_pattern *p = &q->pattern;
    if (e > 0 && p->col_idx[e] <= p->col_idx[e - 1] && p->row_ptr[spt_row_of(p, e)] != e) {
        spt_atomic_max(q->answer, 1);
    }
}

SPT_PARALLEL_LOOP(find_longest_row, pattern_query, q, row) {
    spt_atomic_max(q->answer, spt_row_length(&q->pattern, row));
}

SPT_PARALLEL_LOOP(key_by_column, pattern_query, q, e) {
    q->pairs.keys[e] = (uint32_t)q->pattern.col_idx[e];
    q->pairs.items[e] = (int32_t)e;
}

SPT_PARALLEL_LOOP(rekey_by_row, pattern_query, q, i) {
    q->pairs.keys[i] = (uint32_t)spt_row_of(&q->pattern, q->pairs.items[i]);
}

SPT_PARALLEL_LOOP(rekey_by_column, pattern_query, q, i) {
    q->pairs.keys[i] = (uint32_t)q->pattern.col_idx[q->pairs.items[i]];
}

typedef struct row_compression {
    const int32_t *row_of;
    int32_t nnz;
    int32_t *row_ptr;
} row_compression;

SPT_PARALLEL_LOOP(compress_row, row_compression, c, row) {
    c->row_ptr[row] = spt_lower_bound(c->row_of, 0, c->nnz, row);
}

#endif
