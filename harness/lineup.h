/* The variants that a sweep runs. */
#ifndef SPT_HARNESS_LINEUP_H
#define SPT_HARNESS_LINEUP_H

#include "kernels/registry.h"
#include "kernels/variant.h"
#include "results/records.h"

/* Which variants are wanted. */
typedef struct spt_selection {
    spt_op op;
    spt_sweep sweep;
    /* Globs on the names of the sweep's variants or their kernels, or exact variants from outside
     * it, or `auto`. None means the whole sweep, and `auto` beside the registry's. */
    const char *const *patterns;
    int pattern_count;
    const spt_variant_list *sweep_instead; /* NULL for the registry's */
} spt_selection;

typedef struct spt_entrant {
    spt_variant variant;
    spt_variant_name name;
    spt_variant_record record;
} spt_entrant;

typedef struct spt_lineup {
    spt_entrant *entrants; /* free() it */
    int count;
} spt_lineup;

/* A pattern that matches nothing is SPT_ERROR_INVALID, and so is an empty line-up. */
spt_status spt_lineup_choose(spt_lineup *lineup, const spt_selection *selection,
                             spt_device_kind device);

#endif
