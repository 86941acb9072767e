#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Room for a longest path and its cause. */
enum { MESSAGE_BYTES = 4096 + 1024 };

static _Thread_local char message[MESSAGE_BYTES];

void spt_set_error(const char *format, ...) {
    char text[MESSAGE_BYTES]; /* an argument may be `message` itself */
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

const char *spt_last_error(void) { return message; }

const char *spt_version(void) { return SPT_VERSION; }
