/* What a file's name says. */
#ifndef SPT_DATASETS_FILE_NAME_H
#define SPT_DATASETS_FILE_NAME_H

#include "datasets/span.h"

/* The path without folder or extensions: "data/mesh.2.mtx.gz" gives "mesh.2". */
spt_span spt_name_of_file(const char *path);

/* Whether it ends in a compressor's or an archive's extension. */
bool spt_is_named_as_packed(const char *path);

#endif
