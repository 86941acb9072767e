/* The noise between processes that is typical of a comparison's cases. */
#ifndef SPT_RESULTS_COMPARE_NOISE_H
#define SPT_RESULTS_COMPARE_NOISE_H

#include <math.h>

#include "results/compare/dossier.h"

/* Whether its numbers are to decide it, once its outcomes have not. */
static inline bool spt_is_tested(const spt_finding *finding) {
    return finding->change == SPT_CHANGE_SAME && !isnan(finding->ratio);
}

/* Sets the comparison's noise and its source. The findings have their ratios, and lie beside the
 * dossiers. `scratch` has room for a number each. */
spt_status spt_estimate_noise(spt_comparison *c, const spt_dossier *dossiers, double *scratch);

#endif
