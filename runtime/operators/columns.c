/* Multiplying a dense matrix by an operator that was made for vectors: column by column, or with an
 * SpMM kernel that runs on the same arrays. */
#include "runtime/operators/loops.h"
#include "runtime/operators/wrappers.h"

#include "core/async_memory.h"
#include "kernels/variant.h"

enum { VECTOR_ALIGNMENT = 256 }; /* as of a vector that is allocated by itself */

/* With vectors along its rows, one column costs half of a pass whose vectors hold columns. */
enum { MIN_COLUMNS_IN_ONE_PASS = 3 };

typedef struct by_columns {
    spt_operator op;
    void *x; /* room for one column, unless the operator has scratch */
} by_columns;

static bool copies_x(const spt_dense_shape *dense) {
    return dense->x.row != 1 || dense->conjugates_x;
}

static bool only_scales(const spt_operator *op, const spt_operands *operands) {
    return !op->device_scalars && spt_scalar_is(op->types.vector, operands->alpha, 0);
}

static spt_status apply_to_column(spt_operator *op, const spt_operands *operands, int64_t j) {
    const spt_dense_shape *dense = &operands->dense;
    const int64_t bytes = spt_value_bytes(op->types.vector);
    spt_operands column = {.alpha = operands->alpha,
                           .x = (const char *)operands->x + j * dense->x.col * bytes,
                           .beta = operands->beta,
                           .y = (char *)operands->y + j * dense->y.col * bytes,
                           .dense = {1, {1, 1}, {dense->y.row, 1}, false}};
    if (copies_x(dense)) {
        const column_taking taking = {op->types.vector, dense->conjugates_x, column.x, dense->x.row,
                                      op->scratch != NULL ? op->scratch->x : ((by_columns *)op)->x};
        SPT_TRY(take_column(op->device, &taking, op->cols));
        column.x = taking.vector;
    }
    return spt_operator_apply(op->inner, &column);
}

static spt_status apply_by_columns(spt_operator *op, const spt_operands *operands) {
    if (only_scales(op, operands)) {
        return spt_scale_result(op->device, op->types.vector, op->rows, false, operands);
    }
    if (op->takes_rows && spt_is_by_rows(&operands->dense) &&
        operands->dense.columns >= MIN_COLUMNS_IN_ONE_PASS) {
        return spt_operator_apply(op->inner, operands);
    }
    for (int64_t j = 0; j < operands->dense.columns; j++) {
        SPT_TRY(apply_to_column(op, operands, j));
    }
    return SPT_OK;
}

spt_status spt_wrap_columns(spt_operator **op, spt_column_room *scratch) {
    static const spt_operator_methods methods = {.apply = apply_by_columns};
    SPT_TRY(spt_wrap(op, &methods, sizeof(by_columns)));
    (*op)->scratch = scratch;
    return scratch != NULL ? SPT_OK : spt_reserve_vector(*op, &((by_columns *)*op)->x, (*op)->cols);
}

spt_status spt_operator_apply_with_scratch(spt_operator *op, const spt_operands *operands) {
    const bool needs_x = copies_x(&operands->dense);
    const bool needs_y = operands->dense.y.row != 1 && !op->device_scalars;
    if (op->scratch == NULL || !(needs_x || needs_y) || only_scales(op, operands)) {
        return spt_operator_apply(op, operands);
    }
    const int64_t bytes = spt_value_bytes(op->types.vector);
    const int64_t x_bytes = needs_x ? spt_round_up(op->cols * bytes, VECTOR_ALIGNMENT) : 0;
    void *memory = NULL;
    spt_status status =
        spt_async_alloc(op->device, &memory, x_bytes + (needs_y ? op->rows * bytes : 0));
    SPT_CHECK(status != SPT_ERROR_MEMORY, status,
              "%s; a plan made with dense_cols needs no scratch memory", spt_last_error());
    SPT_TRY(status);
    *op->scratch = (spt_column_room){memory, (char *)memory + x_bytes};
    status = spt_operator_apply(op, operands);
    *op->scratch = (spt_column_room){NULL, NULL};
    spt_async_free(op->device, memory);
    return status;
}

typedef struct shared_spmm {
    spt_operator op;
    const spt_instance *spmv;
    spt_instance view; /* of the same arrays, which it does not own */
    spt_spmm_state state;
} shared_spmm;

static spt_status prepare_view(spt_operator *op, const spt_operator_spec *spec) {
    shared_spmm *s = (shared_spmm *)op;
    (void)spec;
    s->view = *s->spmv;
    s->view.op_state = &s->state;
    s->view.device_scalars = op->device_scalars;
    return spt_variant_of(((const spt_spmv_state *)s->spmv->op_state)->spmm, "", &s->view.variant);
}

static spt_status apply_view(spt_operator *op, const spt_operands *operands) {
    return spt_is_vector_shape(&operands->dense)
               ? spt_operator_apply(op->inner, operands)
               : spt_product_run(&((shared_spmm *)op)->view, operands);
}

spt_status spt_wrap_shared_spmm(spt_operator **op, const spt_instance *instance) {
    static const spt_operator_methods methods = {.prepare = prepare_view, .apply = apply_view};
    SPT_TRY(spt_wrap(op, &methods, sizeof(shared_spmm)));
    ((shared_spmm *)*op)->spmv = instance;
    return SPT_OK;
}
