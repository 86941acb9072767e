#include "harness/conformance/square.h"

#include <stdlib.h>
#include <string.h>

static const char out_of_memory[] = "out of host memory for the conformance suite";

/* A new diagonal entry goes where it keeps a sorted row sorted. */
static void copy_rows(const spt_matrix *a, const int32_t *new_col, bool completes_diagonal,
                      spt_matrix *square) {
    square->nnz = square->row_ptr[0] = 0;
    for (int32_t row = 0; row < square->rows; row++) {
        const int32_t first = a->row_ptr[spt_min(row, a->rows)];
        const int32_t end = a->row_ptr[spt_min(row + 1, a->rows)];
        bool lacks = completes_diagonal;
        for (int32_t e = first; e < end; e++) {
            lacks = lacks && a->col_idx[e] != row;
        }
        for (int32_t e = first; e <= end; e++) {
            if (lacks && (e == end || a->col_idx[e] > row)) {
                square->col_idx[square->nnz++] = row;
                lacks = false;
            }
            if (e < end) {
                square->col_idx[square->nnz++] = new_col[a->col_idx[e]];
            }
        }
        square->row_ptr[row + 1] = square->nnz;
    }
}

spt_status spt_make_square(const spt_matrix *pattern, bool completes_diagonal, spt_matrix *square) {
    int32_t *new_col = calloc((size_t)pattern->cols + 1, sizeof *new_col);
    SPT_CHECK(new_col != NULL, SPT_ERROR_MEMORY, "%s", out_of_memory);
    for (int32_t e = 0; e < pattern->nnz; e++) {
        new_col[pattern->col_idx[e]] = 1;
    }
    int32_t rows = pattern->rows;
    for (int32_t col = 0; col < pattern->cols; col++) {
        new_col[col] = col >= pattern->rows && new_col[col] != 0 ? rows++ : col;
    }
    const spt_status status =
        spt_matrix_alloc(square, rows, rows, (int64_t)pattern->nnz + rows, SPT_F32);
    if (status == SPT_OK) {
        copy_rows(pattern, new_col, completes_diagonal, square);
    }
    free(new_col);
    return status;
}

spt_status spt_list_columns(const spt_matrix *pattern, spt_columns *columns) {
    columns->col_ptr = calloc((size_t)pattern->cols + 2, sizeof(int32_t));
    columns->rows = calloc((size_t)pattern->nnz + 1, sizeof(int32_t));
    columns->entries = calloc((size_t)pattern->nnz + 1, sizeof(int32_t));
    SPT_CHECK(columns->col_ptr != NULL && columns->rows != NULL && columns->entries != NULL,
              SPT_ERROR_MEMORY, "%s", out_of_memory);
    int32_t *next = columns->col_ptr + 1; /* which ends as each column's end */
    for (int32_t e = 0; e < pattern->nnz; e++) {
        next[pattern->col_idx[e] + 1]++;
    }
    for (int32_t col = 0; col < pattern->cols; col++) {
        next[col + 1] += next[col];
    }
    for (int32_t row = 0; row < pattern->rows; row++) {
        for (int32_t e = pattern->row_ptr[row]; e < pattern->row_ptr[row + 1]; e++) {
            const int32_t at = next[pattern->col_idx[e]]++;
            columns->rows[at] = row;
            columns->entries[at] = e;
        }
    }
    return SPT_OK;
}

void spt_columns_free(spt_columns *columns) {
    free(columns->col_ptr);
    free(columns->rows);
    free(columns->entries);
}

static int ascending(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void append(spt_matrix *to, const int32_t *indices, const int32_t *offsets, int32_t at) {
    const int32_t count = offsets[at + 1] - offsets[at];
    memcpy(to->col_idx + to->nnz, indices + offsets[at], (size_t)count * sizeof *indices);
    to->nnz += count;
}

/* `columns` is NULL unless they join the rows. */
static void sort_rows(const spt_matrix *square, const spt_columns *columns, spt_matrix *sorted) {
    int32_t *cols = sorted->col_idx;
    sorted->nnz = sorted->row_ptr[0] = 0;
    for (int32_t row = 0; row < square->rows; row++) {
        const int32_t first = sorted->nnz;
        append(sorted, square->col_idx, square->row_ptr, row);
        if (columns != NULL) {
            append(sorted, columns->rows, columns->col_ptr, row);
        }
        const int32_t end = sorted->nnz;
        qsort(cols + first, (size_t)(end - first), sizeof *cols, ascending);
        sorted->nnz = first;
        for (int32_t e = first; e < end; e++) {
            if (e == first || cols[e] != cols[sorted->nnz - 1]) {
                cols[sorted->nnz++] = cols[e];
            }
        }
        sorted->row_ptr[row + 1] = sorted->nnz;
    }
}

spt_status spt_make_sorted(const spt_matrix *square, bool mirrors, spt_matrix *sorted) {
    spt_columns columns = {0};
    SPT_TRY(spt_matrix_alloc(sorted, square->rows, square->rows,
                             (int64_t)square->nnz * (mirrors ? 2 : 1), SPT_F32));
    const spt_status status = mirrors ? spt_list_columns(square, &columns) : SPT_OK;
    if (status == SPT_OK) {
        sort_rows(square, mirrors ? &columns : NULL, sorted);
    }
    spt_columns_free(&columns);
    return status;
}
