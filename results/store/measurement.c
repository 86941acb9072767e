#include "results/store/measurement.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "results/store/sql.h"

const char *const spt_fact_names[SPT_FACTS] = {
    "run",         "label",          "commit_id",     "started",    "device",
    "device_kind", "build_id",       "matrix_values", "threads",    "driver",
    "runtime",     "vendor_library", "compiler",      "build_type", "plugins"};

const char *const spt_quantity_names[SPT_QUANTITIES] = {"loop", "warm",       "stream",
                                                        "cold", "conversion", "bytes"};

spt_status spt_quantity_parse(const char *name, spt_quantity *quantity) {
    for (int at = 0; at < SPT_QUANTITIES; at++) {
        if (strcmp(name, spt_quantity_names[at]) == 0) {
            *quantity = (spt_quantity)at;
            return SPT_OK;
        }
    }
    return SPT_FAIL(SPT_ERROR_INVALID,
                    "unknown metric '%s'; use loop, warm, stream, cold, conversion or bytes", name);
}

static spt_status add_measurement(void *argument, sqlite3_stmt *row) {
    spt_measurements *list = argument;
    spt_measurement *items = realloc(list->items, ((size_t)list->count + 1) * sizeof *items);
    SPT_CHECK(items != NULL, SPT_ERROR_MEMORY, "out of host memory for the list of runs");
    list->items = items;
    spt_measurement *m = &items[list->count++];
    *m = (spt_measurement){.id = sqlite3_column_int64(row, SPT_FACTS),
                           .runs = sqlite3_column_int(row, SPT_FACTS + 1),
                           .samples = sqlite3_column_int(row, SPT_FACTS + 2),
                           .is_finished = sqlite3_column_int(row, SPT_FACTS + 3) != 0,
                           .is_accepted = sqlite3_column_int(row, SPT_FACTS + 4) != 0};
    for (int fact = 0; fact < SPT_FACTS; fact++) {
        (void)snprintf(m->facts[fact], sizeof m->facts[fact], "%s", spt_sql_text(row, fact));
    }
    m->is_imported = strcmp(m->facts[SPT_FACT_DEVICE_KIND], SPT_IMPORTED) == 0;
    for (const char *at = spt_sql_text(row, SPT_FACTS + 5); *at != '\0'; at++) {
        m->command = spt_mix(m->command + (unsigned char)*at);
    }
    return SPT_OK;
}

spt_status spt_store_measurements(spt_store *store, const char *name, spt_measurements *found) {
    *found = (spt_measurements){NULL, 0};
    return spt_sql_each(
        store,
        SPT_WITH_MEMBERS
        ", fitted AS (SELECT head, count(*) AS runs,"
        "  min(shards = (SELECT count(finished) FROM part WHERE run = member.id)) AS is_finished,"
        "  max(CASE WHEN ?1 IS NULL OR ?1 IN (label, uid) THEN 3 WHEN ?1 = commit_id THEN 2"
        "    WHEN length(?1) >= 4 AND (instr(uid, ?1) = 1 OR instr(commit_id, ?1) = 1)"
        "      OR length(commit_id) >= 7 AND instr(?1, commit_id) = 1 THEN 1 END) AS fit"
        "  FROM member GROUP BY head)"
        " SELECT uid, label, commit_id, started, device, device_kind, build_id, matrix_values,"
        "  threads, driver, runtime, vendor_library, compiler, build_type, plugins,"
        "  id, runs, samples, is_finished, accepted IS NOT NULL,"
        "  (SELECT min(command) FROM part WHERE run = head AND instr(command, '--threads'))"
        " FROM fitted JOIN run ON id = head WHERE fit = (SELECT max(fit) FROM fitted)"
        " ORDER BY started DESC, id DESC",
        SPT_CELLS(sql_if(name != NULL, sql_text(name))), add_measurement, found);
}

typedef struct nearest_label {
    const char *typed;
    spt_hint hint;
    int distance;
} nearest_label;

static spt_status consider_label(void *argument, sqlite3_stmt *row) {
    nearest_label *nearest = argument;
    spt_guess guess = {.typed = nearest->typed}; /* its name lasts only as long as the row */
    spt_consider(&guess, spt_sql_text(row, 0));
    if (guess.best != NULL && guess.distance < nearest->distance) {
        nearest->hint = spt_hint_of(&guess);
        nearest->distance = guess.distance;
    }
    return SPT_OK;
}

spt_hint spt_store_label_hint(spt_store *store, const char *typed) {
    nearest_label nearest = {.typed = typed, .distance = INT32_MAX};
    (void)spt_sql_each(store,
                       "SELECT label FROM run WHERE label != ''"
                       " AND NOT EXISTS (SELECT * FROM run WHERE label = ?)"
                       " GROUP BY label ORDER BY max(started) DESC",
                       SPT_CELLS(sql_text(typed)), consider_label, &nearest);
    return nearest.hint;
}

spt_status spt_store_find(spt_store *store, const char *name, spt_measurements *found) {
    SPT_TRY(spt_store_measurements(store, name, found));
    SPT_CHECK(found->count > 0 || name != NULL, SPT_ERROR_INVALID, "%s: holds no runs",
              store->path);
    SPT_CHECK(found->count > 0, SPT_ERROR_INVALID,
              "%s: no run has the label, id or commit '%s'; the view `runs` lists them%s",
              store->path, name, spt_store_label_hint(store, name).text);
    return SPT_OK;
}

void spt_keep_thread_counts(spt_measurements *list, bool of_one_command) {
    static const spt_fact shared[] = {SPT_FACT_LABEL, SPT_FACT_COMMIT, SPT_FACT_BUILD_ID,
                                      SPT_FACT_DEVICE, SPT_FACT_VALUES};
    spt_measurement *items = list->items;
    int kept = 1;
    for (const spt_measurement *m = items + 1; m < items + list->count; m++) {
        bool belongs = strcmp(m->facts[SPT_FACT_DEVICE_KIND], "cpu") == 0 &&
                       (!of_one_command || (m->command != 0 && m->command == items->command));
        for (int at = 0; at < SPT_COUNT(shared); at++) {
            belongs &= strcmp(m->facts[shared[at]], items->facts[shared[at]]) == 0;
        }
        for (int at = 0; at < kept; at++) {
            belongs &= strcmp(m->facts[SPT_FACT_THREADS], items[at].facts[SPT_FACT_THREADS]) != 0;
        }
        if (belongs) {
            items[kept++] = *m;
        }
    }
    list->count = kept;
    for (spt_measurement *m = items; m < items + kept && kept > 1; m++) {
        (void)snprintf(m->suffix, sizeof m->suffix, "/threads:%.20s", m->facts[SPT_FACT_THREADS]);
    }
}

spt_status spt_store_command_has(spt_store *store, const spt_measurement *measurement,
                                 const char *text, bool *has) {
    int64_t count = 0;
    SPT_TRY(spt_sql_integer(store, "SELECT count(*) FROM part WHERE run = ? AND instr(command, ?)",
                            SPT_CELLS(sql_integer(measurement->id), sql_text(text)), &count));
    *has = count > 0;
    return SPT_OK;
}

spt_status spt_store_accept(spt_store *store, const spt_measurement *measurement) {
    return spt_sql_run(store,
                       SPT_WITH_MEMBERS "UPDATE run SET accepted = " SPT_NOW
                                        " WHERE id IN (SELECT id FROM member WHERE head = ?)",
                       SPT_CELLS(sql_integer(measurement->id)));
}

typedef struct reading_walk {
    spt_reading_visitor visit;
    void *visitor;
    const char *suffix;
    spt_quantity quantity;
} reading_walk;

static spt_status visit_reading(void *argument, sqlite3_stmt *row) {
    enum { VALUE = 10 }; /* the column with the samples, or with one number */
    const reading_walk *walk = argument;
    const int type = sqlite3_column_type(row, VALUE);
    const char *floats = type == SQLITE_BLOB ? sqlite3_column_blob(row, VALUE) : NULL;
    const int count = type == SQLITE_BLOB ? sqlite3_column_bytes(row, VALUE) / (int)sizeof(float)
                                          : type != SQLITE_NULL;
    double *samples = calloc((size_t)count + 1, sizeof *samples);
    SPT_CHECK(samples != NULL, SPT_ERROR_MEMORY, "out of host memory for %d samples", count);
    for (int at = 0; at < count; at++) {
        float sample = 0;
        if (floats != NULL) {
            memcpy(&sample, floats + at * sizeof sample, sizeof sample);
        }
        samples[at] = floats != NULL ? sample : sqlite3_column_double(row, VALUE);
    }
    const spt_reading reading = {.name = spt_sql_text(row, 0),
                                 .identity = spt_sql_text(row, 1),
                                 .source = spt_sql_text(row, 2),
                                 .op = spt_sql_text(row, 3),
                                 .op_args = spt_sql_text(row, VALUE + 1),
                                 .precision = spt_sql_text(row, 4),
                                 .variant = spt_sql_text(row, 5),
                                 .reason = spt_sql_text(row, 6),
                                 .suffix = walk->suffix,
                                 .disturbance = spt_sql_text(row, 7),
                                 .process = sqlite3_column_int(row, 8),
                                 .quantity = sqlite3_column_int(row, VALUE + 2) ? SPT_QUANTITY_WARM
                                                                                : walk->quantity,
                                 .outcome = (spt_outcome)sqlite3_column_int(row, 9),
                                 .samples = samples,
                                 .count = count};
    const spt_status status = walk->visit(walk->visitor, &reading);
    free(samples);
    return status;
}

spt_status spt_store_readings(spt_store *store, const spt_measurement *measurement,
                              spt_quantity quantity, spt_reading_visitor visit, void *visitor) {
    return spt_sql_each(
        store,
        SPT_WITH_MEMBERS
        /* Matrices that share a name get the start of their id. */
        ", named AS (SELECT p.*, m.hash, p.name || iif(min(m.hash) OVER same < max(m.hash) OVER"
        "    same, '#' || substr(m.hash, 1, 8), '') AS title,"
        "    dense_rank() OVER (ORDER BY p.run) - 1 AS process,"
        /* An operation that never has a loop time goes by its warm one. Those named here are
         * the only ones that may lack it for another reason: they are older than version 3. */
        "    ?2 = 'loop' AND op NOT IN ('spmv', 'spmm', '" SPT_IMPORTED "') AND NOT max(EXISTS ("
        "      SELECT * FROM timing WHERE problem = p.id AND loop_samples NOT NULL))"
        "      OVER (PARTITION BY op) AS goes_by_warm"
        "  FROM problem p LEFT JOIN matrix m ON m.id = p.matrix"
        "  WHERE p.run IN (SELECT id FROM member WHERE head = ?1)"
        "  WINDOW same AS (PARTITION BY p.name))"
        ", cases AS (SELECT p.*, t.*, v.name AS variant_name, iif(op = '" SPT_IMPORTED "', '',"
        "    '/' || op || iif(op_args = '', '', ':' || op_args) || '/' || precision || '/'"
        "    || v.name) || ?7 AS rest"
        "  FROM named p JOIN timing t ON t.problem = p.id JOIN variant v ON v.id = t.variant)"
        " SELECT title || rest, ifnull(hash, title) || rest, source, op, precision, variant_name,"
        "  reason, iif(?2 = 'bytes', NULL, disturbance), process,"
        "  CASE status WHEN 'ok' THEN ?3 WHEN 'skipped' THEN ?4 WHEN 'wrong' THEN ?5 ELSE ?6 END,"
        "  CASE WHEN status = 'ok' THEN CASE iif(goes_by_warm, 'warm', ?2)"
        "    WHEN 'loop' THEN loop_samples WHEN 'warm' THEN warm_samples"
        "    WHEN 'stream' THEN stream_samples WHEN 'cold' THEN cold_samples"
        "    WHEN 'conversion' THEN convert_us ELSE bytes END END, op_args, goes_by_warm"
        " FROM cases ORDER BY 1, run",
        SPT_CELLS(sql_integer(measurement->id), sql_text(spt_quantity_names[quantity]),
                  sql_integer(SPT_CASE_OK), sql_integer(SPT_CASE_SKIPPED),
                  sql_integer(SPT_CASE_WRONG), sql_integer(SPT_CASE_FAILED),
                  sql_text(measurement->suffix)),
        visit_reading, &(reading_walk){visit, visitor, measurement->suffix, quantity});
}
