#include "harness/conformance/guarded.h"

#include <stdlib.h>
#include <string.h>

/* An odd number of values, so that the input is not aligned for vectors. */
enum { GUARD_VALUES = 33, GUARD_BYTE = 0x4d, NAN_BYTE = 0xff };

static int64_t bytes_of(const spt_guarded *g, int64_t count) {
    return count * spt_value_bytes(g->type);
}

int64_t spt_input_offset(const spt_guarded *g) { return bytes_of(g, GUARD_VALUES); }

int64_t spt_result_offset(const spt_guarded *g, bool in_place) {
    return spt_input_offset(g) + (in_place ? 0 : bytes_of(g, g->count + GUARD_VALUES));
}

static int64_t all_bytes(const spt_guarded *g) {
    return spt_result_offset(g, false) + bytes_of(g, g->count + GUARD_VALUES);
}

spt_status spt_guarded_open(spt_guarded *g, spt_device *device, spt_value_type type,
                            int64_t count) {
    *g = (spt_guarded){.device = device, .type = type, .count = count};
    g->sent = malloc((size_t)all_bytes(g));
    g->received = malloc((size_t)all_bytes(g));
    SPT_CHECK(g->sent != NULL && g->received != NULL, SPT_ERROR_MEMORY,
              "out of host memory for the conformance suite");
    memset(g->sent, GUARD_BYTE, (size_t)all_bytes(g));
    memset(g->sent + spt_result_offset(g, false), NAN_BYTE, (size_t)bytes_of(g, count));
    return spt_device_alloc(device, (void **)&g->on_device, all_bytes(g));
}

void spt_guarded_close(spt_guarded *g) {
    if (g->device != NULL) {
        spt_device_free(g->device, g->on_device);
    }
    free(g->sent);
    free(g->received);
}

spt_status spt_guarded_send(const spt_guarded *g, const void *input) {
    memcpy(g->sent + spt_input_offset(g), input, (size_t)bytes_of(g, g->count));
    return spt_device_copy(g->device, g->on_device, g->sent, all_bytes(g));
}

spt_status spt_guarded_receive(const spt_guarded *g, bool in_place, const char *promise,
                               spt_violations *violations) {
    const int64_t first = spt_result_offset(g, in_place);
    const int64_t end = first + bytes_of(g, g->count);
    SPT_TRY(spt_device_read(g->device, g->received, g->on_device, all_bytes(g)));
    if (memcmp(g->received, g->sent, (size_t)first) != 0) {
        spt_note_violation(violations, promise, "%s was written",
                           in_place ? "memory before the result"
                                    : "the input, or memory before the result,");
    }
    if (memcmp(g->received + end, g->sent + end, (size_t)(all_bytes(g) - end)) != 0) {
        spt_note_violation(violations, promise, "memory after the result was written");
    }
    return SPT_OK;
}
