/* Converting to the CPU's slices. */
#ifndef SPT_KERNELS_SLICES_CPU_BUILD_H
#define SPT_KERNELS_SLICES_CPU_BUILD_H

#include "kernels/slices/cpu_layout.h"

/* Needs the pattern and the window. Reserves all but the values, and gives their count. */
spt_status spt_cpu_slices_analyse(spt_instance *instance, spt_cpu_slices *a, int threads, int edge,
                                  int shift, int64_t *slots);

/* Also notes each entry's place: its step times eight, plus its lane. */
void spt_cpu_slices_prepare(const spt_cpu_slices *a, int32_t *place_of);

#endif
