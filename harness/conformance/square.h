/* Any pattern as a square one, for the solves and the factorisations. All arrays are on the host.
 * Start each result from {0}, and free it even after a failure. */
#ifndef SPT_HARNESS_CONFORMANCE_SQUARE_H
#define SPT_HARNESS_CONFORMANCE_SQUARE_H

#include "core/matrix.h"

/* Adds a row for each column past the last row that has entries, and drops the other such columns.
 * Rows keep their order and their repeats. The values are undefined. */
spt_status spt_make_square(const spt_matrix *pattern, bool completes_diagonal, spt_matrix *square);

/* A square pattern with ascending columns and no repeats. If `mirrors`, it is that of A + A^T. */
spt_status spt_make_sorted(const spt_matrix *square, bool mirrors, spt_matrix *sorted);

/* A pattern's entries by columns, with ascending rows. */
typedef struct spt_columns {
    int32_t *col_ptr;
    int32_t *rows;
    int32_t *entries;
} spt_columns;

spt_status spt_list_columns(const spt_matrix *pattern, spt_columns *columns);
void spt_columns_free(spt_columns *columns);

#endif
