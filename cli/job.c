#include "cli/job.h"

cli_job_options cli_job = {.db = "sparsetune.db",
                           .op = "spmv",
                           .precision = "f64",
                           .repeat = 1,
                           .time_limit_s = SPT_DEFAULT_TIME_LIMIT_S};

spt_status cli_read_job(cli_words operands, spt_source_list *sources, spt_job *job) {
    *job = spt_default_job(sources);
    job->device = cli_job.device;
    job->selection.sweep = cli_job.exhaustive ? SPT_SWEEP_EXHAUSTIVE : SPT_SWEEP_DEFAULT;
    job->selection.patterns = cli_job.kernels.words;
    job->selection.pattern_count = cli_job.kernels.count;
    job->samples = cli_job.samples > 0 ? (int)cli_job.samples : job->samples;
    job->stops_early = !cli_job.exhaustive && cli_job.samples == 0;
    job->time_limit_s = cli_job.time_limit_s;
    job->label = cli_job.label;
    job->commit = cli_job.commit;
    SPT_TRY(spt_op_parse(cli_job.op, &job->selection.op));
    SPT_TRY(spt_job_parse_types(job, cli_job.precision));
    return cli_add_sources(sources, operands);
}
