#include "results/store/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/store/sql.h"

/* Of the problem p, what headlines and failure groups have. */
#define SUBJECT "iif(p.matrix IS NULL, p.op_args, p.name)"
#define KIND                                                                                       \
    "iif(p.op = 'spmv' AND p.op_args = '', '',"                                                    \
    "  p.op || ' ' || iif(p.matrix IS NULL OR p.op_args = '', '', p.op_args || ' '))"              \
    " || p.precision"

/* The columns of spt_figures, from our time. That is `auto`'s if no other of ours was timed. */
#define FIGURES(own, time)                                                                         \
    own ", s.flops / " own " / 1e3, s.moved_bytes / " own " / 1e3, vendor_best_" time              \
        ", vendor_best_" time " / " own ", vendor_default_" time " / " own
#define WARM_FIGURES FIGURES("ifnull(own_us, a.warm_us)", "us")
#define LOOP_FIGURES FIGURES("ifnull(own_loop_us, a.loop_us)", "loop_us")

static const char out_of_memory[] = "out of host memory while summing up the run";

typedef struct spt_kept_text {
    struct spt_kept_text *next;
    char text[];
} spt_kept_text;

/* Copies the row's first `count` columns. */
static spt_status copy_texts(spt_summary *summary, sqlite3_stmt *row, char **const *targets,
                             int count) {
    for (int column = 0; column < count; column++) {
        const char *text = spt_sql_text(row, column);
        spt_kept_text *kept = malloc(sizeof *kept + strlen(text) + 1);
        SPT_CHECK(kept != NULL, SPT_ERROR_MEMORY, "%s", out_of_memory);
        kept->next = summary->texts;
        summary->texts = kept;
        *targets[column] = memcpy(kept->text, text, strlen(text) + 1);
    }
    return SPT_OK;
}

static spt_status keep_totals(void *argument, sqlite3_stmt *row) {
    spt_summary *summary = argument;
    summary->threads = sqlite3_column_int(row, 5);
    summary->has_vendor = sqlite3_column_int(row, 6) != 0;
    summary->cases[SPT_CASE_OK] = sqlite3_column_int64(row, 7);
    summary->cases[SPT_CASE_SKIPPED] = sqlite3_column_int64(row, 8);
    summary->cases[SPT_CASE_WRONG] = sqlite3_column_int64(row, 9);
    summary->cases[SPT_CASE_FAILED] = sqlite3_column_int64(row, 10);
    summary->bad_inputs = sqlite3_column_int64(row, 11);
    summary->disturbed = sqlite3_column_int64(row, 12);
    char **const texts[] = {&summary->run, &summary->label, &summary->device,
                            &summary->vendor_library, &summary->disturbance};
    return copy_texts(summary, row, texts, SPT_COUNT(texts));
}

static spt_figures figures_from(sqlite3_stmt *row, int column) {
    return (spt_figures){spt_sql_real(row, column),     spt_sql_real(row, column + 1),
                         spt_sql_real(row, column + 2), spt_sql_real(row, column + 3),
                         spt_sql_real(row, column + 4), spt_sql_real(row, column + 5)};
}

static spt_status keep_headline(void *argument, sqlite3_stmt *row) {
    spt_summary *summary = argument;
    spt_headline *line =
        reallocarray(summary->headlines, (size_t)summary->headline_count + 1, sizeof *line);
    SPT_CHECK(line != NULL, SPT_ERROR_MEMORY, "%s", out_of_memory);
    summary->headlines = line;
    line += summary->headline_count++;
    *line = (spt_headline){.nnz = sqlite3_column_int64(row, 7),
                           .warm = figures_from(row, 8),
                           .loop = figures_from(row, 14)};
    char **const texts[] = {&line->matrix,         &line->kind, &line->own_variant,
                            &line->vendor_variant, &line->op,   &line->op_args,
                            &line->precision};
    return copy_texts(summary, row, texts, SPT_COUNT(texts));
}

static spt_status keep_failure_group(void *argument, sqlite3_stmt *row) {
    spt_summary *summary = argument;
    spt_failure_group *failure_group = reallocarray(
        summary->failure_groups, (size_t)summary->failure_group_count + 1, sizeof *failure_group);
    SPT_CHECK(failure_group != NULL, SPT_ERROR_MEMORY, "%s", out_of_memory);
    summary->failure_groups = failure_group;
    failure_group += summary->failure_group_count++;
    *failure_group = (spt_failure_group){.cases = sqlite3_column_int64(row, 6),
                                         .matrices = sqlite3_column_int64(row, 7)};
    char **const texts[] = {&failure_group->status,  &failure_group->kernel,
                            &failure_group->matrix,  &failure_group->kind,
                            &failure_group->variant, &failure_group->reason};
    return copy_texts(summary, row, texts, SPT_COUNT(texts));
}

spt_status spt_store_summarize(spt_store *store, spt_part part, spt_summary *summary) {
    *summary = (spt_summary){0};
    SPT_TRY(spt_sql_each(
        store,
        "SELECT r.uid, r.label, r.device, r.vendor_library,"
        "  (SELECT min(disturbance) FROM problem WHERE part = ?2),"
        "  iif(r.device_kind = 'cpu', r.threads, 0), t.*,"
        "  (SELECT count(*) FROM bad_input WHERE part = ?2),"
        "  (SELECT count(disturbance) FROM problem WHERE part = ?2)"
        " FROM run r, (SELECT max(is_vendor), sum(status = 'ok'), sum(status = 'skipped'),"
        "    sum(status = 'wrong'), sum(status = 'failed')"
        "  FROM problem p JOIN timing ON problem = p.id JOIN variant v ON v.id = variant"
        "  WHERE p.part = ?2) t WHERE r.id = ?1",
        SPT_CELLS(sql_integer(part.run), sql_integer(part.id)), keep_totals, summary));
    SPT_TRY(spt_sql_each(
        store,
        "SELECT " SUBJECT ", " KIND
        ", ifnull(own_variant, av.name), vendor_best_variant, s.op, s.op_args, s.precision,"
        "  ifnull(s.nnz, -1), " WARM_FIGURES ", " LOOP_FIGURES
        " FROM speedups s LEFT JOIN matrix m ON m.hash = s.matrix_id"
        " JOIN problem p ON p.run = ?2 AND ifnull(p.matrix, 0) = ifnull(m.id, 0)"
        "  AND (p.name, p.op, p.op_args, p.precision) = (s.matrix, s.op, s.op_args, s.precision)"
        " LEFT JOIN confirmation a ON own_variant IS NULL AND a.problem = p.id"
        "  AND (SELECT kernel FROM variant WHERE id = a.variant) = 'auto'"
        " LEFT JOIN variant av ON av.id = a.variant"
        " WHERE s.run = ?1 AND +p.part = ?3 ORDER BY instr('f32 f64 c64 c128 f16 bf16', "
        "s.precision),"
        "  min(p.id) OVER (PARTITION BY " KIND "), p.id",
        SPT_CELLS(sql_text(summary->run), sql_integer(part.run), sql_integer(part.id)),
        keep_headline, summary));
    /* Beside min(), SQLite takes the other columns from the row that has the minimum. */
    return spt_sql_each(
        store,
        "WITH unfit AS (SELECT p.id FROM problem p JOIN timing t ON t.problem = p.id"
        "  JOIN variant v ON v.id = t.variant WHERE p.part = ?1 GROUP BY p.id HAVING"
        "  min(t.status = 'skipped') AND count(DISTINCT t.reason) = 1"
        "  AND count(DISTINCT v.kernel) > 1)"
        " SELECT t.status, iif(p.id IN unfit, 'every kernel', v.kernel) AS who, " SUBJECT ", " KIND
        ", v.name, t.reason, count(*),"
        "  count(DISTINCT p.source), min(p.id)"
        " FROM problem p JOIN timing t ON t.problem = p.id JOIN variant v ON v.id = t.variant"
        " WHERE p.part = ?1 AND t.status != 'ok' GROUP BY t.status, who"
        " ORDER BY instr('skipped wrong failed', t.status), p.id NOT IN unfit, who",
        SPT_CELLS(sql_integer(part.id)), keep_failure_group, summary);
}

/* Keeps the mean up to date, leaving out what has no logarithm. */
static void include(spt_mean *mean, double value) {
    if (value > 0 && isfinite(value)) {
        const double logs = mean->count > 0 ? mean->count * log(mean->value) : 0;
        mean->count++;
        mean->value = exp((logs + log(value)) / mean->count);
    }
}

const spt_figures *spt_headline_figures(const spt_headline *headline) {
    const bool has_loop = !isnan(headline->loop.own_us) || !isnan(headline->loop.vendor_us);
    return has_loop ? &headline->loop : &headline->warm;
}

spt_means spt_means_of(const spt_headline *headlines, int count) {
    spt_means means = {{NAN, 0}, {NAN, 0}, {NAN, 0}};
    for (int at = 0; at < count; at++) {
        const spt_figures *figures = spt_headline_figures(&headlines[at]);
        include(&means.gflops, figures->gflops);
        include(&means.over_best, figures->over_best);
        include(&means.over_default, figures->over_default);
    }
    return means;
}

void spt_summary_free(spt_summary *summary) {
    while (summary->texts != NULL) {
        spt_kept_text *next = summary->texts->next;
        free(summary->texts);
        summary->texts = next;
    }
    free(summary->headlines);
    free(summary->failure_groups);
    *summary = (spt_summary){0};
}
