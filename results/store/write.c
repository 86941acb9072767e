#include "results/store/write.h"

#include <math.h>
#include <stdio.h>

#include "results/store/solves.h"
#include "results/store/sql.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "samples are stored little-endian");

static const char *const outcome_names[] = {[SPT_CASE_OK] = "ok",
                                            [SPT_CASE_SKIPPED] = "skipped",
                                            [SPT_CASE_WRONG] = "wrong",
                                            [SPT_CASE_FAILED] = "failed"};

static const char *const role_names[SPT_ROLES] = {"own", "vendor_best", "vendor_default",
                                                  "plain_csr"};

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
        "  picture, features) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (hash) DO UPDATE SET group_name = ifnull(group_name, excluded.group_name),"
        "  kind = ifnull(kind, excluded.kind),"
        "  features = ifnull(excluded.features, features) RETURNING id",
        SPT_CELLS(sql_text(matrix->hash), sql_text(matrix->fingerprint), sql_text(record->name),
                  sql_any_text(record->group), sql_any_text(record->kind),
                  sql_integer(matrix->rows), sql_integer(matrix->cols), sql_integer(matrix->nnz),
                  sql_integer(matrix->is_complex), sql_integer(matrix->row_min),
                  sql_integer(matrix->row_max), sql_real(matrix->row_stddev), sql_text(histogram),
                  sql_integer(matrix->picture_rows), sql_integer(matrix->picture_cols),
                  sql_blob(matrix->picture, (int64_t)matrix->picture_rows * matrix->picture_cols),
                  sql_any_text(matrix->features)),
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

#define TIME_CELLS(times)                                                                          \
    median_cell(&(times)[SPT_WARM]), samples_cell(&(times)[SPT_WARM]),                             \
        median_cell(&(times)[SPT_STREAM]), samples_cell(&(times)[SPT_STREAM]),                     \
        median_cell(&(times)[SPT_COLD]), samples_cell(&(times)[SPT_COLD]),                         \
        median_cell(&(times)[SPT_LOOP]), samples_cell(&(times)[SPT_LOOP])

static spt_status insert_confirmation(spt_store *store, int64_t problem, int64_t variant,
                                      const spt_case_record *record) {
    SPT_TRY(spt_sql_run(
        store,
        "INSERT INTO confirmation (problem, variant, " SPT_TIME_COLUMNS ")"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SPT_CELLS(sql_integer(problem), sql_integer(variant), TIME_CELLS(record->confirmed))));
    for (int role = 0; role < SPT_ROLES; role++) {
        if ((record->roles & 1U << role) != 0) {
            SPT_TRY(spt_sql_run(
                store, "INSERT INTO role (problem, role, variant) VALUES (?, ?, ?)",
                SPT_CELLS(sql_integer(problem), sql_text(role_names[role]), sql_integer(variant))));
        }
    }
    return SPT_OK;
}

static spt_status insert_case(spt_store *store, int64_t problem, const spt_case_record *record) {
    static const spt_series untimed[SPT_METRICS];
    const bool ok = record->outcome == SPT_CASE_OK;
    const bool ran = ok || record->outcome == SPT_CASE_WRONG;
    const spt_series *times = ok ? record->times : untimed;
    int64_t variant = 0;
    SPT_TRY(insert_variant(store, record->variant, &variant));
    if (ok && record->confirmed[SPT_WARM].count > 0) {
        SPT_TRY(insert_confirmation(store, problem, variant, record));
    }
    SPT_TRY(spt_sql_run(
        store,
        "INSERT INTO timing (problem, variant, status, reason, " SPT_TIME_COLUMNS
        ", convert_us, bytes,"
        "  peak_bytes, error, plugin, caveat, is_capturable)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SPT_CELLS(sql_integer(problem), sql_integer(variant),
                  sql_text(outcome_names[record->outcome]), sql_any_text(record->reason),
                  TIME_CELLS(times), sql_if(ok, sql_real(record->convert_us)),
                  sql_if(ran, sql_integer(record->bytes)),
                  sql_if(ran, sql_integer(record->peak_bytes)),
                  sql_if(ran && isfinite(record->error), sql_real(record->error)),
                  sql_any_text(record->variant->plugin), sql_any_text(record->variant->caveat),
                  sql_integer(!record->variant->needs_plain_calls))));
    return ok && record->solve != NULL ? spt_insert_solve(store, problem, variant, record->solve)
                                       : SPT_OK;
}

spt_status spt_insert_problem(spt_store *store, spt_part part, int64_t matrix,
                              const spt_source_record *source, const spt_problem_record *problem) {
    int64_t id = 0;
    SPT_TRY(spt_sql_integer(
        store,
        "INSERT INTO problem (run, part, matrix, name, source, op, op_args, precision, flops,"
        "  moved_bytes, floor_bytes, disturbance) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO NOTHING RETURNING id",
        SPT_CELLS(sql_integer(part.run), sql_integer(part.id),
                  sql_if(matrix != 0, sql_integer(matrix)), sql_text(source->name),
                  sql_text(source->source), sql_text(problem->op), sql_text(problem->op_args),
                  sql_text(problem->precision), sql_integer(problem->counts.flops),
                  sql_integer(problem->counts.moved_bytes),
                  sql_integer(problem->counts.floor_bytes), sql_any_text(problem->disturbance)),
        &id));
    if (id == 0) {
        return SPT_OK;
    }
    for (int at = 0; at < problem->case_count; at++) {
        SPT_TRY(insert_case(store, id, &problem->cases[at]));
    }
    return SPT_OK;
}

spt_status spt_insert_source(spt_store *store, spt_part part, const spt_source_record *record) {
    int64_t matrix = 0;
    SPT_TRY(record->matrix != NULL ? insert_matrix(store, record, &matrix) : SPT_OK);
    for (int at = 0; at < record->problem_count; at++) {
        if (record->problems[at].case_count > 0) {
            SPT_TRY(spt_insert_problem(store, part, matrix, record, &record->problems[at]));
        }
    }
    /* A finished run that is resumed with more matrices is unfinished again. */
    SPT_TRY(spt_sql_run(store, "UPDATE part SET finished = NULL WHERE id = ?",
                        SPT_CELLS(sql_integer(part.id))));
    return spt_sql_run(store, "DELETE FROM bad_input WHERE part = ? AND source = ?",
                       SPT_CELLS(sql_integer(part.id), sql_text(record->source)));
}

spt_status spt_store_add(spt_store *store, spt_part part, const spt_source_record *record) {
    SPT_TRY(spt_sql_begin(store));
    return spt_sql_end(store, spt_insert_source(store, part, record));
}

static spt_status insert_whole_run(spt_store *store, const spt_run_record *run,
                                   const spt_source_record *source) {
    spt_part part;
    SPT_TRY(spt_insert_run(store, run, &part));
    SPT_TRY(spt_insert_source(store, part, source));
    return spt_store_finish_run(store, part);
}

spt_status spt_store_add_whole_run(spt_store *store, const spt_run_record *run,
                                   const spt_source_record *source) {
    SPT_TRY(spt_sql_begin(store));
    return spt_sql_end(store, insert_whole_run(store, run, source));
}

spt_status spt_store_add_bad_input(spt_store *store, spt_part part, const char *source,
                                   const char *name, const char *reason) {
    return spt_sql_run(
        store, "REPLACE INTO bad_input (part, source, name, reason) VALUES (?, ?, ?, ?)",
        SPT_CELLS(sql_integer(part.id), sql_text(source), sql_text(name), sql_text(reason)));
}
