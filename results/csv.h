/* The view `timings` as CSV. */
#ifndef SPT_RESULTS_CSV_H
#define SPT_RESULTS_CSV_H

#include <stdio.h>

#include "results/measurement.h"

/* A header, and a line for each case of each run of the measurement, or of all if it is NULL.
 * The caller checks the file for errors. */
spt_status spt_store_write_csv(spt_store *store, const spt_measurement *measurement, FILE *file);

#endif
