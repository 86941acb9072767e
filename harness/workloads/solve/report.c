#include "harness/workloads/solve/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "harness/describe.h"
#include "harness/machine.h"

/* The sides took turns, so their times count as confirmed. */
static spt_problem_record problem_of(spt_solve_report *report, const char *arguments,
                                     spt_counts each) {
    const int64_t products = report->solves[SPT_SIDE_OWN].products;
    spt_problem_record problem = {
        .op = SPT_SOLVE_OP,
        .op_args = arguments,
        .precision = spt_value_type_name(report->settings.type),
        .counts = {products * each.flops, products * each.moved_bytes, products * each.floor_bytes},
        .cases = report->timings,
        .case_count = SPT_SIDES};
    (void)snprintf(problem.disturbance, sizeof problem.disturbance, "%s", report->disturbance);
    for (int side = 0; side < SPT_SIDES; side++) {
        spt_case_record *timing = &report->timings[side];
        timing->confirmed[SPT_WARM] = timing->times[SPT_WARM];
        if (side == SPT_SIDE_OWN) {
            timing->roles = timing->variant->is_vendor ? 0 : 1U << SPT_OWN;
        } else {
            timing->roles = timing->variant->is_vendor
                                ? 1U << SPT_VENDOR_BEST | 1U << SPT_VENDOR_DEFAULT
                                : 1U << SPT_PLAIN_CSR;
        }
    }
    return problem;
}

spt_status spt_solve_report_store(spt_solve_report *report, const spt_solve_job *job,
                                  spt_device *device, const char *rhs_name, spt_counts product,
                                  spt_store *store) {
    char arguments[SPT_SOLVE_ARGUMENTS_BYTES];
    char hash[SPT_HASH_BYTES];
    spt_matrix_record matrix;
    SPT_TRY(spt_describe_matrix(job->matrix, &matrix));
    spt_solve_settings_format(&report->settings, report->preconditioner.text, rhs_name, arguments);
    (void)snprintf(hash, sizeof hash, "%016llx%.16s",
                   (unsigned long long)XXH3_64bits(arguments, strlen(arguments)), matrix.hash);
    spt_run_record run = {.label = job->label,
                          .commit = job->commit,
                          .command = job->command,
                          .job = hash,
                          .shards = 1,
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
    return spt_store_add_solve(store, &run, &source, report->solves);
}

bool spt_solve_has_finding(const spt_solve_report *report) {
    const bool counts_only = spt_is_fixed_work(&report->settings);
    for (int at = 0; at < SPT_SIDES; at++) {
        const spt_outcome timed = report->timings[at].outcome;
        const spt_solve_outcome ended = report->solves[at].outcome;
        if (timed == SPT_CASE_WRONG ||
            (timed == SPT_CASE_OK &&
             (counts_only ? ended == SPT_SOLVE_BREAKDOWN : ended != SPT_SOLVE_CONVERGED))) {
            return true;
        }
    }
    return false;
}

void spt_solve_report_free(spt_solve_report *report) {
    for (int at = 0; at < SPT_SIDES; at++) {
        free(report->solves[at].history.points);
    }
}
