/* A call's input and output, of one length, between guards in one array on the device:
 *
 *     | guard | input | guard | output | guard |
 *
 * The call may also write its result over the input. */
#ifndef SPT_HARNESS_CONFORMANCE_GUARDED_H
#define SPT_HARNESS_CONFORMANCE_GUARDED_H

#include "harness/conformance/suite.h"

/* Start from {0}. */
typedef struct spt_guarded {
    spt_device *device;
    spt_value_type type;
    int64_t count;
    char *sent;
    char *on_device;
    char *received;
} spt_guarded;

/* Close it even after a failure. */
spt_status spt_guarded_open(spt_guarded *g, spt_device *device, spt_value_type type, int64_t count);
void spt_guarded_close(spt_guarded *g);

/* Where the input and the result are, in bytes, in each of the three arrays. */
int64_t spt_input_offset(const spt_guarded *g);
int64_t spt_result_offset(const spt_guarded *g, bool in_place);

/* Puts the input on the device, and NaN in the output. */
spt_status spt_guarded_send(const spt_guarded *g, const void *input);

/* Reads all back. Notes the promise as broken if anything but the result has changed. */
spt_status spt_guarded_receive(const spt_guarded *g, bool in_place, const char *promise,
                               spt_violations *violations);

#endif
