#include "runtime/selector/profile.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/operations/sddmm.h"
#include "kernels/operations/sptrsv.h"
#include "runtime/selector/model_read.h"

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
    const void *owned[] = {entry->device,    entry->op,     entry->op_args,
                           entry->precision, entry->matrix, entry->candidates};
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
                              .threads = entry->threads,
                              .by_loop = entry->by_loop,
                              .op = strdup(entry->op),
                              .op_args = strdup(spt_entry_arguments(entry)),
                              .precision = strdup(entry->precision),
                              .matrix = strdup(entry->matrix)};
    if (copy.device == NULL || copy.op == NULL || copy.op_args == NULL || copy.precision == NULL ||
        copy.matrix == NULL ||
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

/* The ratio of the two column counts, from 1 up; infinite if the entry is for other arguments.
 * A unit diagonal changes no ranking. */
static double distance_of(const spt_profile_entry *entry, const spt_problem *problem) {
    const spt_arguments *wanted = &problem->arguments;
    const bool conjugation_counts = spt_is_complex(problem->matrix.type);
    const bool is_dense = problem->op == SPT_SPMM || problem->op == SPT_SDDMM;
    spt_arguments has;
    if (spt_arguments_parse(problem->op, entry->op_args, &has) != SPT_OK ||
        (!is_dense && has.values[0] != wanted->values[0]) ||
        spt_order_of(&has) != spt_order_of(wanted) || spt_is_upper(&has) != spt_is_upper(wanted) ||
        (spt_transpose_of(&has) == SPT_NO_TRANSPOSE) !=
            (spt_transpose_of(wanted) == SPT_NO_TRANSPOSE) ||
        (conjugation_counts && spt_transpose_of(&has) != spt_transpose_of(wanted))) {
        return INFINITY;
    }
    return (double)spt_max(spt_max(spt_dense_cols_of(&has), spt_dense_cols_of(wanted)), 1) /
           (double)spt_max(spt_min(spt_dense_cols_of(&has), spt_dense_cols_of(wanted)), 1);
}

static void say_what_differs(const spt_profile_entry *has, const spt_problem *problem) {
    const char *device = problem->device->model;
    const spt_arguments_text arguments = spt_arguments_format(problem->op, &problem->arguments);
    spt_set_error("it has this matrix for another %s: %s%s%s in %s on %s, not %s%s%s in %s on %s",
                  strcmp(has->device, device) != 0 ? "device" : "precision or operation", has->op,
                  has->op_args[0] != '\0' ? " " : "", has->op_args, has->precision, has->device,
                  problem->op->name, arguments.text[0] != '\0' ? " " : "", arguments.text,
                  spt_value_type_name(problem->matrix.type), device);
}

const spt_profile_entry *spt_profile_find(const spt_profile *profile, spt_fingerprint fingerprint,
                                          const spt_problem *problem) {
    const char *op = problem->op->name;
    const char *precision = spt_value_type_name(problem->matrix.type);
    const spt_profile_entry *found = NULL;
    const spt_profile_entry *other = NULL;
    double min_threads = INFINITY;
    double least = INFINITY;
    for (int at = 0; at < profile->count; at++) {
        const spt_profile_entry *entry = &profile->entries[at];
        if (!spt_fingerprints_equal(entry->fingerprint, fingerprint)) {
            continue;
        }
        const bool same_device = strcmp(entry->device, problem->device->model) == 0;
        const double threads = spt_threads_distance(entry->threads, problem->device);
        if (same_device && strcmp(entry->op, op) == 0 && strcmp(entry->precision, precision) == 0 &&
            isfinite(distance_of(entry, problem)) &&
            (threads < min_threads ||
             (threads == min_threads && distance_of(entry, problem) < least))) {
            min_threads = threads;
            least = distance_of(entry, problem);
            found = entry;
        }
        other = same_device || other == NULL ? entry : other;
    }
    if (other == NULL) {
        spt_set_error("it has no entry for this matrix");
    } else if (found == NULL) {
        say_what_differs(other, problem);
    }
    return found;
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
