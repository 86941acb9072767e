/* The user's cache, which holds downloads and parsed matrices. */
#ifndef SPT_DATASETS_READ_USER_CACHE_H
#define SPT_DATASETS_READ_USER_CACHE_H

#include <sys/types.h>

#include "core/status.h"

/* $XDG_CACHE_HOME/sparsetune/`folder`/`file`, by default under ~/.cache. */
spt_status spt_user_cache_path(const char *folder, const char *file, char *path, size_t size);

/* Makes each folder that has a slash after it in `path`. False leaves the cause in errno. */
bool spt_make_folders(const char *path, mode_t mode);

#endif
