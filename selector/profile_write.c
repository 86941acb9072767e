/* Writing a profile. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/file.h"
#include "selector/json_file.h"
#include "selector/profile.h"

static json_t *entry_of(const spt_profile_entry *entry) {
    json_t *list = json_array();
    for (int at = 0; at < entry->count; at++) {
        const spt_candidate *candidate = &entry->candidates[at];
        list = spt_json_appended(
            list, json_pack("{s:s, s:f, s:f, s:I}", "variant", candidate->name.text, "warm_us",
                            candidate->product_us, "convert_us", candidate->convert_us, "bytes",
                            (json_int_t)candidate->bytes));
    }
    const spt_fingerprint_text fingerprint = spt_fingerprint_format(entry->fingerprint);
    const char *arguments = spt_entry_arguments(entry)[0] != '\0' ? entry->op_args : NULL;
    return json_pack("{s:o, s:s, s:s, s:s, s:s*, s:s, s:o}", "matrix", spt_json_name(entry->matrix),
                     "fingerprint", fingerprint.text, "device", entry->device, "op", entry->op,
                     "op_args", arguments, "precision", entry->precision, "candidates", list);
}

static json_t *document_of(const spt_profile *profile) {
    json_t *list = json_array();
    for (int at = 0; at < profile->count; at++) {
        list = spt_json_appended(list, entry_of(&profile->entries[at]));
    }
    return json_pack("{s:s, s:i, s:o, s:O*}", "format", SPT_PROFILE_FORMAT, "version",
                     SPT_PROFILE_VERSION, "entries", list, "models", profile->models_json);
}

spt_status spt_profile_write(const spt_profile *profile, const char *path) {
    json_t *root = document_of(profile);
    const spt_status status = spt_json_write(path, "profile", root, JSON_INDENT(2));
    json_decref(root);
    return status;
}

static bool same_key(const spt_profile_entry *a, const spt_profile_entry *b) {
    return spt_fingerprints_equal(a->fingerprint, b->fingerprint) && spt_same_setting(a, b);
}

/* Edits the document itself, so that keys from a later version survive. */
static spt_status put_entry(json_t *root, const spt_profile_entry *entry, const char *path) {
    spt_profile *old = NULL;
    SPT_TRY(spt_profile_parse(root, path, &old));
    json_t *entries = json_object_get(root, "entries");
    for (int at = old->count - 1; at >= 0; at--) {
        if (same_key(&old->entries[at], entry)) {
            (void)json_array_remove(entries, (size_t)at);
        }
    }
    spt_profile_destroy(old);
    const bool added = json_array_append_new(entries, entry_of(entry)) == 0;
    return spt_json_write(path, "profile", added ? root : NULL, JSON_INDENT(2));
}

static spt_status save_in_turn(const spt_profile_entry *entry, const char *path) {
    struct stat about;
    json_t *root = NULL;
    if (stat(path, &about) == 0 ? about.st_size == 0 : errno == ENOENT) {
        root = document_of(&(spt_profile){0});
        SPT_CHECK(root != NULL, SPT_ERROR_MEMORY, "out of host memory for a profile");
    } else {
        SPT_TRY(spt_json_read(path, "profile", &root));
    }
    const spt_status status = put_entry(root, entry, path);
    json_decref(root);
    return status;
}

static void unlock(int lock) {
    (void)flock(lock, LOCK_UN); /* a child forked meanwhile would otherwise hold it */
    (void)close(lock);
}

static bool still_has_name(int file, const char *name) {
    struct stat held;
    struct stat named;
    return fstat(file, &held) == 0 && stat(name, &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

/* A holder removes the file before it unlocks, so one who waited for that file must start again. */
static spt_status take_lock(const char *name, int *lock) {
    for (;;) {
        *lock = open(name, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
        const int cause = *lock >= 0 && flock(*lock, LOCK_EX) == 0 ? 0 : errno;
        SPT_CHECK(*lock >= 0, spt_status_of_errno(cause), "%s: cannot make the profile's lock: %s",
                  name, strerror(cause));
        if (cause == 0 && still_has_name(*lock, name)) {
            return SPT_OK;
        }
        unlock(*lock);
        SPT_CHECK(cause == 0 || cause == EINTR, SPT_ERROR_IO, "%s: cannot lock the profile: %s",
                  name, strerror(cause));
    }
}

/* The lock is a file of its own, since each save replaces the profile's. */
spt_status spt_profile_save_entry(const spt_profile_entry *entry, const char *path) {
    char resolved[PATH_MAX];
    char name[PATH_MAX + 8];
    int lock = -1;
    SPT_TRY(spt_json_check_target(path, "profile"));
    (void)snprintf(name, sizeof name, "%s.lock",
                   realpath(path, resolved) != NULL ? resolved : path);
    SPT_TRY(take_lock(name, &lock));
    const spt_status status = save_in_turn(entry, path);
    if (lseek(lock, 0, SEEK_END) == 0) { /* one with content is somebody else's */
        (void)unlink(name);
    }
    unlock(lock);
    return status;
}
