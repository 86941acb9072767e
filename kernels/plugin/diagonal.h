/* Where a matrix has its diagonal, so that a plug-in's solve never gets a singular one. */
#ifndef SPT_KERNELS_PLUGIN_DIAGONAL_H
#define SPT_KERNELS_PLUGIN_DIAGONAL_H

#include "kernels/kernel.h"

SPT_BEGIN_C

/* Zeros stand for a diagonal that is not read, and so passes every check. */
typedef struct spt_diagonal_entries {
    int32_t *row_ptr; /* with room for one more: the first row that a check refuses */
    int32_t *entries;
} spt_diagonal_entries;

/* Fails with spt_missing_diagonal. The arrays count in the instance's memory, but not against its
 * limit. */
spt_status spt_find_diagonal(spt_instance *instance, const spt_matrix *matrix,
                             spt_diagonal_entries *diagonal);

/* Waits, and fails with spt_zero_diagonal. Repeats are added in the values' type. */
spt_status spt_check_diagonal(const spt_instance *instance, const spt_diagonal_entries *diagonal,
                              const void *values);

SPT_END_C

#endif
