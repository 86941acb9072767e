#include "selector/profile.h"

#include <jansson.h>
#include <stdlib.h>

#include "selector/model_read.h"

#define OUT_OF_MEMORY "out of host memory for a profile"

spt_status spt_profile_create(spt_profile **profile) {
    *profile = calloc(1, sizeof **profile);
    SPT_CHECK(*profile != NULL, SPT_ERROR_MEMORY, OUT_OF_MEMORY);
    return SPT_OK;
}

static spt_status make_room(spt_profile *profile) {
    if (profile->count == profile->capacity) {
        const int capacity = 2 * profile->capacity + 16;
        spt_profile_entry *entries = realloc(profile->entries, (size_t)capacity * sizeof *entries);
        SPT_CHECK(entries != NULL, SPT_ERROR_MEMORY, OUT_OF_MEMORY);
        profile->entries = entries;
        profile->capacity = capacity;
    }
    return SPT_OK;
}

static void free_entry(const spt_profile_entry *entry) {
    const void *owned[] = {entry->device, entry->op, entry->precision, entry->matrix,
                           entry->candidates};
    for (int i = 0; i < SPT_COUNT(owned); i++) {
        free((void *)owned[i]);
    }
}

spt_status spt_profile_set_candidates(spt_profile_entry *entry, const spt_candidate *candidates,
                                      int count) {
    spt_candidate *copy = calloc((size_t)count + 1, sizeof *copy);
    SPT_CHECK(copy != NULL, SPT_ERROR_MEMORY, OUT_OF_MEMORY);
    for (int at = 0; at < count; at++) {
        copy[at] = candidates[at];
    }
    free((void *)entry->candidates);
    entry->candidates = copy;
    entry->count = count;
    return SPT_OK;
}

spt_status spt_profile_add(spt_profile *profile, const spt_profile_entry *entry) {
    SPT_TRY(make_room(profile));
    spt_profile_entry copy = {.fingerprint = entry->fingerprint,
                              .device = strdup(entry->device),
                              .op = strdup(entry->op),
                              .precision = strdup(entry->precision),
                              .matrix = strdup(entry->matrix)};
    if (copy.device == NULL || copy.op == NULL || copy.precision == NULL || copy.matrix == NULL ||
        spt_profile_set_candidates(&copy, entry->candidates, entry->count) != SPT_OK) {
        free_entry(&copy);
        return SPT_FAIL(SPT_ERROR_MEMORY, OUT_OF_MEMORY);
    }
    profile->entries[profile->count++] = copy;
    return SPT_OK;
}

spt_status spt_profile_set_models(spt_profile *profile, json_t *list) {
    profile->models_json = json_incref(list);
    return spt_models_read(list, &profile->models);
}

const spt_profile_entry *spt_profile_find(const spt_profile *profile, spt_fingerprint fingerprint,
                                          const spt_problem *problem) {
    const char *device = problem->device->model;
    const char *op = spt_op_name(problem->op);
    const char *precision = spt_value_type_name(problem->matrix.type);
    const spt_profile_entry *nearest = NULL;
    for (int at = 0; at < profile->count; at++) {
        const spt_profile_entry *entry = &profile->entries[at];
        if (!spt_fingerprints_equal(entry->fingerprint, fingerprint)) {
            continue;
        }
        const bool same_device = strcmp(entry->device, device) == 0;
        if (same_device && strcmp(entry->op, op) == 0 && strcmp(entry->precision, precision) == 0) {
            return entry;
        }
        nearest = same_device || nearest == NULL ? entry : nearest;
    }
    if (nearest == NULL) {
        spt_set_error("it has no entry for this matrix");
    } else {
        spt_set_error("it has this matrix for another %s: %s in %s on %s, not %s in %s on %s",
                      strcmp(nearest->device, device) != 0 ? "device" : "precision or operation",
                      nearest->op, nearest->precision, nearest->device, op, precision, device);
    }
    return NULL;
}

void spt_profile_destroy(spt_profile *profile) {
    if (profile == NULL) {
        return;
    }
    for (int at = 0; at < profile->count; at++) {
        free_entry(&profile->entries[at]);
    }
    spt_models_free(&profile->models);
    json_decref(profile->models_json);
    free(profile->entries);
    free(profile);
}
