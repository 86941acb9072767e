/* Reading a profile. Keys that this version does not know are passed over. */
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "selector/c_locale.h"
#include "selector/profile.h"

static spt_status read_candidate(json_t *object, spt_candidate *candidate) {
    json_error_t error;
    const char *variant = NULL;
    json_int_t bytes = 0;
    SPT_CHECK(json_unpack_ex(object, &error, 0, "{s:s, s:F, s:F, s:I}", "variant", &variant,
                             "warm_us", &candidate->product_us, "convert_us",
                             &candidate->convert_us, "bytes", &bytes) == 0,
              SPT_ERROR_INVALID, "%s", error.text);
    SPT_CHECK(strlen(variant) < sizeof candidate->name.text, SPT_ERROR_INVALID,
              "the variant's name is longer than %zu characters", sizeof candidate->name.text - 1);
    SPT_CHECK(candidate->product_us >= 0 && candidate->convert_us >= 0 && bytes >= 0,
              SPT_ERROR_INVALID, "a time or size is negative");
    memcpy(candidate->name.text, variant, strlen(variant) + 1);
    candidate->bytes = bytes;
    return SPT_OK;
}

static spt_status read_candidates(json_t *list, spt_candidate *candidates) {
    for (size_t at = 0; at < json_array_size(list); at++) {
        const spt_status status = read_candidate(json_array_get(list, at), &candidates[at]);
        SPT_CHECK(status == SPT_OK, status, "candidate %zu: %s", at + 1, spt_last_error());
    }
    return SPT_OK;
}

static spt_status read_entry(json_t *object, spt_profile *profile) {
    json_error_t error;
    spt_profile_entry entry = {.matrix = ""};
    const char *fingerprint = NULL;
    json_t *list = NULL;
    SPT_CHECK(json_unpack_ex(object, &error, 0, "{s:s, s:s, s:s, s:s, s?s, s:o}", "fingerprint",
                             &fingerprint, "device", &entry.device, "op", &entry.op, "precision",
                             &entry.precision, "matrix", &entry.matrix, "candidates", &list) == 0,
              SPT_ERROR_INVALID, "%s", error.text);
    SPT_TRY(spt_fingerprint_parse(fingerprint, &entry.fingerprint));
    SPT_CHECK(json_is_array(list), SPT_ERROR_INVALID, "\"candidates\" is not a list");
    spt_candidate *candidates = calloc(json_array_size(list) + 1, sizeof *candidates);
    SPT_CHECK(candidates != NULL, SPT_ERROR_MEMORY, "out of host memory");
    entry.candidates = candidates;
    entry.count = (int)json_array_size(list);
    spt_status status = read_candidates(list, candidates);
    if (status == SPT_OK) {
        status = spt_profile_add(profile, &entry);
    }
    free(candidates);
    return status;
}

static spt_status read_document(json_t *root, spt_profile *profile) {
    const char *format = json_string_value(json_object_get(root, "format"));
    const json_int_t version = json_integer_value(json_object_get(root, "version"));
    json_t *entries = json_object_get(root, "entries");
    SPT_CHECK(format != NULL && strcmp(format, SPT_PROFILE_FORMAT) == 0, SPT_ERROR_INVALID,
              "not a profile: \"format\" is not \"" SPT_PROFILE_FORMAT
              "\"; `sparsetune tune` writes one");
    SPT_CHECK(version >= 1, SPT_ERROR_INVALID,
              "damaged profile: \"version\" is not a whole number from 1");
    SPT_CHECK(version <= SPT_PROFILE_VERSION, SPT_ERROR_INVALID,
              "the profile has version %lld, newer than the %d that sparsetune %s reads; upgrade, "
              "or tune again",
              (long long)version, SPT_PROFILE_VERSION, spt_version());
    SPT_CHECK(json_is_array(entries), SPT_ERROR_INVALID,
              "damaged profile: \"entries\" is not a list");
    for (size_t at = 0; at < json_array_size(entries); at++) {
        const spt_status status = read_entry(json_array_get(entries, at), profile);
        SPT_CHECK(status != SPT_ERROR_INVALID, status, "damaged profile: entry %zu: %s", at + 1,
                  spt_last_error());
        SPT_TRY(status);
    }
    return SPT_OK;
}

/* Some editors start a file with UTF-8's byte order mark. No JSON starts with its first byte. */
static void skip_byte_order_mark(FILE *file) {
    char rest[2];
    const int first = getc(file);
    if (first == 0xef) {
        (void)!fread(rest, 1, sizeof rest, file);
    } else if (first != EOF) {
        (void)ungetc(first, file);
    }
}

static spt_status load(const char *path, json_t **root) {
    FILE *file = fopen(path, "re");
    SPT_CHECK(file != NULL, errno == EIO ? SPT_ERROR_IO : SPT_ERROR_INVALID,
              "%s: cannot open the profile: %s", path, strerror(errno));
    json_error_t error;
    locale_t previous = spt_enter_c_locale();
    skip_byte_order_mark(file);
    *root = json_loadf(file, 0, &error);
    const int cause = ferror(file) ? errno : 0;
    spt_leave_c_locale(previous);
    (void)fclose(file);
    if (*root != NULL) {
        return SPT_OK;
    }
    SPT_CHECK(cause == 0, cause == EISDIR ? SPT_ERROR_INVALID : SPT_ERROR_IO,
              "%s: cannot read the profile: %s", path, strerror(cause));
    return SPT_FAIL(SPT_ERROR_INVALID, "%s:%d: damaged profile, not valid JSON: %s", path,
                    error.line, error.text);
}

spt_status spt_profile_read(const char *path, spt_profile **profile) {
    json_t *root = NULL;
    *profile = NULL;
    SPT_TRY(load(path, &root));
    spt_status status = spt_profile_create(profile);
    if (status == SPT_OK) {
        status = read_document(root, *profile);
    }
    json_decref(root);
    if (status != SPT_OK) {
        spt_profile_destroy(*profile);
        *profile = NULL;
        spt_set_error("%s: %s", path, spt_last_error());
    }
    return status;
}
