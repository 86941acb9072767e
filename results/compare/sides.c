/* From the names of a request to the measurements on each side. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "results/compare/evidence.h"
#include "results/import.h"

typedef enum side_kind { IN_DATABASE, DATABASE_FILE, JSON_FILE } side_kind;

static side_kind kind_of(const char *name) {
    static const char magic[] = "SQLite format 3";
    struct stat file;
    if (name == NULL || stat(name, &file) != 0 || S_ISDIR(file.st_mode)) {
        return IN_DATABASE;
    }
    char start[sizeof magic] = "";
    FILE *stream = S_ISREG(file.st_mode) ? fopen(name, "re") : NULL; /* a pipe is read only once */
    if (stream != NULL) {
        (void)!fread(start, 1, sizeof start, stream);
        (void)fclose(stream);
    }
    return memcmp(start, magic, sizeof magic) == 0 ? DATABASE_FILE : JSON_FILE;
}

static spt_status open_side(const char *database, const char *name, const char *device,
                            spt_store **store, spt_measurement *found) {
    const side_kind kind = kind_of(name);
    if (kind == IN_DATABASE) {
        spt_status status = spt_store_open(store, database, SPT_STORE_EXISTING);
        status = status == SPT_OK ? spt_store_find(*store, name, device, found) : status;
        SPT_CHECK(status != SPT_ERROR_INVALID || name == NULL, status,
                  "'%s' is neither a file nor a run: %s", name, spt_last_error());
        return status;
    }
    int benchmarks = 0;
    const spt_import_request import = {.paths = &name, .path_count = 1, .label = name};
    SPT_TRY(kind == JSON_FILE ? spt_import_benchmarks(&import, NULL, store, &benchmarks)
                              : spt_store_open(store, name, SPT_STORE_EXISTING));
    SPT_TRY(spt_store_find(*store, NULL, device, found));
    if (kind == JSON_FILE) { /* which were made up just now */
        found->facts[SPT_FACT_RUN][0] = found->facts[SPT_FACT_STARTED][0] = '\0';
    }
    return SPT_OK;
}

static bool agree(const spt_measurement *a, const spt_measurement *b, spt_fact fact) {
    return strcmp(a->facts[fact], b->facts[fact]) == 0;
}

static bool is_unknown(const spt_measurement *m) {
    return strcmp(m->facts[SPT_FACT_DEVICE], SPT_UNKNOWN_DEVICE) == 0;
}

/* As a sentence has it. */
static const char *title_of(const spt_measurement *m, spt_fact fact) {
    switch (fact) {
    case SPT_FACT_THREADS:
        return "number of threads";
    case SPT_FACT_RUNTIME:
        return strcmp(m->facts[SPT_FACT_DEVICE_KIND], "cpu") == 0 ? "instruction set"
                                                                  : "toolkit's runtime";
    case SPT_FACT_VENDOR_LIBRARY:
        return "vendor's library";
    case SPT_FACT_BUILD_TYPE:
        return "build type";
    case SPT_FACT_PLUGINS:
        return "plug-ins";
    default:
        return spt_fact_names[fact];
    }
}

static spt_status check_circumstances(spt_comparison *c) {
    const spt_measurement *base = &c->base;
    const spt_measurement *candidate = &c->candidate;
    if (!agree(base, candidate, SPT_FACT_DEVICE)) {
        SPT_CHECK(c->request.any_hardware || is_unknown(base) || is_unknown(candidate),
                  SPT_ERROR_INVALID,
                  "the hardware differs: the baseline ran on %s, and the new run on %s; "
                  "--any-hardware compares them all the same",
                  base->facts[SPT_FACT_DEVICE], candidate->facts[SPT_FACT_DEVICE]);
        spt_note(c, "The hardware changed from %s to %s.", base->facts[SPT_FACT_DEVICE],
                 candidate->facts[SPT_FACT_DEVICE]);
    }
    for (int fact = SPT_FACT_THREADS; fact < SPT_FACTS; fact++) {
        if (!agree(base, candidate, (spt_fact)fact) && base->facts[fact][0] != '\0' &&
            candidate->facts[fact][0] != '\0') {
            spt_note(c, "The %s changed from %s to %s.", title_of(candidate, (spt_fact)fact),
                     base->facts[fact], candidate->facts[fact]);
        }
    }
    if (base->facts[SPT_FACT_RUN][0] != '\0' && agree(base, candidate, SPT_FACT_RUN)) {
        spt_note(c, "Both sides are the same run.");
    }
    if (!base->is_finished) {
        spt_note(c, "The baseline is unfinished.");
    }
    return SPT_OK;
}

static spt_status read_candidate(spt_comparison *c) {
    spt_evidence *e = c->evidence;
    SPT_TRY(spt_evidence_add(e, e->candidate_store, &c->candidate, c->request.quantity,
                             SPT_AGE_CANDIDATE));
    SPT_CHECK(e->count > 0, SPT_ERROR_INVALID, "the new run, %s, holds no cases",
              c->candidate.facts[SPT_FACT_RUN]);
    spt_evidence_sort(e);
    if (!c->candidate.is_finished) {
        spt_note(c, "The new run is unfinished; `bench --resume` completes it.");
    }
    return SPT_OK;
}

static spt_status read_pair(spt_comparison *c) {
    spt_evidence *e = c->evidence;
    SPT_TRY(open_side(c->request.database, c->request.base, c->candidate.facts[SPT_FACT_DEVICE],
                      &e->base_store, &c->base));
    e->by_name |= c->base.is_imported;
    c->baselines = 1;
    SPT_TRY(read_candidate(c));
    const int before = e->count;
    SPT_TRY(spt_evidence_add(e, e->base_store, &c->base, c->request.quantity, 1));
    SPT_CHECK(e->count > before, SPT_ERROR_INVALID, "the baseline, %s, holds no cases",
              c->request.base);
    return SPT_OK;
}

/* Leaves the measurements that may be history: finished before the candidate, on its hardware. */
static void sift(spt_comparison *c, spt_measurements *list) {
    const char *label = c->request.history_label;
    int first = 0;
    for (int at = 0; at < list->count; at++) {
        first = agree(&list->items[at], &c->candidate, SPT_FACT_RUN) ? at + 1 : first;
    }
    int kept = 0;
    int foreign = 0;
    for (int at = first; at < list->count; at++) {
        const spt_measurement *m = &list->items[at];
        if (!m->is_finished || (label != NULL && strcmp(m->facts[SPT_FACT_LABEL], label) != 0)) {
            continue;
        }
        if (c->request.any_hardware || agree(m, &c->candidate, SPT_FACT_DEVICE)) {
            c->evidence->by_name |= m->is_imported;
            list->items[kept++] = *m;
        } else {
            foreign++;
        }
    }
    list->count = kept;
    if (foreign > 0) {
        spt_note(c, "Earlier runs on other hardware were left out (%d); see --any-hardware.",
                 foreign);
    }
}

/* A mistyped label would make every run a first run, which passes. */
static void note_first_run(spt_comparison *c) {
    spt_store *store = c->evidence->base_store;
    const char *label = c->request.history_label;
    spt_note(c, "No history: %s has no earlier run of these cases, so this is a first run.",
             c->request.database);
    if (store != NULL && label != NULL) {
        const spt_hint hint = spt_store_label_hint(store, label);
        spt_note(c, "Only runs with the label '%s' count%s", label,
                 hint.text[0] != '\0' ? hint.text : ".");
    }
}

static spt_status read_history(spt_comparison *c, spt_measurements *list) {
    spt_evidence *e = c->evidence;
    struct stat file;
    if (stat(c->request.database, &file) == 0) {
        SPT_TRY(spt_store_open(&e->base_store, c->request.database, SPT_STORE_EXISTING));
        SPT_TRY(spt_store_measurements(e->base_store, NULL, list));
    }
    sift(c, list);
    SPT_TRY(read_candidate(c));
    const int sorted = e->count;
    for (int at = 0; at < list->count && c->baselines < c->request.history; at++) {
        const spt_measurement *m = &list->items[at];
        const int before = e->count;
        SPT_TRY(spt_evidence_add(e, e->base_store, m, c->request.quantity, c->baselines + 1));
        if (!spt_evidence_overlaps(e, sorted, before)) { /* another suite in the same database */
            spt_evidence_cut(e, before);
            continue;
        }
        if (c->baselines++ == 0) {
            c->base = *m;
        }
        if (m->is_accepted) {
            spt_note(c, "History starts at run %s, which was accepted.", m->facts[SPT_FACT_RUN]);
            break;
        }
    }
    if (c->baselines == 0) {
        note_first_run(c);
    }
    return SPT_OK;
}

spt_status spt_gather_evidence(spt_comparison *comparison) {
    const spt_compare_request *request = &comparison->request;
    spt_evidence *e = comparison->evidence;
    e->candidate_is_json = kind_of(request->candidate) == JSON_FILE;
    SPT_TRY(open_side(request->database, request->candidate, NULL, &e->candidate_store,
                      &comparison->candidate));
    e->by_name = comparison->candidate.is_imported;
    spt_measurements history = {NULL, 0};
    const spt_status status =
        request->base != NULL ? read_pair(comparison) : read_history(comparison, &history);
    free(history.items);
    SPT_TRY(status);
    spt_evidence_sort(e);
    return comparison->baselines > 0 ? check_circumstances(comparison) : SPT_OK;
}
