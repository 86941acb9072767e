#include "harness/shell.h"

#include <stdlib.h>
#include <string.h>

void spt_shell_quote(FILE *stream, const char *word) {
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+,-./:=@_";
    if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
        (void)fputs(word, stream);
        return;
    }
    (void)fputc('\'', stream);
    for (; *word != '\0'; word++) {
        (void)(*word == '\'' ? fputs("'\\''", stream) : fputc(*word, stream));
    }
    (void)fputc('\'', stream);
}

spt_status spt_shell_join(const char *const *words, int count, char **line) {
    size_t length = 0;
    *line = NULL;
    FILE *stream = open_memstream(line, &length);
    for (int at = 0; at < count && stream != NULL; at++) {
        (void)fputs(at > 0 ? " " : "", stream);
        spt_shell_quote(stream, words[at]);
    }
    if (stream == NULL || fclose(stream) != 0) {
        free(*line);
        *line = NULL;
        return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for a command line");
    }
    return SPT_OK;
}
