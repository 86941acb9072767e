#include "results/compare.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "results/compare/globs.h"

const char *const spt_change_names[SPT_CHANGES] = {
    "wrong",    "newly failed", "newly skipped", "missing", "slower", "undecided",
    "noisy",    "cleared",      "still failed",  "muted",   "faster", "new",
    "untested", "control",      "still skipped", "same"};

void spt_note(spt_comparison *comparison, const char *format, ...) {
    if (comparison->note_count < SPT_MOST_NOTES) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(comparison->notes[comparison->note_count++], SPT_NOTE_BYTES, format,
                        arguments);
        va_end(arguments);
    }
}

static double size_of(const spt_finding *f) { return isnan(f->ratio) ? 0 : fabs(log(f->ratio)); }

static int worst_first(const void *a, const void *b) {
    const spt_finding *x = a;
    const spt_finding *y = b;
    int order = (int)x->change - (int)y->change;
    order = order != 0 ? order : (size_of(x) < size_of(y)) - (size_of(x) > size_of(y));
    return order != 0 ? order : strcmp(x->about.name, y->about.name);
}

static int by_kind(const void *a, const void *b) {
    return strverscmp(((const spt_kind_mean *)a)->kind, ((const spt_kind_mean *)b)->kind);
}

static spt_status count_in_kind(spt_comparison *c, const spt_finding *f) {
    const char *arguments = f->about.op_args;
    const bool is_plain =
        arguments[0] == '\0' || strncmp(arguments, "length=", strlen("length=")) == 0;
    spt_kind_mean key = {.geomean = 1};
    (void)snprintf(key.kind, sizeof key.kind, is_plain ? "%s" : "%s:%s", f->about.op, arguments);
    int at = 0;
    while (at < c->kind_count && by_kind(&c->kinds[at], &key) != 0) {
        at++;
    }
    if (at == c->kind_count) {
        spt_kind_mean *grown = reallocarray(c->kinds, (size_t)at + 1, sizeof *grown);
        SPT_CHECK(grown != NULL, SPT_ERROR_MEMORY, "out of host memory for the cases");
        c->kinds = grown;
        c->kinds[c->kind_count++] = key;
    }
    spt_kind_mean *mean = &c->kinds[at];
    mean->geomean = exp((mean->common * log(mean->geomean) + log(f->ratio)) / (mean->common + 1));
    mean->common++;
    return SPT_OK;
}

static spt_status conclude(spt_comparison *c) {
    SPT_TRY(spt_judge(c));
    qsort(c->findings, (size_t)c->finding_count, sizeof *c->findings, worst_first);
    memset(c->counts, 0, sizeof c->counts);
    c->common = c->kind_count = 0;
    double logs = 0;
    for (const spt_finding *f = c->findings; f < c->findings + c->finding_count; f++) {
        c->counts[f->change]++;
        if (!isnan(f->ratio) && f->change != SPT_CHANGE_MUTED) {
            logs += log(f->ratio);
            c->common++;
            SPT_TRY(count_in_kind(c, f));
        }
    }
    if (c->kind_count > 1) {
        qsort(c->kinds, (size_t)c->kind_count, sizeof *c->kinds, by_kind);
    }
    c->geomean = c->common > 0 ? exp(logs / c->common) : NAN;
    c->conclusion = c->findings->change <= SPT_CHANGE_SLOWER      ? SPT_REGRESSED
                    : c->findings->change == SPT_CHANGE_UNDECIDED ? SPT_UNDECIDED
                                                                  : SPT_PASSED;
    return SPT_OK;
}

static void note_disturbances(spt_comparison *c) {
    for (int at = 0; at < c->evidence->count; at++) {
        const spt_observation *o = &c->evidence->observations[at];
        if (o->reading.is_disturbed && o->age == SPT_AGE_CANDIDATE) {
            spt_note(c, "The device was throttled or shared during the new run.");
            return;
        }
    }
}

/* Muting a case that these runs lack is no mistake, so only a near miss is noted. */
static void note_mistyped_mutes(spt_comparison *c) {
    for (int at = 0; at < c->request.mutes.count; at++) {
        const char *glob = c->request.mutes.patterns[at];
        const spt_hint hint = spt_glob_hint(c->evidence, glob);
        if (hint.text[0] != '\0') {
            spt_note(c, "--mute '%s' matches no case%s", glob, hint.text);
        }
    }
}

static bool is_slower_than_one_process(const spt_comparison *c) {
    return c->counts[SPT_CHANGE_SLOWER] > 0 && c->request.quantity != SPT_QUANTITY_BYTES &&
           c->baselines == 1 && c->base.runs == 1;
}

/* Measuring NEW again is no cure, since it may be the baseline's process that was lucky. */
static spt_status conclude_with_caution(spt_comparison *c) {
    SPT_TRY(conclude(c));
    if (is_slower_than_one_process(c)) {
        spt_note(c, "One process cannot tell an erratic case from a slowdown: measure both sides "
                    "with `bench --repeat 3` (or `import` three files), or use --history.");
    }
    return SPT_OK;
}

spt_status spt_compare(spt_comparison *comparison, const spt_compare_request *request) {
    *comparison = (spt_comparison){.request = *request};
    comparison->evidence = calloc(1, sizeof *comparison->evidence);
    SPT_CHECK(comparison->evidence != NULL, SPT_ERROR_MEMORY, "out of host memory");
    SPT_TRY(spt_gather_evidence(comparison));
    SPT_CHECK(request->quantity == SPT_QUANTITY_WARM ||
                  !(comparison->candidate.is_imported || comparison->base.is_imported),
              SPT_ERROR_INVALID,
              "Google Benchmark's runs have one time, which counts as warm; leave out --metric %s",
              spt_quantity_names[request->quantity]);
    note_disturbances(comparison);
    note_mistyped_mutes(comparison);
    return conclude_with_caution(comparison);
}

bool spt_is_suspect(const spt_finding *finding) {
    return finding->change >= SPT_CHANGE_SLOWER && finding->change <= SPT_CHANGE_NOISY;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A sweep measures every variant on every matrix. Only the suspects' observations are kept. */
static spt_status keep_suspects(spt_comparison *c, int first) {
    spt_evidence *e = c->evidence;
    const char **suspects = calloc((size_t)c->finding_count, sizeof *suspects);
    SPT_CHECK(suspects != NULL, SPT_ERROR_MEMORY, "out of host memory for the suspects");
    size_t count = 0;
    for (const spt_finding *f = c->findings; f < c->findings + c->finding_count; f++) {
        if (spt_is_suspect(f)) {
            suspects[count++] = e->by_name ? f->about.name : f->about.identity;
        }
    }
    qsort(suspects, count, sizeof *suspects, by_text);
    for (int at = first; at < e->count; at++) {
        const spt_observation o = e->observations[at];
        if (bsearch(&o.key, suspects, count, sizeof *suspects, by_text) != NULL) {
            e->observations[at] = e->observations[first];
            e->observations[first++] = o;
        }
    }
    free(suspects);
    spt_evidence_cut(e, first);
    return SPT_OK;
}

static spt_status add_remeasured(spt_comparison *c, spt_store *store) {
    const int before = c->evidence->count;
    spt_measurement again;
    SPT_TRY(spt_store_find(store, NULL, NULL, &again));
    static const spt_fact same[] = {SPT_FACT_DEVICE, SPT_FACT_THREADS};
    for (int at = 0; at < SPT_COUNT(same); at++) {
        SPT_CHECK(strcmp(again.facts[same[at]], c->candidate.facts[same[at]]) == 0,
                  SPT_ERROR_INVALID, "cannot measure again with %s %s: the new run had %s",
                  spt_fact_names[same[at]], again.facts[same[at]], c->candidate.facts[same[at]]);
    }
    SPT_TRY(spt_evidence_add(c->evidence, store, &again, c->request.quantity, SPT_AGE_REMEASURED));
    SPT_TRY(keep_suspects(c, before));
    spt_note(c, "Suspects were measured again, in %d process%s, and are judged by those times.",
             again.runs, again.runs == 1 ? "" : "es");
    return SPT_OK;
}

spt_status spt_compare_again(spt_comparison *comparison, const char *database) {
    spt_store *store = NULL;
    SPT_TRY(spt_store_open(&store, database, SPT_STORE_EXISTING));
    if (is_slower_than_one_process(comparison)) {
        comparison->note_count--; /* the caution, which the new findings may not need */
    }
    const spt_status status = add_remeasured(comparison, store);
    spt_store_close(store);
    SPT_TRY(status);
    spt_evidence_sort(comparison->evidence);
    return conclude_with_caution(comparison);
}

spt_status spt_compare_accept(spt_comparison *comparison) {
    SPT_CHECK(!comparison->evidence->candidate_is_json, SPT_ERROR_INVALID,
              "%s: only a run in a database can be accepted; import it first",
              comparison->request.candidate);
    SPT_CHECK(comparison->candidate.is_finished, SPT_ERROR_INVALID,
              "an unfinished run cannot be accepted; `bench --resume` completes it");
    if (comparison->counts[SPT_CHANGE_WRONG] > 0) {
        spt_note(comparison, "A run with wrong results is not accepted; mend or mute them.");
        return SPT_OK;
    }
    SPT_TRY(spt_store_accept(comparison->evidence->candidate_store, &comparison->candidate));
    comparison->conclusion = SPT_ACCEPTED;
    return SPT_OK;
}

void spt_comparison_free(spt_comparison *comparison) {
    spt_evidence *e = comparison->evidence;
    if (e != NULL) {
        spt_evidence_cut(e, 0);
        free(e->observations);
        spt_store_close(e->candidate_store);
        spt_store_close(e->base_store);
    }
    free(e);
    free(comparison->findings);
    free(comparison->kinds);
    comparison->evidence = NULL;
    comparison->findings = NULL;
}
