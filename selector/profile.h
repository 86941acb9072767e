/* A profile: the best measured variants for each matrix, device, operation and precision.
 * docs/tuning.md describes the file. */
#ifndef SPT_SELECTOR_PROFILE_H
#define SPT_SELECTOR_PROFILE_H

#include "selector/candidate.h"
#include "selector/fingerprint.h"

SPT_BEGIN_C

#define SPT_PROFILE_FORMAT "sparsetune-profile"

/* Rises only when an older reader would misread a file. New keys alone do not raise it. */
enum { SPT_PROFILE_VERSION = 1 };

/* Keys are text, so that an entry for what this build does not know is simply never found. */
typedef struct spt_profile_entry {
    spt_fingerprint fingerprint;
    const char *device; /* the model */
    const char *op;
    const char *precision;
    const char *matrix; /* its name, for people only */
    const spt_candidate *candidates;
    int count;
} spt_profile_entry;

typedef struct spt_profile {
    spt_profile_entry *entries;
    int count;
    int capacity;
} spt_profile;

spt_status spt_profile_create(spt_profile **profile);

/* Copies the entry and all that it points to. */
spt_status spt_profile_add(spt_profile *profile, const spt_profile_entry *entry);

/* For an entry in a profile: replaces its candidates by a copy of these. */
spt_status spt_profile_set_candidates(spt_profile_entry *entry, const spt_candidate *candidates,
                                      int count);

/* NULL if there is none, and then spt_last_error() says what the profile has instead. */
const spt_profile_entry *spt_profile_find(const spt_profile *profile, spt_fingerprint fingerprint,
                                          const spt_problem *problem);

/* NULL is allowed. */
void spt_profile_destroy(spt_profile *profile);

/* A missing, damaged or newer file is SPT_ERROR_INVALID, with its name and the cause. */
spt_status spt_profile_read(const char *path, spt_profile **profile);

/* Replaces the file whole, or leaves it as it was. */
spt_status spt_profile_write(const spt_profile *profile, const char *path);

SPT_END_C

#endif
