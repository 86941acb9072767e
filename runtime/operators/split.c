/* A matrix as the sum of parts, since a kernel counts entries in 32 bits. */
#include <string.h>

#include "kernels/common/values.h"
#include "runtime/operators/wrappers.h"

typedef struct split {
    spt_operator op;
    spt_scalar *device_one; /* each part's beta, if the scalars are on the device */
    int count;
    spt_operator_part parts[];
} split;

/* Y is scaled first, and each part adds to it. */
static spt_status apply(spt_operator *op, const spt_operands *operands) {
    const split *s = (split *)op;
    const spt_scalar one = spt_scalar_of(op->types.vector, 1, 0);
    const int64_t bytes = spt_value_bytes(op->types.vector);
    SPT_TRY(spt_scale_result(op->device, op->types.vector, op->rows, op->device_scalars, operands));
    if (!op->device_scalars && spt_scalar_is(op->types.vector, operands->alpha, 0)) {
        return SPT_OK;
    }
    for (const spt_operator_part *part = s->parts; part < s->parts + s->count; part++) {
        if (part->op->nnz > 0) {
            spt_operands own = *operands;
            own.beta = op->device_scalars ? s->device_one : &one;
            own.x = (const char *)own.x + part->first_col * own.dense.x.row * bytes;
            own.y = (char *)own.y + part->first_row * own.dense.y.row * bytes;
            SPT_TRY(spt_operator_apply(part->op, &own));
        }
    }
    return SPT_OK;
}

static spt_status update_values(spt_operator *op, const void *values) {
    const split *s = (split *)op;
    for (const spt_operator_part *part = s->parts; part < s->parts + s->count; part++) {
        SPT_TRY(spt_operator_update_values(
            part->op,
            (const char *)values + part->first_value * spt_value_bytes(op->types.storage)));
    }
    return SPT_OK;
}

typedef struct shifting {
    const spt_operator_part *part;
    spt_csr_visitor visitor;
} shifting;

static spt_status visit_shifted(void *argument, const spt_csr_piece *piece) {
    const shifting *s = argument;
    spt_csr_piece shifted = *piece;
    shifted.first_row += s->part->first_row;
    shifted.first_col += s->part->first_col;
    return s->visitor.visit(s->visitor.argument, &shifted);
}

static spt_status visit_csr(const spt_operator *op, spt_csr_visitor visitor) {
    const split *s = (const split *)op;
    for (const spt_operator_part *part = s->parts; part < s->parts + s->count; part++) {
        SPT_TRY(spt_operator_visit_csr(
            part->op, (spt_csr_visitor){visit_shifted, &(shifting){part, visitor}}));
    }
    return SPT_OK;
}

static spt_footprint footprint(const spt_operator *op) {
    const split *s = (const split *)op;
    spt_footprint sum = {0, 0};
    for (int at = 0; at < s->count; at++) {
        const spt_footprint part = spt_operator_footprint(s->parts[at].op);
        sum = (spt_footprint){sum.bytes + part.bytes,
                              spt_max(sum.peak_bytes, sum.bytes + part.peak_bytes)};
    }
    return sum;
}

static void destroy_parts(const spt_operator_part *parts, int count) {
    for (int at = 0; at < count; at++) {
        spt_operator_destroy(parts[at].op);
    }
}

static void free_parts(spt_operator *op) {
    destroy_parts(((split *)op)->parts, ((split *)op)->count);
}

spt_status spt_wrap_split(spt_operator **op, const spt_operator_part *parts, int count,
                          int32_t rows, int32_t cols) {
    static const spt_operator_methods methods = {NULL,      apply,     update_values,
                                                 visit_csr, footprint, free_parts};
    const spt_status status = spt_wrap(op, &methods, sizeof(split) + (size_t)count * sizeof *parts);
    if (status != SPT_OK) {
        destroy_parts(parts, count);
        return status;
    }
    split *s = (split *)*op;
    const spt_operator *first = parts[0].op;
    s->op = (spt_operator){.methods = &methods,
                           .memory = {.device = first->device},
                           .device = first->device,
                           .types = first->types,
                           .rows = rows,
                           .cols = cols,
                           .device_scalars = first->device_scalars,
                           .variant = first->variant};
    s->count = count;
    memcpy(s->parts, parts, (size_t)count * sizeof *parts);
    for (int at = 0; at < count; at++) {
        s->op.nnz += parts[at].op->nnz;
        s->op.scratch = s->op.scratch != NULL ? s->op.scratch : parts[at].op->scratch;
    }
    if (!s->op.device_scalars) {
        return SPT_OK;
    }
    const spt_scalar one = spt_scalar_of(s->op.types.vector, 1, 0);
    SPT_TRY(SPT_TAKE(&s->op.memory, SPT_KEPT, s->device_one, 1));
    return SPT_COPY(s->op.device, s->device_one, &one, 1);
}
