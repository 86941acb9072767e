#include "selector/explanation.h"

#include <stdio.h>

spt_verdict *spt_explain(spt_explanation *explanation, const char *source,
                         const spt_candidate *candidate, const char *outcome) {
    if (explanation == NULL || explanation->count == SPT_MAX_VERDICTS) {
        return NULL;
    }
    spt_verdict *verdict = &explanation->verdicts[explanation->count++];
    *verdict = (spt_verdict){.source = source, .candidate = *candidate};
    (void)snprintf(verdict->outcome, sizeof verdict->outcome, "%s", outcome);
    return verdict;
}
