/* The options that describe a sweep, for the commands that run one or have one run. */
#ifndef SPT_CLI_JOB_H
#define SPT_CLI_JOB_H

#include "cli/plugins.h"
#include "harness/job.h"
#include "harness/task_options.h"

typedef struct cli_job_options {
    const char *db;
    const char *label;
    const char *device;
    spt_task_text tasks;
    cli_words kernels;
    bool exhaustive;
    bool no_cold;
    int samples; /* 0 if not given */
    int repeat;
    const char *commit;
    double time_limit_s;
} cli_job_options;

extern cli_job_options cli_job;

// clang-format off
#define CLI_JOB_OPTIONS                                                                            \
    CLI_DB_OPTION(&cli_job.db),                                                                    \
    CLI_LABEL_OPTION(&cli_job.label),                                                              \
    CLI_DEVICE_OPTION(&cli_job.device),                                                            \
    {"precision", "LIST", "any of f32,f64,c64,c128,f16,bf16 (default f64)",                                 \
     .text = &cli_job.tasks.precision},                                                            \
    CLI_VALUES_OPTION,                                                                             \
    {"kernels", "GLOB", "only these kernels or variants",                                          \
     .texts = &cli_job.kernels},                                                                   \
    CLI_PLUGIN_OPTION,                                                                             \
    {"exhaustive", NULL, "every legal variant, each timed in full", .flag = &cli_job.exhaustive},  \
    {"samples", "N", "samples for each time (default 9); stops no variant early",                  \
     .integer = &cli_job.samples, .min = 1, .max = 10000},                                      \
    {"no-cold", NULL, "leave out cold times, which are slow where the cache is large",             \
     .flag = &cli_job.no_cold},                                                                    \
    {"repeat", "N", "make N runs, each in a fresh process",                                        \
     .integer = &cli_job.repeat, .min = 1, .max = 10000},                                       \
    CLI_COMMIT_OPTION(&cli_job.commit),                                                            \
    {"time-limit", "SECONDS", "most that one conversion or call may take (default 60)",            \
     .number = &cli_job.time_limit_s, .min = 1, .max = 1000000}
// clang-format on

/* A command's `more_options`: --op, and those of the operations. */
int cli_task_options(cli_option *options);

/* Refuses `--kernels a,b`, which the options that take lists invite. */
spt_status cli_check_kernels(cli_words patterns);

/* An unsharded job from those options and the MATRIX operands. */
spt_status cli_read_job(const char *command, cli_words operands, spt_job *job);

#endif
