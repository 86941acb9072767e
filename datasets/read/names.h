/* What a path says of its file. Content picks the format; names only choose among files. */
#ifndef SPT_DATASETS_READ_NAMES_H
#define SPT_DATASETS_READ_NAMES_H

#include "datasets/read/text.h"

/* Such as a.mtx.gz or a.rua: if it cannot be read, that is worth an error. */
bool spt_is_named_as_matrix(const char *path);

/* Such as a.tar.gz or a.npz: if it cannot be unpacked, that is worth an error. */
bool spt_is_named_as_container(const char *path);

/* Name/Name.mtx or Name/Name.rb, which is where SuiteSparse puts the matrix. */
bool spt_is_named_as_principal(const char *path);

/* Whether `path` is a right-hand side or the like that belongs to `matrix`, in the same folder. */
bool spt_is_companion_of(const char *path, const char *matrix);

/* The same, for any matrix on disk. */
bool spt_is_companion(const char *path);

#endif
