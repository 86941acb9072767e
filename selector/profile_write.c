/* Writing a profile. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/file.h"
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

static bool put_line(FILE *file, const void *text) {
    return fprintf(file, "%s\n", (const char *)text) >= 0;
}

static spt_status write_text(const char *path, const char *text) {
    struct stat old;
    SPT_CHECK(stat(path, &old) != 0 || S_ISREG(old.st_mode), SPT_ERROR_INVALID,
              "%s is not a regular file; name a file for the profile", path);
    return spt_write_file(path, put_line, text);
}

spt_status spt_profile_write(const spt_profile *profile, const char *path) {
    char *text = text_of(profile);
    SPT_CHECK(text != NULL, SPT_ERROR_MEMORY, "%s: the profile could not be put together", path);
    const spt_status status = write_text(path, text);
    free(text);
    return status;
}
