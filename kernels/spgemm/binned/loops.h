/* Finding dense blocks, and completing a list of terms. */
#ifndef SPT_KERNELS_SPGEMM_BINNED_LOOPS_H
#define SPT_KERNELS_SPGEMM_BINNED_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"
#include "kernels/spgemm/binned/binned.h"

/* A row has 2^this many iterations. */
enum { BLOCK_ROW_SHIFT = 3 };

typedef struct edge_search {
    spt_matrix a;
    spt_matrix b;
    unsigned edges;  /* a bit for each that the sizes allow */
    int32_t *misses; /* for each edge */
} edge_search;

/* Whether a row has the columns of the first of its group, and those in aligned runs of `width`. */
SPT_IN_LOOP bool is_twin(const spt_matrix *m, spt_row_share share, int edge, int width) {
    if (share.row >= m->rows || share.row % edge == 0) {
        return true;
    }
    const int32_t *leader = m->row_ptr + (share.row - share.row % edge);
    const int32_t *cols = m->col_idx + m->row_ptr[share.row];
    const int32_t length = m->row_ptr[share.row + 1] - m->row_ptr[share.row];
    bool holds = length == leader[1] - leader[0] && length % width == 0;
    for (int32_t at = share.lane; holds && at < length; at += share.lanes) {
        holds = cols[at] == m->col_idx[leader[0] + at] && cols[at] % width == at % width &&
                cols[at] == cols[at - at % width] + at % width;
    }
    return holds;
}

SPT_PARALLEL_LOOP(rule_out_edges, edge_search, s, i) {
    const spt_row_share share = spt_row_share_of(i, BLOCK_ROW_SHIFT);
    for (int edge = 2; edge <= SPT_MAX_BLOCK_EDGE; edge++) {
        if ((s->edges >> edge & 1) != 0 && s->misses[edge] == 0 &&
            !(is_twin(&s->a, share, edge, edge) && is_twin(&s->b, share, edge, 1))) {
            spt_atomic_max(s->misses + edge, 1);
        }
    }
}

typedef struct block_pattern {
    spt_matrix whole;
    spt_matrix leaders; /* as spt_bins has it */
    int edge;
} block_pattern;

/* For A's rows of blocks, and one more. */
SPT_PARALLEL_LOOP(take_leading_entries, block_pattern, p, i) {
    const spt_row_share share = spt_row_share_of(i, BLOCK_ROW_SHIFT);
    const int32_t *ends = p->whole.row_ptr + (int64_t)share.row * p->edge;
    const int32_t first = ends[0] / (p->edge * p->edge);
    const int32_t length = share.row < p->leaders.rows ? (ends[1] - ends[0]) / p->edge : 0;
    if (share.lane == 0) {
        p->leaders.row_ptr[share.row] = first;
    }
    for (int32_t at = share.lane; at < length; at += share.lanes) {
        p->leaders.col_idx[first + at] = p->whole.col_idx[ends[0] + at * p->edge];
    }
}

/* For C's rows, and one more. */
SPT_PARALLEL_LOOP(copy_leading_rows, block_pattern, p, i) {
    const spt_row_share share = spt_row_share_of(i, BLOCK_ROW_SHIFT);
    const int32_t *ends = p->leaders.row_ptr + share.row / p->edge;
    const int32_t length = share.row < p->whole.rows ? ends[1] - ends[0] : 0;
    const int32_t first = ends[0] * p->edge + share.row % p->edge * length;
    if (share.lane == 0) {
        p->whole.row_ptr[share.row] = first;
    }
    for (int32_t at = share.lane; at < length; at += share.lanes) {
        p->whole.col_idx[first + at] = p->leaders.col_idx[ends[0] + at];
    }
}

typedef struct list_job {
    spt_spgemm_step m;
    spt_term_list list;
    int32_t *widest; /* the most entries of A that a tile's rows have */
} list_job;

SPT_PARALLEL_LOOP(note_row_of_b, list_job, j, e) {
    j->list.b_first[e] = j->m.b.row_ptr[j->m.a.col_idx[e]];
}

SPT_PARALLEL_LOOP(note_last_term, list_job, j, entry) {
    const int32_t last = j->list.term_ptr[entry + 1] - 1;
    spt_atomic_add((int32_t *)j->list.ends + last / 32, (int32_t)(1U << last % 32));
}

SPT_PARALLEL_LOOP(cut_list_tile, list_job, j, at) {
    const spt_matrix *c = &j->m.c;
    const int32_t *term_ptr = j->list.term_ptr;
    const int32_t entry = spt_lower_bound(term_ptr, 0, c->nnz, at * SPT_LIST_STRETCH);
    const int32_t end =
        spt_lower_bound(term_ptr, entry, (int32_t)spt_min(entry + SPT_LIST_STRETCH, c->nnz),
                        (at + 1) * SPT_LIST_STRETCH);
    const spt_list_tile tile = {term_ptr[entry], term_ptr[end], entry,
                                j->m.a.row_ptr[spt_range_of(c->row_ptr, c->rows, entry)]};
    j->list.tiles[at] = tile;
    if (end > entry) {
        spt_atomic_max(j->widest, j->m.a.row_ptr[spt_range_of(c->row_ptr, c->rows, end - 1) + 1] -
                                      tile.a_first);
    }
}

#endif
