#include "kernels/common/row_epilogue.h"

#include <string.h>

#define SPT_BODY "kernels/common/row_epilogue_body.h"
#include "kernels/common/each_isa.h"

void spt_apply_to_rows(spt_row_cursor *cursor, int64_t end) {
    const spt_row_epilogue *e = cursor->epilogue;
    for (end = spt_min(end, e->rows); cursor->first < end;) {
        const int count = (int)spt_min(end - cursor->first, 2 * (int64_t)SPT_EPILOGUE_ROWS);
        e->apply(e, cursor->first, count, &cursor->dot);
        cursor->first += count;
    }
    cursor->due = end + SPT_EPILOGUE_ROWS;
}

static void apply_afterwards(const spt_cpu_call *call, int part) {
    spt_row_cursor done = spt_cursor_at(call, spt_even_share(call->rows, part, call->parts));
    spt_all_rows_done(&done, part, spt_even_share(call->rows, part + 1, call->parts));
}

/* NULL if the scalar is 0. */
static const void *take_term(spt_value_type type, const void *scalar, const void *vector,
                             spt_scalar *copy) {
    if (vector == NULL || spt_scalar_is(type, scalar, 0)) {
        return NULL;
    }
    memcpy(copy, scalar, (size_t)spt_value_bytes(type));
    return vector;
}

spt_status spt_product_run_fused(spt_instance *instance, const spt_operands *operands,
                                 const void *b_factor, const spt_epilogue *terms) {
    const spt_value_type type = instance->types.vector;
    spt_spmv_state *state = instance->op_state;
    spt_number dots[SPT_MAX_EPILOGUE_PARTS];
    spt_row_epilogue e = {.apply = SPT_BEST(apply, instance),
                          .rows = instance->rows,
                          .y = operands->y,
                          .diagonal = terms->diagonal,
                          .w = terms->w,
                          .dots = dots};
    e.b = take_term(type, b_factor, terms->b, &e.beta);
    e.u = take_term(type, terms->gamma, terms->u, &e.gamma);
    e.v = take_term(type, terms->delta, terms->v, &e.delta);
    state->epilogue = &e;
    const spt_status status = spt_product_run(instance, operands);
    if (status == SPT_OK && e.parts == 0) {
        state->epilogue = &e;
        const int threads = spt_threads_for(instance->device, instance->rows);
        spt_run_parts(instance, operands, (int)spt_min(threads, SPT_MAX_EPILOGUE_PARTS),
                      apply_afterwards);
    }
    state->epilogue = NULL;
    SPT_TRY(status);
    if (terms->dot != NULL) {
        spt_number dot = {0, 0};
        for (int part = 0; part < e.parts; part++) {
            dot = (spt_number){dot.re + dots[part].re, dot.im + dots[part].im};
        }
        const spt_scalar result = spt_scalar_of(type, dot.re, dot.im);
        memcpy(terms->dot, &result, (size_t)spt_value_bytes(type));
    }
    return SPT_OK;
}
