/* The table of medians: all that training needs of a database.
 *
 * It is JSON. Each of its `groups` has a `device`, `op`, `precision` and `matrices`. Each matrix
 * has its `source`, `op_args`, `features` and `times`. A variant's time is [loop_us, convert_us],
 * with the warm time where the database has no loop time, or else the variant's status. */
#ifndef SPT_TUNER_MEDIANS_H
#define SPT_TUNER_MEDIANS_H

#include "results/store/query.h"
#include "runtime/selector/json_file.h"

typedef struct spt_medians {
    json_t *table;
    json_t *group;  /* the last, */
    json_t *matrix; /* and its last */
} spt_medians;

/* A table without groups. Release it with json_decref. */
spt_medians spt_medians_start(void);

/* Cases come in the order of spt_store_newest. Those that no model learns from are left out. */
spt_status spt_medians_add(spt_medians *medians, const spt_timing *timing);

spt_status spt_medians_read(const char *path, json_t **table);
spt_status spt_medians_write(const char *path, const json_t *table);

/* Notes on each of a group's matrices what this build would do with it: the rule's variants in
 * order, as "rule", and those that their descriptors rule out, as "unsafe". Its features gain
 * those of the operation. A matrix that lacks a feature gets neither. The group gets all of
 * the rule's variants, as "rule_variants". */
spt_status spt_medians_evaluate(json_t *group);

#endif
