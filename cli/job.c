#include "cli/job.h"

#include <stdio.h>
#include <string.h>

#include "harness/task_options.h"
#include "harness/workload.h"

cli_job_options cli_job = {
    .db = CLI_DEFAULT_DB, .repeat = 1, .time_limit_s = SPT_DEFAULT_TIME_LIMIT_S};

int cli_task_options(cli_option *options) {
    static char help[sizeof(spt_names) + 64];
    (void)snprintf(help, sizeof help, "%s, or one such as dot (default spmv)",
                   spt_operation_families("").text);
    options[0] = (cli_option){"op", "OP", help, .text = &cli_job.tasks.op};
    int count = 0;
    for (; spt_task_option_at(count) != NULL; count++) {
        const spt_task_option *option = spt_task_option_at(count);
        options[1 + count] =
            (cli_option){option->name, "LIST", option->help, .text = &cli_job.tasks.lists[count]};
    }
    return 1 + count;
}

spt_status cli_check_kernels(cli_words patterns) {
    for (int at = 0; at < patterns.count; at++) {
        const char *pattern = patterns.words[at];
        const int first = (int)strcspn(pattern, ",");
        const bool may_be_parameters = strpbrk(pattern, ":=*?[") != NULL;
        SPT_CHECK(
            pattern[first] == '\0' || may_be_parameters, SPT_ERROR_INVALID,
            "--kernels takes no list; give it once for each, as in --kernels %.*s --kernels %.*s",
            first, pattern, (int)strcspn(pattern + first + 1, ","), pattern + first + 1);
    }
    return SPT_OK;
}

spt_status cli_read_job(const char *command, cli_words operands, spt_job *job) {
    *job = spt_default_job(&cli_sources);
    job->device = cli_job.device;
    job->selection.sweep = cli_job.exhaustive ? SPT_SWEEP_EXHAUSTIVE : SPT_SWEEP_DEFAULT;
    job->selection.patterns = cli_job.kernels.words;
    job->selection.pattern_count = cli_job.kernels.count;
    job->selection.plugins = &cli_plugins.loaded;
    job->samples = cli_job.samples > 0 ? cli_job.samples : job->samples;
    job->skips_cold = cli_job.no_cold;
    job->time_limit_s = cli_job.time_limit_s;
    job->label = cli_job.label;
    job->commit = cli_job.commit;
    job->asked = cli_job.tasks;
    SPT_TRY(cli_check_kernels(cli_job.kernels));
    SPT_TRY(spt_tasks_parse(&job->asked, &job->tasks));
    job->stops_early =
        cli_job.samples == 0 && (!cli_job.exhaustive || spt_has_long_calls(job->tasks.items[0].op));
    if (!spt_tasks_take_matrices(&job->tasks)) {
        const spt_operation *op = job->tasks.items[0].op;
        SPT_CHECK(operands.count == 0, SPT_ERROR_INVALID,
                  "unexpected argument '%s'; --op %s takes --%s, and no matrix", operands.words[0],
                  job->asked.op, spt_workload_of(op)->options[SPT_SIZE_ARGUMENT]->name);
        SPT_CHECK(cli_values == NULL, SPT_ERROR_INVALID,
                  "--op %s takes no --values, since it has no matrix", job->asked.op);
        return spt_sources_add_sizes(&cli_sources, op, &job->asked);
    }
    SPT_CHECK(operands.count > 0, SPT_ERROR_INVALID,
              "%s needs MATRIX...; see `sparsetune %s --help`", command, command);
    return cli_add_sources(operands);
}
