#include "results/store/query.h"

#include "results/store/measurement.h"
#include "results/store/solves.h"
#include "results/store/sql.h"

#define CPU_THREADS "iif(r.device_kind = 'cpu', r.threads, 0)"
#define IS_SOLVE "p.op = '" SPT_SOLVE_OP "'"

/* Of a solve's arguments, a profile has only the first: the method. */
#define ARGUMENTS                                                                                  \
    "iif(" IS_SOLVE ", substr(p.op_args, 1, instr(p.op_args || ',', ',') - 1), p.op_args)"
#define SETTING "r.device, " CPU_THREADS ", p.op, " ARGUMENTS ", p.precision"

/* Solves' times compare only on one system and to one tolerance: those of the newest sweep. */
#define COMPARABLE_SOLVES                                                                          \
    "(SELECT id FROM (SELECT p.id, p.matrix || p.op_args = first_value(p.matrix || p.op_args) "    \
    "OVER ("                                                                                       \
    "    PARTITION BY " SETTING ", m.fingerprint"                                                  \
    "    ORDER BY r.matrix_values = 'true' DESC, r.started DESC, p.id DESC) AS is_comparable"      \
    "  FROM problem p JOIN run r ON r.id = p.run JOIN matrix m ON m.id = p.matrix"                 \
    "  WHERE " IS_SOLVE " AND r.id IN chosen AND EXISTS (SELECT * FROM solve s"                    \
    "    JOIN variant v ON v.id = s.variant"                                                       \
    "    WHERE s.problem = p.id AND v.is_selectable AND s.outcome = 'converged'))"                 \
    " WHERE is_comparable)"

typedef struct timing_walk {
    spt_timing_visitor visit;
    void *visitor;
} timing_walk;

/* Fills temp.chosen with the runs that count. */
static spt_status choose_runs(spt_store *store, const char *const *runs, int run_count) {
    SPT_TRY(spt_sql_script(store, "CREATE TEMP TABLE IF NOT EXISTS chosen (run INTEGER);"
                                  "DELETE FROM chosen"));
    if (run_count == 0) {
        return spt_sql_script(store, "INSERT INTO chosen SELECT id FROM run");
    }
    for (int at = 0; at < run_count; at++) {
        SPT_TRY(spt_sql_run(store, "INSERT INTO chosen SELECT id FROM run WHERE ? IN (uid, label)",
                            SPT_CELLS(sql_text(runs[at]))));
        SPT_CHECK(sqlite3_changes(store->db) > 0, SPT_ERROR_INVALID,
                  "%s: no run has the id or label '%s'; the view `runs` lists them%s", store->path,
                  runs[at], spt_store_label_hint(store, runs[at]).text);
    }
    return SPT_OK;
}

static spt_status visit_timing(void *argument, sqlite3_stmt *row) {
    const timing_walk *walk = argument;
    const spt_timing timing = {.device = spt_sql_text(row, 0),
                               .device_kind = spt_sql_text(row, 1),
                               .cache_bytes = sqlite3_column_int64(row, 2),
                               .threads = sqlite3_column_int(row, 3),
                               .cpu_threads = sqlite3_column_int(row, 4),
                               .matrix = spt_sql_text(row, 5),
                               .fingerprint = spt_sql_text(row, 6),
                               .source = spt_sql_text(row, 7),
                               .group = spt_sql_text(row, 8),
                               .features = spt_sql_text(row, 9),
                               .op = spt_sql_text(row, 10),
                               .op_args = spt_sql_text(row, 11),
                               .precision = spt_sql_text(row, 12),
                               .variant = {.name = spt_sql_text(row, 13),
                                           .is_vendor = sqlite3_column_int(row, 14) != 0,
                                           .is_vendor_default = sqlite3_column_int(row, 15) != 0,
                                           .is_selectable = sqlite3_column_int(row, 16) != 0,
                                           .is_deterministic = sqlite3_column_int(row, 17) != 0,
                                           .plugin = (const char *)sqlite3_column_text(row, 18)},
                               .status = spt_sql_text(row, 19),
                               .disturbance = spt_sql_text(row, 20),
                               .warm_us = spt_sql_real(row, 21),
                               .convert_us = spt_sql_real(row, 22),
                               .bytes = sqlite3_column_int64(row, 23),
                               .by_loop = sqlite3_column_int(row, 28) != 0,
                               .ranking_us = spt_sql_real(row, 29)};
    return walk->visit(walk->visitor, &timing);
}

spt_status spt_store_newest(spt_store *store, const char *const *runs, int run_count,
                            spt_timing_visitor visit, void *visitor) {
    timing_walk walk = {visit, visitor};
    SPT_TRY(choose_runs(store, runs, run_count));
    return spt_sql_each(
        store,
        "SELECT *, iif(by_loop, loop_us, ifnull(solve_us, warm_us)) AS ranking_us FROM ("
        " SELECT *, min(loop_us NOT NULL OR status != 'ok' OR NOT is_selectable)"
        "  OVER (PARTITION BY device, cpu_threads, op, op_args, precision, fingerprint) AS by_loop"
        " FROM ("
        "  SELECT r.device, r.device_kind, r.cache_bytes, r.threads,"
        "    " CPU_THREADS " AS cpu_threads, p.name,"
        "    ifnull(m.fingerprint, hex(zeroblob(16))) AS fingerprint, p.source, m.group_name,"
        "    m.features, p.op, " ARGUMENTS " AS op_args, p.precision, v.name AS variant,"
        "    v.is_vendor,"
        "    v.is_vendor_default, v.is_selectable, v.is_deterministic, t.plugin,"
        "    iif(s.outcome != 'converged', 'skipped', t.status) AS status,"
        "    p.disturbance, t.warm_us, t.convert_us, t.bytes, m.hash, t.loop_us, s.solve_us,"
        "    iif(r.matrix_values != 'true' AND max(r.matrix_values = 'true') OVER ("
        "      PARTITION BY " SETTING ", m.fingerprint), NULL,"
        "      row_number() OVER (PARTITION BY " SETTING ", p.matrix, v.name"
        "        ORDER BY r.started DESC, p.id DESC)) AS age"
        "  FROM timing t JOIN problem p ON p.id = t.problem JOIN run r ON r.id = p.run"
        "  LEFT JOIN matrix m ON m.id = p.matrix JOIN variant v ON v.id = t.variant"
        "  LEFT JOIN solve s ON (s.problem, s.variant) = (t.problem, t.variant)"
        "  WHERE r.id IN chosen AND r.device_kind != '" SPT_IMPORTED "'"
        "    AND (NOT " IS_SOLVE " OR p.id IN " COMPARABLE_SOLVES "))"
        " WHERE age = 1)"
        " ORDER BY device, cpu_threads, op, op_args, precision, fingerprint, hash,"
        "  ranking_us NULLS LAST, variant",
        SPT_NO_CELLS, visit_timing, &walk);
}
