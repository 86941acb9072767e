/* sparsetune select: the variant that the library chooses for a matrix. */
#include <omp.h>
#include <stdio.h>

#include "cli/plugins.h"
#include "harness/number_list.h"
#include "harness/task.h"
#include "harness/task_options.h"
#include "kernels/operations/sddmm.h"
#include "kernels/operations/solve.h"
#include "kernels/operations/sptrsv.h"
#include "runtime/api/context.h"
#include "runtime/api/preview.h"

static struct {
    const char *profile;
    const char *device;
    int threads;
    spt_task_text task;
    const char *transpose;
    const char *dense_cols;
    const char *order;
    const char *triangle;
    const char *variant;
    const char *save;
    int64_t expected_calls;
    const char *memory_limit;
    bool measure;
    bool exclude_vendor;
    bool deterministic;
    bool explain;
} given;

static const cli_option options[] = {
    CLI_PROFILE_OPTION(&given.profile),
    CLI_DEVICE_OPTION(&given.device),
    CLI_THREADS_OPTION(&given.threads),
    {"precision", "TYPE", "f32, f64, c64, c128, f16 or bf16 (default f64, or c128 if complex)",
     .text = &given.task.precision},
    CLI_VALUES_OPTION,
    {"op", "OP", "spmv, spmm, sddmm or sptrsv (default spmv)", .text = &given.task.op},
    {"transpose", "LETTER", "n, t or c: A, its transpose, or that conjugated (default n)",
     .text = &given.transpose},
    {"dense-cols", "N", "for spmm and sddmm: the dense columns (default 8)",
     .text = &given.dense_cols},
    {"order", "ORDER", "for spmm and sddmm: row or col (default row)", .text = &given.order},
    {"triangle", "PART", "for sptrsv: lower, upper, unit-lower or unit-upper (default lower)",
     .text = &given.triangle},
    {"expected-calls", "N", "the calls that must repay the conversion (default very many)",
     .wide = &given.expected_calls, .max = INT64_MAX},
    {"memory-limit", "BYTES", "the most that the plan may keep, such as 64M",
     .text = &given.memory_limit},
    {"exclude-vendor", NULL, "never choose cuSPARSE", .flag = &given.exclude_vendor},
    {"deterministic", NULL, "choose for bitwise equal results", .flag = &given.deterministic},
    {"measure", NULL, "time the likeliest variants if the profile has none",
     .flag = &given.measure},
    {"save", "FILE", "with --measure, add the times to this profile", .text = &given.save},
    {"variant", "VARIANT", "force this variant", .text = &given.variant},
    CLI_PLUGIN_OPTION,
    {"explain", NULL, "show the features, and what became of each candidate",
     .flag = &given.explain},
    CLI_JSON_OPTION("print JSON"),
    CLI_MIRROR_OPTION,
    {0},
};

static void warn_of_profile(const spt_preview *preview) {
    const spt_explanation *why = &preview->explanation;
    const bool by_model = preview->source != NULL && strcmp(preview->source, "model") == 0;
    for (int at = 0; at < why->count; at++) {
        const spt_explained_candidate *explained = &why->candidates[at];
        if (explained->stale) {
            cli_error("warning: passed over the %s's %s: %s", explained->source,
                      explained->candidate.name.text, explained->outcome);
        }
    }
    if (why->model_unused[0] != '\0') {
        cli_error("warning: passed over the model: %s", why->model_unused);
    }
    if (why->profile_unused[0] != '\0') {
        cli_error("warning: passed over the profile%s: %s", by_model ? "'s entries" : "",
                  why->profile_unused);
    }
}

static json_t *features_json(const spt_features *f) {
    const spt_named_features named = spt_features_by_name(f);
    json_t *object = json_pack("{s:f}", "cache_load", f->cache_load);
    for (int at = 0; at < SPT_NAMED_FEATURES; at++) {
        const double value = named.items[at].value;
        json_object_set_new(object, named.items[at].name,
                            value == (double)(json_int_t)value ? json_integer((json_int_t)value)
                                                               : json_real(value));
    }
    return object;
}

static json_t *candidates_json(const spt_explanation *why) {
    json_t *list = json_array();
    for (int at = 0; at < why->count; at++) {
        const spt_explained_candidate *v = &why->candidates[at];
        json_array_append_new(list, json_pack("{s:o, s:s, s:f, s:f, s:o}", "variant",
                                              cli_json_text(v->candidate.name.text), "source",
                                              v->source, "product_us", v->candidate.product_us,
                                              "convert_us", v->candidate.convert_us, "outcome",
                                              cli_json_text(v->outcome)));
    }
    return list;
}

static spt_status print_json(const char *name, const spt_preview *preview) {
    const spt_explanation *why = &preview->explanation;
    const spt_fingerprint_text fingerprint = spt_fingerprint_format(why->fingerprint);
    return cli_print_json(json_pack(
        "{s:s, s:s, s:o, s:o, s:s, s:I, s:s, s:o*, s:o*}", "variant", preview->variant.text,
        "source", preview->source, "matrix", cli_json_text(name), "device",
        cli_json_text(preview->device), "precision", spt_value_type_name(preview->type), "bytes",
        (json_int_t)preview->bytes, "fingerprint", fingerprint.text, "features",
        given.explain ? features_json(&why->features) : NULL, "candidates",
        given.explain ? candidates_json(why) : NULL));
}

static void print_explanation(const spt_explanation *why) {
    printf("\n%-16s %s\n", "fingerprint", spt_fingerprint_format(why->fingerprint).text);
    json_t *features = features_json(&why->features);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(features, key, value) {
        printf("%-16s %.*f\n", key, json_is_real(value) ? 3 : 0, json_number_value(value));
    }
    json_decref(features);
    if (why->count > 0) {
        printf("\n%-40s %-8s %10s %10s  %s\n", "candidate", "source", "product us", "convert us",
               "outcome");
    }
    for (int at = 0; at < why->count; at++) {
        const spt_explained_candidate *v = &why->candidates[at];
        printf("%-40s %-8s %10.2f %10.0f  %s\n", v->candidate.name.text, v->source,
               v->candidate.product_us, v->candidate.convert_us, v->outcome);
    }
}

static void print_text(const char *name, const spt_preview *preview) {
    printf("%-16s %s\n", "variant", preview->variant.text);
    printf("%-16s %s\n", "source", preview->source);
    printf("%-16s %s\n", "matrix", name);
    printf("%-16s %s\n", "device", preview->device);
    printf("%-16s %s\n", "precision", spt_value_type_name(preview->type));
    printf("%-16s %lld\n", "bytes", (long long)preview->bytes);
    if (given.explain) {
        print_explanation(&preview->explanation);
    }
}

static spt_status show(spt_context *context, const char *name, const spt_matrix *matrix,
                       spt_task task) {
    static spt_preview preview;
    spt_options wanted = SPT_OPTIONS_INIT;
    wanted.effort = given.measure ? SPT_EFFORT_MEASURE : SPT_EFFORT_PREDICT;
    wanted.expected_calls = given.expected_calls;
    wanted.variant = given.variant;
    wanted.exclude_vendor = given.exclude_vendor;
    wanted.deterministic = given.deterministic;
    SPT_CHECK(given.memory_limit == NULL || strcmp(given.memory_limit, "0") == 0 ||
                  spt_parse_bytes(given.memory_limit, &wanted.memory_limit) == SPT_OK,
              SPT_ERROR_INVALID, "--memory-limit: %s", spt_last_error());
    wanted.transpose = spt_transpose_of(&task.arguments);
    wanted.dense_cols = spt_dense_cols_of(&task.arguments);
    wanted.dense_order = spt_order_of(&task.arguments);
    wanted.blocks_only = 1;
    spt_inverse_options solve = SPT_INVERSE_OPTIONS_INIT;
    solve.triangle = spt_is_upper(&task.arguments) ? SPT_UPPER_TRIANGLE : SPT_LOWER_TRIANGLE;
    solve.unit_diagonal = spt_is_unit(&task.arguments);
    const spt_status status =
        task.op == SPT_SDDMM
            ? spt_preview_sddmm(context, matrix, task.type, &wanted, &preview)
            : spt_preview_plan(context, matrix, task.type, task.op == SPT_SPTRSV ? &solve : NULL,
                               &wanted, given.save, &preview);
    warn_of_profile(&preview);
    SPT_CHECK(status == SPT_OK, status, "%s: %s", name, spt_last_error());
    if (given.save != NULL && strcmp(preview.source, "measured") != 0) {
        cli_error("warning: nothing was measured, so nothing was saved to %s", given.save);
    }
    if (cli_json) {
        return print_json(name, &preview);
    }
    print_text(name, &preview);
    return SPT_OK;
}

static spt_status read_task(spt_task *task) {
    static spt_task_list tasks;
    given.task.lists[spt_task_option_named("transpose")] = given.transpose;
    given.task.lists[spt_task_option_named("dense-cols")] = given.dense_cols;
    given.task.lists[spt_task_option_named("order")] = given.order;
    given.task.lists[spt_task_option_named("triangle")] = given.triangle;
    SPT_TRY(spt_tasks_parse(&given.task, &tasks));
    *task = tasks.items[0];
    SPT_CHECK(task->op != SPT_SOLVE, SPT_ERROR_INVALID,
              "select does not choose for --op solve, where values count too; `sparsetune solve "
              "MATRIX --preconditioner auto --profile FILE` shows the choice");
    SPT_CHECK(task->op == SPT_SPMV || task->op == SPT_SPMM || task->op == SPT_SDDMM ||
                  task->op == SPT_SPTRSV,
              SPT_ERROR_INVALID, "select chooses for --op spmv, spmm, sddmm or sptrsv, not for %s",
              given.task.op);
    SPT_CHECK(tasks.count == 1, SPT_ERROR_INVALID,
              "select takes one value each of --precision, --transpose, --dense-cols, --order "
              "and --triangle");
    return SPT_OK;
}

static spt_status load_and_show(spt_context *context, const char *argument) {
    for (const spt_plugin *plugin = cli_plugins.loaded.list; plugin != NULL;
         plugin = plugin->next) {
        SPT_TRY(spt_context_load_plugin(context, plugin->path));
    }
    spt_task task;
    SPT_TRY(read_task(&task));
    SPT_TRY(cli_load_one(argument));
    task.type = given.task.precision != NULL ? task.type : cli_matrix.type;
    return show(context, cli_sources.sources[0].name, &cli_matrix, task);
}

static spt_status select_for(void *matrix) {
    spt_context *context = NULL;
    spt_status status = given.profile != NULL
                            ? spt_context_open(&context, given.device, given.profile)
                            : spt_context_create(&context, given.device);
    status = status == SPT_OK ? load_and_show(context, matrix) : status;
    spt_context_destroy(context);
    return status;
}

static spt_status run(const cli_arguments *arguments) {
    void *matrix = (void *)arguments->operands.words[0];
    if (given.threads > 0) {
        omp_set_num_threads(given.threads);
    }
    SPT_TRY(cli_load_plugins());
    return spt_plugins_isolate(&cli_plugins.loaded, select_for, matrix);
}

const cli_command cli_select = {
    .name = "select",
    .summary = "Show the variant that the library chooses for a matrix",
    .operands = "MATRIX",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .details = CLI_ONE_MATRIX_HELP
    "The source of the choice is profile, model, rule, measured or forced.\n",
    .example = "select a.mtx --profile profile.json --explain",
    .run = run,
};
