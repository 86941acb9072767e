/* Sorting on the host. primitives.h sorts on any device. */
#ifndef SPT_CORE_SORT_H
#define SPT_CORE_SORT_H

#include <stdlib.h>

static inline int spt_compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Ascending. None may be NaN. */
static inline void spt_sort_doubles(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, spt_compare_doubles);
}

#endif
