#include "runtime/solvers/rearranging.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/operations/sptrsv.h"

typedef struct position {
    int32_t row;
    int32_t col;
    bool is_read;
    bool is_mirrored;
} position;

static position position_of(const spt_rearranging *how, int32_t row, int32_t col) {
    const bool is_read = col < row   ? how->reads_lower
                         : col > row ? how->reads_upper
                                     : how->reads_diagonal;
    const int32_t i = how->new_of_old != NULL ? how->new_of_old[row] : row;
    const int32_t j = how->new_of_old != NULL ? how->new_of_old[col] : col;
    return how->is_hermitian && j > i ? (position){j, i, is_read, true}
                                      : (position){i, j, is_read, false};
}

static int ascending(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

int32_t spt_sort_columns(int32_t *columns, int32_t count) {
    bool is_sorted = true;
    for (int32_t at = 1; at < count; at++) {
        is_sorted &= columns[at - 1] <= columns[at];
    }
    if (!is_sorted) {
        qsort(columns, (size_t)count, sizeof *columns, ascending);
    }
    int32_t kept = 0;
    for (int32_t at = 0; at < count; at++) {
        if (kept == 0 || columns[kept - 1] != columns[at]) {
            columns[kept++] = columns[at];
        }
    }
    return kept;
}

static void add_entry(int32_t *next, int32_t *col_idx, int32_t row, int32_t col) {
    if (col_idx != NULL) {
        col_idx[next[row]] = col;
    }
    next[row]++;
}

/* Counts each new row's entries in `next`; or, with col_idx, writes them from there on. */
static spt_status list_entries(const spt_matrix *given, const spt_rearranging *how, bool mirrors,
                               int32_t *next, int32_t *col_idx) {
    for (int32_t row = 0; row < given->rows; row++) {
        bool has_diagonal = false;
        for (int32_t e = given->row_ptr[row]; e < given->row_ptr[row + 1]; e++) {
            const position at = position_of(how, row, given->col_idx[e]);
            if (at.is_read) {
                add_entry(next, col_idx, at.row, at.col);
                has_diagonal |= at.row == at.col;
            }
            if (at.is_read && mirrors && at.row != at.col) {
                add_entry(next, col_idx, at.col, at.row);
            }
        }
        if (!has_diagonal) {
            SPT_TRY(how->shift != 0 ? SPT_OK : spt_missing_diagonal(row));
            const int32_t new_row = position_of(how, row, row).row;
            add_entry(next, col_idx, new_row, new_row);
        }
    }
    return SPT_OK;
}

spt_status spt_rearrange_pattern(spt_workspace *memory, const spt_matrix *given,
                                 const spt_rearranging *how, bool mirrors, spt_matrix *sorted) {
    const int32_t rows = given->rows;
    int32_t count = 0;
    *sorted = (spt_matrix){.rows = rows, .cols = rows, .type = given->type};
    SPT_TRY(spt_take_counters(memory, &sorted->row_ptr, rows + 2));
    int32_t *next = sorted->row_ptr + 1; /* which ends as each row's end */
    SPT_CHECK((int64_t)given->nnz * (mirrors ? 2 : 1) + rows <= SPT_MAX_SIZE, SPT_ERROR_INVALID,
              "%d entries and %d rows are too many; the limit is %d in all", given->nnz, rows,
              SPT_MAX_SIZE);
    SPT_TRY(list_entries(given, how, mirrors, next, NULL));
    SPT_TRY(spt_scan(memory, next, rows, &count));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, sorted->col_idx, count));
    SPT_TRY(list_entries(given, how, mirrors, next, sorted->col_idx));
    for (int32_t row = 0, first = 0; row < rows; row++) {
        const int32_t length = spt_sort_columns(sorted->col_idx + first, next[row] - first);
        memmove(sorted->col_idx + sorted->nnz, sorted->col_idx + first,
                (size_t)length * sizeof(int32_t));
        first = next[row];
        next[row] = sorted->nnz += length;
    }
    return SPT_OK;
}

static int32_t slot_at(const spt_matrix *sorted, int32_t row, int32_t col) {
    return spt_lower_bound(sorted->col_idx, sorted->row_ptr[row], sorted->row_ptr[row + 1], col);
}

spt_status spt_value_map_make(spt_workspace *memory, spt_lifetime lifetime, const spt_matrix *given,
                              const spt_rearranging *how, const spt_matrix *sorted,
                              spt_value_map *map) {
    *map = (spt_value_map){
        .count = given->nnz, .reads_diagonal = how->reads_diagonal, .shift = how->shift};
    SPT_TRY(SPT_TAKE(memory, lifetime, map->slot_of, given->nnz));
    SPT_TRY(SPT_TAKE(memory, lifetime, map->diagonal, given->rows));
    for (int32_t row = 0; row < given->rows; row++) {
        map->diagonal[row] = slot_at(sorted, row, row);
        for (int32_t e = given->row_ptr[row]; e < given->row_ptr[row + 1]; e++) {
            const position at = position_of(how, row, given->col_idx[e]);
            const int32_t slot = at.is_read ? slot_at(sorted, at.row, at.col) : -1;
            map->slot_of[e] = at.is_mirrored ? -2 - slot : slot;
        }
    }
    return SPT_OK;
}

/* Whether the row's columns ascend through the diagonal, whose entry it gives. */
static bool find_diagonal(const spt_matrix *a, int32_t row, int32_t *diagonal) {
    const int32_t end = a->row_ptr[row + 1];
    int32_t found = a->row_ptr[row];
    int32_t descents = 0;
    for (int32_t e = a->row_ptr[row], last = -1; e < end; last = a->col_idx[e++]) {
        descents += a->col_idx[e] <= last;
        found += a->col_idx[e] < row;
    }
    *diagonal = found;
    return descents == 0 && found < end && a->col_idx[found] == row;
}

static void copy_runs(const spt_value_map *map, const spt_matrix *sorted, const void *from,
                      void *to, int64_t bytes) {
    for (int32_t row = 0; row < sorted->rows; row++) {
        memcpy((char *)to + sorted->row_ptr[row] * bytes,
               (const char *)from + map->first_of[row] * bytes,
               (size_t)((sorted->row_ptr[row + 1] - sorted->row_ptr[row]) * bytes));
    }
}

/* The map has each row's given entry on the diagonal. */
static spt_status take_runs(spt_workspace *memory, spt_lifetime lifetime, const spt_matrix *given,
                            const spt_rearranging *how, spt_matrix *sorted, spt_value_map *map) {
    const int32_t rows = given->rows;
    *sorted = (spt_matrix){.rows = rows, .cols = rows, .type = given->type};
    SPT_TRY(SPT_TAKE(memory, lifetime, map->first_of, rows));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, sorted->row_ptr, rows + 1));
    sorted->row_ptr[0] = 0;
    for (int32_t row = 0; row < rows; row++) {
        const int32_t first = how->reads_lower ? given->row_ptr[row] : map->diagonal[row];
        const int32_t end = how->reads_upper ? given->row_ptr[row + 1] : map->diagonal[row] + 1;
        map->first_of[row] = first;
        map->diagonal[row] += sorted->nnz - first;
        sorted->row_ptr[row + 1] = sorted->nnz += end - first;
    }
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, sorted->col_idx, sorted->nnz));
    copy_runs(map, sorted, given->col_idx, sorted->col_idx, sizeof(int32_t));
    return SPT_OK;
}

spt_status spt_rearrange(spt_workspace *memory, spt_lifetime lifetime, const spt_matrix *given,
                         const spt_rearranging *how, spt_matrix *sorted, spt_value_map *map) {
    bool has_runs = how->new_of_old == NULL && !(how->is_hermitian && how->reads_upper);
    *map = (spt_value_map){.reads_diagonal = how->reads_diagonal, .shift = how->shift};
    SPT_TRY(SPT_TAKE(memory, lifetime, map->diagonal, given->rows));
    for (int32_t row = 0; has_runs && row < given->rows; row++) {
        has_runs = find_diagonal(given, row, &map->diagonal[row]);
    }
    if (has_runs) {
        return take_runs(memory, lifetime, given, how, sorted, map);
    }
    spt_give_back(memory, map->diagonal);
    SPT_TRY(spt_rearrange_pattern(memory, given, how, false, sorted));
    return spt_value_map_make(memory, lifetime, given, how, sorted, map);
}

static void add_value(const spt_matrix *to, int32_t slot, spt_number term) {
    const spt_number held = spt_value_get(to->type, to->values, slot);
    spt_value_set(to->type, to->values, slot, (spt_number){held.re + term.re, held.im + term.im});
}

static void add_to_slots(const spt_value_map *map, const void *given, const spt_matrix *sorted) {
    memset(sorted->values, 0, (size_t)(sorted->nnz * spt_value_bytes(sorted->type)));
    for (int32_t e = 0; e < map->count; e++) {
        const int32_t slot = map->slot_of[e];
        const spt_number value = spt_value_get(sorted->type, given, e);
        if (slot != -1) {
            add_value(sorted, slot >= 0 ? slot : -2 - slot,
                      slot >= 0 ? value : (spt_number){value.re, -value.im});
        }
    }
}

void spt_value_map_apply(const spt_value_map *map, const void *given, const spt_matrix *sorted) {
    const spt_number shift = {map->shift, 0};
    if (map->first_of != NULL) {
        copy_runs(map, sorted, given, sorted->values, spt_value_bytes(sorted->type));
    } else {
        add_to_slots(map, given, sorted);
    }
    for (int32_t row = 0; map->shift != 0 && row < sorted->rows; row++) {
        if (map->reads_diagonal) {
            add_value(sorted, map->diagonal[row], shift);
        } else {
            spt_value_set(sorted->type, sorted->values, map->diagonal[row], shift);
        }
    }
}
