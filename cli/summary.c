#include "cli/summary.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/label.h"
#include "harness/workload.h"
#include "kernels/operations/solve.h"

typedef struct widths {
    int matrix;
    int variant;
} widths;

/* What our kernels are compared with. */
typedef struct baseline {
    const char *time;
    const char *variant;
    char over_best[96];
    char over_default[96];
} baseline;

/* A run names its sparse library, which an operation without a matrix is not compared with. */
static baseline baseline_of(const spt_summary *summary, const spt_headline *line) {
    const spt_operation *op = NULL;
    const char *own_name =
        spt_operation_parse(line->op, &op) == SPT_OK ? spt_workload_of(op)->baseline : NULL;
    const bool names_library = line->nnz >= 0 && summary->vendor_library[0] != '\0';
    baseline b = {own_name != NULL ? "base us" : "vendor us",
                  own_name != NULL ? "baseline's best" : "vendor's best", "", ""};
    for (int best = 0; best < 2; best++) {
        char *text = best ? b.over_best : b.over_default;
        const char *which = best ? "best" : "default";
        if (own_name != NULL) {
            (void)snprintf(text, sizeof b.over_best, "times the %s %s", which, own_name);
        } else {
            (void)snprintf(text, sizeof b.over_best, "times the vendor's %s%s%s", which,
                           names_library ? ", in " : "",
                           names_library ? summary->vendor_library : "");
        }
    }
    return b;
}

static bool goes_by_loop(const spt_headline *line) {
    return spt_headline_figures(line) == &line->loop;
}

static bool is_solve(const spt_headline *line) { return strcmp(line->op, SPT_SOLVE->name) == 0; }

static const char *or_dash(const char *text) { return text[0] != '\0' ? text : "-"; }

static void print_number(int width, int decimals, double number) {
    if (isnan(number)) {
        printf(" %*s", width, "-");
    } else {
        printf(" %*.*f", width, decimals, number);
    }
}

static void print_headline(const spt_headline *line, widths width, bool has_vendor) {
    printf("%-*s", width.matrix, line->matrix);
    print_number(11, 0, line->nnz >= 0 ? (double)line->nnz : NAN);
    printf("  %-*s", width.variant, or_dash(line->own_variant));
    const spt_figures *figures = spt_headline_figures(line);
    print_number(10, 2, figures->own_us);
    print_number(8, 2, figures->gflops > 0 ? figures->gflops : NAN); /* a copy has no flops */
    print_number(8, 1, figures->gbps);
    if (goes_by_loop(line)) {
        print_number(10, 2, line->warm.own_us);
    }
    if (has_vendor) {
        print_number(8, 2, figures->over_best);
        print_number(10, 2, figures->over_default);
        print_number(10, 2, figures->vendor_us);
        printf("  %s", or_dash(line->vendor_variant));
    }
    putchar('\n');
}

static void print_mean(const char *what, spt_mean mean, bool of_matrices) {
    if (mean.count > 0) {
        printf("Geometric mean over %d %s: %.3f %s\n", mean.count,
               of_matrices ? cli_plural(mean.count, "matrix", "matrices")
                           : cli_plural(mean.count, "length", "lengths"),
               mean.value, what);
    }
}

/* Rates would mislead, since each variant of a solve does other work. */
static void print_solves(const spt_headline *lines, int count, widths width,
                         const baseline *other) {
    printf("\n%s, to the solution with set-up\n%-*s %11s  %-*s %10s %8s %10s  %s\n", lines[0].kind,
           width.matrix, "matrix", "nnz", width.variant, "best variant", "ms", "x best", "base ms",
           other->variant);
    for (const spt_headline *line = lines; line < lines + count; line++) {
        printf("%-*s %11lld  %-*s", width.matrix, line->matrix, (long long)line->nnz, width.variant,
               or_dash(line->own_variant));
        print_number(10, 3, line->warm.own_us / 1e3);
        print_number(8, 2, line->warm.over_best);
        print_number(10, 3, line->warm.vendor_us / 1e3);
        printf("  %s\n", or_dash(line->vendor_variant));
    }
    print_mean(other->over_best, spt_means_of(lines, count).over_best, true);
}

static void print_table(const spt_summary *summary, const spt_headline *lines, int count) {
    const bool has_vendor = summary->has_vendor;
    const bool of_matrices = lines[0].nnz >= 0;
    const char *matrix = of_matrices ? "matrix" : "arguments";
    static const char variant[] = "best variant";
    const baseline other = baseline_of(summary, lines);
    widths width = {(int)strlen(matrix), (int)strlen(variant)};
    for (int at = 0; at < count; at++) {
        width.matrix = (int)spt_max(width.matrix, (int64_t)strlen(lines[at].matrix));
        width.variant = (int)spt_max(width.variant, (int64_t)strlen(lines[at].own_variant));
    }
    if (is_solve(lines)) {
        print_solves(lines, count, width, &other);
        return;
    }
    printf("\n%s, %s\n%-*s %11s  %-*s %10s %8s %8s", lines[0].kind,
           goes_by_loop(lines) ? "in a loop" : "warm", width.matrix, matrix, "nnz", width.variant,
           variant, "us", "GFLOP/s", "GB/s");
    if (goes_by_loop(lines)) {
        printf(" %10s", "warm us");
    }
    if (has_vendor) {
        printf(" %8s %10s %10s  %s", "x best", "x default", other.time, other.variant);
    }
    putchar('\n');
    for (int at = 0; at < count; at++) {
        print_headline(&lines[at], width, has_vendor);
    }
    const spt_means means = spt_means_of(lines, count);
    print_mean("GFLOP/s", means.gflops, of_matrices);
    print_mean(other.over_best, means.over_best, of_matrices);
    print_mean(other.over_default, means.over_default, of_matrices);
}

static void print_tally(const spt_summary *summary) {
    const int64_t *cases = summary->cases;
    printf("\nCases: %lld ok, %lld skipped, %lld wrong, %lld failed\n",
           (long long)cases[SPT_CASE_OK], (long long)cases[SPT_CASE_SKIPPED],
           (long long)cases[SPT_CASE_WRONG], (long long)cases[SPT_CASE_FAILED]);
    for (int at = 0; at < summary->failure_group_count; at++) {
        const spt_failure_group *failure_group = &summary->failure_groups[at];
        printf("  %s: %s, %lld %s on %lld %s; %s on %s in %s: %s\n", failure_group->status,
               failure_group->kernel, (long long)failure_group->cases,
               cli_plural(failure_group->cases, "case", "cases"),
               (long long)failure_group->matrices,
               cli_plural(failure_group->matrices, "matrix", "matrices"), failure_group->variant,
               failure_group->matrix, failure_group->kind, failure_group->reason);
    }
    if (summary->bad_inputs > 0) {
        printf("%lld %s could not be loaded; the view bad_inputs says why.\n",
               (long long)summary->bad_inputs,
               cli_plural(summary->bad_inputs, "matrix", "matrices"));
    }
    if (summary->disturbed > 0) {
        printf("Disturbed: the times of %lld %s may be off, as %s; see the column disturbance.\n",
               (long long)summary->disturbed, cli_plural(summary->disturbed, "problem", "problems"),
               summary->disturbance);
    }
}

void cli_print_summary(const spt_summary *summary, const char *database) {
    const spt_headline *lines = summary->headlines;
    printf("Run %s%s%s on %s, in %s\n", summary->run, summary->label[0] != '\0' ? ", " : "",
           summary->label, spt_device_label(summary->device, summary->threads).text, database);
    for (int first = 0, last = 0; first < summary->headline_count; first = last) {
        while (last < summary->headline_count && strcmp(lines[last].kind, lines[first].kind) == 0) {
            last++;
        }
        print_table(summary, lines + first, last - first);
    }
    if (summary->headline_count > 0 && !summary->has_vendor && !is_solve(lines)) {
        printf("No vendor library was timed, so there are no speed-ups here%s.\n",
               lines[0].nnz >= 0 ? "; `report` compares with plain CSR" : "");
    }
    print_tally(summary);
}

static json_t *headline_json(const spt_headline *line) {
    const bool has_matrix = line->nnz >= 0;
    const struct {
        const char *key;
        double value;
    } numbers[] = {{"own_us", line->warm.own_us},
                   {"gflops", line->warm.gflops},
                   {"gbps", line->warm.gbps},
                   {"vendor_best_us", line->warm.vendor_us},
                   {"speedup_over_best", line->warm.over_best},
                   {"speedup_over_default", line->warm.over_default},
                   {"own_loop_us", line->loop.own_us},
                   {"vendor_best_loop_us", line->loop.vendor_us},
                   {"speedup_in_loop", line->loop.over_best},
                   {"speedup_in_loop_over_default", line->loop.over_default}};
    json_t *object = json_pack("{so so ss ss ss so so}", "matrix",
                               cli_json_text(has_matrix ? line->matrix : NULL), "nnz",
                               has_matrix ? json_integer(line->nnz) : json_null(), "op", line->op,
                               "op_args", line->op_args, "precision", line->precision,
                               "own_variant", cli_json_any_text(line->own_variant),
                               "vendor_best_variant", cli_json_any_text(line->vendor_variant));
    for (int at = 0; at < SPT_COUNT(numbers); at++) {
        (void)json_object_set_new(object, numbers[at].key, cli_json_number(numbers[at].value));
    }
    return object;
}

json_t *cli_summary_json(const spt_summary *summary, const char *database) {
    const int64_t *cases = summary->cases;
    json_t *speedups = json_array();
    for (int at = 0; at < summary->headline_count; at++) {
        (void)json_array_append_new(speedups, headline_json(&summary->headlines[at]));
    }
    return json_pack(
        "{so so so so so so s{sI sI sI sI} sI sI so}", "run", cli_json_text(summary->run), "label",
        cli_json_any_text(summary->label), "device", cli_json_text(summary->device), "threads",
        summary->threads > 0 ? json_integer(summary->threads) : json_null(), "vendor_library",
        cli_json_any_text(summary->vendor_library), "db", cli_json_text(database), "cases", "ok",
        (json_int_t)cases[SPT_CASE_OK], "skipped", (json_int_t)cases[SPT_CASE_SKIPPED], "wrong",
        (json_int_t)cases[SPT_CASE_WRONG], "failed", (json_int_t)cases[SPT_CASE_FAILED],
        "bad_inputs", (json_int_t)summary->bad_inputs, "disturbed", (json_int_t)summary->disturbed,
        "speedups", speedups);
}
