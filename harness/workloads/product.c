#include "harness/workloads/product.h"

#include <omp.h>
#include <stdlib.h>

#include "harness/auto.h"
#include "harness/loops.h"
#include "harness/parallel.h"
#include "kernels/plugin/adapter.h"
#include "runtime/selector/choose.h"

typedef struct product {
    int32_t inputs; /* the columns of op(A) */
    void *x;
    spt_answer answer;
    spt_scalar one;
    spt_scalar zero;
    spt_operands operands;
} product;

static bool is_transposed(const spt_task *task) {
    return spt_transpose_of(&task->arguments) != SPT_NO_TRANSPOSE;
}

static spt_counts counts(const spt_task *task, const spt_matrix *matrix) {
    const int64_t nnz = matrix->nnz;
    const int64_t width = spt_max(spt_dense_cols_of(&task->arguments), 1);
    const spt_types types = spt_task_types(task);
    const int64_t floor_bytes =
        nnz * spt_value_bytes(types.storage) +
        width * ((int64_t)matrix->cols + matrix->rows) * spt_value_bytes(types.vector);
    const int64_t index_bytes = (nnz + matrix->rows + 1) * (int64_t)sizeof(int32_t);
    return (spt_counts){.flops = (spt_is_complex(task->type) ? 8 : 2) * nnz * width,
                        .moved_bytes = floor_bytes + index_bytes,
                        .floor_bytes = floor_bytes};
}

/* Entry e of op(A), as the device has it. */
static inline spt_number rounded_entry(const spt_task *task, const spt_matrix *matrix, int32_t e) {
    spt_number a = spt_value_get(matrix->type, matrix->values, e);
    a.im = spt_transpose_of(&task->arguments) == SPT_CONJUGATE_TRANSPOSE ? -a.im : a.im;
    spt_scalar stored = {{0, 0}};
    spt_value_set(spt_task_types(task).storage, &stored, 0, a);
    return spt_value_get(spt_task_types(task).storage, &stored, 0);
}

static void expect_rows(const spt_task *task, const spt_matrix *matrix, const void *x,
                        spt_expected *expected) {
#pragma omp parallel for schedule(dynamic, 256) if (matrix->nnz > SPT_MAX_SERIAL_WORK)
    for (int32_t row = 0; row < matrix->rows; row++) {
        spt_sum sum = {0};
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            spt_sum_add(&sum, task->type, rounded_entry(task, matrix, e),
                        spt_value_get(task->type, x, matrix->col_idx[e]));
        }
        expected[row] = spt_expect_sum(&sum, task->type);
    }
}

/* Each thread reads all the indices and keeps a band of columns, which is quicker than sorting. */
static spt_status expect_columns(const spt_task *task, const spt_matrix *matrix, const void *x,
                                 spt_expected *expected) {
    spt_sum *sums = calloc((size_t)matrix->cols + 1, sizeof *sums);
    SPT_CHECK(sums != NULL, SPT_ERROR_MEMORY, "out of host memory for the reference result");
#pragma omp parallel if (matrix->nnz > SPT_MAX_SERIAL_WORK)
    {
        const int64_t band = spt_ceil_div(matrix->cols, omp_get_num_threads());
        const int64_t first = band * omp_get_thread_num();
        const int64_t last = spt_min(first + band, matrix->cols);
        for (int32_t row = 0; row < matrix->rows; row++) {
            for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
                const int32_t col = matrix->col_idx[e];
                if (col >= first && col < last) {
                    spt_sum_add(&sums[col], task->type, rounded_entry(task, matrix, e),
                                spt_value_get(task->type, x, row));
                }
            }
        }
        for (int64_t col = first; col < last; col++) {
            expected[col] = spt_expect_sum(&sums[col], task->type);
        }
    }
    free(sums);
    return SPT_OK;
}

/* `x` and `expected` are room on the host. */
static spt_status send_reference(spt_trial *trial, const spt_matrix *host, void *x,
                                 spt_expected *expected) {
    const spt_task *task = &trial->task;
    spt_device *device = trial->problem.device;
    product *p = trial->state;
    const int64_t x_bytes = p->inputs * spt_value_bytes(task->type);
    spt_expected *sent = NULL;
    SPT_CHECK(x != NULL && expected != NULL, SPT_ERROR_MEMORY,
              "out of host memory for the reference result");
    spt_fill_random(task->type, x, p->inputs, 0,
                    task->op == SPT_SPMM ? spt_factor_bits(task->type) : 0);
    if (is_transposed(task)) {
        SPT_TRY(expect_columns(task, host, x, expected));
    } else {
        expect_rows(task, host, x, expected);
    }
    SPT_TRY(spt_take_bytes(&trial->memory, SPT_KEPT, (void *)&p->x, x_bytes));
    SPT_TRY(SPT_TAKE(&trial->memory, SPT_KEPT, sent, p->answer.rows));
    p->answer.expected = sent;
    SPT_TRY(spt_device_copy(device, p->x, x, x_bytes));
    SPT_TRY(SPT_COPY(device, sent, expected, p->answer.rows));
    return spt_device_sync(device);
}

static spt_status prepare_as_given(spt_trial *trial, const spt_matrix *host) {
    const spt_task *task = &trial->task;
    product *p = trial->state;
    p->inputs = is_transposed(task) ? host->rows : host->cols;
    p->one = spt_scalar_of(task->type, 1, 0);
    p->zero = spt_scalar_of(task->type, 0, 0);
    p->operands = (spt_operands){.alpha = &p->one, .beta = &p->zero, .dense = SPT_VECTOR_SHAPE};
    p->answer = (spt_answer){.name = task->op == SPT_SPMM ? "C" : "y",
                             .type = task->type,
                             .rows = is_transposed(task) ? host->cols : host->rows};
    SPT_TRY(spt_matrix_upload(trial->problem.device, host, spt_task_types(task).storage,
                              &trial->problem.matrix));
    void *x = malloc((size_t)(spt_max(p->inputs, 1) * spt_value_bytes(task->type)));
    spt_expected *expected = malloc((size_t)spt_max(p->answer.rows, 1) * sizeof *expected);
    const spt_status status = send_reference(trial, host, x, expected);
    free(x);
    free(expected);
    return status;
}

/* Many matrices have values that f16 cannot hold, so there all are scaled by a power of two. With
 * the largest below 2^F16_EXPONENT, a sum of a million terms with random signs stays finite. */
static spt_status prepare(spt_trial *trial, const spt_matrix *host) {
    enum { F16_EXPONENT = 3 };
    if (trial->task.type != SPT_F16 || spt_is_complex(host->type)) {
        return prepare_as_given(trial, host);
    }
    spt_matrix scaled = *host;
    scaled.type = SPT_F32;
    float *values = scaled.values = malloc(((size_t)host->nnz + 1) * sizeof *values);
    SPT_CHECK(values != NULL, SPT_ERROR_MEMORY, "out of host memory for %d values", host->nnz);
    double largest = 0;
#pragma omp parallel for reduction(max : largest) if (host->nnz > SPT_MAX_SERIAL_WORK)
    for (int32_t e = 0; e < host->nnz; e++) {
        const double size = fabs(spt_value_get(host->type, host->values, e).re);
        largest = isfinite(size) && size > largest ? size : largest;
    }
    const int exponent = largest > 0 ? F16_EXPONENT - 1 - ilogb(largest) : 0;
#pragma omp parallel for if (host->nnz > SPT_MAX_SERIAL_WORK)
    for (int32_t e = 0; e < host->nnz; e++) {
        values[e] = (float)ldexp(spt_value_get(host->type, host->values, e).re, exponent);
    }
    const spt_status status = prepare_as_given(trial, &scaled);
    free(values);
    return status;
}

static spt_status take_output(spt_trial *trial) {
    product *p = trial->state;
    trial->input_bytes =
        p->inputs * spt_max(p->answer.columns, 1) * spt_value_bytes(p->answer.type);
    trial->output_bytes =
        p->answer.rows * spt_max(p->answer.columns, 1) * spt_value_bytes(p->answer.type);
    SPT_TRY(spt_take_bytes(&trial->arranged_memory, SPT_KEPT, (void *)&p->operands.y,
                           trial->output_bytes));
    p->answer.output = trial->output = p->operands.y;
    trial->input = (void *)p->operands.x;
    return SPT_OK;
}

static spt_status arrange_vectors(spt_trial *trial) {
    product *p = trial->state;
    p->operands.x = p->x;
    return take_output(trial);
}

static spt_status arrange_dense(spt_trial *trial) {
    product *p = trial->state;
    spt_device *device = trial->problem.device;
    const spt_task *task = &trial->task;
    const int64_t columns = spt_dense_cols_of(&task->arguments);
    const spt_order order = spt_order_of(&task->arguments);
    const double bytes = ((double)p->inputs + p->answer.rows) * (double)columns *
                         (double)spt_value_bytes(task->type);
    SPT_CHECK(bytes < (double)device->memory_bytes, SPT_ERROR_DECLINED,
              "B and C would take %.1f GB, and the device has %.1f", bytes / 1e9,
              (double)device->memory_bytes / 1e9);
    p->operands.dense = (spt_dense_shape){.columns = columns,
                                          .x = spt_packed_strides(order, p->inputs, columns),
                                          .y = spt_packed_strides(order, p->answer.rows, columns)};
    p->answer.columns = (int32_t)columns;
    p->answer.strides = p->operands.dense.y;
    dense_spread spread = {.type = task->type,
                           .vector = p->x,
                           .run = order == SPT_ROW_MAJOR ? columns : p->inputs,
                           .order = order};
    SPT_TRY(spt_take_bytes(&trial->arranged_memory, SPT_KEPT, (void *)&spread.dense,
                           p->inputs * columns * spt_value_bytes(task->type)));
    p->operands.x = spread.dense;
    SPT_TRY(spread_vector(device, &spread, p->inputs * columns));
    return take_output(trial);
}

static spt_status poison(spt_trial *trial) {
    const product *p = trial->state;
    return spt_device_fill(trial->problem.device, p->operands.y, 0xff, trial->output_bytes);
}

static spt_status check(spt_trial *trial, spt_verdict *verdict) {
    const product *p = trial->state;
    spt_answer answer = p->answer;
    if (trial->checked != NULL) {
        answer.declared_tolerance =
            spt_kernel_tolerance(trial->checked->variant.kernel, answer.type);
    }
    return spt_answer_check(trial->problem.device, &answer, verdict);
}

static void destroy(void *op) { spt_operator_destroy(op); }

spt_status spt_prepare_operator(const spt_trial *trial, const spt_variant *variant,
                                spt_prepared *prepared) {
    const bool is_auto = variant->kernel == &spt_auto_kernel;
    /* A plan takes any dense matrix, and `auto` should have a plan's bytes. */
    const spt_request request = {.spec = {.problem = trial->problem, .any_dense = is_auto},
                                 .options = SPT_OPTIONS_INIT};
    spt_choice choice = {0};
    const spt_status status = is_auto ? spt_choose(&request, NULL, &choice)
                                      : spt_operator_create(&choice.op, variant, &request.spec, 0);
    if (status != SPT_OK) {
        spt_operator_destroy(choice.op);
        return status;
    }
    *prepared =
        (spt_prepared){choice.op, destroy, choice.op->variant, spt_operator_footprint(choice.op)};
    return SPT_OK;
}

static spt_status run(const spt_trial *trial, const spt_prepared *prepared) {
    return spt_operator_apply(prepared->object, &((const product *)trial->state)->operands);
}

const spt_task_option spt_transpose_option = {
    "transpose", "any of n,t,c: A, its transpose, or that conjugated (default n)", "n", NULL};
const spt_task_option spt_dense_cols_option = {
    "dense-cols", "for spmm and sddmm: dense columns, such as 8,32 (default 8)", "8",
    spt_parse_size};
const spt_task_option spt_order_option = {
    "order", "for spmm and sddmm: any of row,col (default row)", "row", NULL};

#define PRODUCT                                                                                    \
    .options[SPT_TRANSPOSE_ARGUMENT] = &spt_transpose_option, .has_auto = true, .has_loop = true,  \
    .has_halves = true, .counts = counts, .state_bytes = sizeof(product), .prepare = prepare,      \
    .create = spt_prepare_operator, .run = run, .poison = poison, .check = check

const spt_workload spt_spmv_workloads[1] = {{PRODUCT, .op = SPT_SPMV, .arrange = arrange_vectors}};

const spt_workload spt_spmm_workloads[1] = {
    {PRODUCT, .op = SPT_SPMM, .options[SPT_DENSE_COLS_ARGUMENT] = &spt_dense_cols_option,
     .options[SPT_ORDER_ARGUMENT] = &spt_order_option, .arrange = arrange_dense,
     .arranged = SPT_ORDER_ARGUMENT + 1}};
