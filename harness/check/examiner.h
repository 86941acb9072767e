/* Running one trial of a conformance suite at a time, in a process that a kernel may take down. */
#ifndef SPT_HARNESS_CHECK_EXAMINER_H
#define SPT_HARNESS_CHECK_EXAMINER_H

#include "harness/conformance/suite.h"
#include "harness/workers/child.h"

typedef struct spt_exam {
    spt_variant variant;
    spt_value_type type;
    bool device_scalars;
} spt_exam;

typedef struct spt_exam_result {
    bool declined; /* spt_last_error says why */
    spt_fate fate;
    bool ended_it; /* the process: by a crash, a hang or an error, which is then the one breach */
    spt_breaches breaches;
} spt_exam_result;

typedef struct spt_examiner spt_examiner;

/* Patterns may have up to `room` rows and as many entries. Starts the device, and tells of it. */
spt_status spt_examiner_create(spt_examiner **examiner, const char *device, double time_limit_s,
                               int64_t room, spt_device *found);

/* Copies the pattern, for the exams that follow. */
void spt_examiner_turn_to(spt_examiner *examiner, const spt_matrix *pattern);

/* What befalls the variant is in the result. Fails only if the machine does. */
spt_status spt_examine(spt_examiner *examiner, const spt_exam *exam, spt_exam_result *result);

/* The next exam gets a fresh process. */
void spt_examiner_restart(spt_examiner *examiner);

/* NULL is allowed. */
void spt_examiner_destroy(spt_examiner *examiner);

#endif
