#include "runtime/operators/fused.h"

#include "kernels/common/row_epilogue.h"

bool spt_operator_fuses(const spt_operator *op) {
    return op->spmv != NULL && op->nnz > 0 && !spt_is_half(op->types.vector) &&
           (op->spmv->variant.kernel->flags & SPT_KERNEL_FUSES) != 0;
}

static spt_status add(const spt_operator *op, const void *scalar, const void *vector, void *y) {
    return vector == NULL ? SPT_OK
                          : SPT_ON_ROWS(op, NULL, AXPBY, .scalars = {SPT_REAL(op, 1), scalar},
                                        .inputs = {y, vector}, .outputs = {y});
}

/* As vector operations. */
static spt_status apply_terms(const spt_operator *op, const void *beta, const spt_epilogue *e,
                              void *y) {
    const void *one = SPT_REAL(op, 1);
    SPT_TRY(add(op, beta, e->b, y));
    if (e->diagonal == NULL) {
        SPT_TRY(add(op, e->gamma, e->u, y));
    } else if (e->u == NULL) {
        SPT_TRY(SPT_ON_ROWS(op, NULL, AXY, .scalars = {one}, .inputs = {e->diagonal, y},
                            .outputs = {y}));
    } else {
        SPT_TRY(SPT_ON_ROWS(op, NULL, AXYPBZ, .scalars = {one, e->gamma},
                            .inputs = {e->diagonal, y, e->u}, .outputs = {y}));
    }
    SPT_TRY(add(op, e->delta, e->v, y));
    return e->dot != NULL ? SPT_ON_ROWS(op, NULL, DOTC, .inputs = {e->w, y}, .result = e->dot)
                          : SPT_OK;
}

static bool runs_fusing_kernel(const spt_operator *op, const spt_operands *operands) {
    return spt_operator_fuses(op) &&
           (op->device_scalars || !spt_scalar_is(op->types.vector, operands->alpha, 0));
}

static spt_status apply_on_cpu(spt_operator *op, const spt_operands *operands,
                               const spt_epilogue *terms) {
    spt_operands product = *operands;
    product.beta = terms->b != NULL ? SPT_REAL(op, 0) : product.beta;
    if (runs_fusing_kernel(op, operands)) {
        return spt_product_run_fused(op->spmv, &product, operands->beta, terms);
    }
    SPT_TRY(spt_operator_apply(op, &product));
    return apply_terms(op, operands->beta, terms, product.y);
}

static spt_gpu_epilogue gpu_epilogue_of(const spt_operator *op, const spt_operands *operands,
                                        const spt_epilogue *terms) {
    return (spt_gpu_epilogue){operands->alpha, operands->beta, op->device_scalars,
                              operands->y,     *terms,         {0}};
}

/* y = A x, by the instance alone. */
static spt_status multiply(const spt_operator *op, const void *x, void *y) {
    return spt_product_run(
        op->spmv, &(spt_operands){SPT_REAL(op, 1), x, SPT_REAL(op, 0), y, SPT_VECTOR_SHAPE});
}

spt_status spt_run_fusing_kernel(const spt_operator *op, const spt_operands *operands,
                                 const spt_epilogue *epilogue, spt_warp_dots *dots) {
    spt_spmv_state *state = op->spmv->op_state;
    spt_gpu_epilogue e = gpu_epilogue_of(op, operands, epilogue);
    if (op->warp_dots != NULL) {
        e.dots = (spt_warp_dots){*op->warp_dots, spt_warp_dots_room(op->rows)};
    }
    state->epilogue = &e;
    const spt_status status = multiply(op, operands->x, operands->y);
    state->epilogue = NULL;
    *dots = e.dots;
    return status;
}

#if SPT_HAVE_CUDA
static spt_status apply_in_one_pass(const spt_operator *op, const spt_operands *operands,
                                    const spt_epilogue *terms, spt_vector_scratch *scratch) {
    spt_warp_dots dots;
    SPT_TRY(spt_run_fusing_kernel(op, operands, terms, &dots));
    if (terms->dot == NULL) {
        return SPT_OK;
    }
    return dots.count > 0
               ? spt_add_warp_dots_cuda(op->device, op->types.vector, dots, terms->dot, scratch)
               : spt_run_on_rows(op, SPT_DEVICE, scratch,
                                 (spt_vector_call){SPT_VECTOR_DOTC,
                                                   .inputs = {terms->w, operands->y},
                                                   .result = terms->dot});
}

/* The first pass applies the scalars itself, unless there is room for A x alone. */
static spt_status apply_in_two_passes(spt_operator *op, const spt_operands *operands,
                                      const spt_epilogue *terms, spt_vector_scratch *scratch) {
    spt_gpu_epilogue e = gpu_epilogue_of(op, operands, terms);
    spt_operands product = *operands;
    if (op->spmv != NULL && op->sums != NULL) {
        product.y = *op->sums;
        SPT_TRY(multiply(op, product.x, product.y));
    } else {
        const void *zero = SPT_REAL(op, 0);
        if (op->device_scalars) {
            zero = &scratch->results[1];
            SPT_TRY(SPT_FILL(op->device, &scratch->results[1], 0, 1));
        }
        product.beta = terms->b != NULL ? zero : product.beta;
        e.alpha = NULL;
        e.beta = terms->b != NULL ? e.beta : NULL;
        SPT_TRY(spt_operator_apply(op, &product));
    }
    return spt_apply_epilogue_cuda(op->device,
                                   (spt_vectors)SPT_VECTORS_INIT(op->types.vector, op->rows), &e,
                                   product.y, terms->dot, scratch);
}

static spt_status apply_on_gpu(spt_operator *op, const spt_operands *operands, spt_epilogue terms,
                               spt_vector_scratch *scratch) {
    void *on_host = op->device_scalars ? NULL : terms.dot;
    terms.dot = on_host != NULL ? scratch->results : terms.dot;
    SPT_TRY(runs_fusing_kernel(op, operands) ? apply_in_one_pass(op, operands, &terms, scratch)
                                             : apply_in_two_passes(op, operands, &terms, scratch));
    return on_host != NULL
               ? spt_device_read(op->device, on_host, terms.dot, spt_value_bytes(op->types.vector))
               : SPT_OK;
}
#endif

spt_status spt_operator_apply_fused(spt_operator *op, const spt_operands *operands,
                                    const spt_epilogue *epilogue, spt_vector_scratch *scratch) {
    spt_epilogue terms = *epilogue;
    terms.b = terms.b != operands->y ? terms.b : NULL;
    terms.gamma = terms.u != NULL ? terms.gamma : NULL;
    terms.delta = terms.v != NULL ? terms.delta : NULL;
#if SPT_HAVE_CUDA
    if (op->device->kind == SPT_CUDA) {
        return apply_on_gpu(op, operands, terms, scratch);
    }
#endif
    (void)scratch;
    return apply_on_cpu(op, operands, &terms);
}
