#include "datasets/read/user_cache.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

spt_status spt_user_cache_path(const char *folder, const char *file, char *path, size_t size) {
    const char *base = getenv("XDG_CACHE_HOME");
    const bool in_home = base == NULL || base[0] != '/'; /* XDG says to ignore a relative path */
    base = in_home ? getenv("HOME") : base;
    SPT_CHECK(base != NULL && base[0] == '/', SPT_ERROR_INVALID,
              "there is no place for the cache; set XDG_CACHE_HOME or HOME to a full path");
    SPT_CHECK(snprintf(path, size, "%s%s/sparsetune/%s/%s", base, in_home ? "/.cache" : "", folder,
                       file) < (int)size,
              SPT_ERROR_INVALID, "the cache's path is too long");
    return SPT_OK;
}

bool spt_make_folders(const char *path, mode_t mode) {
    for (const char *end = strchr(path + 1, '/'); end != NULL; end = strchr(end + 1, '/')) {
        char folder[PATH_MAX];
        (void)snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
        if (access(folder, F_OK) != 0 && mkdir(folder, mode) != 0 && errno != EEXIST) {
            return false;
        }
    }
    return true;
}
