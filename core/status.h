/* Failing with a message, and passing a failure up. */
#ifndef SPT_CORE_STATUS_H
#define SPT_CORE_STATUS_H

#include "core/base.h"

SPT_BEGIN_C

/* Sets this thread's message. The arguments may include spt_last_error(), to add context. */
void spt_set_error(const char *format, ...) SPT_PRINTF(1, 2);

SPT_END_C

/* `status`, with a message that names the thing, the cause and the way out. */
#define SPT_FAIL(status, ...) (spt_set_error(__VA_ARGS__), (status))

/* Returns from the caller if `call` fails. */
#define SPT_TRY(call)                                                                              \
    do {                                                                                           \
        const spt_status spt_tried = (call);                                                       \
        if (spt_tried != SPT_OK) {                                                                 \
            return spt_tried;                                                                      \
        }                                                                                          \
    } while (0)

/* Returns `status` from the caller, with a message, unless `condition` holds. */
#define SPT_CHECK(condition, status, ...)                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return SPT_FAIL(status, __VA_ARGS__);                                                  \
        }                                                                                          \
    } while (0)

#endif
