/* Taking memory, and knowing when it would be refused, swapped or fatal. */
#ifndef SPT_DATASETS_READ_MEMORY_H
#define SPT_DATASETS_READ_MEMORY_H

#include "core/matrix.h"

/* Fails with SPT_ERROR_MEMORY, naming `what` and the limit, if `bytes` more are not at hand. */
spt_status spt_check_memory(const char *what, int64_t bytes);

/* realloc that leaves *array as it was on failure. */
bool spt_resize(void **array, int64_t bytes);

/* Makes an array of *capacity bytes hold at least `bytes`, in steps that keep appending linear. */
spt_status spt_grow(const char *what, void **array, int64_t *capacity, int64_t bytes);

/* For memory not yet filled: saves page faults, and TLB misses on scattered writes. */
void spt_advise_huge_pages(void *array, int64_t bytes);
void spt_prefer_huge_pages(const spt_matrix *matrix);

#endif
