/* Two conversions of one matrix: one for vectors, and one for SpMM. */
#include "runtime/operators/wrappers.h"

typedef struct paired {
    spt_operator op;
    spt_operator *for_vectors;
} paired;

static spt_operator *for_vectors(const spt_operator *op) {
    return ((const paired *)op)->for_vectors;
}

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    return spt_operator_apply(spt_is_vector_shape(&operands->dense) ? for_vectors(op) : op->inner,
                              operands);
}

static spt_status update_values(spt_operator *op, const void *values) {
    SPT_TRY(spt_operator_update_values(op->inner, values));
    return spt_operator_update_values(for_vectors(op), values);
}

static spt_footprint footprint(const spt_operator *op) {
    return spt_operator_footprint(for_vectors(op));
}

static void free_for_vectors(spt_operator *op) { spt_operator_destroy(for_vectors(op)); }

spt_status spt_wrap_paired(spt_operator **op, spt_operator *for_vectors) {
    static const spt_operator_methods methods = {.apply = apply,
                                                 .update_values = update_values,
                                                 .footprint = footprint,
                                                 .free = free_for_vectors};
    const spt_status status = spt_wrap(op, &methods, sizeof(paired));
    if (status != SPT_OK) {
        spt_operator_destroy(for_vectors);
        return status;
    }
    (*op)->values = NULL;
    (*op)->spmv = for_vectors->spmv;
    (*op)->warp_dots = for_vectors->warp_dots;
    (*op)->sums = for_vectors->sums;
    ((paired *)*op)->for_vectors = for_vectors;
    return SPT_OK;
}
