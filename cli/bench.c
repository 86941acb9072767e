#include "cli/cli.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/summary.h"
#include "harness/shell.h"
#include "harness/sweep.h"

static struct {
    const char *db;
    const char *label;
    const char *device;
    const char *op;
    const char *precision;
    cli_words kernels;
    bool exhaustive;
    int64_t samples;
    int64_t repeat;
    const char *commit;
    bool resume;
    const char *shard;
    double time_limit_s;
} given = {.db = "sparsetune.db",
           .op = "spmv",
           .precision = "f64",
           .repeat = 1,
           .shard = "0/1",
           .time_limit_s = SPT_DEFAULT_TIME_LIMIT_S};

static const cli_option options[] = {
    {"db", "FILE", "where results go (default sparsetune.db)", .text = &given.db},
    {"label", "NAME", "a name for the run", .text = &given.label},
    {"device", "DEVICE", "cpu, cuda or cuda:N (default the first GPU, else the CPU)",
     .text = &given.device},
    {"op", "OP", "the operation (default spmv)", .text = &given.op},
    {"precision", "LIST", "any of f32,f64,c64,c128 (default f64)", .text = &given.precision},
    {"kernels", "GLOB", "only these kernels or variants; may be repeated", .texts = &given.kernels},
    {"exhaustive", NULL, "every legal variant, each timed in full", .flag = &given.exhaustive},
    {"samples", "N", "samples for each time (default 9); stops no variant early",
     .integer = &given.samples, .least = 1, .most = 10000},
    {"repeat", "N", "make N runs, each in a fresh process", .integer = &given.repeat, .least = 1,
     .most = 10000},
    {"commit", "ID", "the commit of yours that the run measures", .text = &given.commit},
    {"resume", NULL, "complete the newest run with this label and these settings",
     .flag = &given.resume},
    {"shard", "I/N", "only share I of N of the matrices, I from 0", .text = &given.shard},
    {"time-limit", "SECONDS", "most that one conversion or call may take (default 60)",
     .number = &given.time_limit_s, .least = 1, .most = 1000000},
    CLI_MIRROR_OPTION,
    {0}};

static volatile sig_atomic_t caught_signal;

static void catch_signal(int number) { caught_signal = number; }

/* The first signal ends the run between transactions, and a second ends the program at once. */
static void catch_interruptions(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction once = {.sa_handler = catch_signal,
                                   .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    for (int at = 0; at < SPT_COUNT(numbers); at++) {
        struct sigaction before;
        if (sigaction(numbers[at], NULL, &before) == 0 && before.sa_handler != SIG_IGN) {
            (void)sigaction(numbers[at], &once, NULL);
        }
    }
    (void)signal(SIGXFSZ, SIG_IGN); /* so that a file-size limit is an error with a message */
}

static void clear_progress(void) {
    if (isatty(STDERR_FILENO)) {
        (void)fputs("\r\033[K", stderr);
    }
}

static bool show_progress(void *listener, const spt_progress *progress) {
    (void)listener;
    if (progress->matrix != NULL && isatty(STDERR_FILENO)) {
        char left[48] = "";
        const long seconds = (long)progress->seconds_left + 1;
        if (progress->seconds_left >= 0) {
            (void)snprintf(left, sizeof left, ", about %ld:%02ld:%02ld left", seconds / 3600,
                           seconds / 60 % 60, seconds % 60);
        }
        (void)fprintf(stderr, "\r[%d/%d] %.32s%s\033[K", progress->done + 1, progress->total,
                      progress->matrix, left);
    }
    return caught_signal == 0;
}

static void show_warning(void *listener, const char *message) {
    clear_progress();
    cli_warnings.warn(listener, message);
}

static void show_refusal(void *listener, const char *message) {
    (void)listener;
    clear_progress();
    cli_error("%s", message);
}

static spt_status read_job(const cli_arguments *arguments, spt_source_list *sources, spt_job *job) {
    *job = (spt_job){
        .sources = sources,
        .device = given.device,
        .selection = {.sweep = given.exhaustive ? SPT_SWEEP_EXHAUSTIVE : SPT_SWEEP_DEFAULT,
                      .patterns = given.kernels.words,
                      .pattern_count = given.kernels.count},
        .samples = given.samples > 0 ? (int)given.samples : SPT_DEFAULT_SAMPLES,
        .stops_early = !given.exhaustive && given.samples == 0,
        .time_limit_s = given.time_limit_s,
        .label = given.label,
        .commit = given.commit,
        .resume = given.resume};
    SPT_TRY(spt_op_parse(given.op, &job->selection.op));
    SPT_TRY(spt_job_parse_types(job, given.precision));
    SPT_TRY(spt_job_parse_shard(job, given.shard));
    return cli_add_sources(sources, arguments->operands);
}

/* Sets *code if the run has a finding or a bad input. A finding outranks a bad input. */
static spt_status run_once(const spt_job *job, int *code) {
    const spt_sweep_listener listener = {show_warning, show_refusal, show_progress, NULL};
    spt_summary summary;
    spt_status status = spt_sweep_run(job, given.db, listener, &summary);
    clear_progress();
    if (status == SPT_OK) {
        (void)fputs(job->repetition > 0 ? "\n" : "", stdout);
        cli_print_summary(&summary, given.db);
        if (summary.cases[SPT_CASE_WRONG] + summary.cases[SPT_CASE_FAILED] > 0) {
            *code = CLI_EXIT_FINDING;
        } else if (summary.bad_inputs > 0 && *code == CLI_EXIT_OK) {
            *code = CLI_EXIT_USAGE;
        }
    }
    spt_summary_free(&summary);
    return status;
}

static int run(const cli_arguments *arguments) {
    spt_source_list sources = {0};
    spt_job job;
    char *command = NULL;
    int code = CLI_EXIT_OK;
    spt_status status = read_job(arguments, &sources, &job);
    if (status == SPT_OK) {
        status = spt_shell_join(arguments->all.words, arguments->all.count, &command);
        job.command = command;
        catch_interruptions();
    }
    for (; status == SPT_OK && job.repetition < given.repeat; job.repetition++) {
        status = run_once(&job, &code);
    }
    free(command);
    spt_sources_free(&sources);
    if (status != SPT_OK && caught_signal != 0) {
        cli_error("interrupted; %s keeps the finished matrices, and --resume does the rest",
                  given.db);
        (void)fflush(stdout);
        (void)raise(caught_signal);
    }
    return status != SPT_OK ? cli_exit_code(status) : code;
}

const cli_command cli_bench = {
    .name = "bench",
    .summary = "Verify and time every variant on some matrices, and record the results",
    .operands = "MATRIX...",
    .least_operands = 1,
    .most_operands = CLI_ANY_NUMBER,
    .options = options,
    .details = CLI_MATRIX_HELP
    "The sweep goes on past a bad file or a bad variant. It then exits with 1 if a variant was\n"
    "wrong or failed, and otherwise with 2 if a matrix could not be loaded.\n",
    .example = "bench @quick --kernels 'csr*' --precision f32,f64 --db results.db",
    .run = run};
