/* Words as a POSIX shell reads them. */
#ifndef SPT_HARNESS_SHELL_H
#define SPT_HARNESS_SHELL_H

#include <stdio.h>

#include "core/status.h"

/* Writes the word, quoted if it needs to be. */
void spt_shell_quote(FILE *stream, const char *word);

/* A command line that gives these words. free() it. */
spt_status spt_shell_join(const char *const *words, int count, char **line);

#endif
