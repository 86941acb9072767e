#include "harness/workloads/spgemm/inner.h"

#include <stdio.h>

#include "harness/workloads/spgemm/inner_loops.h"
#include "runtime/operators/transpose.h"

static spt_status start_tally(spt_workspace *memory, inner_job *job) {
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job->terms, TALLY_WORDS));
    return SPT_FILL(memory->device, job->terms, 0, TALLY_WORDS);
}

static spt_status end_tally(spt_workspace *memory, const inner_job *job, int64_t *terms) {
    int64_t words[TALLY_WORDS];
    SPT_TRY(spt_device_read(memory->device, words, job->terms, sizeof words));
    spt_give_back(memory, job->terms);
    *terms = 0;
    for (int at = 0; at < TALLY_WORDS; at++) {
        *terms += words[at];
    }
    return SPT_OK;
}

static spt_status count_terms(spt_workspace *memory, inner_job job, int64_t *terms) {
    SPT_TRY(start_tally(memory, &job));
    SPT_TRY(count_entry_terms(memory->device, &job,
                              job.left.row_ptr != NULL ? job.left.nnz : job.a.nnz));
    return end_tally(memory, &job, terms);
}

spt_status spt_count_terms(spt_workspace *memory, const spt_matrix *a, const spt_matrix *b,
                           int64_t *terms) {
    return count_terms(memory, (inner_job){.a = *a, .b = *b}, terms);
}

static inner_job job_of(const spt_inner_products *p) {
    return (inner_job){p->left, p->a, p->b_columns, p->c, .expected = p->expected};
}

static int32_t stretch_at(const spt_inner_products *p, int32_t first) {
    return (int32_t)spt_min(p->stretch, p->c.nnz - first);
}

/* -1 if there is none. */
static spt_status read_bad_row(spt_workspace *memory, const inner_job *job, int32_t *row) {
    SPT_TRY(SPT_READ(memory->device, *row, job->bad_row));
    spt_give_back(memory, job->bad_row);
    *row = *row > 0 ? job->c.rows - *row : -1;
    return SPT_OK;
}

static spt_status check_pattern(spt_workspace *memory, const spt_inner_products *p) {
    inner_job job = job_of(p);
    int64_t terms[2];
    int32_t row = 0;
    SPT_TRY(spt_take_counters(memory, &job.bad_row, 1));
    SPT_TRY(start_tally(memory, &job));
    SPT_TRY(check_offsets_rise(memory->device, &job, p->c.rows));
    for (; job.first < p->c.nnz; job.first += stretch_at(p, job.first)) {
        SPT_TRY(find_inner_product(memory->device, &job, stretch_at(p, job.first)));
    }
    SPT_TRY(end_tally(memory, &job, &terms[0]));
    SPT_TRY(read_bad_row(memory, &job, &row));
    SPT_CHECK(row < 0, SPT_ERROR_DEVICE,
              "row %d of the library's C has a column out of order or outside the pattern", row);
    SPT_TRY(count_terms(memory, (inner_job){.left = p->left, .a = p->a, .b = p->b}, &terms[1]));
    SPT_CHECK(terms[0] == terms[1], SPT_ERROR_DEVICE,
              "the library's C lacks entries: it has %lld of the %lld terms", (long long)terms[0],
              (long long)terms[1]);
    return SPT_OK;
}

spt_status spt_inner_prepare(spt_workspace *memory, spt_inner_products *p, int64_t max_bytes) {
    int32_t *origin = NULL;
    SPT_TRY(spt_transpose_pattern(memory, &p->b, &p->b_columns, &origin));
    SPT_TRY(
        spt_gather_values(memory, p->b.values, (spt_origin){.of_entry = origin}, &p->b_columns));
    spt_give_back(memory, origin);
    p->stretch = (int32_t)spt_min(p->c.nnz, max_bytes / (int64_t)sizeof *p->expected);
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, p->expected, p->stretch));
    return check_pattern(memory, p);
}

static spt_status judge_values(spt_device *device, const spt_inner_products *p, const char *values,
                               spt_verdict *verdict) {
    inner_job job = job_of(p);
    for (; verdict->right && job.first < p->c.nnz; job.first += stretch_at(p, job.first)) {
        const double error = verdict->error;
        char name[48];
        (void)snprintf(name, sizeof name, "(C's values + %d)", job.first);
        const spt_answer answer = {name, p->a.type, values + job.first * spt_value_bytes(p->a.type),
                                   p->expected, .rows = stretch_at(p, job.first)};
        SPT_TRY(p->stretch < p->c.nnz ? find_inner_product(device, &job, answer.rows) : SPT_OK);
        SPT_TRY(spt_answer_check(device, &answer, verdict));
        verdict->error = fmax(verdict->error, error);
    }
    return SPT_OK;
}

spt_status spt_inner_judge(spt_workspace *memory, const spt_inner_products *p,
                           const spt_matrix *found, spt_verdict *verdict) {
    inner_job job = {.a = *found, .c = p->c};
    int32_t row = 0;
    SPT_TRY(spt_take_counters(memory, &job.bad_row, 1));
    SPT_TRY(compare_patterns(memory->device, &job, spt_max(p->c.nnz, p->c.rows + 1)));
    SPT_TRY(read_bad_row(memory, &job, &row));
    *verdict = (spt_verdict){.right = row < 0, .error = row < 0 ? 0 : INFINITY};
    if (row >= 0) {
        (void)snprintf(verdict->fault, sizeof verdict->fault, "row %d of C has the wrong pattern",
                       row);
    }
    return judge_values(memory->device, p, found->values, verdict);
}
