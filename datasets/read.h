/* Reading a matrix from a file. */
#ifndef SPT_DATASETS_READ_H
#define SPT_DATASETS_READ_H

#include "core/matrix.h"

SPT_BEGIN_C

enum { SPT_PATH_BYTES = 4096 };

/* Hears of anything odd that does not stop the work. */
typedef struct spt_warnings {
    void (*warn)(void *listener, const char *message); /* may be NULL */
    void *listener;
} spt_warnings;

void spt_warn(spt_warnings warnings, const char *format, ...) SPT_PRINTF(2, 3);

/* Gives a host matrix in f64 or c128, with symmetry expanded, columns sorted and repeats added up.
 * A bad or missing file is SPT_ERROR_INVALID, with its name, line and cause. */
spt_status spt_read_matrix(const char *path, spt_warnings warnings, spt_matrix *matrix);

/* Whether a file met in a folder claims to be a matrix, by its first bytes or its name. */
bool spt_looks_like_matrix(const char *path);

SPT_END_C

#endif
