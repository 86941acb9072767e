/* Putting a row's columns in order. */
#ifndef SPT_DATASETS_GENERATORS_INDICES_H
#define SPT_DATASETS_GENERATORS_INDICES_H

#include "core/base.h"

/* Sorts numbers that are not negative. `scratch` has room for `count`. */
void spt_sort_indices(int32_t *indices, int32_t count, int32_t *scratch);

/* Drops the repeats from ascending numbers, and gives how many are left. */
int32_t spt_drop_repeats(int32_t *indices, int32_t count);

#endif
