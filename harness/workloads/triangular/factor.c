/* ILU(0) and IC(0), as operations of the harness. A call is the numeric phase, out of place, and
 * the analysis is its conversion. */
#include "kernels/operations/factor.h"

#include <stdio.h>
#include <string.h>

#include "harness/workloads/triangular/factor_reference.h"

/* The reference takes every sweep too, and the posed system has converged long before. */
enum { MAX_SWEEPS = 1000 };

typedef struct factorisation {
    spt_matrix system; /* on the host */
    spt_factor_reference reference;
    spt_host_output output;
    spt_factor_operands operands;
} factorisation;

/* An entry of L takes a division, and one on IC's diagonal a root. The first guess of the sweeps
 * has those too. Values are read once and factors written once, however many sweeps there are. */
static spt_counts counts_of(const spt_factor_reference *r, int64_t sweeps) {
    const spt_matrix *a = r->a;
    const bool is_complex = spt_is_complex(a->type);
    int64_t lower = 0;
    for (int32_t row = 0; row < a->rows; row++) {
        lower += r->diagonal[row] - a->row_ptr[row];
    }
    const int64_t entries = r->is_lu ? a->nnz : lower + a->rows;
    const int64_t scaling =
        r->is_lu ? (is_complex ? 6 : 1) * lower : (is_complex ? 2 : 1) * lower + a->rows;
    const int64_t floor_bytes = 2 * entries * spt_value_bytes(a->type);
    return (spt_counts){
        .flops = (is_complex ? 8 : 2) * r->products * spt_max(sweeps, 1) + scaling * (sweeps + 1),
        .moved_bytes = floor_bytes + (entries + a->rows + 1) * (int64_t)sizeof(int32_t),
        .floor_bytes = floor_bytes};
}

static spt_status prepare(spt_trial *trial, const spt_matrix *host) {
    factorisation *f = trial->state;
    spt_device *device = trial->problem.device;
    const spt_value_type type = trial->task.type;
    const bool is_lu = trial->task.op == SPT_ILU0;
    const int64_t sweeps = trial->task.arguments.values[SPT_SWEEPS_ARGUMENT];
    SPT_TRY(spt_pose_system(host, type, !is_lu, &f->system));
    SPT_TRY(spt_matrix_upload(device, &f->system, type, &trial->problem.matrix));
    SPT_TRY(spt_factor_reference_make(&f->reference, &f->system, is_lu, sweeps));
    SPT_TRY(spt_host_output_take(&f->output, trial, f->system.nnz * spt_value_bytes(type)));
    SPT_TRY(SPT_TAKE(&trial->memory, SPT_KEPT, f->operands.broken_row, 1));
    f->operands.values = trial->input = trial->problem.matrix.values;
    f->operands.factors = trial->output;
    trial->counts = counts_of(&f->reference, sweeps);
    return spt_device_sync(device);
}

static spt_status judge(const spt_trial *trial, const void *factors, spt_verdict *verdict) {
    const factorisation *f = trial->state;
    const spt_matrix *a = &f->system;
    spt_faults faults;
    SPT_TRY(spt_factor_reference_compare(&f->reference, factors, &faults));
    *verdict = (spt_verdict){.right = faults.count == 0, .error = faults.max_error};
    if (!verdict->right) {
        int32_t row = 0;
        while (a->row_ptr[row + 1] <= faults.first) {
            row++;
        }
        (void)snprintf(verdict->fault, sizeof verdict->fault,
                       "the factors' entry (%d, %d) has a relative error of %.2g, over %.2g (%d of "
                       "%d entries wrong)",
                       row, a->col_idx[faults.first], faults.first_error, faults.first_bound,
                       faults.count, a->nnz);
    }
    return SPT_OK;
}

static spt_status check(spt_trial *trial, spt_verdict *verdict) {
    factorisation *f = trial->state;
    int32_t broken_row = 0;
    SPT_TRY(SPT_READ(trial->problem.device, broken_row, f->operands.broken_row));
    if (broken_row == -1) {
        return spt_host_output_check(&f->output, trial, judge, verdict);
    }
    *verdict = (spt_verdict){.error = INFINITY};
    (void)snprintf(verdict->fault, sizeof verdict->fault,
                   "broken_row is %d, but no row of this matrix breaks down", broken_row);
    return SPT_OK;
}

static spt_status poison(spt_trial *trial) {
    const factorisation *f = trial->state;
    SPT_TRY(SPT_FILL(trial->problem.device, f->operands.broken_row, 0, 1));
    return spt_device_fill(trial->problem.device, trial->output, 0xff, trial->output_bytes);
}

static spt_status run(const spt_trial *trial, const spt_prepared *prepared) {
    return spt_factor_run(prepared->object, &((const factorisation *)trial->state)->operands);
}

static void free_factorisation(spt_trial *trial) {
    factorisation *f = trial->state;
    spt_factor_reference_free(&f->reference);
    spt_host_output_free(&f->output);
    spt_matrix_free(&f->system);
}

static spt_status parse_sweeps(const char *word, int64_t *value) {
    *value = 0;
    SPT_CHECK(strcmp(word, "0") == 0 ||
                  (spt_parse_size(word, value) == SPT_OK && *value <= MAX_SWEEPS),
              SPT_ERROR_INVALID, "'%s' is not a whole number from 0 to %d", word, MAX_SWEEPS);
    return SPT_OK;
}

static const spt_task_option sweep_counts = {
    "sweeps", "for ilu0 and ic0: sweeps, such as 0,3; 0 is exact (default 0)", NULL, parse_sweeps};

#define FACTORISATION(operation)                                                                   \
    {.op = (operation),                                                                            \
     .options[SPT_SWEEPS_ARGUMENT] = &sweep_counts,                                                \
     .has_auto = true,                                                                             \
     .state_bytes = sizeof(factorisation),                                                         \
     .prepare = prepare,                                                                           \
     .create = spt_prepare_chosen_instance,                                                        \
     .run = run,                                                                                   \
     .poison = poison,                                                                             \
     .check = check,                                                                               \
     .free = free_factorisation}

const spt_workload spt_ilu0_workloads[1] = {FACTORISATION(SPT_ILU0)};
const spt_workload spt_ic0_workloads[1] = {FACTORISATION(SPT_IC0)};
