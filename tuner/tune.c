#include "tuner/tune.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/axes.h"
#include "kernels/operations/solve.h"
#include "tuner/medians.h"
#include "tuner/picks.h"

/* The profile's last entry is the open one: it has its key, and `contenders` are its timings. */
typedef struct gathering {
    spt_profile *profile;
    spt_contender *contenders;
    int count;
    int capacity;
    spt_medians medians;
    spt_disturbed *disturbed;
    bool is_disturbed; /* the open entry */
} gathering;

static int by_warm_time(const void *a, const void *b) {
    const double longer = ((const spt_candidate *)a)->warm_us - ((const spt_candidate *)b)->warm_us;
    return (longer > 0) - (longer < 0);
}

static spt_status close_entry(gathering *g) {
    if (g->count == 0) {
        return SPT_OK;
    }
    spt_candidate picks[SPT_MAX_CANDIDATES];
    const int count = spt_pick_candidates(g->contenders, g->count, picks);
    spt_profile_entry *entry = &g->profile->entries[g->profile->count - 1];
    if (strcmp(entry->op, SPT_SOLVE->name) == 0) { /* whose warm time has the set-up in it */
        qsort(picks, (size_t)count, sizeof *picks, by_warm_time);
    }
    g->count = 0;
    g->disturbed->entries += g->is_disturbed;
    g->is_disturbed = false;
    return spt_profile_set_candidates(entry, picks, count);
}

static spt_status open_entry(gathering *g, const spt_timing *timing) {
    spt_profile_entry key = {.device = timing->device,
                             .threads = timing->cpu_threads,
                             .by_loop = timing->by_loop,
                             .op = timing->op,
                             .op_args = timing->op_args,
                             .precision = timing->precision,
                             .matrix = timing->matrix};
    SPT_TRY(spt_fingerprint_parse(timing->fingerprint, &key.fingerprint));
    if (g->count > 0) {
        const spt_profile_entry *open = &g->profile->entries[g->profile->count - 1];
        if (spt_same_setting(open, &key) &&
            spt_fingerprints_equal(open->fingerprint, key.fingerprint)) {
            return SPT_OK;
        }
    }
    SPT_TRY(close_entry(g));
    return spt_profile_add(g->profile, &key);
}

/* Those that only its descriptor tells. */
static unsigned described_traits(const spt_timing *timing) {
    const spt_device_kind device = strcmp(timing->device_kind, "cuda") == 0 ? SPT_CUDA : SPT_CPU;
    const spt_operation *op = NULL;
    spt_variant variant;
    if (spt_operation_parse(timing->op, &op) != SPT_OK ||
        !spt_variant_describe(timing->variant.name, device, op, &variant)) {
        return SPT_TRAIT_ANY_VALUES;
    }
    return ((variant.kernel->flags & SPT_KERNEL_KEEPS_CSR) != 0 ? SPT_TRAIT_PLAIN_CSR : 0) |
           (spt_rests_on_values(&variant) ? 0 : SPT_TRAIT_ANY_VALUES);
}

static spt_contender contender_of(const spt_timing *timing) {
    const spt_variant_record *variant = &timing->variant;
    spt_contender contender = {.candidate = {.product_us = timing->ranking_us,
                                             .warm_us = timing->warm_us,
                                             .convert_us = timing->convert_us,
                                             .bytes = timing->bytes},
                               .traits = (variant->is_vendor ? 0 : SPT_TRAIT_OWN) |
                                         (variant->plugin == NULL ? SPT_TRAIT_BUILT_IN : 0) |
                                         (variant->is_deterministic ? SPT_TRAIT_DETERMINISTIC : 0) |
                                         described_traits(timing)};
    (void)snprintf(contender.candidate.name.text, SPT_VARIANT_NAME_BYTES, "%s", variant->name);
    return contender;
}

static bool is_time(double us) { return isfinite(us) && us >= 0; }

static spt_status gather(void *visitor, const spt_timing *timing) {
    gathering *g = visitor;
    const bool ok = strcmp(timing->status, "ok") == 0;
    if (!timing->variant.is_selectable ||
        (ok && (!is_time(timing->ranking_us) || !is_time(timing->warm_us) ||
                !is_time(timing->convert_us)))) {
        return SPT_OK;
    }
    SPT_TRY(spt_medians_add(&g->medians, timing));
    if (!ok) {
        return SPT_OK;
    }
    SPT_TRY(open_entry(g, timing));
    if (timing->disturbance[0] != '\0') {
        g->is_disturbed = true;
        (void)snprintf(g->disturbed->example, sizeof g->disturbed->example, "on %.100s, %.200s",
                       timing->matrix, timing->disturbance);
    }
    if (g->count == g->capacity) {
        const int capacity = 2 * g->capacity + 16;
        spt_contender *grown = realloc(g->contenders, (size_t)capacity * sizeof *grown);
        SPT_CHECK(grown != NULL, SPT_ERROR_MEMORY, "out of host memory while tuning");
        g->contenders = grown;
        g->capacity = capacity;
    }
    g->contenders[g->count++] = contender_of(timing);
    return SPT_OK;
}

static spt_status fill(const spt_tuning *tuning, spt_profile *profile, json_t **table) {
    spt_store *store = NULL;
    SPT_TRY(spt_store_open(&store, tuning->database, SPT_STORE_EXISTING));
    gathering g = {
        .profile = profile, .medians = spt_medians_start(), .disturbed = tuning->disturbed};
    spt_status status = spt_store_newest(store, tuning->runs, tuning->run_count, gather, &g);
    if (status == SPT_OK) {
        status = close_entry(&g);
    }
    *table = g.medians.table;
    free(g.contenders);
    spt_store_close(store);
    SPT_TRY(status);
    SPT_CHECK(profile->count > 0, SPT_ERROR_INVALID,
              "%s: no results of a selectable variant%s, so %s was not written; run "
              "`sparsetune bench` first",
              tuning->database, tuning->run_count > 0 ? " in those runs" : "", tuning->out);
    return SPT_OK;
}

static spt_status check_files(const spt_tuning *tuning) {
    const char *input = tuning->medians != NULL ? tuning->medians : tuning->database;
    const char *table = tuning->save_medians;
    SPT_CHECK(!spt_is_same_file(input, tuning->out), SPT_ERROR_INVALID,
              "%s is the %s; the profile needs a file of its own", tuning->out,
              tuning->medians != NULL ? "table of medians" : "database");
    SPT_CHECK(
        table == NULL || !(spt_is_same_file(table, input) || spt_is_same_file(table, tuning->out) ||
                           strcmp(table, tuning->out) == 0),
        SPT_ERROR_INVALID, "%s is in use; the table of medians needs a file of its own", table);
    return spt_profile_check_target(tuning->out);
}

static spt_status tune(const spt_tuning *tuning, spt_profile *profile, json_t **table) {
    SPT_TRY(check_files(tuning));
    SPT_TRY(tuning->medians != NULL ? spt_medians_read(tuning->medians, table)
                                    : fill(tuning, profile, table));
    if (tuning->save_medians != NULL) {
        SPT_TRY(spt_medians_write(tuning->save_medians, *table));
    }
    SPT_TRY(spt_train(tuning->trainer, *table, profile, tuning->notes));
    SPT_CHECK(profile->count + profile->models.count > 0, SPT_ERROR_INVALID,
              "%s gave no model, so %s was not written", tuning->medians, tuning->out);
    int kept = 0;
    SPT_TRY(spt_profile_write(profile, tuning->out, &kept));
    if (kept > 0) {
        (void)fprintf(tuning->notes, "Kept %d saved %s of %s\n", kept,
                      kept == 1 ? "entry" : "entries", tuning->out);
    }
    return SPT_OK;
}

spt_status spt_tune(const spt_tuning *tuning, spt_profile **profile) {
    SPT_TRY(spt_profile_create(profile));
    json_t *table = NULL;
    const spt_status status = tune(tuning, *profile, &table);
    json_decref(table);
    if (status != SPT_OK) {
        spt_profile_destroy(*profile);
        *profile = NULL;
    }
    return status;
}

spt_tuned_group spt_tuned_group_at(const spt_profile *profile, int first) {
    const spt_profile_entry *entries = &profile->entries[first];
    spt_tuned_group group = {.count = 0};
    while (first + group.count < profile->count &&
           spt_same_setting(entries, &entries[group.count])) {
        group.count++;
    }
    for (int at = 0; at < group.count; at++) {
        const char *winner = entries[at].candidates[0].name.text;
        int wins = 0;
        group.by_loop += entries[at].by_loop;
        for (int other = at; other < group.count; other++) {
            wins += strcmp(entries[other].candidates[0].name.text, winner) == 0;
        }
        if (wins > group.wins) {
            group.favourite = winner;
            group.wins = wins;
        }
    }
    return group;
}
