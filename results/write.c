#include "results/write.h"

#include <math.h>
#include <stdio.h>

#include "results/sql.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "samples are stored little-endian");

#define NEW_UID "lower(hex(randomblob(8)))"
#define NOW "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"

static const char *const outcome_names[] = {[SPT_CASE_OK] = "ok",
                                            [SPT_CASE_SKIPPED] = "skipped",
                                            [SPT_CASE_WRONG] = "wrong",
                                            [SPT_CASE_FAILED] = "failed"};

static const char *const role_names[SPT_ROLES] = {"own", "vendor_best", "vendor_default"};

static spt_status insert_run(spt_store *store, const spt_run_record *run, spt_part *part) {
    const spt_device *device = run->device;
    SPT_TRY(spt_sql_integer(
        store,
        "INSERT INTO run (uid, started, label, commit_id, job, shards, repetition, samples,"
        "  stops_early, device, device_kind, threads, cache_bytes, memory_bytes, driver, runtime,"
        "  vendor_library, version, compiler, build_type, build_id)"
        " VALUES (" NEW_UID ", " NOW ", ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " RETURNING id",
        SPT_CELLS(sql_text(run->label != NULL ? run->label : ""), sql_any_text(run->commit),
                  sql_text(run->job), sql_integer(run->shards), sql_integer(run->repetition),
                  sql_integer(run->samples), sql_integer(run->stops_early), sql_text(device->model),
                  sql_text(spt_device_kind_name(device->kind)), sql_integer(device->processors),
                  sql_integer(device->cache_bytes), sql_integer(device->memory_bytes),
                  sql_any_text(device->driver), sql_any_text(device->runtime),
                  sql_any_text(run->vendor_library), sql_any_text(run->version),
                  sql_any_text(run->compiler), sql_any_text(run->build_type),
                  sql_any_text(run->build_id)),
        &part->run));
    return spt_sql_integer(store,
                           "INSERT INTO part (uid, started, run, shard, host, command, read_gbps)"
                           " VALUES (" NEW_UID ", " NOW ", ?, ?, ?, ?, ?) RETURNING id",
                           SPT_CELLS(sql_integer(part->run), sql_integer(run->shard),
                                     sql_any_text(run->host), sql_any_text(run->command),
                                     sql_if(run->read_gbps > 0, sql_real(run->read_gbps))),
                           &part->id);
}

spt_status spt_store_start_run(spt_store *store, const spt_run_record *run, spt_part *part) {
    SPT_TRY(spt_sql_begin(store));
    return spt_sql_end(store, insert_run(store, run, part));
}

typedef struct resumption {
    const spt_store *store;
    const spt_run_record *run;
    spt_part *part;
} resumption;

static spt_status take_up(void *argument, sqlite3_stmt *row) {
    const resumption *r = argument;
    const char *path = r->store->path;
    const char *uid = spt_sql_text(row, 2);
    SPT_CHECK(sqlite3_column_int(row, 3), SPT_ERROR_INVALID,
              "%s: cannot resume run %s with other settings or shards; it began as: %s", path, uid,
              spt_sql_text(row, 4));
    SPT_CHECK(sqlite3_column_int(row, 5), SPT_ERROR_INVALID,
              "%s: cannot resume run %s on another device: it ran on %s (%d wide), and this is %s "
              "(%d wide); leave out --resume to start a new run",
              path, uid, spt_sql_text(row, 6), sqlite3_column_int(row, 7), r->run->device->model,
              r->run->device->processors);
    SPT_CHECK(sqlite3_column_int(row, 8), SPT_ERROR_INVALID,
              "%s: cannot resume run %s with another build of sparsetune or of the vendor's "
              "library; leave out --resume to start a new run",
              path, uid);
    *r->part = (spt_part){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    return SPT_OK;
}

static spt_status find_or_insert_run(spt_store *store, const spt_run_record *run, spt_part *part) {
    resumption r = {store, run, part};
    *part = (spt_part){0, 0};
    /* Other matrices may join a whole run, but would move the borders between shards. */
    SPT_TRY(spt_sql_each(
        store,
        "SELECT p.id, r.id, r.uid,"
        "  r.shards = ?3 AND (r.job = ?1 OR ?3 = 1 AND substr(r.job, 1, ?2) = substr(?1, 1, ?2))"
        "    AS same_settings, p.command,"
        "  r.device = ?4 AND r.threads = ?5 AS same_device, r.device, r.threads,"
        "  r.build_id IS ?6 AND r.vendor_library IS ?7 AS same_build"
        " FROM part p JOIN run r ON r.id = p.run"
        " WHERE r.label = ?8 AND p.shard = ?9 AND r.repetition = ?10"
        "  AND (same_settings OR p.finished IS NULL)"
        " ORDER BY same_settings DESC, r.job = ?1 DESC, same_device DESC, p.started DESC, p.id DESC"
        " LIMIT 1",
        SPT_CELLS(sql_text(run->job), sql_integer(SPT_SETTINGS_DIGITS), sql_integer(run->shards),
                  sql_text(run->device->model), sql_integer(run->device->processors),
                  sql_any_text(run->build_id), sql_any_text(run->vendor_library),
                  sql_text(run->label != NULL ? run->label : ""), sql_integer(run->shard),
                  sql_integer(run->repetition)),
        take_up, &r));
    return part->id == 0 ? insert_run(store, run, part) : SPT_OK;
}

spt_status spt_store_resume_run(spt_store *store, const spt_run_record *run, spt_part *part) {
    SPT_TRY(spt_sql_begin(store));
    return spt_sql_end(store, find_or_insert_run(store, run, part));
}

spt_status spt_store_has_source(spt_store *store, spt_part part, const char *source, bool *has) {
    int64_t count = 0;
    SPT_TRY(spt_sql_integer(store, "SELECT count(*) FROM problem WHERE part = ? AND source = ?",
                            SPT_CELLS(sql_integer(part.id), sql_text(source)), &count));
    *has = count > 0;
    return SPT_OK;
}

static spt_status insert_matrix(spt_store *store, const spt_source_record *record, int64_t *id) {
    const spt_matrix_record *matrix = record->matrix;
    char histogram[SPT_HISTOGRAM_BINS * 21 + 2]; /* 20 digits and a separator for each */
    int length = 0;
    for (int bin = 0; bin <= spt_ceil_log2(matrix->row_max + 1); bin++) {
        length += snprintf(histogram + length, sizeof histogram - (size_t)length, "%c%lld",
                           bin == 0 ? '[' : ',', (long long)matrix->histogram[bin]);
    }
    (void)snprintf(histogram + length, sizeof histogram - (size_t)length, "]");
    return spt_sql_integer(
        store,
        "INSERT INTO matrix (hash, fingerprint, name, group_name, kind, rows, cols, nnz,"
        "  is_complex, row_min, row_max, row_stddev, histogram, picture_rows, picture_cols,"
        "  picture) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (hash) DO UPDATE SET group_name = ifnull(group_name, excluded.group_name),"
        "  kind = ifnull(kind, excluded.kind) RETURNING id",
        SPT_CELLS(sql_text(matrix->hash), sql_text(matrix->fingerprint), sql_text(record->name),
                  sql_any_text(record->group), sql_any_text(record->kind),
                  sql_integer(matrix->rows), sql_integer(matrix->cols), sql_integer(matrix->nnz),
                  sql_integer(matrix->is_complex), sql_integer(matrix->row_min),
                  sql_integer(matrix->row_max), sql_real(matrix->row_stddev), sql_text(histogram),
                  sql_integer(matrix->picture_rows), sql_integer(matrix->picture_cols),
                  sql_blob(matrix->picture, (int64_t)matrix->picture_rows * matrix->picture_cols)),
        id);
}

static spt_status insert_variant(spt_store *store, const spt_variant_record *variant, int64_t *id) {
    /* The update changes nothing, but makes a known variant return its id too. */
    return spt_sql_integer(
        store,
        "INSERT INTO variant (name, kernel, format, is_vendor, is_vendor_default, is_selectable,"
        "  is_deterministic) VALUES (?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET name = name RETURNING id",
        SPT_CELLS(sql_text(variant->name), sql_text(variant->kernel), sql_text(variant->format),
                  sql_integer(variant->is_vendor), sql_integer(variant->is_vendor_default),
                  sql_integer(variant->is_selectable), sql_integer(variant->is_deterministic)),
        id);
}

static spt_cell median_cell(const spt_series *series) {
    return sql_if(series->count > 0, sql_real(series->median_us));
}

static spt_cell samples_cell(const spt_series *series) {
    return sql_if(series->count > 0,
                  sql_blob(series->samples_us, series->count * (int64_t)sizeof(float)));
}

#define TIME_COLUMNS "warm_us, warm_samples, stream_us, stream_samples, cold_us, cold_samples"
#define TIME_CELLS(times)                                                                          \
    median_cell(&(times)[SPT_WARM]), samples_cell(&(times)[SPT_WARM]),                             \
        median_cell(&(times)[SPT_STREAM]), samples_cell(&(times)[SPT_STREAM]),                     \
        median_cell(&(times)[SPT_COLD]), samples_cell(&(times)[SPT_COLD])

static spt_status insert_case(spt_store *store, int64_t problem, const spt_case_record *record) {
    static const spt_series untimed[SPT_METRICS];
    const bool ok = record->outcome == SPT_CASE_OK;
    const bool ran = ok || record->outcome == SPT_CASE_WRONG;
    const spt_series *times = ok ? record->times : untimed;
    int64_t variant = 0;
    SPT_TRY(insert_variant(store, record->variant, &variant));
    return spt_sql_run(
        store,
        "INSERT INTO timing (problem, variant, status, reason, " TIME_COLUMNS ", convert_us, bytes,"
        "  peak_bytes, error) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SPT_CELLS(sql_integer(problem), sql_integer(variant),
                  sql_text(outcome_names[record->outcome]), sql_any_text(record->reason),
                  TIME_CELLS(times), sql_if(ok, sql_real(record->convert_us)),
                  sql_if(ran, sql_integer(record->bytes)),
                  sql_if(ran, sql_integer(record->peak_bytes)),
                  sql_if(ran && isfinite(record->error), sql_real(record->error))));
}

static spt_status insert_finalist(spt_store *store, int64_t problem, int role,
                                  const spt_finalist_record *finalist) {
    int64_t variant = 0;
    SPT_TRY(insert_variant(store, finalist->variant, &variant));
    return spt_sql_run(store,
                       "INSERT INTO finalist (problem, role, variant, " TIME_COLUMNS ")"
                       " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       SPT_CELLS(sql_integer(problem), sql_text(role_names[role]),
                                 sql_integer(variant), TIME_CELLS(finalist->times)));
}

static spt_status insert_problem(spt_store *store, spt_part part, int64_t matrix,
                                 const spt_source_record *source,
                                 const spt_problem_record *problem) {
    int64_t id = 0;
    SPT_TRY(spt_sql_integer(
        store,
        "INSERT INTO problem (run, part, matrix, name, source, op, op_args, precision, flops,"
        "  moved_bytes, floor_bytes, disturbance) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO NOTHING RETURNING id",
        SPT_CELLS(sql_integer(part.run), sql_integer(part.id), sql_integer(matrix),
                  sql_text(source->name), sql_text(source->source), sql_text(problem->op),
                  sql_text(problem->op_args), sql_text(problem->precision),
                  sql_integer(problem->counts.flops), sql_integer(problem->counts.moved_bytes),
                  sql_integer(problem->counts.floor_bytes), sql_any_text(problem->disturbance)),
        &id));
    if (id == 0) {
        return SPT_OK;
    }
    for (int at = 0; at < problem->case_count; at++) {
        SPT_TRY(insert_case(store, id, &problem->cases[at]));
    }
    for (int role = 0; role < SPT_ROLES; role++) {
        if (problem->finalists[role].variant != NULL) {
            SPT_TRY(insert_finalist(store, id, role, &problem->finalists[role]));
        }
    }
    return SPT_OK;
}

static spt_status insert_source(spt_store *store, spt_part part, const spt_source_record *record) {
    int64_t matrix = 0;
    SPT_TRY(insert_matrix(store, record, &matrix));
    for (int at = 0; at < record->problem_count; at++) {
        SPT_TRY(insert_problem(store, part, matrix, record, &record->problems[at]));
    }
    /* A finished run that is resumed with more matrices is unfinished again. */
    SPT_TRY(spt_sql_run(store, "UPDATE part SET finished = NULL WHERE id = ?",
                        SPT_CELLS(sql_integer(part.id))));
    return spt_sql_run(store, "DELETE FROM bad_input WHERE part = ? AND source = ?",
                       SPT_CELLS(sql_integer(part.id), sql_text(record->source)));
}

spt_status spt_store_add(spt_store *store, spt_part part, const spt_source_record *record) {
    SPT_TRY(spt_sql_begin(store));
    return spt_sql_end(store, insert_source(store, part, record));
}

spt_status spt_store_add_bad_input(spt_store *store, spt_part part, const char *source,
                                   const char *name, const char *reason) {
    return spt_sql_run(
        store, "REPLACE INTO bad_input (part, source, name, reason) VALUES (?, ?, ?, ?)",
        SPT_CELLS(sql_integer(part.id), sql_text(source), sql_text(name), sql_text(reason)));
}

spt_status spt_store_finish_run(spt_store *store, spt_part part) {
    return spt_sql_run(store, "UPDATE part SET finished = ifnull(finished, " NOW ") WHERE id = ?",
                       SPT_CELLS(sql_integer(part.id)));
}
