/* Passes over all entries that every conversion makes. The parallel loops that do the same on a GPU
 * search or branch for each entry, which takes a CPU several times as long. */
#ifndef SPT_KERNELS_COMMON_CPU_PASSES_H
#define SPT_KERNELS_COMMON_CPU_PASSES_H

#include "kernels/common/pattern.h"
#include "kernels/kernel.h"

/* Fills the pattern's `count` hints. */
void spt_cpu_note_row_hints(const spt_device *device, const spt_pattern *pattern, int64_t count);

/* Whether every row's columns ascend, without repeats. */
bool spt_cpu_rows_ascend(const spt_device *device, const spt_pattern *pattern);

/* Puts each entry's value in its slot, as stored. No two share one. */
void spt_cpu_place_values(const spt_instance *instance, const void *values);

#endif
