/* How much more memory this process can use before it is refused, swapped or killed. */
#ifndef SPT_DATASETS_READ_MEMORY_H
#define SPT_DATASETS_READ_MEMORY_H

#include "core/status.h"

/* Fails with SPT_ERROR_MEMORY, naming `what` and the limit, if `bytes` more are not at hand. */
spt_status spt_check_memory(const char *what, int64_t bytes);

/* realloc that leaves *array as it was on failure. */
bool spt_resize(void **array, int64_t bytes);

#endif
