/* The observations, sorted into cases. */
#ifndef SPT_RESULTS_COMPARE_DOSSIER_H
#define SPT_RESULTS_COMPARE_DOSSIER_H

#include "results/compare/contrast.h"

/* All that is known of one case. */
typedef struct spt_dossier {
    spt_observations remeasured;
    spt_observations candidate;
    spt_observations base;
    spt_contrast contrast; /* these two are for the judge to set */
    bool is_control;
} spt_dossier;

/* Gives how many cases there are, each with a candidate or a base. The evidence is sorted, and
 * `dossiers` is zeroed room for as many as it has observations. */
int spt_open_dossiers(const spt_evidence *evidence, spt_dossier *dossiers);

/* The worst reading of the side's newest measurement, or NULL. */
const spt_reading *spt_worst_reading(spt_observations side);

#endif
