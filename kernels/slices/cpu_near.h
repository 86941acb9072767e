/* Near steps of a CPU slice: those whose entries all lie within 16 columns. With AVX-512, two loads
 * and a permutation then stand in for a gather, at a third of its cost. Bands, grids and matrices
 * with several unknowns a node are mostly such steps. They come first in their slice, and the other
 * entries follow in ordinary steps. */
#ifndef SPT_KERNELS_SLICES_CPU_NEAR_H
#define SPT_KERNELS_SLICES_CPU_NEAR_H

#include "kernels/slices/cpu_layout.h"

/* Of the slice's near and ordinary steps, in no particular unit. */
int64_t spt_near_cost(const spt_cpu_slices *a, const spt_cpu_slice *slice);

/* Where near steps pay, sets the slice's near_steps and lowers its steps. */
void spt_near_count(const spt_cpu_slices *a, const spt_entry_run *runs, spt_cpu_slice *slice);

/* Writes the columns and masks of a slice that has near steps, and notes its entries' places. */
void spt_near_write(const spt_cpu_slices *a, const spt_entry_run *runs, const spt_cpu_slice *slice,
                    spt_slice_place at, int32_t *place_of);

#endif
