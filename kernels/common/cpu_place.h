/* Placing a format's values on a CPU. The parallel loop that does so on a GPU looks up the type for
 * each entry, which takes a CPU several times as long. */
#ifndef SPT_KERNELS_COMMON_CPU_PLACE_H
#define SPT_KERNELS_COMMON_CPU_PLACE_H

#include "kernels/kernel.h"

/* Puts each entry's value in its slot, as stored. No two share one. */
void spt_cpu_place_values(const spt_instance *instance, const void *values);

#endif
