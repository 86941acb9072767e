/* Triangular solves as a plug-in: two sound ones, and one that takes every triangle for a lower. */
#include <sparsetune_kernel.h>
#include <stdbool.h>
#include <string.h>

typedef struct triangle {
    const int32_t *row_ptr;
    const int32_t *col_idx;
    const double *values;
} triangle;

static spt_status substitute(const spt_plugin_plan *plan, triangle t, bool upper,
                             const spt_plugin_operands *o) {
    const double *b = o->x;
    double *y = o->y;
    for (int64_t place = 0; place < plan->rows; place++) {
        const int64_t row = upper ? plan->rows - 1 - place : place;
        double rest = *(const double *)o->alpha * b[row];
        double diagonal = 0;
        for (int32_t e = t.row_ptr[row]; e < t.row_ptr[row + 1]; e++) {
            const int32_t col = t.col_idx[e];
            if (col == row) {
                diagonal += t.values[e];
            } else if ((col > row) == upper) {
                rest -= t.values[e] * y[col];
            }
        }
        y[row] = plan->unit_diagonal ? rest : rest / diagonal;
    }
    return SPT_OK;
}

static spt_status nothing(spt_plugin_plan *plan) {
    (void)plan;
    return SPT_OK;
}

static spt_status on_csr(spt_plugin_plan *plan, const spt_plugin_operands *o) {
    return substitute(plan, (triangle){plan->row_ptr, plan->col_idx, plan->values}, plan->upper, o);
}

static spt_status always_lower(spt_plugin_plan *plan, const spt_plugin_operands *o) {
    return substitute(plan, (triangle){plan->row_ptr, plan->col_idx, plan->values}, false, o);
}

/* The copy is one array: the values, the columns, and the rows' offsets. */
static spt_status copy_values(spt_plugin_plan *plan) {
    memcpy(plan->state, plan->values, (size_t)plan->nnz * sizeof(double));
    return SPT_OK;
}

static spt_status copy(spt_plugin_plan *plan) {
    const size_t nnz = (size_t)plan->nnz;
    const size_t offsets = (size_t)plan->rows + 1;
    plan->state = plan->allocate(plan, nnz * sizeof(double) + (nnz + offsets) * sizeof(int32_t));
    if (plan->state == NULL) {
        return SPT_ERROR_MEMORY;
    }
    int32_t *col_idx = (int32_t *)((double *)plan->state + nnz);
    memcpy(col_idx, plan->col_idx, nnz * sizeof(int32_t));
    memcpy(col_idx + nnz, plan->row_ptr, offsets * sizeof(int32_t));
    return copy_values(plan);
}

static spt_status on_copy(spt_plugin_plan *plan, const spt_plugin_operands *o) {
    const double *values = plan->state;
    const int32_t *col_idx = (const int32_t *)(values + plan->nnz);
    return substitute(plan, (triangle){col_idx + plan->nnz, col_idx, values}, plan->upper, o);
}

#define SOLVE                                                                                      \
    SPT_PLUGIN_HEAD, .device = SPT_PLUGIN_CPU, .op = SPT_PLUGIN_SPTRSV, .precisions = SPT_PLUGIN_F64

static const spt_plugin_kernel direct = {SOLVE, .name = "direct", .flags = SPT_PLUGIN_DETERMINISTIC,
                                         .prepare = nothing, .run = on_csr};
static const spt_plugin_kernel copying = {
    SOLVE,           .name = "copying", .flags = SPT_PLUGIN_CONVERTS,
    .prepare = copy, .run = on_copy,    .update_values = copy_values};
static const spt_plugin_kernel forward = {SOLVE, .name = "forward", .prepare = nothing,
                                          .run = always_lower};

SPT_EXPORT_KERNELS(&direct, &copying, &forward);
