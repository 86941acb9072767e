/* Repeating what `solve` stored, from its record. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_AGAIN_H
#define SPT_HARNESS_WORKLOADS_SOLVE_AGAIN_H

#include "harness/job.h"
#include "results/store/measurement.h"

/* Whether the case is from `solve`, and not from `bench`. */
bool spt_is_from_solve_command(const spt_reading *reading);

/* Refuses a run of `solve` that had settings which its cases do not hold. */
spt_status spt_check_solve_repeatable(spt_store *store, const spt_measurement *measurement,
                                      const spt_reading *reading);

/* Adds a run to the database, in a process of its own. `reading` gives the settings. `sweep` gives
 * the matrix, the device, the threads, the samples, the repetition and the sides that are wanted.
 */
spt_status spt_solve_again(const spt_reading *reading, const spt_job *sweep, spt_device_kind kind,
                           const char *database, spt_warnings warnings);

#endif
