#include "harness/remeasure.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/file.h"
#include "harness/machine.h"
#include "harness/task_options.h"
#include "harness/workloads/solve/again.h"

typedef struct words {
    const char **items;
    int count;
} words;

/* Gives whether the word was new. */
static bool add_once(words *list, const char *word) {
    for (int at = 0; at < list->count; at++) {
        if (strcmp(list->items[at], word) == 0) {
            return false;
        }
    }
    list->items[list->count++] = word;
    return true;
}

typedef struct remeasurement {
    spt_comparison *comparison;
    spt_warnings warnings;
    words specs;
    words variants;
    spt_source_list sources;
    spt_job job;
    const spt_reading *solve;      /* a suspect, if the command `solve` made their run */
    char database[SPT_PATH_BYTES]; /* empty until it is made */
} remeasurement;

static spt_status add_solve(remeasurement *r, const spt_reading *suspect) {
    r->solve = suspect;
    (void)add_once(&r->variants, suspect->variant);
    return add_once(&r->specs, suspect->source)
               ? spt_sources_add(&r->sources, suspect->source, r->warnings)
               : SPT_OK;
}

static spt_status add_suspect(remeasurement *r, const spt_reading *suspect) {
    spt_task task = {.op = NULL};
    if (spt_is_from_solve_command(suspect)) {
        return add_solve(r, suspect);
    }
    SPT_TRY(spt_operation_parse(suspect->op, &task.op));
    SPT_TRY(spt_arguments_parse(task.op, suspect->op_args, &task.arguments));
    SPT_TRY(spt_value_type_parse(suspect->precision, &task.type));
    const int64_t size = task.op->has_matrix ? 0 : task.arguments.values[SPT_SIZE_ARGUMENT];
    task.arguments.values[SPT_SIZE_ARGUMENT] -= size;
    SPT_TRY(spt_tasks_add(&r->job.tasks, task));
    (void)add_once(&r->variants, suspect->variant);
    if (!add_once(&r->specs, suspect->source)) {
        return SPT_OK;
    }
    return size > 0 ? spt_sources_add_size(&r->sources, task.op, size)
                    : spt_sources_add(&r->sources, suspect->source, r->warnings);
}

static spt_status measure_once(remeasurement *r, const spt_measurement *candidate,
                               spt_device_kind kind) {
    if (r->solve != NULL) {
        SPT_TRY(spt_check_solve_repeatable(r->comparison->candidate_store, candidate, r->solve));
        return spt_solve_again(r->solve, &r->job, kind, r->database, r->warnings);
    }
    const spt_sweep_listener listener = {
        .warn = r->warnings.warn, .refuse = r->warnings.warn, .listener = r->warnings.listener};
    spt_summary summary;
    const spt_status status = spt_sweep_run(&r->job, r->database, listener, &summary);
    spt_summary_free(&summary);
    return status;
}

/* Sweeps the suspects that this candidate has, if any. */
static spt_status sweep_suspects(remeasurement *r, const spt_measurement *candidate,
                                 int processes) {
    const spt_comparison *c = r->comparison;
    spt_sources_free(&r->sources);
    r->specs.count = r->variants.count = r->job.tasks.count = 0;
    r->solve = NULL;
    for (const spt_finding *f = c->findings; f < c->findings + c->finding_count; f++) {
        const bool is_due = f->is_suspect && strcmp(f->about.suffix, candidate->suffix) == 0;
        SPT_TRY(is_due ? add_suspect(r, &f->about) : SPT_OK);
    }
    if (r->variants.count == 0) {
        return SPT_OK;
    }
    SPT_TRY(spt_sources_revalue(&r->sources, candidate->facts[SPT_FACT_VALUES]));
    const bool on_cpu = strcmp(candidate->facts[SPT_FACT_DEVICE_KIND], "cpu") == 0;
    if (on_cpu) {
        r->job.threads = (int)strtol(candidate->facts[SPT_FACT_THREADS], NULL, 10);
    }
    r->job.samples = (int)spt_max(candidate->samples, SPT_DEFAULT_SAMPLES);
    r->job.selection.patterns = r->variants.items;
    r->job.selection.pattern_count = r->variants.count;
    SPT_TRY(r->database[0] == '\0' ? spt_make_temporary_file(r->database, sizeof r->database)
                                   : SPT_OK);
    for (r->job.repetition = 0; r->job.repetition < processes; r->job.repetition++) {
        SPT_TRY(measure_once(r, candidate, on_cpu ? SPT_CPU : SPT_CUDA));
    }
    return SPT_OK;
}

static spt_status retry(remeasurement *r, int processes) {
    const spt_measurements candidates = r->comparison->candidates;
    SPT_CHECK(r->specs.items != NULL && r->variants.items != NULL, SPT_ERROR_MEMORY,
              "out of host memory for the suspects");
    for (int at = 0; at < candidates.count; at++) {
        SPT_TRY(sweep_suspects(r, &candidates.items[at], processes));
    }
    return r->database[0] != '\0' ? spt_compare_again(r->comparison, r->database) : SPT_OK;
}

spt_status spt_remeasure(spt_comparison *comparison, int processes, const char *device,
                         const spt_plugins *plugins, spt_warnings warnings) {
    const spt_measurement *candidate = &comparison->candidate;
    spt_run_record build = {0};
    spt_describe_build(&build);
    SPT_CHECK(!candidate->is_imported, SPT_ERROR_INVALID,
              "cannot measure Google Benchmark's cases again; run them several times, and import "
              "the files together");
    SPT_CHECK(strcmp(candidate->facts[SPT_FACT_BUILD_ID], build.build_id) == 0, SPT_ERROR_INVALID,
              "cannot measure again: another build of sparsetune made the new run; use that one");
    const char *had = candidate->facts[SPT_FACT_PLUGINS];
    SPT_CHECK(spt_plugins_match(plugins, had) == SPT_OK, SPT_ERROR_INVALID,
              "cannot measure again: %s", spt_last_error());
    const size_t room = (size_t)comparison->finding_count;
    remeasurement r = {.comparison = comparison,
                       .warnings = warnings,
                       .specs = {calloc(room, sizeof(char *)), 0},
                       .variants = {calloc(room, sizeof(char *)), 0}};
    r.job = spt_default_job(&r.sources);
    r.job.device = device != NULL ? device : candidate->facts[SPT_FACT_DEVICE_KIND];
    r.job.stops_early = false;
    r.job.selection.plugins = plugins;
    const spt_status status = retry(&r, processes);
    if (r.database[0] != '\0') {
        (void)unlink(r.database);
    }
    spt_sources_free(&r.sources);
    free(r.specs.items);
    free(r.variants.items);
    SPT_CHECK(status != SPT_ERROR_INVALID || had[0] == '\0', status,
              "while measuring again: %s; the run had %s, which only --plugin loads",
              spt_last_error(), had);
    SPT_CHECK(status == SPT_OK, status, "while measuring again: %s", spt_last_error());
    return SPT_OK;
}
