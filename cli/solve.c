/* sparsetune solve: the time to a solution, with the selector's product and with a baseline's. */
#include <omp.h>
#include <string.h>

#include "cli/solved.h"
#include "harness/number_list.h"
#include "harness/workloads/solve/solve.h"
#include "kernels/operations/solve.h"

static spt_solve_job job = {
    .options = SPT_SOLVER_OPTIONS_INIT, .samples = 3, .database = CLI_DEFAULT_DB};

static struct {
    const char *method;
    cli_words preconditioners;
    const char *precision;
    int threads;
} given = {.method = "cg"};

static const cli_option options[] = {
    {"method", "NAME", "cg (default), bicgstab or gmres; or lobpcg, for eigenpairs",
     .text = &given.method},
    {"eigenvalues", "K", "for lobpcg: how many of the lowest (default 1)",
     .integer = &job.options.eigenvalues, .min = 1, .max = SPT_MAX_EIGENVALUES},
    {"preconditioner", "LIST", "one, or several or all to sweep them (default none)",
     .texts = &given.preconditioners},
    {"block-size", "N", "the rows in a block of block-jacobi (default 4)",
     .integer = &job.block_size, .min = 1, .max = SPT_MAX_BLOCK_SIZE},
    {"rtol", "R", "stop at a residual of R |b| (default 1e-8; 1e-5 in f32 and c64)",
     .number = &job.options.rtol, .max = 1},
    {"atol", "A", "or at a residual of A (default 0)", .number = &job.options.atol,
     .max = INT64_MAX},
    {"max-iterations", "N", "give up after N (default 10000)",
     .integer = &job.options.max_iterations, .max = SPT_MAX_ITERATIONS},
    {"restart", "N", "the iterations in a cycle of gmres (default 30)",
     .integer = &job.options.restart, .min = 1, .max = SPT_MAX_RESTART},
    {"rhs", "FILE", "b: a matrix of one column, or a value a line (default all ones)",
     .text = &job.rhs},
    {"solution", "FILE", "write x or the eigenvectors there, as Matrix Market",
     .text = &job.solution},
    {"precision", "TYPE", "f32, f64, c64 or c128 (default f64; c128 for a complex system)",
     .text = &given.precision},
    CLI_DEVICE_OPTION(&job.device),
    CLI_THREADS_OPTION(&given.threads),
    CLI_PROFILE_OPTION(&job.profile),
    {"variant", "VARIANT", "this product in place of the selector's", .text = &job.variant},
    {"samples", "N", "timed solves on each side (default 3)", .integer = &job.samples, .min = 1,
     .max = SPT_MAX_SOLVE_SAMPLES},
    {"check-every", "N",
     "iterations between looks at the device (default: by the progress; 1 on a CPU)",
     .integer = &job.options.check_every, .min = 1, .max = SPT_MAX_CHECK_EVERY},
    CLI_DB_OPTION(&job.database),
    CLI_LABEL_OPTION(&job.label),
    CLI_COMMIT_OPTION(&job.commit),
    CLI_JSON_OPTION("print JSON, with the residuals"),
    CLI_MIRROR_OPTION,
    {0}};

static spt_status read_method(void) {
    int64_t place = 0;
    SPT_TRY(spt_parse_word("method", spt_method_names, given.method, &place));
    job.options.method = (spt_method)place;
    SPT_CHECK(job.options.restart == 0 || place == SPT_GMRES, SPT_ERROR_INVALID,
              "--restart is for --method gmres");
    SPT_CHECK(job.options.eigenvalues == 0 || place == SPT_LOBPCG, SPT_ERROR_INVALID,
              "--eigenvalues is for --method lobpcg");
    if (place == SPT_LOBPCG) {
        SPT_CHECK(job.rhs == NULL, SPT_ERROR_INVALID, "--method lobpcg takes no --rhs");
        job.options.eigenvalues = (int)spt_max(job.options.eigenvalues, 1);
    }
    return SPT_OK;
}

static spt_status read_settings(void) {
    SPT_TRY(given.precision != NULL ? spt_value_type_parse(given.precision, &job.type) : SPT_OK);
    SPT_CHECK(spt_refuse_halves("a solve", job.type) == SPT_OK, SPT_ERROR_INVALID, "%s",
              spt_last_error());
    SPT_TRY(read_method());
    spt_name_list *names = &job.preconditioners;
    for (int at = 0; at < given.preconditioners.count; at++) {
        SPT_TRY(spt_add_preconditioners(names, given.preconditioners.words[at]));
    }
    SPT_TRY(names->count == 0 ? spt_add_preconditioners(names, "none") : SPT_OK);
    job.is_sweep = names->count > 1 || strcmp(names->items[0].text, SPT_ALL_PRECONDITIONERS) == 0;
    return SPT_OK;
}

static spt_status solve_and_print(spt_solve_report *report) {
    SPT_TRY(spt_solve(&job, report));
    cli_raise_exit_code(spt_solve_has_finding(report, job.is_sweep) ? CLI_EXIT_FINDING
                                                                    : CLI_EXIT_OK);
    if (cli_json) {
        return cli_print_json(cli_solve_json(&job, report));
    }
    cli_print_solve(&job, report);
    return SPT_OK;
}

static spt_status run(const cli_arguments *arguments) {
    static spt_solve_report report;
    if (given.threads > 0) {
        omp_set_num_threads(given.threads);
    }
    SPT_TRY(read_settings());
    SPT_TRY(cli_load_one(arguments->operands.words[0]));
    job.source = cli_sources.sources;
    job.matrix = &cli_matrix;
    job.command = arguments->line;
    job.warnings = cli_warnings;
    const spt_status status = solve_and_print(&report);
    spt_solve_report_free(&report);
    return status;
}

const cli_command cli_solve = {
    .name = "solve",
    .summary = "Time a Krylov solve with the selector's product and with a baseline's",
    .operands = "MATRIX",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .details = CLI_ONE_MATRIX_HELP
    "The preconditioners are none, jacobi, block-jacobi, chebyshev, sgs, ilu0, ic0, isai and "
    "auto.\n"
    "The baseline is cuSPARSE's CSR on a GPU, and plain CSR on a CPU. It exits with 1 if a solve\n"
    "does not converge, unless both tolerances are 0, which asks for --max-iterations exactly.\n"
    "A sweep exits with 1 only if no preconditioner converges, and `tune` can use its times.\n",
    .example = "solve gen:fem,n=20,spd=1 --method cg --preconditioner jacobi",
    .run = run};
