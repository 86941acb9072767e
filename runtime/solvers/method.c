#include "runtime/solvers/method.h"

#include "runtime/operators/fused.h"

spt_status spt_krylov_call(const spt_krylov *s, int count, spt_vector_call call) {
    spt_device *device = s->device;
    call.shape = s->shape;
    call.shape.count = count;
    call.shape.pitch = count > 1 ? s->shape.pitch : 0;
    return spt_vector_run(device, &call, spt_vector_block_for(s->tuning, device, &call),
                          s->scratch);
}

static spt_status apply(const spt_krylov *s, spt_operator *op, double factor, const void *x,
                        void *y) {
    const spt_scalar alpha = spt_scalar_of(s->shape.value_type, factor, 0);
    const spt_scalar zero = spt_scalar_of(s->shape.value_type, 0, 0);
    return spt_operator_apply(
        op,
        &(spt_operands){.alpha = &alpha, .x = x, .beta = &zero, .y = y, .dense = SPT_VECTOR_SHAPE});
}

spt_status spt_krylov_multiply(const spt_krylov *s, const void *x, void *y) {
    return apply(s, s->a, s->a_factor, x, y);
}

spt_status spt_krylov_multiply_dot(const spt_krylov *s, const void *x, void *y, const void *w,
                                   void *dot) {
    if (s->device->kind == SPT_CPU && spt_operator_fuses(s->a)) {
        return spt_operator_apply_fused(
            s->a,
            &(spt_operands){SPT_REAL(s->a, s->a_factor), x, SPT_REAL(s->a, 0), y, SPT_VECTOR_SHAPE},
            &(spt_epilogue){.w = w, .dot = dot}, NULL);
    }
    SPT_TRY(spt_krylov_multiply(s, x, y));
    return SPT_VECTOR(s, DOTC, .inputs = {w, y}, .result = dot);
}

spt_status spt_precondition(const spt_krylov *s, const void *r, void *z, void *dot) {
    if (s->diagonal != NULL) {
        return spt_krylov_call(
            s, 1,
            (spt_vector_call){.op = dot != NULL ? SPT_VECTOR_AXY_DOTC : SPT_VECTOR_AXY,
                              .scalars = {&s->scalars.state->m_factor},
                              .inputs = {s->diagonal, r},
                              .outputs = {z},
                              .result = dot});
    }
    if (s->m != NULL) {
        SPT_TRY(apply(s, s->m, s->m_factor, r, z));
        SPT_TRY(dot != NULL ? SPT_VECTOR(s, DOTC, .inputs = {r, z}, .result = dot) : SPT_OK);
    }
    return SPT_OK;
}

spt_status spt_precondition_apart(const spt_krylov *s, const void *r, void *z) {
    return s->diagonal == NULL ? spt_precondition(s, r, z, NULL) : SPT_OK;
}

spt_status spt_krylov_step(spt_krylov *s, spt_step step) {
    step.length = step.length > 0 ? step.length : s->shape.length;
    step.backwards = s->backwards = !s->backwards;
    return SPT_ON_CUDA(spt_run_step_cuda(s->device, &s->scalars, &step, s->scratch));
}

spt_status spt_krylov_multiply_then(spt_krylov *s, const void *x, void *y, const void *w,
                                    spt_step_update then) {
    const spt_operands operands = {SPT_REAL(s->a, s->a_factor), x, SPT_REAL(s->a, 0), y,
                                   SPT_VECTOR_SHAPE};
    spt_warp_dots dots = {0};
    SPT_TRY(spt_operator_fuses(s->a)
                ? spt_run_fusing_kernel(s->a, &operands, &(spt_epilogue){.w = w}, &dots)
                : spt_operator_apply(s->a, &operands));
    const bool backwards = s->a->spmv != NULL && spt_product_state_of(s->a->spmv)->backwards;
    s->backwards = backwards != (dots.count > 0); /* so few sums leave L2 as it is */
    return dots.count > 0 ? SPT_STEP(s, DOT, then, .v = dots.values, .length = dots.count)
                          : SPT_STEP(s, DOT, then, .u = w, .v = y);
}
