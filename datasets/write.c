#include "datasets/write.h"

#include "core/clock.h"
#include "datasets/digits.h"
#include "datasets/file_name.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool put_entry(FILE *file, const spt_matrix *matrix, int32_t row, int32_t entry) {
    const spt_number value = spt_value_get(matrix->type, matrix->values, entry);
    char line[4 * (SPT_DIGITS_BYTES + 1)];
    char *end = spt_put_integer(line, row + 1);
    *end++ = ' ';
    end = spt_put_integer(end, matrix->col_idx[entry] + 1);
    *end++ = ' ';
    end = spt_put_real(end, value.re);
    if (spt_is_complex(matrix->type)) {
        *end++ = ' ';
        end = spt_put_real(end, value.im);
    }
    *end++ = '\n';
    return fwrite_unlocked(line, (size_t)(end - line), 1, file) == 1;
}

/* Closes `file` either way. Gives 0, or the errno of the first failure. */
static int put_and_close(FILE *file, const spt_matrix *matrix, bool sync) {
    bool ok = fprintf(file, "%%%%MatrixMarket matrix coordinate %s general\n%d %d %d\n",
                      spt_is_complex(matrix->type) ? "complex" : "real", matrix->rows, matrix->cols,
                      matrix->nnz) > 0;
    for (int32_t i = 0; ok && i < matrix->rows; i++) {
        for (int32_t e = matrix->row_ptr[i]; ok && e < matrix->row_ptr[i + 1]; e++) {
            ok = put_entry(file, matrix, i, e);
        }
    }
    ok = ok && fflush(file) == 0 && (!sync || fsync(fileno(file)) == 0);
    const int cause = ok ? 0 : errno;
    return fclose(file) != 0 && ok ? errno : cause;
}

/* The draft is hidden, so that one left by a kill is not taken for a matrix of its folder. */
static int put_by_draft(const char *target, const struct stat *old, const spt_matrix *matrix) {
    char draft[PATH_MAX + 32];
    (void)snprintf(draft, sizeof draft, "%.*s.sparsetune-%016llx", (int)(basename(target) - target),
                   target,
                   (unsigned long long)(spt_mix((uint64_t)getpid()) ^ (uint64_t)spt_now_us()));
    FILE *file = fopen(draft, "wxe");
    if (file == NULL) {
        return errno;
    }
    if (old != NULL) {
        (void)fchmod(fileno(file), old->st_mode & ACCESSPERMS);
    }
    int cause = put_and_close(file, matrix, true);
    if (cause == 0 && rename(draft, target) != 0) {
        cause = errno;
    }
    if (cause != 0) {
        (void)unlink(draft);
    }
    return cause;
}

static int put(const char *path, const spt_matrix *matrix) {
    struct stat old;
    if (stat(path, &old) != 0) {
        return errno == ENOENT ? put_by_draft(path, NULL, matrix) : errno;
    }
    if (!S_ISREG(old.st_mode)) {
        FILE *file = fopen(path, "we");
        return file != NULL ? put_and_close(file, matrix, false) : errno;
    }
    char target[PATH_MAX]; /* a link stays, and its target is replaced */
    if (realpath(path, target) == NULL || access(target, W_OK) != 0) {
        return errno;
    }
    return put_by_draft(target, &old, matrix);
}

spt_status spt_write_matrix(const char *path, const spt_matrix *matrix) {
    SPT_CHECK(!spt_is_named_as_packed(path), SPT_ERROR_INVALID,
              "%s: only plain text is written; name an .mtx file and compress it afterwards", path);
    const int cause = put(path, matrix);
    const bool misnamed =
        cause == ENOENT || cause == ENOTDIR || cause == EISDIR || cause == ENAMETOOLONG;
    SPT_CHECK(cause == 0, misnamed ? SPT_ERROR_INVALID : SPT_ERROR_IO, "%s: cannot write: %s", path,
              strerror(cause));
    return SPT_OK;
}
