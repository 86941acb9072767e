#include "results/compare/dossier.h"

#include <string.h>

int spt_open_dossiers(const spt_evidence *evidence, spt_dossier *dossiers) {
    int count = 0;
    for (int at = 0; at < evidence->count; at++) {
        const spt_observation *o = &evidence->observations[at];
        count += at == 0 || strcmp(o->key, o[-1].key) != 0;
        spt_dossier *d = &dossiers[count - 1];
        spt_observations *side = o->age == SPT_AGE_REMEASURED  ? &d->remeasured
                                 : o->age == SPT_AGE_CANDIDATE ? &d->candidate
                                                               : &d->base;
        side->items = side->count++ == 0 ? o : side->items;
    }
    int kept = 0; /* a case that left before the newest baseline is not missing now */
    for (int at = 0; at < count; at++) {
        const spt_dossier *d = &dossiers[at];
        if (d->candidate.count > 0 || (d->base.count > 0 && d->base.items->age == 1)) {
            dossiers[kept++] = *d;
        }
    }
    return kept;
}

const spt_reading *spt_worst_reading(spt_observations side) {
    static const int badness[] = {
        [SPT_CASE_SKIPPED] = 1, [SPT_CASE_FAILED] = 2, [SPT_CASE_WRONG] = 3};
    const spt_reading *worst = NULL;
    for (int at = 0; at < side.count && side.items[at].age == side.items->age; at++) {
        const spt_reading *reading = &side.items[at].reading;
        worst =
            worst == NULL || badness[reading->outcome] > badness[worst->outcome] ? reading : worst;
    }
    return worst;
}
