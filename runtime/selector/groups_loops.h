/* Counting what lies around sampled entries, in their groups of 32 rows and in their patches.
 *
 * If k entries share a thing (a diagonal, a cache line), each accounts for 1/k of it. So
 * the mean of 1/k over a sample of entries estimates the matrix's things per entry. All sums are
 * integers, so every device gets the same. */
#ifndef SPT_RUNTIME_SELECTOR_GROUPS_LOOPS_H
#define SPT_RUNTIME_SELECTOR_GROUPS_LOOPS_H

#include "runtime/selector/tally.h"

enum {
    SPT_GROUP_ROWS = 32,
    SPT_SECTOR_COLUMNS = 4, /* of f64, in the least that a GPU loads */
    SPT_LINE_COLUMNS = 16,
    SPT_RANGE_COLUMNS = 8192, /* what a short index reaches from one base */
    SPT_GROUP_ONE = 1 << 20   /* 1 in the sums' fixed point */
};

/* What shares something with one sampled entry. */
typedef struct spt_neighbourhood {
    int32_t row;
    int32_t entry;
    int32_t longest;
    int32_t last_col;
    int32_t first_col_from_end;
    int32_t on_diagonal;
    int32_t in_sector;
    int32_t in_line;
    int32_t in_range;
    int32_t in_step; /* rows whose entry at the same place is in the same line */
} spt_neighbourhood;

typedef struct group_count {
    spt_matrix matrix;
    int64_t samples;
    spt_neighbourhood *around;
    spt_patch *patches;
    uint64_t *sums;
} group_count;

typedef struct spt_stretch {
    int32_t first;
    int32_t end;
} spt_stretch;

/* Narrows entries down to those in the aligned `width` columns that hold `col`, and counts them. */
SPT_IN_LOOP void spt_count_within(const spt_matrix *a, spt_stretch *entries, int32_t col,
                                  int32_t width, int32_t *count) {
    const int64_t low = col - col % width;
    entries->first = spt_lower_bound(a->col_idx, entries->first, entries->end, low);
    entries->end = spt_lower_bound(a->col_idx, entries->first, entries->end, low + width);
    spt_atomic_add(count, entries->end - entries->first);
}

SPT_IN_LOOP void spt_count_group_row(const spt_matrix *a, spt_neighbourhood *s, int32_t other) {
    spt_stretch entries = {a->row_ptr[other], a->row_ptr[other + 1]};
    const int32_t length = entries.end - entries.first;
    if (length == 0) {
        return;
    }
    const int32_t col = a->col_idx[s->entry];
    const int32_t place = s->entry - a->row_ptr[s->row];
    const int64_t diagonal = (int64_t)col + other - s->row;
    spt_atomic_max(&s->longest, length);
    spt_atomic_max(&s->last_col, a->col_idx[entries.end - 1]);
    spt_atomic_max(&s->first_col_from_end, a->cols - a->col_idx[entries.first]);
    spt_atomic_add(&s->on_diagonal, spt_row_has(a, other, diagonal, diagonal));
    spt_atomic_add(&s->in_step,
                   place < length && a->col_idx[entries.first + place] / SPT_LINE_COLUMNS ==
                                         col / SPT_LINE_COLUMNS);
    spt_count_within(a, &entries, col, SPT_RANGE_COLUMNS, &s->in_range);
    spt_count_within(a, &entries, col, SPT_LINE_COLUMNS, &s->in_line);
    spt_count_within(a, &entries, col, SPT_SECTOR_COLUMNS, &s->in_sector);
}

/* The row may be unsorted, so only a few of its entries are looked at. */
SPT_IN_LOOP uint16_t spt_stored_near(const spt_matrix *a, int32_t row, int32_t col) {
    if (row < 0 || row >= a->rows) {
        return 0;
    }
    const int32_t end = a->row_ptr[row + 1];
    const int32_t first = spt_lower_bound(a->col_idx, a->row_ptr[row], end, col - SPT_PATCH_REACH);
    return spt_patch_row(a->col_idx, first, (int32_t)spt_min(end, first + 2 * SPT_LAST_EDGE), col);
}

SPT_PARALLEL_LOOP(place_group_sample, group_count, c, i) {
    const int32_t entry = spt_sampled_entry(&c->matrix, i, c->samples);
    c->around[i].entry = entry;
    c->around[i].row = c->patches[i].row = spt_row_of_entry(&c->matrix, entry);
    c->patches[i].col = c->matrix.col_idx[entry];
    c->patches[i].copies = 1;
}

/* An iteration for each sample and row of its group. Some also take a row of its patch. */
SPT_PARALLEL_LOOP(count_surroundings, group_count, c, i) {
    spt_neighbourhood *s = &c->around[i / SPT_GROUP_ROWS];
    spt_patch *patch = &c->patches[i / SPT_GROUP_ROWS];
    const int32_t lane = (int32_t)(i % SPT_GROUP_ROWS);
    const int32_t in_group = s->row - s->row % SPT_GROUP_ROWS + lane;
    if (in_group < c->matrix.rows) {
        spt_count_group_row(&c->matrix, s, in_group);
    }
    if (lane < SPT_PATCH_SIDE) {
        patch->stored[lane] =
            spt_stored_near(&c->matrix, s->row - SPT_PATCH_REACH + lane, patch->col);
    }
}

/* In an unsorted row a search may miss even the entry itself, so `below` may be 0. */
SPT_IN_LOOP void spt_add_fraction(uint64_t *sum, int64_t above, int64_t below) {
    spt_atomic_add64(sum, (uint64_t)(above * SPT_GROUP_ONE / spt_max(below, 1)));
}

SPT_PARALLEL_LOOP(sum_surroundings, group_count, c, i) {
    const spt_matrix *a = &c->matrix;
    const spt_neighbourhood s = c->around[i];
    const int32_t first = s.row - s.row % SPT_GROUP_ROWS;
    const int64_t rows = spt_min(SPT_GROUP_ROWS, a->rows - first);
    const int64_t entries = a->row_ptr[first + rows] - a->row_ptr[first];
    const int64_t span = (int64_t)s.last_col - (a->cols - s.first_col_from_end) + 1;
    const int64_t length = a->row_ptr[s.row + 1] - a->row_ptr[s.row];
    const int64_t distance = spt_distance_from_diagonal(a, s.row, a->col_idx[s.entry]);
    uint64_t *sums = c->sums;
    spt_add_fraction(&sums[GROUP_SLOTS], rows * s.longest, entries);
    spt_add_fraction(&sums[GROUP_DIAGONALS], 1, s.on_diagonal);
    spt_add_fraction(&sums[GROUP_SECTORS], 1, s.in_sector);
    spt_add_fraction(&sums[GROUP_LINES], 1, s.in_line);
    spt_add_fraction(&sums[GROUP_STEP_LINES], 1, s.in_step);
    spt_add_fraction(&sums[GROUP_RANGE_BITS], spt_ceil_log2(entries / spt_max(s.in_range, 1)), 1);
    spt_add_fraction(&sums[GROUP_SPAN_BITS], spt_ceil_log2(span), 1);
    spt_add_fraction(&sums[GROUP_DISTANCE_BITS], spt_ceil_log2(distance + 1), 1);
    spt_add_fraction(&sums[GROUP_LENGTH_BITS], spt_ceil_log2(length), 1);
    spt_add_fraction(&sums[GROUP_LONG], length * a->rows > (int64_t)4 * a->nnz, 1);
    spt_add_fraction(&sums[GROUP_UNSORTED],
                     s.entry > a->row_ptr[s.row] && a->col_idx[s.entry - 1] >= a->col_idx[s.entry],
                     1);
}

#endif
