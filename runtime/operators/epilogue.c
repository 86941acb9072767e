/* y = alpha (A x) + beta y, for scalars on the device and for a y whose elements lie apart. It is a
 * pass of its own, unless the kernel fuses and y has no gaps. */
#include "runtime/operators/fused.h"
#include "runtime/operators/loops.h"
#include "runtime/operators/wrappers.h"

typedef struct epilogue {
    spt_operator op;
    void *product; /* unless the operator has scratch */
} epilogue;

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    const int64_t stride = operands->dense.y.row;
    if (!op->device_scalars && (stride == 1 || spt_is_by_rows(&operands->dense))) {
        return spt_operator_apply(op->inner, operands);
    }
    if (spt_is_vector_shape(&operands->dense) && spt_operator_fuses(op)) {
        return spt_operator_apply_fused(op, operands, &(spt_epilogue){0}, NULL);
    }
    const spt_scalar one = spt_scalar_of(op->types.vector, 1, 0);
    const spt_scalar zero = spt_scalar_of(op->types.vector, 0, 0);
    void *product = op->scratch != NULL ? op->scratch->y : ((epilogue *)op)->product;
    column_update update = {
        .type = op->types.vector, .product = product, .column = operands->y, .stride = stride};
    if (op->device_scalars) {
        update.device_alpha = operands->alpha;
        update.device_beta = operands->beta;
    } else {
        update.alpha = spt_scalar_get(op->types.vector, operands->alpha);
        update.beta = spt_scalar_get(op->types.vector, operands->beta);
    }
    SPT_TRY(spt_operator_apply(
        op->inner, &(spt_operands){&one, operands->x, &zero, product, SPT_VECTOR_SHAPE}));
    return update_column(op->device, &update, op->rows);
}

spt_status spt_wrap_epilogue(spt_operator **op, bool device_scalars, spt_column_room *scratch) {
    static const spt_operator_methods methods = {.apply = apply};
    SPT_TRY(spt_wrap(op, &methods, sizeof(epilogue)));
    (*op)->device_scalars = device_scalars;
    (*op)->scratch = device_scalars ? NULL : scratch; /* with those, every product needs a y */
    (*op)->sums = device_scalars ? &((epilogue *)*op)->product : NULL;
    return (*op)->scratch != NULL
               ? SPT_OK
               : spt_reserve_vector(*op, &((epilogue *)*op)->product, (*op)->rows);
}
