/* A kernel's instance as an operator. */
#include "kernels/common/gpu_epilogue.h"
#include "runtime/operators/fused.h"
#include "runtime/operators/wrappers.h"

typedef struct converted {
    spt_operator op;
    spt_instance *instance;
    void *warp_dots;
} converted;

static spt_instance *instance_of(const spt_operator *op) {
    return ((const converted *)op)->instance;
}

static spt_status prepare(spt_operator *op, const spt_operator_spec *spec) {
    if (op->warp_dots != NULL) {
        SPT_TRY(spt_device_fill(op->device, *op->warp_dots, 0,
                                spt_warp_dots_room(op->rows) * spt_value_bytes(op->types.vector)));
    }
    return spt_instance_convert(instance_of(op), &spec->problem.matrix);
}

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    return op->variant.kernel->op->apply(instance_of(op), operands);
}

static spt_status update_values(spt_operator *op, const void *values) {
    return spt_instance_update_values(instance_of(op), values);
}

/* Only a kernel that scatters still has a transpose to apply. */
static spt_status visit_csr(const spt_operator *op, spt_csr_visitor visitor) {
    const spt_instance *instance = instance_of(op);
    if (instance->nnz == 0) {
        return SPT_OK;
    }
    SPT_CHECK(instance->csr != NULL, SPT_ERROR_DECLINED,
              "%s keeps no CSR to read back; make the plan with options.readable",
              instance->variant.kernel->name);
    const spt_transpose transpose = spt_transpose_of(&instance->arguments);
    const spt_csr_piece piece = {
        .matrix = {.rows = transpose == SPT_NO_TRANSPOSE ? instance->rows : instance->cols,
                   .cols = transpose == SPT_NO_TRANSPOSE ? instance->cols : instance->rows,
                   .nnz = instance->nnz,
                   .type = instance->types.storage,
                   .row_ptr = instance->csr->row_ptr,
                   .col_idx = instance->csr->col_idx,
                   .values = instance->values.array},
        .transpose = transpose};
    return visitor.visit(visitor.argument, &piece);
}

static spt_footprint footprint(const spt_operator *op) {
    return spt_instance_footprint(instance_of(op));
}

static void free_instance(spt_operator *op) { spt_instance_destroy(instance_of(op)); }

spt_status spt_wrap_instance(spt_operator **op, const spt_variant *variant,
                             const spt_problem *problem, const spt_instance **instance) {
    static const spt_operator_methods methods = {prepare,   apply,     update_values,
                                                 visit_csr, footprint, free_instance};
    SPT_TRY(spt_wrap(op, &methods, sizeof(converted)));
    converted *c = (converted *)*op;
    c->op.device = c->op.memory.device = problem->device;
    SPT_TRY(spt_instance_analyse(&c->instance, variant, problem));
    *instance = c->instance;
    c->op.types = c->instance->types;
    c->op.rows = c->instance->rows;
    c->op.cols = c->instance->cols;
    c->op.nnz = c->instance->nnz;
    c->op.device_scalars = c->instance->device_scalars;
    c->op.takes_rows = (variant->kernel->flags & SPT_KERNEL_TAKES_ROWS) != 0;
    c->op.variant = *variant;
    c->op.spmv = problem->op == SPT_SPMV ? c->instance : NULL;
    const bool is_direct = variant->kernel->update_values == NULL && !c->instance->values.shared;
    c->op.values = is_direct ? &c->instance->values : NULL;
    if (problem->device->kind != SPT_CUDA || !spt_operator_fuses(&c->op) ||
        (variant->kernel->flags & SPT_KERNEL_KEEPS_CSR) !=
            0) { /* whose size must be memory enough */
        return SPT_OK;
    }
    c->op.warp_dots = &c->warp_dots;
    return spt_reserve_vector(&c->op, &c->warp_dots, spt_warp_dots_room(c->op.rows));
}
