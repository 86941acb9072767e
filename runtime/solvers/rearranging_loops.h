#ifndef SPT_RUNTIME_SOLVERS_REARRANGING_LOOPS_H
#define SPT_RUNTIME_SOLVERS_REARRANGING_LOOPS_H

#include "kernels/common/arithmetic.h"
#include "runtime/solvers/rearranging.h"

typedef struct rearrangement {
    spt_matrix given;
    spt_rearranging how;
    bool mirrors;
    spt_matrix sorted;
    spt_value_map map;
    int shift;
    spt_pairs pairs;
    int32_t count; /* of those */
    int32_t *marks;
    int32_t *found; /* a row */
} rearrangement;

typedef struct position {
    int32_t row;
    int32_t col;
    bool is_read;
    bool is_mirrored;
} position;

SPT_IN_LOOP position position_of(const spt_rearranging *how, int32_t row, int32_t col) {
    const bool is_read = col < row   ? how->reads_lower
                         : col > row ? how->reads_upper
                                     : how->reads_diagonal;
    const int32_t i = how->new_of_old != NULL ? how->new_of_old[row] : row;
    const int32_t j = how->new_of_old != NULL ? how->new_of_old[col] : col;
    const bool is_mirrored = how->is_hermitian && j > i;
    const position at = {is_mirrored ? j : i, is_mirrored ? i : j, is_read, is_mirrored};
    return at;
}

SPT_IN_LOOP void note_position(const rearrangement *r, int64_t at, int32_t row, int32_t col) {
    r->pairs.keys[at] = (uint32_t)col;
    r->pairs.items[at] = row;
}

/* Lists the diagonal, then the given entries, and then their mirror images. One that is not read
 * repeats the diagonal. Marks the rows that are given an entry there. */
SPT_PARALLEL_LOOP(list_positions, rearrangement, r, i) {
    const spt_matrix *a = &r->given;
    const spt_row_share s = spt_row_share_of(i, r->shift);
    if (s.lane == 0) {
        note_position(r, s.row, s.row, s.row);
    }
    for (int64_t e = a->row_ptr[s.row] + s.lane; e < a->row_ptr[s.row + 1]; e += s.lanes) {
        const position at = position_of(&r->how, s.row, a->col_idx[e]);
        const int32_t col = at.is_read ? at.col : at.row;
        note_position(r, a->rows + e, at.row, col);
        if (r->mirrors) {
            note_position(r, a->rows + e + a->nnz, col, at.row);
        }
        if (at.is_read && at.row == at.col) {
            r->marks[s.row] = 1;
        }
    }
}

SPT_PARALLEL_LOOP(find_unmarked_row, rearrangement, r, row) {
    if (r->marks[row] == 0) {
        spt_atomic_min(r->found, (int32_t)row);
    }
}

/* In these three the pairs are rows and columns, in order. */
SPT_PARALLEL_LOOP(mark_new_position, rearrangement, r, i) {
    const spt_pairs *p = &r->pairs;
    r->marks[i] = i == 0 || p->keys[i] != p->keys[i - 1] || p->items[i] != p->items[i - 1] ? 1 : 0;
}

SPT_PARALLEL_LOOP(keep_new_position, rearrangement, r, i) {
    if (r->marks[i + 1] > r->marks[i]) {
        r->sorted.col_idx[r->marks[i]] = r->pairs.items[i];
    }
}

SPT_PARALLEL_LOOP(start_sorted_row, rearrangement, r, row) {
    r->sorted.row_ptr[row] =
        r->marks[spt_lower_bound((const int32_t *)r->pairs.keys, 0, r->count, row)];
}

SPT_IN_LOOP int32_t slot_at(const spt_matrix *sorted, int32_t row, int32_t col) {
    return spt_lower_bound(sorted->col_idx, sorted->row_ptr[row], sorted->row_ptr[row + 1], col);
}

/* An entry that is not read gets the slot after the last. */
SPT_PARALLEL_LOOP(key_by_slot, rearrangement, r, i) {
    const spt_matrix *a = &r->given;
    const spt_row_share s = spt_row_share_of(i, r->shift);
    if (s.lane == 0) {
        r->map.diagonal[s.row] = slot_at(&r->sorted, s.row, s.row);
    }
    for (int32_t e = a->row_ptr[s.row] + s.lane; e < a->row_ptr[s.row + 1]; e += s.lanes) {
        const position at = position_of(&r->how, s.row, a->col_idx[e]);
        r->pairs.keys[e] =
            (uint32_t)(at.is_read ? slot_at(&r->sorted, at.row, at.col) : r->sorted.nnz);
        r->pairs.items[e] = at.is_mirrored ? ~e : e;
    }
}

SPT_PARALLEL_LOOP(start_sources, rearrangement, r, slot) {
    r->map.source_ptr[slot] =
        spt_lower_bound((const int32_t *)r->pairs.keys, 0, r->given.nnz, slot);
}

/* The map has each row's given entry on the diagonal, and gets its place in the run. */
SPT_PARALLEL_LOOP(size_run, rearrangement, r, row) {
    const int32_t diagonal = r->map.diagonal[row];
    const int32_t first = r->how.reads_lower ? r->given.row_ptr[row] : diagonal;
    r->map.first_of[row] = first;
    r->map.diagonal[row] = diagonal - first;
    r->sorted.row_ptr[row] =
        (r->how.reads_upper ? r->given.row_ptr[row + 1] : diagonal + 1) - first;
}

SPT_PARALLEL_LOOP(copy_run_columns, rearrangement, r, i) {
    const spt_row_share s = spt_row_share_of(i, r->shift);
    const int32_t first = r->sorted.row_ptr[s.row];
    const int32_t length = r->sorted.row_ptr[s.row + 1] - first;
    const int32_t *from = r->given.col_idx + r->map.first_of[s.row];
    for (int32_t at = s.lane; at < length; at += s.lanes) {
        r->sorted.col_idx[first + at] = from[at];
    }
    if (s.lane == 0) {
        r->map.diagonal[s.row] += first;
    }
}

SPT_PARALLEL_LOOP(copy_run_values, rearrangement, r, i) {
    const spt_row_share s = spt_row_share_of(i, r->shift);
    const int64_t first = r->sorted.row_ptr[s.row];
    const int64_t length = r->sorted.row_ptr[s.row + 1] - first;
    const int64_t from = r->map.first_of[s.row];
    for (int64_t at = s.lane; at < length; at += s.lanes) {
        spt_value_copy(r->sorted.type, r->sorted.values, first + at, r->given.values, from + at);
    }
}

SPT_PARALLEL_LOOP(add_sources, rearrangement, r, slot) {
    spt_number sum = number_of(0, 0);
    for (int32_t at = r->map.source_ptr[slot]; at < r->map.source_ptr[slot + 1]; at++) {
        const int32_t e = r->map.sources[at];
        const spt_number value = spt_value_get(r->sorted.type, r->given.values, e < 0 ? ~e : e);
        sum = plus(sum, e < 0 ? conjugate(value) : value);
    }
    spt_value_set(r->sorted.type, r->sorted.values, slot, sum);
}

SPT_IN_LOOP spt_number diagonal_of(const rearrangement *r, int64_t row) {
    return spt_value_get(r->sorted.type, r->sorted.values, r->map.diagonal[row]);
}

SPT_PARALLEL_LOOP(shift_diagonal, rearrangement, r, row) {
    const spt_number shift = number_of(r->map.shift, 0);
    spt_value_set(r->sorted.type, r->sorted.values, r->map.diagonal[row],
                  r->map.reads_diagonal ? plus(diagonal_of(r, row), shift) : shift);
}

SPT_PARALLEL_LOOP(find_zero_diagonal, rearrangement, r, row) {
    if (is_zero(diagonal_of(r, row))) {
        spt_atomic_min(r->found, (int32_t)row);
    }
}

#endif
