/* The pattern of a matrix's transpose, on its device. */
#ifndef SPT_KERNELS_COMMON_TRANSPOSE_H
#define SPT_KERNELS_COMMON_TRANSPOSE_H

#include "core/matrix.h"
#include "core/workspace.h"

SPT_BEGIN_C

/* With each entry's place in `a` if there are any. A row's columns ascend. All is scratch. */
spt_status spt_transpose_pattern(spt_workspace *memory, const spt_matrix *a, spt_matrix *t,
                                 int32_t **origin);

/* row_ptr, as scratch, for entries whose ascending rows are `row_of`. */
spt_status spt_compress_rows(spt_workspace *memory, const int32_t *row_of, spt_matrix *matrix);

SPT_END_C

#endif
