/* Writing a profile. */
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "selector/c_locale.h"
#include "selector/profile.h"

/* More digits than any time is known to. */
enum { TIME_DIGITS = 6 };

/* A file's name may be any bytes, and JSON must be UTF-8. */
static json_t *name_of(const char *name) {
    json_t *text = json_string(name);
    char *ascii = text == NULL ? strdup(name) : NULL;
    if (ascii != NULL) {
        for (unsigned char *at = (unsigned char *)ascii; *at != '\0'; at++) {
            *at = *at < 0x80 ? *at : '?';
        }
        text = json_string(ascii);
        free(ascii);
    }
    return text;
}

/* Appends `item` and gives the list; or releases both and gives NULL if either is NULL. */
static json_t *appended(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) != 0) {
        json_decref(list);
        return NULL;
    }
    return list;
}

static json_t *entry_of(const spt_profile_entry *entry) {
    json_t *list = json_array();
    for (int at = 0; at < entry->count; at++) {
        const spt_candidate *candidate = &entry->candidates[at];
        list =
            appended(list, json_pack("{s:s, s:f, s:f, s:I}", "variant", candidate->name.text,
                                     "warm_us", candidate->product_us, "convert_us",
                                     candidate->convert_us, "bytes", (json_int_t)candidate->bytes));
    }
    const spt_fingerprint_text fingerprint = spt_fingerprint_format(entry->fingerprint);
    return json_pack("{s:o, s:s, s:s, s:s, s:s, s:o}", "matrix", name_of(entry->matrix),
                     "fingerprint", fingerprint.text, "device", entry->device, "op", entry->op,
                     "precision", entry->precision, "candidates", list);
}

static char *text_of(const spt_profile *profile) {
    json_t *list = json_array();
    for (int at = 0; at < profile->count; at++) {
        list = appended(list, entry_of(&profile->entries[at]));
    }
    json_t *root = json_pack("{s:s, s:i, s:o}", "format", SPT_PROFILE_FORMAT, "version",
                             SPT_PROFILE_VERSION, "entries", list);
    locale_t previous = spt_enter_c_locale();
    char *text = json_dumps(root, JSON_INDENT(2) | JSON_REAL_PRECISION(TIME_DIGITS));
    spt_leave_c_locale(previous);
    json_decref(root);
    return text;
}

/* Closes `file` either way. False leaves the cause in errno. */
static bool write_and_close(FILE *file, const char *text) {
    const bool written =
        fprintf(file, "%s\n", text) >= 0 && fflush(file) == 0 && fsync(fileno(file)) == 0;
    const int cause = errno;
    const bool closed = fclose(file) == 0;
    errno = written ? errno : cause;
    return written && closed;
}

/* Writes beside `target` and renames, so that a reader sees the old file or the new one. */
static bool replace(const char *target, const struct stat *old, const char *text) {
    char draft[PATH_MAX + 32];
    const uint64_t unique = spt_mix((uint64_t)getpid() << 40 ^ (uint64_t)spt_now_us());
    (void)snprintf(draft, sizeof draft, "%s.%08x.tmp", target, (unsigned)unique);
    FILE *file = fopen(draft, "wxe");
    if (file == NULL) {
        return false;
    }
    if (old != NULL) {
        (void)fchmod(fileno(file), old->st_mode & ACCESSPERMS);
    }
    if (write_and_close(file, text) && rename(draft, target) == 0) {
        return true;
    }
    const int cause = errno;
    (void)unlink(draft);
    errno = cause;
    return false;
}

static spt_status write_text(const char *path, const char *text) {
    struct stat old;
    char resolved[PATH_MAX];
    const bool exists = stat(path, &old) == 0;
    SPT_CHECK(!exists || S_ISREG(old.st_mode), SPT_ERROR_INVALID,
              "%s is not a regular file; name a file for the profile", path);
    const char *target = exists && realpath(path, resolved) != NULL ? resolved : path;
    const bool written = replace(target, exists ? &old : NULL, text);
    const int cause = errno;
    SPT_CHECK(written, cause == ENOENT || cause == ENOTDIR ? SPT_ERROR_INVALID : SPT_ERROR_IO,
              "%s: cannot write the profile: %s", path, strerror(cause));
    return SPT_OK;
}

spt_status spt_profile_write(const spt_profile *profile, const char *path) {
    char *text = text_of(profile);
    SPT_CHECK(text != NULL, SPT_ERROR_MEMORY, "%s: the profile could not be put together", path);
    const spt_status status = write_text(path, text);
    free(text);
    return status;
}
