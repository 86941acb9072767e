#include "runtime/operators/fused.h"

#include "kernels/common/row_epilogue.h"

bool spt_operator_fuses(const spt_operator *op) {
    return op->spmv != NULL && op->nnz > 0 &&
           (op->spmv->variant.kernel->flags & SPT_KERNEL_FUSES) != 0;
}

typedef struct passes {
    const spt_operator *op;
    spt_vector_scratch *scratch;
    const void *one; /* where the operator's scalars are */
    void *y;
} passes;

#define PASS(p, name, ...)                                                                         \
    spt_run_on_rows((p)->op, (p)->op->device_scalars ? SPT_DEVICE : SPT_HOST, (p)->scratch,        \
                    (spt_vector_call){SPT_VECTOR_##name, __VA_ARGS__})

static spt_status add(const passes *p, const void *scalar, const void *vector) {
    return vector == NULL ? SPT_OK
                          : PASS(p, AXPBY, .scalars = {p->one, scalar}, .inputs = {p->y, vector},
                                 .outputs = {p->y});
}

static spt_status apply_terms(const passes *p, const void *beta, const spt_epilogue *e) {
    SPT_TRY(add(p, beta, e->b));
    if (e->diagonal == NULL) {
        SPT_TRY(add(p, e->gamma, e->u));
    } else if (e->u == NULL) {
        SPT_TRY(
            PASS(p, AXY, .scalars = {p->one}, .inputs = {e->diagonal, p->y}, .outputs = {p->y}));
    } else {
        SPT_TRY(PASS(p, AXYPBZ, .scalars = {p->one, e->gamma}, .inputs = {e->diagonal, p->y, e->u},
                     .outputs = {p->y}));
    }
    SPT_TRY(add(p, e->delta, e->v));
    return e->dot != NULL ? PASS(p, DOTC, .inputs = {e->w, p->y}, .result = e->dot) : SPT_OK;
}

/* Writes 0 and 1 to the device by kernels, which a graph can capture. */
static spt_status put_constants(const spt_operator *op, spt_scalar *on_device) {
    for (int value = 0; value < 2; value++) {
        const spt_vector_call call = {SPT_VECTOR_FILL, SPT_VECTORS_INIT(op->types.vector, 1),
                                      .scalars = {SPT_REAL(op, value)},
                                      .outputs = {&on_device[value]}};
        SPT_TRY(spt_run_vector_call(op->device, NULL, call));
    }
    return SPT_OK;
}

spt_status spt_operator_apply_fused(spt_operator *op, const spt_operands *operands,
                                    const spt_epilogue *epilogue, spt_vector_scratch *scratch) {
    const spt_scalar on_host[] = {*SPT_REAL(op, 0), *SPT_REAL(op, 1)};
    const spt_scalar *constants = op->device_scalars ? scratch->results : on_host;
    spt_epilogue terms = *epilogue;
    spt_operands product = *operands;
    SPT_TRY(op->device_scalars ? put_constants(op, scratch->results) : SPT_OK);
    terms.b = terms.b != product.y ? terms.b : NULL;
    product.beta = terms.b != NULL ? &constants[0] : product.beta;
    if (spt_operator_fuses(op) && !spt_scalar_is(op->types.vector, product.alpha, 0)) {
        return spt_product_run_fused(op->spmv, &product, operands->beta, &terms);
    }
    SPT_TRY(spt_operator_apply(op, &product));
    return apply_terms(&(passes){op, scratch, &constants[1], product.y}, operands->beta, &terms);
}
