#include "harness/check/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/conformance/shapes.h"
#include "harness/conformance/shrink.h"
#include "kernels/instance.h"

/* Shrinking counts in trials. A new process costs about this many of them on each device. */
enum { SHRINKING_TRIALS = 1000, CPU_RESTART_TRIALS = 5, GPU_RESTART_TRIALS = 300 };

static const char out_of_memory[] = "out of host memory for the conformance suite";

typedef struct test_matrix {
    const char *name;
    spt_matrix matrix;
} test_matrix;

typedef struct checking {
    const spt_check_request *request;
    spt_check_report *report;
    test_matrix *matrices; /* smallest first */
    int matrix_count;
    spt_conformance_runner *runner;
    spt_device device;
} checking;

static int64_t size_of(const spt_matrix *a) { return (int64_t)a->rows + a->cols + a->nnz; }

static int smallest_first(const void *a, const void *b) {
    const test_matrix *first = a;
    const test_matrix *second = b;
    const int64_t excess = size_of(&first->matrix) - size_of(&second->matrix);
    return excess != 0 ? (excess > 0) - (excess < 0) : strcmp(first->name, second->name);
}

static spt_status make_matrices(checking *c) {
    int count = 0;
    while (spt_shapes[count].name != NULL) {
        count++;
    }
    c->matrices = calloc((size_t)count + 1, sizeof *c->matrices);
    SPT_CHECK(c->matrices != NULL, SPT_ERROR_MEMORY, "%s", out_of_memory);
    for (const spt_shape *s = spt_shapes; s->name != NULL; s++) {
        c->matrices[c->matrix_count++] = (test_matrix){s->name, spt_shape_matrix(s)};
    }
    qsort(c->matrices, (size_t)count, sizeof *c->matrices, smallest_first);
    return SPT_OK;
}

static const spt_violation *find_violation(const spt_violations *violations, const char *promise) {
    for (int at = 0; at < violations->count; at++) {
        if (strcmp(violations->items[at].promise, promise) == 0) {
            return &violations->items[at];
        }
    }
    return NULL;
}

typedef struct shrink_job {
    const checking *c;
    spt_counterexample *example;
} shrink_job;

static bool still_breaks(void *argument, const spt_matrix *pattern, int *budget) {
    const shrink_job *p = argument;
    spt_conformance_result result;
    spt_conformance_runner_set_pattern(p->c->runner, pattern);
    if (spt_conformance_run(p->c->runner, &p->example->test_case, &result) != SPT_OK ||
        result.outcome == SPT_HUNG) {
        *budget = 0;
        return false;
    }
    const int restart = p->c->device.kind == SPT_CPU ? CPU_RESTART_TRIALS : GPU_RESTART_TRIALS;
    *budget -= result.ended_it ? restart : 1;
    const spt_violation *violation =
        find_violation(&result.violations, p->example->violation.promise);
    if (violation != NULL) {
        p->example->violation = *violation;
    }
    return violation != NULL;
}

static bool is_known(const spt_kernel_report *report, const char *promise) {
    for (int at = 0; at < report->broken; at++) {
        if (strcmp(report->counterexamples[at].violation.promise, promise) == 0) {
            return true;
        }
    }
    return report->broken == SPT_MAX_VIOLATIONS;
}

static spt_status run_case(const checking *c, const test_matrix *s,
                           const spt_conformance_case *test_case, spt_kernel_report *report) {
    spt_conformance_result result;
    SPT_TRY(spt_conformance_run(c->runner, test_case, &result));
    if (result.declined) {
        report->declined++;
        (void)snprintf(report->reason, sizeof report->reason, "%s", spt_last_error());
    }
    report->trials += !result.declined && s->matrix.nnz > 0;
    report->is_cut_short = result.ended_it;
    for (int at = 0; at < result.violations.count; at++) {
        if (is_known(report, result.violations.items[at].promise)) {
            continue;
        }
        spt_counterexample *example = &report->counterexamples[report->broken++];
        *example = (spt_counterexample){
            result.violations.items[at], *test_case, s->name, {.type = SPT_F64}};
        const spt_shrinking shrinking = {still_breaks, &(shrink_job){c, example},
                                         result.outcome == SPT_HUNG ? 0 : SHRINKING_TRIALS};
        SPT_TRY(spt_shrink(&s->matrix, shrinking, &example->matrix));
        spt_conformance_runner_set_pattern(c->runner, &s->matrix);
    }
    return SPT_OK;
}

static spt_status check_variants(const checking *c, int shape, spt_value_type type,
                                 spt_kernel_report *report) {
    const bool is_ours = (report->kernel->flags & SPT_KERNEL_PLUGIN) == 0;
    for (int at = 0; at < report->variants.count && !report->is_cut_short; at++) {
        /* A seeded eighth have their scalars on the device, which no plug-in ever sees. */
        const spt_conformance_case test_case = {
            report->variants.variants[at], type,
            is_ours && spt_draw((uint64_t)shape, 4 * at + type, 8) == 0};
        SPT_TRY(run_case(c, &c->matrices[shape], &test_case, report));
    }
    return SPT_OK;
}

/* These kernels share a process, and the operands for each matrix. */
static spt_status check_kernels(const checking *c, spt_kernel_report *reports, int count) {
    for (int shape = 0; shape < c->matrix_count; shape++) {
        spt_conformance_runner_set_pattern(c->runner, &c->matrices[shape].matrix);
        for (int turn = 0; turn < SPT_VALUE_TYPES * count; turn++) {
            const spt_value_type type = (spt_value_type)(1 + turn / count);
            if (spt_kernel_has_types(reports[turn % count].kernel, spt_types_of(type))) {
                SPT_TRY(check_variants(c, shape, type, &reports[turn % count]));
            }
        }
    }
    return SPT_OK;
}

static spt_status start_device(checking *c, const char *name) {
    spt_conformance_runner_destroy(c->runner);
    return spt_conformance_runner_create(&c->runner, name, c->request->time_limit_s,
                                         size_of(&c->matrices[c->matrix_count - 1].matrix),
                                         &c->device);
}

/* Our kernels for one device and operation go together. A plug-in's kernel goes alone. */
static int group_size(const spt_kernel_report *first, int max) {
    int count = 1;
    while (count < max &&
           ((first->kernel->flags | first[count].kernel->flags) & SPT_KERNEL_PLUGIN) == 0 &&
           first[count].kernel->device == first->kernel->device &&
           first[count].kernel->op == first->kernel->op) {
        count++;
    }
    return count;
}

static spt_status check(checking *c) {
    const spt_check_request *request = c->request;
    spt_check_report *report = c->report;
    const spt_operation *op = SPT_SPMV;
    SPT_CHECK(request->op == NULL ||
                  (spt_operation_parse(request->op, &op) == SPT_OK && spt_suite_of(op) != NULL),
              SPT_ERROR_INVALID,
              "check takes --op spmv, spmm, sptrsv, ilu0 or ic0, not '%s'; bench verifies the "
              "other operations",
              request->op);
    SPT_TRY(make_matrices(c));
    if (request->device != NULL || request->extras->count == 0) {
        SPT_TRY(start_device(c, request->device));
    }
    SPT_TRY(spt_check_choose(request, (int)c->device.kind, report));
    while (report->finished < report->count) {
        spt_kernel_report *first = &report->kernels[report->finished];
        const int count = group_size(first, report->count - report->finished);
        if (c->runner == NULL || c->device.kind != first->kernel->device) {
            const spt_status status = start_device(c, spt_device_kind_name(first->kernel->device));
            SPT_CHECK(status == SPT_OK, status, "cannot check %s: %s", first->kernel->name,
                      spt_last_error());
        }
        SPT_TRY(check_kernels(c, first, count));
        if ((first->kernel->flags & SPT_KERNEL_PLUGIN) != 0) { /* it may have written anywhere */
            spt_conformance_runner_restart(c->runner);
        }
        report->finished += count;
    }
    return SPT_OK;
}

spt_status spt_check(const spt_check_request *request, spt_check_report *report) {
    checking c = {.request = request, .report = report};
    const spt_status status = check(&c);
    spt_conformance_runner_destroy(c.runner);
    for (int at = 0; at < c.matrix_count; at++) {
        spt_matrix_free(&c.matrices[at].matrix);
    }
    free(c.matrices);
    return status;
}

bool spt_is_at_fault(const spt_kernel_report *report) {
    return report->broken > 0 ||
           (report->trials == 0 && (report->kernel->flags & SPT_KERNEL_PLUGIN) != 0);
}

void spt_check_report_free(spt_check_report *report) {
    for (int at = 0; at < report->count; at++) {
        for (int example = 0; example < report->kernels[at].broken; example++) {
            spt_matrix_free(&report->kernels[at].counterexamples[example].matrix);
        }
        free(report->kernels[at].variants.variants);
    }
    free(report->kernels);
}
