/* Putting the rows of a CSR matrix in order. */
#ifndef SPT_DATASETS_READ_TIDY_ROWS_H
#define SPT_DATASETS_READ_TIDY_ROWS_H

#include "core/matrix.h"

/* Sorts each row of a host matrix in f64 or c128 by column, and adds up repeats in their stored
 * order. False if memory ran out. */
bool spt_tidy_rows(spt_matrix *matrix);

#endif
