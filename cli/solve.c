/* sparsetune solve: the time to a solution, with the selector's product and with a baseline's. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"
#include "harness/number_list.h"
#include "harness/workloads/solve/solve.h"
#include "kernels/operations/solve.h"

static spt_solve_job job = {
    .options = SPT_SOLVER_OPTIONS_INIT, .samples = 3, .database = CLI_DEFAULT_DB};

static struct {
    const char *method;
    const char *preconditioner;
    const char *precision;
    int threads;
} given = {.method = "cg", .preconditioner = "none"};

static const cli_option options[] = {
    {"method", "NAME", "cg (default), bicgstab or gmres", .text = &given.method},
    {"preconditioner", "NAME",
     "none (default), jacobi, block-jacobi, chebyshev, sgs, ilu0, ic0, isai or auto",
     .text = &given.preconditioner},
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
    {"solution", "FILE", "write x there, as Matrix Market", .text = &job.solution},
    {"precision", "TYPE", "f32, f64, c64 or c128 (default f64; c128 for a complex system)",
     .text = &given.precision},
    CLI_DEVICE_OPTION(&job.device),
    CLI_THREADS_OPTION(&given.threads),
    CLI_PROFILE_OPTION(&job.profile),
    {"variant", "VARIANT", "this product in place of the selector's", .text = &job.variant},
    {"samples", "N", "timed solves with each product (default 3)", .integer = &job.samples,
     .min = 1, .max = SPT_MAX_SOLVE_SAMPLES},
    {"check-every", "N", "iterations between looks at the device (default 8; 1 on a CPU)",
     .integer = &job.options.check_every, .min = 1, .max = SPT_MAX_CHECK_EVERY},
    CLI_DB_OPTION(&job.database),
    CLI_LABEL_OPTION(&job.label),
    CLI_COMMIT_OPTION(&job.commit),
    CLI_JSON_OPTION("print JSON, with the residuals"),
    CLI_MIRROR_OPTION,
    {0}};

static bool is_timed(const spt_solve_side *side) { return side->timing->outcome == SPT_CASE_OK; }

static double total_us(const spt_solve_side *side) {
    return side->timing->times[SPT_WARM].median_us;
}

/* NaN unless both were timed. */
static double speedup(const spt_solve_report *report) {
    const spt_solve_side *own = &report->sides[SPT_SIDE_OWN];
    const spt_solve_side *baseline = &report->sides[SPT_SIDE_BASELINE];
    return is_timed(own) && is_timed(baseline) ? total_us(baseline) / total_us(own) : NAN;
}

static const char *untimed_status(const spt_solve_side *side) {
    return side->timing->outcome == SPT_CASE_WRONG ? "wrong" : "skipped";
}

static json_t *side_json(const spt_solve_side *side) {
    const spt_solve_record *s = side->solve;
    if (!is_timed(side)) {
        return json_pack("{ss ss so}", "variant", side->name.text, "outcome", untimed_status(side),
                         "reason", cli_json_text(side->timing->reason));
    }
    json_t *residuals = json_array();
    for (int at = 0; at < s->history.count; at++) {
        (void)json_array_append_new(residuals, cli_json_number(s->history.points[at].norm));
    }
    return json_pack("{ss ss ss ss sI sI so so so sf sf sf so}", "variant", side->name.text,
                     "product", s->product, "outcome", spt_solve_outcome_name(s->outcome), "reason",
                     s->reason, "iterations", (json_int_t)s->iterations, "products",
                     (json_int_t)s->products, "rhs_norm", cli_json_number(s->rhs_norm), "tolerance",
                     cli_json_number(s->tolerance), "true_residual",
                     cli_json_number(s->true_residual), "setup_us", s->setup_us, "solve_us",
                     s->solve_us, "total_us", total_us(side), "residuals", residuals);
}

static spt_status print_json(const spt_solve_report *report) {
    const spt_solve_settings *settings = &report->settings;
    return cli_print_json(json_pack(
        "{so so so so ss ss ss so so so}", "matrix", cli_json_text(job.source->name), "device",
        cli_json_text(report->device), "vendor_library", cli_json_any_text(report->vendor_library),
        "disturbance", cli_json_any_text(report->disturbance), "precision",
        spt_value_type_name(settings->type), "method", given.method, "preconditioner",
        given.preconditioner, "speedup", cli_json_number(speedup(report)), "own",
        side_json(&report->sides[SPT_SIDE_OWN]), "baseline",
        side_json(&report->sides[SPT_SIDE_BASELINE])));
}

static void print_side(const spt_solve_side *side) {
    const spt_solve_record *s = side->solve;
    if (is_timed(side)) {
        char title[2 * SPT_VARIANT_NAME_BYTES + 4];
        const bool is_chosen = strcmp(side->name.text, s->product) != 0;
        (void)snprintf(title, sizeof title, is_chosen ? "%s (%s)" : "%s", side->name.text,
                       s->product);
        printf("%-28s %-13s %10lld %8lld %10.3e %9.3f %9.3f %9.3f\n", title,
               spt_solve_outcome_name(s->outcome), (long long)s->iterations, (long long)s->products,
               s->rhs_norm > 0 ? s->true_residual / s->rhs_norm : s->true_residual,
               s->setup_us / 1e3, s->solve_us / 1e3, total_us(side) / 1e3);
    } else {
        printf("%-28s %s\n", side->name.text, untimed_status(side));
    }
}

static void print_text(const spt_solve_report *report) {
    const spt_solve_side *sides = report->sides;
    printf("%s: %s, preconditioner %s, in %s on %s\n\n", job.source->name, given.method,
           given.preconditioner, spt_value_type_name(report->settings.type), report->device);
    printf("%-28s %-13s %10s %8s %10s %9s %9s %9s\n", "product", "outcome", "iterations",
           "products", "|b-Ax|/|b|", "set-up ms", "solve ms", "total ms");
    for (int at = 0; at < SPT_SIDES; at++) {
        print_side(&sides[at]);
    }
    printf("\n");
    for (const spt_solve_side *side = sides; side < sides + SPT_SIDES; side++) {
        const char *reason = is_timed(side) ? side->solve->reason : side->timing->reason;
        if (reason[0] != '\0') {
            printf("%s: %s\n", side->name.text, reason);
        }
    }
    if (isfinite(speedup(report))) {
        printf("%s has %.2f times the speed of %s%s%s, set-up included.\n",
               sides[SPT_SIDE_OWN].name.text, speedup(report), sides[SPT_SIDE_BASELINE].name.text,
               report->vendor_library[0] != '\0' ? " in " : "", report->vendor_library);
    }
    if (report->disturbance[0] != '\0') {
        printf("Disturbed: the times may be off, as %s.\n", report->disturbance);
    }
    printf("Results are in %s.\n", job.database);
}

static spt_status read_settings(void) {
    SPT_TRY(given.precision != NULL ? spt_value_type_parse(given.precision, &job.type) : SPT_OK);
    int64_t place = 0;
    SPT_TRY(spt_parse_word("method", spt_method_names, given.method, &place));
    job.options.method = (spt_method)place;
    job.options.preconditioner = given.preconditioner;
    return SPT_OK;
}

static spt_status solve_and_print(spt_solve_report *report) {
    SPT_TRY(spt_solve(&job, report));
    if (cli_json) {
        return print_json(report);
    }
    print_text(report);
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
    cli_raise_exit_code(spt_solve_has_finding(&report) ? CLI_EXIT_FINDING : CLI_EXIT_OK);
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
    "The baseline is cuSPARSE's CSR on a GPU, and plain CSR on a CPU. It exits with 1 if a solve\n"
    "does not converge, unless both tolerances are 0, which asks for --max-iterations exactly.\n",
    .example = "solve gen:fem,n=20,spd=1 --method cg --preconditioner jacobi",
    .run = run};
