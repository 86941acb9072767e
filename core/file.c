#include "core/file.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"

typedef struct writing {
    spt_file_writer *writer;
    const void *content;
} writing;

/* These give 0, or the errno of the first failure. */

static int put_and_close(FILE *file, writing w, bool sync) {
    const bool ok =
        w.writer(file, w.content) && fflush(file) == 0 && (!sync || fsync(fileno(file)) == 0);
    const int cause = ok ? 0 : errno;
    return fclose(file) != 0 && ok ? errno : cause;
}

/* Differs between threads, between processes, and by the time between hosts that share a disk. */
static uint64_t draft_number(void) {
    static atomic_uint drafts;
    const uint64_t own = (uint64_t)getpid() << 32 | atomic_fetch_add(&drafts, 1);
    return spt_mix(own) ^ (uint64_t)spt_now_us();
}

/* The draft is hidden, so that one left by a kill is not taken for a matrix of its folder. */
static int put_by_draft(const char *target, const struct stat *old, writing w) {
    char draft[PATH_MAX + 32];
    (void)snprintf(draft, sizeof draft, "%.*s.sparsetune-%016llx", (int)(basename(target) - target),
                   target, (unsigned long long)draft_number());
    FILE *file = fopen(draft, "wxe");
    if (file == NULL) {
        return errno;
    }
    if (old != NULL) {
        (void)fchmod(fileno(file), old->st_mode & ACCESSPERMS);
    }
    int cause = put_and_close(file, w, true);
    if (cause == 0 && rename(draft, target) != 0) {
        cause = errno;
    }
    if (cause != 0) {
        (void)unlink(draft);
    }
    return cause;
}

/* Where the shell has sent it to a file, replacing that would lose what came before. */
static bool is_standard_output(const struct stat *file) {
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
           output.st_ino == file->st_ino;
}

static int put(const char *path, writing w) {
    struct stat old;
    if (stat(path, &old) != 0) {
        return errno == ENOENT ? put_by_draft(path, NULL, w) : errno;
    }
    if (!S_ISREG(old.st_mode) || is_standard_output(&old)) {
        FILE *file = fopen(path, "ae");
        return file != NULL ? put_and_close(file, w, false) : errno;
    }
    char target[PATH_MAX];
    if (realpath(path, target) == NULL || access(target, W_OK) != 0) {
        return errno;
    }
    return put_by_draft(target, &old, w);
}

spt_status spt_write_file(const char *path, spt_file_writer *writer, const void *content) {
    const int cause = put(path, (writing){writer, content});
    SPT_CHECK(cause == 0, spt_status_of_errno(cause), "%s: cannot write: %s", path,
              strerror(cause));
    return SPT_OK;
}
