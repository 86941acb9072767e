#include "harness/workloads/solve/report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "harness/describe.h"
#include "harness/machine.h"

bool spt_solve_succeeded(const spt_solve_report *report, const spt_solve_record *solve) {
    return spt_is_fixed_work(&report->arguments.settings) ? solve->outcome != SPT_SOLVE_BREAKDOWN
                                                          : solve->outcome == SPT_SOLVE_CONVERGED;
}

double spt_side_total_us(const spt_solve_report *report, const spt_solve_side *side) {
    const spt_case_record *timing = side->timing;
    return timing->outcome == SPT_CASE_OK && spt_solve_succeeded(report, timing->solve)
               ? timing->times[SPT_WARM].median_us
               : INFINITY;
}

static unsigned roles_of(const spt_solve_report *report, const spt_solve_side *side) {
    const spt_variant_record *variant = &side->variant;
    if (side == report->own) {
        return variant->is_vendor ? 0 : 1U << SPT_OWN;
    }
    if (side != report->baseline) {
        return 0;
    }
    return (variant->is_vendor ? 1U << SPT_VENDOR_BEST : 1U << SPT_PLAIN_CSR) |
           (variant->is_vendor_default ? 1U << SPT_VENDOR_DEFAULT : 0);
}

/* The sides took turns, so their times count as confirmed. */
static spt_problem_record problem_of(spt_solve_report *report, const char *arguments,
                                     spt_counts each) {
    const int64_t products = report->own != NULL ? report->own->timing->solve->products : 0;
    spt_problem_record problem = {
        .op = SPT_SOLVE_OP,
        .op_args = arguments,
        .precision = spt_value_type_name(report->arguments.settings.type),
        .counts = {products * each.flops, products * each.moved_bytes, products * each.floor_bytes},
        .cases = report->timings,
        .case_count = report->count};
    (void)snprintf(problem.disturbance, sizeof problem.disturbance, "%s", report->disturbance);
    for (const spt_solve_side *side = report->sides; side < report->sides + report->count; side++) {
        side->timing->confirmed[SPT_WARM] = side->timing->times[SPT_WARM];
        side->timing->roles = roles_of(report, side);
    }
    return problem;
}

spt_status spt_solve_report_store(spt_solve_report *report, const spt_solve_job *job,
                                  spt_device *device, spt_counts product, spt_store *store) {
    char arguments[SPT_SOLVE_ARGUMENTS_BYTES];
    char hash[SPT_HASH_BYTES];
    spt_matrix_record matrix;
    SPT_TRY(spt_describe_matrix(job->matrix, &matrix));
    spt_solve_arguments_format(&report->arguments, arguments);
    (void)snprintf(hash, sizeof hash, "%016llx%.16s",
                   (unsigned long long)XXH3_64bits(arguments, strlen(arguments)), matrix.hash);
    spt_run_record run = {.label = job->label,
                          .commit = job->commit,
                          .command = job->command,
                          .job = hash,
                          .shards = 1,
                          .repetition = job->repetition,
                          .samples = job->samples,
                          .device = device,
                          .vendor_library = report->vendor_library};
    spt_describe_build(&run);
    const spt_problem_record problem = problem_of(report, arguments, product);
    const spt_source_record source = {.name = job->source->name,
                                      .source = job->source->spec,
                                      .group = job->source->group,
                                      .kind = job->source->kind,
                                      .matrix = &matrix,
                                      .problems = &problem,
                                      .problem_count = 1};
    return spt_store_add_whole_run(store, &run, &source);
}

bool spt_solve_has_finding(const spt_solve_report *report, bool is_sweep) {
    for (const spt_case_record *c = report->timings; c < report->timings + report->count; c++) {
        if (c->outcome == SPT_CASE_WRONG ||
            (!is_sweep && c->outcome == SPT_CASE_OK && !spt_solve_succeeded(report, c->solve))) {
            return true;
        }
    }
    return report->own == NULL;
}

void spt_solve_report_free(spt_solve_report *report) {
    for (int at = 0; at < report->count; at++) {
        free(report->solves[at].history.points);
    }
}
