/* x = op(T)^-1 b, judged by its componentwise backward error. */
#include <stdio.h>
#include <stdlib.h>

#include "harness/workloads/product.h"
#include "harness/workloads/triangular/output.h"
#include "harness/workloads/triangular/system.h"
#include "kernels/operations/sptrsv.h"

/* A kernel may multiply by the diagonal's rounded reciprocal, in complex arithmetic. */
enum { DIVISION_ROUNDINGS = 8 };

typedef struct solve {
    spt_matrix system; /* on the host, like b */
    void *b;
    spt_host_output output;
    spt_scalar one;
    spt_scalar zero;
    spt_operands operands;
} solve;

static spt_counts counts(const spt_task *task, const spt_matrix *host) {
    const int64_t rows = host->rows;
    const int64_t diagonal = spt_is_unit(&task->arguments) ? 0 : rows;
    int64_t strict = 0;
    for (int32_t row = 0; row < host->rows; row++) {
        for (int32_t e = host->row_ptr[row]; e < host->row_ptr[row + 1]; e++) {
            strict += spt_is_strictly_in(spt_is_upper(&task->arguments), row, host->col_idx[e]);
        }
    }
    const int64_t floor_bytes = (strict + diagonal + 2 * rows) * spt_value_bytes(task->type);
    const int64_t index_bytes = (strict + diagonal + rows + 1) * (int64_t)sizeof(int32_t);
    return (spt_counts){.flops = spt_is_complex(task->type) ? 8 * strict + 6 * diagonal
                                                            : 2 * strict + diagonal,
                        .moved_bytes = floor_bytes + index_bytes,
                        .floor_bytes = floor_bytes};
}

static spt_status prepare(spt_trial *trial, const spt_matrix *host) {
    solve *s = trial->state;
    spt_device *device = trial->problem.device;
    const spt_value_type type = trial->task.type;
    const int64_t bytes = host->rows * spt_value_bytes(type);
    SPT_TRY(spt_pose_system(host, type, false, &s->system));
    SPT_TRY(spt_matrix_upload(device, &s->system, type, &trial->problem.matrix));
    s->b = malloc((size_t)bytes);
    SPT_CHECK(s->b != NULL, SPT_ERROR_MEMORY, "out of host memory for the right-hand side");
    spt_fill_random(type, s->b, host->rows, 0, 0);
    trial->input_bytes = bytes;
    SPT_TRY(spt_take_bytes(&trial->memory, SPT_KEPT, &trial->input, bytes));
    SPT_TRY(spt_device_copy(device, trial->input, s->b, bytes));
    SPT_TRY(spt_host_output_take(&s->output, trial, bytes));
    s->one = spt_scalar_of(type, 1, 0);
    s->zero = spt_scalar_of(type, 0, 0);
    s->operands = (spt_operands){&s->one, trial->input, &s->zero, trial->output, SPT_VECTOR_SHAPE};
    return spt_device_sync(device);
}

static void add_term(spt_sum *sum, spt_value_type type, spt_wide a, spt_wide b) {
    const spt_wide product = a * b;
    sum->re += creall(product);
    sum->im += cimagl(product);
    sum->magnitude += spt_wide_size(a) * spt_wide_size(b);
    sum->terms += spt_is_complex(type) ? 2 : 1;
}

/* residuals = op(T) x - b */
static void add_up_residuals(const spt_trial *trial, const void *x, spt_sum *residuals) {
    const solve *s = trial->state;
    const spt_matrix *a = &s->system;
    const spt_arguments *arguments = &trial->task.arguments;
    const spt_transpose transpose = spt_transpose_of(arguments);
    for (int32_t row = 0; row < a->rows; row++) {
        add_term(&residuals[row], a->type, -1, spt_wide_at(a->type, s->b, row));
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const int32_t col = a->col_idx[e];
            if (col != row && !spt_is_strictly_in(spt_is_upper(arguments), row, col)) {
                continue;
            }
            const spt_wide t =
                col == row && spt_is_unit(arguments) ? 1 : spt_wide_at(a->type, a->values, e);
            add_term(&residuals[transpose == SPT_NO_TRANSPOSE ? row : col], a->type,
                     transpose == SPT_CONJUGATE_TRANSPOSE ? conjl(t) : t,
                     spt_wide_at(a->type, x, transpose == SPT_NO_TRANSPOSE ? col : row));
        }
    }
}

/* Names the first wrong row in the order of substitution, since later ones may only follow it. */
static spt_status judge(const spt_trial *trial, const void *x, spt_verdict *verdict) {
    const spt_arguments *arguments = &trial->task.arguments;
    const int32_t rows = trial->problem.matrix.rows;
    const bool descends =
        spt_is_upper(arguments) == (spt_transpose_of(arguments) == SPT_NO_TRANSPOSE);
    spt_sum *residuals = calloc((size_t)rows, sizeof *residuals);
    SPT_CHECK(residuals != NULL, SPT_ERROR_MEMORY, "out of host memory for the residual");
    add_up_residuals(trial, x, residuals);
    spt_faults faults = {0};
    for (int32_t place = 0; place < rows; place++) {
        const int32_t row = descends ? rows - 1 - place : place;
        const spt_sum *r = &residuals[row];
        const spt_sum alike = {.magnitude = 1, .terms = r->terms + DIVISION_ROUNDINGS};
        spt_faults_add(&faults, place, (double)(fmaxl(fabsl(r->re), fabsl(r->im)) / r->magnitude),
                       spt_expect_sum(&alike, trial->task.type).tolerance);
    }
    free(residuals);
    *verdict = (spt_verdict){.right = faults.count == 0, .error = faults.max_error};
    if (!verdict->right) {
        (void)snprintf(verdict->fault, sizeof verdict->fault,
                       "x[%d] has a backward error of %.2g, over %.2g (%d of %d rows wrong)",
                       descends ? rows - 1 - faults.first : faults.first, faults.first_error,
                       faults.first_bound, faults.count, rows);
    }
    return SPT_OK;
}

static spt_status check(spt_trial *trial, spt_verdict *verdict) {
    return spt_host_output_check(&((solve *)trial->state)->output, trial, judge, verdict);
}

/* Huge, but not NaN: MKL's optimised solve multiplies what x held by the zeros that it pads with.
 */
static spt_status poison(spt_trial *trial) {
    return spt_device_fill(trial->problem.device, trial->output, 0x7e, trial->output_bytes);
}

static spt_status run(const spt_trial *trial, const spt_prepared *prepared) {
    return spt_operator_apply(prepared->object, &((const solve *)trial->state)->operands);
}

static void free_solve(spt_trial *trial) {
    solve *s = trial->state;
    spt_matrix_free(&s->system);
    free(s->b);
    spt_host_output_free(&s->output);
}

static const spt_task_option triangles = {
    "triangle", "for sptrsv: any of lower,upper,unit-lower,unit-upper (default lower)", "lower",
    NULL};

const spt_workload spt_sptrsv_workloads[1] = {
    {.op = SPT_SPTRSV,
     .options[SPT_TRANSPOSE_ARGUMENT] = &spt_transpose_option,
     .options[SPT_TRIANGLE_ARGUMENT] = &triangles,
     .has_auto = true,
     .has_loop = true,
     .counts = counts,
     .state_bytes = sizeof(solve),
     .prepare = prepare,
     .create = spt_prepare_operator,
     .run = run,
     .poison = poison,
     .check = check,
     .free = free_solve}};
