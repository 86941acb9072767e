#include "datasets/generators/pattern.h"

#include "datasets/read/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECES = 2048, /* the rows are dealt out in this many pieces, since their lengths vary */
    BATCH = 128    /* edges whose cache misses overlap */
};

spt_status spt_pattern_within_limit(double rows, double cols, double entries) {
    SPT_CHECK(
        rows <= SPT_MAX_SIZE && cols <= SPT_MAX_SIZE && entries <= SPT_MAX_SIZE, SPT_ERROR_INVALID,
        "%.0f x %.0f with about %.0f entries is past the limit of %d rows, columns and entries",
        rows, cols, entries, SPT_MAX_SIZE);
    return SPT_OK;
}

spt_status spt_pattern_fits(double rows, double cols, double entries) {
    SPT_TRY(spt_pattern_within_limit(rows, cols, entries));
    return spt_check_memory("the matrix", (int64_t)(8 * rows + 12 * entries));
}

spt_status spt_pattern_array(void **array, int64_t count, size_t bytes_each) {
    const size_t bytes = (size_t)spt_max(count, 1) * bytes_each;
    *array = malloc(bytes);
    SPT_CHECK(*array != NULL, SPT_ERROR_MEMORY, "out of host memory for %zu bytes", bytes);
    spt_advise_huge_pages(*array, (int64_t)bytes);
    return SPT_OK;
}

static spt_status alloc_for_lengths(int32_t rows, int32_t cols, const int32_t *lengths,
                                    spt_matrix *pattern) {
    int64_t nnz = 0;
#pragma omp parallel for reduction(+ : nnz)
    for (int32_t i = 0; i < rows; i++) {
        nnz += lengths[i];
    }
    SPT_TRY(spt_pattern_fits(rows, cols, (double)nnz));
    SPT_TRY(spt_matrix_alloc(pattern, rows, cols, nnz, SPT_F64));
    spt_prefer_huge_pages(pattern);
    int32_t at = 0;
    for (int32_t i = 0; i < rows; i++) {
        pattern->row_ptr[i] = at;
        at += lengths[i];
    }
    pattern->row_ptr[rows] = at;
    return SPT_OK;
}

static int32_t *scratch_of_row(const spt_matrix *pattern, int32_t row) {
    return (int32_t *)pattern->values + 2 * (int64_t)pattern->row_ptr[row];
}

spt_status spt_pattern_of_rows(int64_t rows, int64_t cols, spt_row_rule *rule, const void *context,
                               spt_matrix *pattern) {
    int32_t *lengths = NULL;
    SPT_TRY(spt_pattern_fits((double)rows, (double)cols, 0));
    SPT_TRY(spt_pattern_array((void **)&lengths, rows, sizeof *lengths));
#pragma omp parallel for schedule(dynamic, rows / PIECES + 1)
    for (int32_t i = 0; i < (int32_t)rows; i++) {
        lengths[i] = rule(context, i, NULL, NULL);
    }
    const spt_status status = alloc_for_lengths((int32_t)rows, (int32_t)cols, lengths, pattern);
    free(lengths);
    SPT_TRY(status);
#pragma omp parallel for schedule(dynamic, rows / PIECES + 1)
    for (int32_t i = 0; i < (int32_t)rows; i++) {
        rule(context, i, pattern->col_idx + pattern->row_ptr[i], scratch_of_row(pattern, i));
    }
    return SPT_OK;
}

/* Each edge takes the place next[row]++, and writes its column there unless `columns` is NULL. */
static void deal_edges(const spt_edges *edges, int32_t *next, int32_t *columns) {
#pragma omp parallel for schedule(dynamic, 64)
    for (int64_t first = 0; first < edges->count; first += BATCH) {
        spt_edge batch[2 * BATCH];
        int32_t places[2 * BATCH];
        int count = 0;
        for (int64_t e = first; e < spt_min(first + BATCH, edges->count); e++) {
            const spt_edge edge = edges->rule(edges->context, e);
            batch[count++] = edge;
            __builtin_prefetch(&next[edge.row], 1);
            if (edges->mirrored) {
                batch[count++] = (spt_edge){edge.col, edge.row};
                __builtin_prefetch(&next[edge.col], 1);
            }
        }
        for (int k = 0; k < count; k++) {
#pragma omp atomic capture
            places[k] = next[batch[k].row]++;
        }
        for (int k = 0; columns != NULL && k < count; k++) {
            columns[places[k]] = batch[k].col;
        }
    }
}

/* Rows with room for repeats, of which only the first lengths[row] columns count. */
typedef struct loose_rows {
    spt_matrix room;
    int32_t *lengths;
} loose_rows;

static int32_t packed_row(const void *context, int32_t row, int32_t *columns, int32_t *scratch) {
    const loose_rows *loose = context;
    (void)scratch;
    if (columns != NULL) {
        memcpy(columns, loose->room.col_idx + loose->room.row_ptr[row],
               (size_t)loose->lengths[row] * sizeof *columns);
    }
    return loose->lengths[row];
}

/* Threads fill a row in any order; sorting it takes that out of the result. */
static spt_status gather_edges(const spt_edges *edges, loose_rows *loose) {
    spt_matrix *room = &loose->room;
    const size_t bytes = (size_t)edges->rows * sizeof *loose->lengths;
    SPT_TRY(spt_pattern_array((void **)&loose->lengths, edges->rows, sizeof *loose->lengths));
    memset(loose->lengths, 0, bytes);
    deal_edges(edges, loose->lengths, NULL);
    SPT_TRY(alloc_for_lengths(edges->rows, edges->cols, loose->lengths, room));
    memcpy(loose->lengths, room->row_ptr, bytes);
    deal_edges(edges, loose->lengths, room->col_idx);
#pragma omp parallel for schedule(dynamic, edges->rows / PIECES + 1)
    for (int32_t i = 0; i < edges->rows; i++) {
        int32_t *columns = room->col_idx + room->row_ptr[i];
        spt_sort_indices(columns, spt_row_length(room, i), scratch_of_row(room, i));
        loose->lengths[i] = spt_drop_repeats(columns, spt_row_length(room, i));
    }
    free(room->values);
    room->values = NULL;
    return SPT_OK;
}

spt_status spt_pattern_of_edges(const spt_edges *edges, spt_matrix *pattern) {
    loose_rows loose = {.room.type = SPT_F64};
    spt_status status = gather_edges(edges, &loose);
    if (status == SPT_OK) {
        status = spt_pattern_of_rows(edges->rows, edges->cols, packed_row, &loose, pattern);
    }
    spt_matrix_free(&loose.room);
    free(loose.lengths);
    return status;
}

spt_status spt_pattern_labels(int32_t **labels, int32_t count, uint64_t seed) {
    SPT_TRY(spt_pattern_array((void **)labels, count, sizeof **labels));
#pragma omp parallel for
    for (int32_t i = 0; i < count; i++) {
        (*labels)[i] = spt_random_label(seed, count, i);
    }
    return SPT_OK;
}
