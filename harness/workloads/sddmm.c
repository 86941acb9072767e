/* SDDMM, as an operation of the harness. X and Y are vectors u and v times the columns' factors, so
 * an entry's right result is u[i] v[j] times the sum of the factors' squares, whatever the width.
 */
#include "kernels/operations/sddmm.h"

#include <stdlib.h>

#include "harness/loops.h"
#include "harness/workloads/product.h"

typedef struct sampling {
    void *vectors; /* u and then v, on the host */
    spt_answer answer;
    spt_sddmm_operands operands;
} sampling;

static spt_counts counts(const spt_task *task, const spt_matrix *matrix) {
    const int64_t nnz = matrix->nnz;
    const int64_t width = spt_dense_cols_of(&task->arguments);
    const int64_t floor_bytes =
        (nnz + width * ((int64_t)matrix->rows + matrix->cols)) * spt_value_bytes(task->type);
    return (spt_counts){.flops = (spt_is_complex(task->type) ? 8 : 2) * nnz * width,
                        .moved_bytes =
                            floor_bytes + (nnz + matrix->rows + 1) * (int64_t)sizeof(int32_t),
                        .floor_bytes = floor_bytes};
}

static spt_status expect(spt_trial *trial, const void *u, const void *v) {
    sampling *s = trial->state;
    const spt_value_type type = trial->task.type;
    spt_sum squares = {0};
    for (int64_t column = 0; column < s->operands.columns; column++) {
        const spt_number factor = {spt_column_factor(type, column), 0};
        spt_sum_add(&squares, type, factor, factor);
    }
    outer_sample how = {.pattern = spt_pattern_of(&trial->problem.matrix),
                        .shift = spt_row_shift(trial->problem.device),
                        .type = type,
                        .u = u,
                        .v = v,
                        .unit = spt_expect_sum(&squares, type)};
    SPT_TRY(SPT_TAKE(&trial->memory, SPT_KEPT, how.expected, how.pattern.nnz));
    s->answer = (spt_answer){.name = "c",
                             .type = type,
                             .output = trial->output,
                             .expected = how.expected,
                             .rows = how.pattern.nnz};
    return sample_outer_product(trial->problem.device, &how,
                                (int64_t)how.pattern.rows << how.shift);
}

/* X or Y, from u or v. */
static spt_status spread(spt_trial *trial, const void *vector, int64_t rows, const void **dense,
                         spt_strides *strides) {
    const sampling *s = trial->state;
    const int64_t bytes = spt_value_bytes(trial->task.type);
    const int64_t columns = s->operands.columns;
    dense_spread how = {
        .type = trial->task.type, .vector = vector, .order = spt_order_of(&trial->task.arguments)};
    how.run = how.order == SPT_ROW_MAJOR ? columns : rows;
    SPT_TRY(spt_take_bytes(&trial->memory, SPT_KEPT, (void *)&how.dense, rows * columns * bytes));
    *dense = how.dense;
    *strides = spt_packed_strides(how.order, rows, columns);
    return spread_vector(trial->problem.device, &how, rows * columns);
}

static spt_status prepare(spt_trial *trial, const spt_matrix *host) {
    sampling *s = trial->state;
    spt_sddmm_operands *o = &s->operands;
    spt_device *device = trial->problem.device;
    const spt_value_type type = trial->task.type;
    const int64_t lines = (int64_t)host->rows + host->cols;
    *o = (spt_sddmm_operands){.alpha = spt_scalar_of(type, 1, 0),
                              .columns = spt_dense_cols_of(&trial->task.arguments)};
    const double bytes = (double)lines * (double)o->columns * (double)spt_value_bytes(type);
    SPT_CHECK(bytes < (double)device->memory_bytes, SPT_ERROR_DECLINED,
              "X and Y would take %.1f GB, and the device has %.1f", bytes / 1e9,
              (double)device->memory_bytes / 1e9);
    SPT_TRY(spt_matrix_upload(device, host, type, &trial->problem.matrix));
    const int64_t vector_bytes = (lines + 1) * spt_value_bytes(type);
    char *u = NULL;
    s->vectors = malloc((size_t)vector_bytes);
    SPT_CHECK(s->vectors != NULL, SPT_ERROR_MEMORY, "out of host memory for the operands");
    spt_fill_random(type, s->vectors, lines + 1, 0, spt_factor_bits(type));
    SPT_TRY(SPT_TAKE(&trial->memory, SPT_SCRATCH, u, vector_bytes));
    SPT_TRY(SPT_COPY(device, u, s->vectors, vector_bytes));
    const char *v = u + host->rows * spt_value_bytes(type);
    SPT_TRY(spread(trial, u, host->rows, &o->x, &o->x_strides));
    SPT_TRY(spread(trial, v, host->cols, &o->y, &o->y_strides));
    trial->output_bytes = host->nnz * spt_value_bytes(type);
    SPT_TRY(spt_take_bytes(&trial->memory, SPT_KEPT, (void *)&trial->output, trial->output_bytes));
    o->c = trial->output;
    SPT_TRY(expect(trial, u, v));
    return spt_device_sync(device);
}

static spt_status run(const spt_trial *trial, const spt_prepared *prepared) {
    return spt_sddmm_run(prepared->object, &((const sampling *)trial->state)->operands);
}

static spt_status poison(spt_trial *trial) {
    return spt_device_fill(trial->problem.device, trial->output, 0xff, trial->output_bytes);
}

static spt_status check(spt_trial *trial, spt_verdict *verdict) {
    const sampling *s = trial->state;
    return spt_answer_check(trial->problem.device, &s->answer, verdict);
}

static void free_sampling(spt_trial *trial) {
    const sampling *s = trial->state;
    free(s->vectors);
}

const spt_workload spt_sddmm_workloads[1] = {
    {.op = SPT_SDDMM,
     .options = {[SPT_DENSE_COLS_ARGUMENT] = &spt_dense_cols_option,
                 [SPT_ORDER_ARGUMENT] = &spt_order_option},
     .has_auto = true,
     .has_halves = true,
     .counts = counts,
     .state_bytes = sizeof(sampling),
     .prepare = prepare,
     .create = spt_prepare_chosen_instance,
     .run = run,
     .poison = poison,
     .check = check,
     .free = free_sampling}};
