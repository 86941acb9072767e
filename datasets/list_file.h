/* A user's list: one MATRIX a line, with comments, and paths that start from the list's folder. */
#ifndef SPT_DATASETS_LIST_FILE_H
#define SPT_DATASETS_LIST_FILE_H

#include "core/status.h"

typedef spt_status spt_list_visitor(void *context, const char *argument);

/* Visits each MATRIX, with its path made to start from the current folder. A failure gets the
 * list's name and line. A list without any MATRIX is refused. */
spt_status spt_list_file_read(const char *path, spt_list_visitor *visit, void *context);

/* Whether a file is no matrix, and its first line that is not a comment names some. */
bool spt_looks_like_list(const char *path);

#endif
