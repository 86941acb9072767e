#ifndef SPT_KERNELS_SBCSR_TILES_LOOPS_H
#define SPT_KERNELS_SBCSR_TILES_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/bcsr/blocks.h"
#include "kernels/sbcsr/tiles.h"

typedef struct sbcsr_build {
    spt_sbcsr_tiles layout;
    spt_blocks found;
    spt_slices_build slices; /* whose pattern is the upper blocks' */
    int32_t *upper_ptr;
    int32_t *upper_cols;
    int32_t *answer;
    spt_pairs order;    /* the upper blocks, by tile and then by column */
    int32_t *halo_rank; /* in that order: whether one is the first in a column of the halo */
    int32_t *place_of;  /* for each upper block: its column in the tile, and then its place */
    int32_t *slot_of;
} sbcsr_build;

/* Block (i, j), or else where it would be. */
SPT_IN_LOOP int32_t sbcsr_seek(const spt_pattern *p, int64_t i, int64_t j) {
    return spt_lower_bound(p->col_idx, p->row_ptr[i], p->row_ptr[i + 1], j);
}

SPT_PARALLEL_LOOP(sbcsr_count_upper, sbcsr_build, b, row) {
    b->upper_ptr[row] = b->found.blocks.row_ptr[row + 1] - sbcsr_seek(&b->found.blocks, row, row);
}

/* Also answers whether some lower block has no upper one. */
SPT_PARALLEL_LOOP(sbcsr_list_upper, sbcsr_build, b, k) {
    const spt_pattern *p = &b->found.blocks;
    const int32_t row = spt_range_of(p->row_ptr, p->rows, k);
    const int32_t col = p->col_idx[k];
    if (col >= row) {
        const int32_t upper = b->upper_ptr[row + 1] - (p->row_ptr[row + 1] - (int32_t)k);
        b->upper_cols[upper] = col;
        b->order.keys[upper] = (uint32_t)col;
        b->order.items[upper] = upper;
        return;
    }
    const int32_t image = sbcsr_seek(p, col, row);
    spt_atomic_max(b->answer, image == p->row_ptr[col + 1] || p->col_idx[image] != row);
}

SPT_PARALLEL_LOOP(sbcsr_key_by_tile, sbcsr_build, b, i) {
    const int32_t row = spt_range_of(b->upper_ptr, b->found.blocks.rows, b->order.items[i]);
    b->order.keys[i] = (uint32_t)(row / b->layout.height);
}

SPT_PARALLEL_LOOP(sbcsr_mark_halo, sbcsr_build, b, i) {
    const int32_t col = b->upper_cols[b->order.items[i]];
    const bool is_first = i == 0 || b->order.keys[i - 1] != b->order.keys[i] ||
                          b->upper_cols[b->order.items[i - 1]] != col;
    b->halo_rank[i] = is_first && (uint32_t)(col / b->layout.height) != b->order.keys[i];
}

SPT_IN_LOOP int32_t sbcsr_first_in_halo(const sbcsr_build *b, int64_t tile) {
    return b->halo_rank[b->upper_ptr[spt_min(tile * b->layout.height, b->found.blocks.rows)]];
}

/* Answers the largest halo. */
SPT_PARALLEL_LOOP(sbcsr_point_halo, sbcsr_build, b, tile) {
    b->layout.halo_ptr[tile] = sbcsr_first_in_halo(b, tile);
    spt_atomic_max(b->answer, sbcsr_first_in_halo(b, tile + 1) - sbcsr_first_in_halo(b, tile));
}

SPT_PARALLEL_LOOP(sbcsr_name_column, sbcsr_build, b, i) {
    const spt_sbcsr_tiles *a = &b->layout;
    const int32_t tile = (int32_t)b->order.keys[i];
    const int32_t col = b->upper_cols[b->order.items[i]];
    int32_t local = col - tile * a->height;
    if (local >= a->height) {
        const int32_t rank = b->halo_rank[i + 1] - 1;
        a->halo[rank] = col;
        local = a->height + rank - a->halo_ptr[tile];
    }
    b->place_of[b->order.items[i]] = local;
}

SPT_PARALLEL_LOOP(sbcsr_place_lane, sbcsr_build, b, lane) {
    const spt_sbcsr_tiles *a = &b->layout;
    const int32_t *steps = a->step_ptr + lane / SPT_SLICE_LANES;
    const int32_t own_row = a->lanes[lane] % (1 << SPT_SLICE_ROW_BITS);
    const int32_t stride = 1 << (a->lanes[lane] >> SPT_SLICE_ROW_BITS);
    for (int32_t step = 0; step < steps[1] - steps[0]; step++) {
        const int32_t place =
            (steps[0] + step) * SPT_SLICE_LANES + (int32_t)(lane % SPT_SLICE_LANES);
        int32_t column = SPT_TILE_NO_IMAGE;
        if (step < b->slices.lane_steps[lane]) {
            int32_t *block = &b->place_of[b->slices.lane_entry[lane] + step * stride];
            column = *block | (*block == own_row ? SPT_TILE_NO_IMAGE : 0);
            *block = place;
        }
        a->columns[place] = (uint16_t)column;
    }
}

SPT_PARALLEL_LOOP(sbcsr_map_entry, sbcsr_build, b, e) {
    const spt_pattern *p = &b->found.entries;
    const int edge = b->layout.edge;
    const int32_t row = spt_row_of(p, e) + b->layout.shift;
    const int32_t col = p->col_idx[e] + b->layout.shift;
    const bool is_image = col / edge < row / edge;
    const int32_t i = is_image ? col : row;
    const int32_t j = is_image ? row : col;
    const int32_t place = b->place_of[sbcsr_seek(&b->slices.pattern, i / edge, j / edge)];
    b->slot_of[spt_origin_of(p, e)] =
        ((place / SPT_SLICE_LANES * edge + j % edge) * edge + i % edge) * SPT_SLICE_LANES +
        place % SPT_SLICE_LANES + (is_image ? (int32_t)b->layout.upper.count : 0);
}

#endif
