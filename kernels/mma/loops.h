#ifndef SPT_KERNELS_MMA_LOOPS_H
#define SPT_KERNELS_MMA_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/mma/mma.h"

/* Notes that the segment at `at` has entry e in this column of all the tiles'. */
SPT_IN_LOOP void note_entry(const spt_mma *a, int64_t at, int64_t column, int32_t e) {
    const int64_t step = column / SPT_MMA_EDGE * SPT_MMA_SLOTS;
    const int64_t i = at % SPT_MMA_EDGE;
    const int64_t j = column % SPT_MMA_EDGE;
    if (a->places == NULL) {
        a->slot_of[e] = (int32_t)(step + i * SPT_MMA_EDGE + j);
        return;
    }
    const int64_t lane = j % 8 * 4 + i % 8 / 2;
    a->places[step + lane * 8 + i / 8 * 4 + j / 8 * 2 + i % 2] =
        (uint8_t)(e - a->segments.list[at].first);
}

typedef struct mma_cursor {
    int32_t next;
    int32_t end;
    int32_t col; /* the next entry's, or INT32_MAX */
} mma_cursor;

SPT_IN_LOOP mma_cursor cursor_at(const spt_mma *a, int32_t next, int32_t end) {
    const mma_cursor cursor = {next, end, next < end ? a->segments.csr.col_idx[next] : INT32_MAX};
    return cursor;
}

SPT_IN_LOOP int32_t least_column(const mma_cursor *cursors) {
    int32_t least = INT32_MAX;
    for (int i = 0; i < SPT_MMA_EDGE; i++) {
        least = cursors[i].col < least ? cursors[i].col : least;
    }
    return least;
}

/* Counts the tile's steps, or fills them once they have been allocated. */
SPT_PARALLEL_LOOP(mma_merge_rows, spt_mma, a, tile) {
    const bool fills = a->col_idx != NULL;
    const int64_t top = tile * SPT_MMA_EDGE;
    const spt_segment none = {0, 0, 0, 0};
    mma_cursor cursors[SPT_MMA_EDGE];
    for (int i = 0; i < SPT_MMA_EDGE; i++) {
        const spt_segment segment = top + i < a->segments.count ? a->segments.list[top + i] : none;
        cursors[i] = cursor_at(a, segment.first, segment.end);
    }
    int64_t column = fills ? (int64_t)a->step_ptr[tile] * SPT_MMA_EDGE : 0;
    for (int32_t col = least_column(cursors); col != INT32_MAX; col = least_column(cursors)) {
        for (int i = 0; i < SPT_MMA_EDGE; i++) {
            if (cursors[i].col == col) {
                if (fills) {
                    note_entry(a, top + i, column, cursors[i].next);
                }
                cursors[i] = cursor_at(a, cursors[i].next + 1, cursors[i].end);
            }
        }
        if (fills) {
            a->col_idx[column] = col;
        }
        column++;
    }
    if (!fills) {
        a->step_ptr[tile] = (int32_t)spt_ceil_div(column, SPT_MMA_EDGE);
    }
}

#endif
