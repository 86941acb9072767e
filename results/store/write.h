/* Recording a run. Each call is one transaction, so a run may be cut off at any moment. */
#ifndef SPT_RESULTS_STORE_WRITE_H
#define SPT_RESULTS_STORE_WRITE_H

#include "results/store/records.h"
#include "results/store/store.h"

/* The shard of a run that is being written, in one store. */
typedef struct spt_part {
    int64_t id;
    int64_t run;
} spt_part;

spt_status spt_store_start_run(spt_store *store, const spt_run_record *run, spt_part *part);

/* Finds the newest run with this label, shard and settings, or starts one if there is none. It is
 * SPT_ERROR_INVALID if that run had another model of device or another build, or if only the
 * settings keep an unfinished run from being the one. */
spt_status spt_store_resume_run(spt_store *store, const spt_run_record *run, spt_part *part);

/* Whether the part has results from this path or generator. */
spt_status spt_store_has_source(spt_store *store, spt_part part, const char *source, bool *has);

/* A problem that the run already has, under the same name, is left as it is. */
spt_status spt_store_add(spt_store *store, spt_part part, const spt_source_record *record);

/* Starts, fills and finishes a run of one source. */
spt_status spt_store_add_whole_run(spt_store *store, const spt_run_record *run,
                                   const spt_source_record *source);

/* Notes a matrix that could not be loaded. Adding that source later takes the note away. */
spt_status spt_store_add_bad_input(spt_store *store, spt_part part, const char *source,
                                   const char *name, const char *reason);

spt_status spt_store_finish_run(spt_store *store, spt_part part);

/* How often this shard of this job, under this label, has been finished with every matrix
 * loaded. */
spt_status spt_store_count_finished(spt_store *store, const spt_run_record *run, int64_t *count);

/* spt_store_start_run and spt_store_add, within a transaction. */
spt_status spt_insert_run(spt_store *store, const spt_run_record *run, spt_part *part);
spt_status spt_insert_source(spt_store *store, spt_part part, const spt_source_record *record);

/* Within a transaction. `matrix` is the id of its row, or 0 for a problem without one. */
spt_status spt_insert_problem(spt_store *store, spt_part part, int64_t matrix,
                              const spt_source_record *source, const spt_problem_record *problem);

#endif
