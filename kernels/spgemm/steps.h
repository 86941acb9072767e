/* What SpGEMM's kernels share: keeping the patterns, and knowing whether a result fits. */
#ifndef SPT_KERNELS_SPGEMM_STEPS_H
#define SPT_KERNELS_SPGEMM_STEPS_H

#include "core/room.h"
#include "kernels/operations/spgemm.h"

/* The symbolic phase of one step. It gives c a kept row_ptr, and calls spt_spgemm_take_result. */
typedef spt_status spt_symbolic_function(spt_instance *instance, int step);

/* A kernel's `analyse`. If most of B's columns are empty, a CPU's steps see only the others, so an
 * array as long as a step's row is never much larger than B. */
spt_status spt_spgemm_analyse(spt_instance *instance, spt_symbolic_function *symbolic);

/* Whether that many more bytes fit beside `entries` of a step's result. */
bool spt_spgemm_has_room(const spt_instance *instance, int step, int64_t entries, int64_t bytes);

/* The most entries that a step's result may have; any number from `wanted` on, if those fit. */
int64_t spt_spgemm_max_entries(const spt_instance *instance, int step, int64_t wanted);

/* For a result of more entries than that. `how` stands before the number, as "about " does. */
spt_status spt_spgemm_refuse(const spt_instance *instance, int step, const char *how,
                             int64_t entries);

/* Takes c's col_idx, and its values unless they are the caller's; or refuses. */
spt_status spt_spgemm_take_result(spt_instance *instance, int step, int64_t entries);

#endif
