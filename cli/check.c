/* sparsetune check: the conformance suite. */
#include "harness/check/check.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/job.h"
#include "datasets/span.h"
#include "datasets/write.h"
#include "kernels/variant.h"

enum { MAX_ROWS_SHOWN = 12, MAX_COLUMNS_SHOWN = 16 };

static struct {
    spt_check_request request;
    cli_words kernels;
    bool exhaustive;
    const char *out;
} given = {.request = {.time_limit_s = 20}};

static const cli_option options[] = {
    CLI_PLUGIN_OPTION,
    {"device", "DEVICE", "cpu, cuda or cuda:N (default a plug-in's own, or as for bench)",
     .text = &given.request.device},
    {"op", "OP", "spmv, spmm, sptrsv, ilu0 or ic0 (default all)", .text = &given.request.op},
    {"kernels", "GLOB", "only these kernels or variants", .texts = &given.kernels},
    {"exhaustive", NULL, "every legal variant, not just the default sweep's",
     .flag = &given.exhaustive},
    {"out", "DIR", "write each failing matrix there, as Matrix Market", .text = &given.out},
    {"time-limit", "SECONDS", "most that a variant may take on one matrix (default 20)",
     .number = &given.request.time_limit_s, .min = 1, .max = 1000000},
    CLI_JSON_OPTION("print JSON: a list with each kernel's outcome"),
    {0}};

static void print_pattern(const spt_matrix *a) {
    int shown = 0;
    for (int32_t row = 0; row < a->rows && shown <= MAX_ROWS_SHOWN; row++) {
        const int32_t length = a->row_ptr[row + 1] - a->row_ptr[row];
        if (length == 0) {
            continue;
        }
        if (shown++ == MAX_ROWS_SHOWN) {
            puts("      and more rows; --out writes the whole matrix");
            continue;
        }
        printf("      row %d, column%s", row, length == 1 ? "" : "s");
        for (int32_t k = 0; k < spt_min(length, MAX_COLUMNS_SHOWN); k++) {
            printf(" %d", a->col_idx[a->row_ptr[row] + k]);
        }
        if (length > MAX_COLUMNS_SHOWN) {
            printf(" and %d more", length - MAX_COLUMNS_SHOWN);
        }
        putchar('\n');
    }
}

static spt_status save(const spt_kernel *kernel, int number, const spt_matrix *matrix) {
    SPT_CHECK(mkdir(given.out, 0777) == 0 || errno == EEXIST, SPT_ERROR_INVALID, "%s: %s",
              given.out, strerror(errno));
    char *path = spt_printed("%s/%s-%s-%s-%d.mtx", given.out, kernel->name,
                             spt_device_kind_name(kernel->device), kernel->op->name, number);
    SPT_CHECK(path != NULL, SPT_ERROR_MEMORY, "out of host memory");
    const spt_status status = spt_write_matrix(path, matrix);
    if (status == SPT_OK && !cli_json) {
        printf("    written to %s\n", path);
    }
    free(path);
    return status;
}

static spt_status print_counterexample(const spt_counterexample *example, int number) {
    const spt_matrix *a = &example->matrix;
    printf("  broken: %s\n    %s in %s%s: %s\n", example->violation.promise,
           spt_variant_format(&example->test_case.variant).text,
           spt_value_type_name(example->test_case.type),
           example->test_case.device_scalars ? ", with scalars on the device" : "",
           example->violation.detail);
    printf("    smallest failing matrix: %d x %d with %d %s, from the shape '%s'\n", a->rows,
           a->cols, a->nnz, cli_plural(a->nnz, "entry", "entries"), example->shape);
    print_pattern(a);
    return given.out != NULL ? save(example->test_case.variant.kernel, number, a) : SPT_OK;
}

static spt_status print_kernel(const spt_kernel_report *report) {
    const spt_kernel *kernel = report->kernel;
    const spt_plugin *plugin = spt_plugin_of(kernel);
    printf("%s (%s %s%s%s): ", kernel->name, spt_device_kind_name(kernel->device), kernel->op->name,
           plugin != NULL ? ", from " : "", plugin != NULL ? plugin->path : "");
    if (report->trials == 0 && report->broken == 0) {
        printf("not checked, since it declined every matrix: %s\n", report->reason);
        return SPT_OK;
    }
    printf("%s; %d %s, %lld %s, %lld declined%s\n", report->broken > 0 ? "FAILED" : "ok",
           report->variants.count, cli_plural(report->variants.count, "variant", "variants"),
           (long long)report->trials, cli_plural(report->trials, "trial", "trials"),
           (long long)report->declined, report->is_cut_short ? ", and then stopped" : "");
    if (kernel->caveat != NULL) {
        printf("  not held to what it declares: %s\n", kernel->caveat);
    }
    for (int at = 0; at < report->broken; at++) {
        SPT_TRY(print_counterexample(&report->counterexamples[at], at + 1));
    }
    return SPT_OK;
}

static json_t *counterexample_json(const spt_counterexample *example) {
    const spt_matrix *a = &example->matrix;
    return json_pack("{ss so ss ss ss si si si}", "promise", example->violation.promise, "detail",
                     cli_json_text(example->violation.detail), "variant",
                     spt_variant_format(&example->test_case.variant).text, "precision",
                     spt_value_type_name(example->test_case.type), "shape", example->shape, "rows",
                     a->rows, "cols", a->cols, "nnz", a->nnz);
}

static spt_status append_kernel(json_t *kernels, const spt_kernel_report *report) {
    const spt_kernel *kernel = report->kernel;
    const spt_plugin *plugin = spt_plugin_of(kernel);
    json_t *broken = json_array();
    for (int at = 0; at < report->broken; at++) {
        (void)json_array_append_new(broken, counterexample_json(&report->counterexamples[at]));
    }
    (void)json_array_append_new(
        kernels, json_pack("{ss ss ss so sb si sI sI so}", "kernel", kernel->name, "device",
                           spt_device_kind_name(kernel->device), "op", kernel->op->name, "plugin",
                           cli_json_text(plugin != NULL ? plugin->path : NULL), "failed",
                           spt_is_at_fault(report), "variants", report->variants.count, "trials",
                           (json_int_t)report->trials, "declined", (json_int_t)report->declined,
                           "broken", broken));
    for (int at = 0; at < report->broken && given.out != NULL; at++) {
        SPT_TRY(save(kernel, at + 1, &report->counterexamples[at].matrix));
    }
    return SPT_OK;
}

/* Prints all that it can, and gives how many kernels are at fault. */
static int print_report(const spt_check_report *report) {
    json_t *kernels = json_array();
    int at_fault = 0;
    for (int at = 0; at < report->finished; at++) {
        const spt_kernel_report *kernel = &report->kernels[at];
        cli_note_failure(cli_json ? append_kernel(kernels, kernel) : print_kernel(kernel));
        at_fault += spt_is_at_fault(kernel);
    }
    if (cli_json) {
        cli_note_failure(cli_print_json(json_incref(kernels)));
    } else {
        printf("\n%d of %d %s failed.\n", at_fault, report->finished,
               cli_plural(report->finished, "kernel", "kernels"));
    }
    json_decref(kernels);
    return at_fault;
}

static spt_status run(const cli_arguments *arguments) {
    (void)arguments;
    SPT_TRY(cli_check_kernels(given.kernels));
    cli_load_good_plugins(given.request.time_limit_s);
    const spt_plugins *plugins = &cli_plugins.loaded;
    if (plugins->refused > 0 && plugins->list == NULL) {
        cli_raise_exit_code(CLI_EXIT_USAGE);
        return SPT_OK;
    }
    given.request.extras = &plugins->extras;
    given.request.patterns = given.kernels.words;
    given.request.pattern_count = given.kernels.count;
    given.request.sweep = given.exhaustive ? SPT_SWEEP_EXHAUSTIVE : SPT_SWEEP_DEFAULT;
    spt_check_report report = {0};
    cli_note_failure(spt_check(&given.request, &report));
    if (report.finished > 0 && print_report(&report) > 0) {
        cli_raise_exit_code(CLI_EXIT_FINDING);
    } else if (plugins->refused > 0) {
        cli_raise_exit_code(CLI_EXIT_USAGE);
    }
    spt_check_report_free(&report);
    return SPT_OK;
}

const cli_command cli_check = {
    .name = "check",
    .summary = "Hold kernels to their promises, and show the smallest matrix that breaks each",
    .options = options,
    .details =
        "With --plugin, only the plug-ins' kernels are checked, unless --kernels names others.\n"
        "The exit code is 1 if a promise is broken. Rows and columns count from 0.\n",
    .example = "check --plugin build/mine.so",
    .run = run};
