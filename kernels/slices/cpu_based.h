/* Based steps of a wide CPU slice: those whose own entries span fewer than 65,536 columns, and so
 * take 16 bits against a base for the step. Rows that reach into several distant ranges, as when a
 * mesh's vertices are numbered before its edges, mostly go from one to the next at the same step.
 * Based steps come first in their slice, and the wide ones follow. */
#ifndef SPT_KERNELS_SLICES_CPU_BASED_H
#define SPT_KERNELS_SLICES_CPU_BASED_H

#include "kernels/slices/cpu_layout.h"

/* Where based steps pay, sets the slice's based_steps and lowers its steps. It has no near ones. */
void spt_based_count(const spt_cpu_slices *a, const spt_entry_run *runs, spt_cpu_slice *slice);

/* Writes the columns and masks of a slice that has based steps, and notes its entries' places. */
void spt_based_write(const spt_cpu_slices *a, const spt_entry_run *runs, const spt_cpu_slice *slice,
                     spt_slice_place at, int32_t *place_of);

#endif
