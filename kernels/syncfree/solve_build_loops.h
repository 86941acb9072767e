/* From a CSR to the layout of solve.h.
 *
 * An upper triangle is read backwards, rows and entries alike, which makes it a lower one. A row's
 * index is its number in that reading. */
#ifndef SPT_KERNELS_SYNCFREE_SOLVE_BUILD_LOOPS_H
#define SPT_KERNELS_SYNCFREE_SOLVE_BUILD_LOOPS_H

#include "kernels/common/arithmetic.h"
#include "kernels/common/values.h"
#include "kernels/syncfree/solve.h"

/* Rows are sorted by level, and then by one of this many classes of length. */
enum { SPT_CLASS_BITS = 4 };

/* A warp needs about that many levels' time between its gate and its last wait. */
enum { SPT_GATE_LEVELS = 4 };

/* What the host reads. */
typedef struct syncfree_counts {
    int32_t missing_row; /* the first without a diagonal */
    int32_t beside;      /* the entries beside the diagonal */
    int32_t on_diagonal;
    int32_t spans; /* the levels from each chunk's first to its last, over all chunks */
    int32_t slices;
    int32_t slots;
} syncfree_counts;

typedef struct syncfree_faults {
    int32_t zero_row;
    int32_t divided_row;
} syncfree_faults;

typedef struct syncfree_build {
    spt_syncfree_layout layout;
    spt_matrix matrix;
    bool is_upper;
    int shift;
    int32_t chunk_rows;
    int32_t task_slices; /* 0 if a task is a chunk */
    syncfree_counts counts;
    syncfree_counts *found;

    /* Whether each entry is in the triangle, and then whether on the diagonal; later their sums. */
    int32_t *marks;
    int32_t *entries; /* those two kinds, one after the other */
    int32_t *cols;    /* their columns' indices */
    int32_t *row_ptr; /* by index, among the first kind */
    int32_t *level_of;
    spt_pairs sorted; /* its items are the index at each place */
    int32_t *place_of;

    /* By place. The last three are counts, and then their sums. */
    int32_t *level_at;
    int32_t *lane_ptr;
    int32_t *slice_ptr;
    int32_t *slot_ptr;

    /* For updates. */
    int32_t *entry_of;
    int32_t *diagonal_ptr; /* by index */
    int32_t *diagonal_entries;
    syncfree_faults *faults;
} syncfree_build;

/* From a row to its index, or from an entry to its own; and back. */
SPT_IN_LOOP int32_t as_read(const syncfree_build *b, int32_t count, int64_t at) {
    return (int32_t)(b->is_upper ? count - 1 - at : at);
}

SPT_PARALLEL_LOOP(mark_read_entries, syncfree_build, b, i) {
    const spt_matrix *m = &b->matrix;
    const spt_row_share s = spt_row_share_of(i, b->shift);
    for (int64_t e = m->row_ptr[s.row] + s.lane; e < m->row_ptr[s.row + 1]; e += s.lanes) {
        const int64_t at = as_read(b, m->nnz, e);
        b->marks[at] = spt_is_strictly_in(b->is_upper, s.row, m->col_idx[e]) ? 1 : 0;
        b->marks[m->nnz + at] = m->col_idx[e] == s.row ? 1 : 0;
    }
}

SPT_PARALLEL_LOOP(list_read_entries, syncfree_build, b, at) {
    const spt_matrix *m = &b->matrix;
    if (b->marks[at + 1] > b->marks[at]) {
        const int32_t e = as_read(b, m->nnz, at < m->nnz ? at : at - m->nnz);
        b->entries[b->marks[at]] = e;
        b->cols[b->marks[at]] = as_read(b, m->rows, m->col_idx[e]);
    }
}

/* The marks from the row of this index on. The index may be the number of rows. */
SPT_IN_LOOP const int32_t *marks_of(const syncfree_build *b, int64_t index) {
    const spt_matrix *m = &b->matrix;
    return b->marks + (b->is_upper ? m->nnz - m->row_ptr[m->rows - index] : m->row_ptr[index]);
}

SPT_PARALLEL_LOOP(count_read_entries, syncfree_build, b, index) {
    const spt_matrix *m = &b->matrix;
    const int32_t *marks = marks_of(b, index);
    b->row_ptr[index] = marks[0];
    if (b->diagonal_ptr != NULL) {
        b->diagonal_ptr[index] = marks[m->nnz] - b->marks[m->nnz];
    }
    if (index == m->rows) {
        b->found->beside = marks[0];
        b->found->on_diagonal = marks[m->nnz] - marks[0];
    } else if (b->diagonal_ptr != NULL && marks_of(b, index + 1)[m->nnz] == marks[m->nnz]) {
        spt_atomic_min(&b->found->missing_row, as_read(b, m->rows, index));
    }
}

/* From a sample of the chunk's rows. */
SPT_PARALLEL_LOOP(add_level_span, syncfree_build, b, chunk) {
    enum { SAMPLES = 32 };
    const int64_t first = chunk * b->chunk_rows;
    const int64_t rows = spt_min(b->chunk_rows, b->matrix.rows - first);
    int64_t least = INT32_MAX;
    int64_t most = 0;
    for (int at = 0; at < SAMPLES; at++) {
        const int32_t level = b->level_of[first + (rows - 1) * at / (SAMPLES - 1)];
        least = spt_min(least, level);
        most = spt_max(most, level);
    }
    spt_atomic_add(&b->found->spans, (int32_t)(most - least + 1));
}

SPT_IN_LOOP int32_t length_of(const syncfree_build *b, int32_t index) {
    return b->row_ptr[index + 1] - b->row_ptr[index];
}

SPT_IN_LOOP int32_t width_for(int32_t length) {
    return 1 << spt_ceil_log2(spt_min(spt_ceil_div(length, SPT_SLICE_STEPS), SPT_SLICE_LANES));
}

/* Wide rows come first, so that each starts on a multiple of its width. Rows of one width go by
 * their steps, which leaves less padding. */
SPT_PARALLEL_LOOP(key_by_level, syncfree_build, b, index) {
    const int32_t length = length_of(b, (int32_t)index);
    const int32_t width = width_for(length);
    const int64_t steps = spt_min(spt_ceil_div(length, width), SPT_SLICE_STEPS);
    const int64_t size = 2 * (int64_t)spt_ceil_log2(width) + steps;
    b->sorted.keys[index] =
        ((uint32_t)(b->level_of[index] + 1) << SPT_CLASS_BITS) - 1 - (uint32_t)size;
    b->sorted.items[index] = (int32_t)index;
}

SPT_PARALLEL_LOOP(key_by_chunk, syncfree_build, b, place) {
    b->sorted.keys[place] = (uint32_t)(b->sorted.items[place] / b->chunk_rows);
}

SPT_PARALLEL_LOOP(note_places, syncfree_build, b, place) {
    const int32_t index = b->sorted.items[place];
    b->place_of[index] = (int32_t)place;
    b->layout.order[place] = as_read(b, b->matrix.rows, index);
    b->level_at[place] = b->level_of[index];
    b->lane_ptr[place] = width_for(length_of(b, index));
}

/* The first place of this one's level in its chunk. */
SPT_IN_LOOP int32_t level_start(const syncfree_build *b, int32_t place) {
    return spt_lower_bound(b->level_at, place - place % b->chunk_rows, place, b->level_at[place]);
}

/* The ends of the slice that starts here, and its slots. */
SPT_IN_LOOP uint32_t walk_slice(const syncfree_build *b, int32_t first, int32_t *slots) {
    const int64_t end =
        spt_min((int64_t)first - first % b->chunk_rows + b->chunk_rows, b->matrix.rows);
    uint32_t ends = 0;
    int32_t lanes = 0;
    int32_t steps = 0;
    for (int32_t at = first;
         at < end && lanes < SPT_SLICE_LANES && b->level_at[at] == b->level_at[first]; at++) {
        const int32_t width = b->lane_ptr[at + 1] - b->lane_ptr[at];
        lanes += width;
        ends |= 1U << (lanes - 1);
        steps = (int32_t)spt_max(steps, (length_of(b, b->sorted.items[at]) + width - 1) / width);
    }
    *slots = steps * lanes;
    return ends;
}

SPT_PARALLEL_LOOP(size_slices, syncfree_build, b, place) {
    const int32_t lanes_before = b->lane_ptr[place] - b->lane_ptr[level_start(b, (int32_t)place)];
    int32_t slots = 0;
    b->slice_ptr[place] = lanes_before % SPT_SLICE_LANES == 0 ? 1 : 0;
    if (lanes_before % SPT_SLICE_LANES == 0) {
        (void)walk_slice(b, (int32_t)place, &slots);
    }
    b->slot_ptr[place] = slots;
}

SPT_IN_LOOP int32_t gate_for(const syncfree_build *b, int32_t place) {
    const int32_t chunk_start = place - place % b->chunk_rows;
    int32_t gate = level_start(b, place);
    for (int back = 0; back < SPT_GATE_LEVELS && gate >= 0; back++) {
        gate = gate > chunk_start ? level_start(b, gate - 1) : -1;
    }
    return gate;
}

/* The place may be the number of rows. */
SPT_PARALLEL_LOOP(describe_slice, syncfree_build, b, place) {
    const bool is_last = place == b->matrix.rows;
    if (is_last || b->slice_ptr[place + 1] > b->slice_ptr[place]) {
        int32_t slots = 0;
        const spt_level_slice slice = {(int32_t)place, b->slot_ptr[place],
                                       is_last ? 0 : walk_slice(b, (int32_t)place, &slots),
                                       is_last ? -1 : gate_for(b, (int32_t)place)};
        b->layout.slices[b->slice_ptr[place]] = slice;
    }
}

SPT_PARALLEL_LOOP(start_task, syncfree_build, b, task) {
    b->layout.task_ptr[task] = b->task_slices > 0
                                   ? (int32_t)spt_min(task * b->task_slices, b->counts.slices)
                                   : b->slice_ptr[spt_min(task * b->chunk_rows, b->matrix.rows)];
}

SPT_PARALLEL_LOOP(fill_slice_lane, syncfree_build, b, i) {
    const spt_level_slice *slice = b->layout.slices + i / SPT_SLICE_LANES;
    const int own = (int)(i % SPT_SLICE_LANES);
    const spt_slice_lane lane = spt_lane_of(*slice, own);
    if (lane.width == 0) {
        return;
    }
    const int32_t index = b->sorted.items[lane.place];
    const int32_t end = b->row_ptr[index + 1];
    int32_t at = b->row_ptr[index] + lane.rank;
    for (int32_t slot = slice->slot + own; slot < slice[1].slot; slot += lane.lanes) {
        b->layout.reads[slot] = at < end ? b->place_of[b->cols[at]] : -1;
        b->entry_of[slot] = at < end ? b->entries[at] : -1;
        at += lane.width;
    }
}

/* Of the entries on a row's diagonal, in the type. */
SPT_IN_LOOP spt_number diagonal_sum(const syncfree_build *b, int32_t row) {
    const spt_matrix *m = &b->matrix;
    const int32_t index = as_read(b, m->rows, row);
    spt_scalar sum = {.f64 = {0, 0}};
    for (int32_t at = b->diagonal_ptr[index]; at < b->diagonal_ptr[index + 1]; at++) {
        spt_value_add(m->type, &sum, 0, m->values, b->diagonal_entries[at]);
    }
    return spt_value_get(m->type, &sum, 0);
}

SPT_PARALLEL_LOOP(check_diagonal, syncfree_build, b, row) {
    const spt_number d = diagonal_sum(b, (int32_t)row);
    if (spt_needs_division(b->matrix.type, d)) {
        spt_atomic_min(is_zero(d) ? &b->faults->zero_row : &b->faults->divided_row, (int32_t)row);
    }
}

SPT_PARALLEL_LOOP(write_diagonal, syncfree_build, b, place) {
    const bool divides = b->faults->divided_row != SPT_NO_ROW;
    const spt_number d = diagonal_sum(b, b->layout.order[place]);
    spt_value_set(b->matrix.type, b->layout.diagonal, place,
                  divides ? d : spt_quotient(number_of(1, 0), d));
    if (place == 0) {
        *b->layout.divides = divides ? 1 : 0;
    }
}

#endif
