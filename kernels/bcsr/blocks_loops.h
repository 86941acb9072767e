#ifndef SPT_KERNELS_BCSR_BLOCKS_LOOPS_H
#define SPT_KERNELS_BCSR_BLOCKS_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/bcsr/blocks.h"
#include "kernels/bcsr/grids.h"

typedef struct blocks_search {
    spt_blocks found;
    int32_t samples;
    spt_patch *patches;
    int32_t *leaders; /* for each entry: whether it is its block's first, then how many before it */
    int32_t *row_ptr;
    int32_t *col_idx;
    spt_block_order order;
    int32_t *slot_of;
} blocks_search;

/* The first entry of `row` at or right of `col`. */
SPT_IN_LOOP int32_t blocks_seek(const spt_pattern *p, int32_t row, int32_t col) {
    return spt_lower_bound(p->col_idx, p->row_ptr[row], p->row_ptr[row + 1], col);
}

SPT_IN_LOOP int32_t blocks_index(const spt_blocks *b, int32_t row_or_col) {
    return (row_or_col + b->shift) / b->edge;
}

/* The first row of a block row, or the matrix's end. */
SPT_IN_LOOP int32_t blocks_top(const spt_blocks *b, int64_t block_row) {
    return (int32_t)spt_min(spt_max(block_row * b->edge - b->shift, 0), b->entries.rows);
}

SPT_PARALLEL_LOOP(blocks_sample, blocks_search, s, i) {
    const spt_pattern *p = &s->found.entries;
    const int64_t e = spt_sampled_entry(p, i, s->samples);
    const int32_t row = spt_row_of(p, e);
    const int32_t col = p->col_idx[e];
    spt_patch *patch = &s->patches[i];
    patch->row = row;
    patch->col = col;
    patch->copies = p->repeats ? blocks_seek(p, row, col + 1) - blocks_seek(p, row, col) : 1;
    for (int r = 0; r < SPT_PATCH_SIDE; r++) {
        const int32_t other = row - SPT_PATCH_REACH + r;
        patch->stored[r] =
            other >= 0 && other < p->rows
                ? spt_patch_row(p->col_idx, blocks_seek(p, other, col - SPT_PATCH_REACH),
                                blocks_seek(p, other, col + SPT_PATCH_REACH + 1), col)
                : 0;
    }
}

SPT_PARALLEL_LOOP(blocks_mark_leader, blocks_search, s, e) {
    const spt_blocks *b = &s->found;
    const spt_pattern *p = &b->entries;
    const int32_t row = spt_row_of(p, e);
    const int32_t left = blocks_index(b, p->col_idx[e]) * b->edge - b->shift;
    bool leads = e == p->row_ptr[row] || p->col_idx[e - 1] < left;
    for (int32_t above = blocks_top(b, blocks_index(b, row)); leads && above < row; above++) {
        const int32_t there = blocks_seek(p, above, left);
        leads = there == p->row_ptr[above + 1] || p->col_idx[there] >= left + b->edge;
    }
    s->leaders[e] = leads ? 1 : 0;
}

SPT_PARALLEL_LOOP(blocks_point_row, blocks_search, s, block_row) {
    const spt_pattern *p = &s->found.entries;
    s->row_ptr[block_row] = s->leaders[p->row_ptr[blocks_top(&s->found, block_row)]];
}

/* A block's place is the number of leaders to its left, in all rows of its block row. */
SPT_PARALLEL_LOOP(blocks_list, blocks_search, s, e) {
    if (s->leaders[e] == s->leaders[e + 1]) {
        return;
    }
    const spt_blocks *b = &s->found;
    const spt_pattern *p = &b->entries;
    const int32_t block_row = blocks_index(b, spt_row_of(p, e));
    const int32_t block_col = blocks_index(b, p->col_idx[e]);
    const int32_t left = spt_block_left(block_col, b->edge, b->shift);
    int32_t place = s->row_ptr[block_row];
    for (int32_t row = blocks_top(b, block_row); row < blocks_top(b, block_row + 1); row++) {
        place += s->leaders[blocks_seek(p, row, left)] - s->leaders[p->row_ptr[row]];
    }
    s->col_idx[place] = block_col;
}

SPT_PARALLEL_LOOP(blocks_map_entry, blocks_search, s, e) {
    const spt_pattern *p = &s->found.entries;
    const spt_block_order *order = &s->order;
    const int edge = s->found.edge;
    const int32_t row = spt_row_of(p, e);
    const int32_t col = p->col_idx[e];
    const int32_t block_col = blocks_index(&s->found, col);
    const int32_t block = blocks_seek(&s->found.blocks, blocks_index(&s->found, row), block_col);
    const int32_t k = order->place_of != NULL ? order->place_of[block] : block;
    const int32_t r = (row + s->found.shift) % edge;
    const int32_t c = col - spt_block_left(block_col, edge, s->found.shift);
    const int32_t element = r * order->row_stride + c * order->col_stride;
    s->slot_of[spt_origin_of(p, e)] =
        (k / order->lanes * edge * edge + element) * order->lanes + k % order->lanes;
}

#endif
