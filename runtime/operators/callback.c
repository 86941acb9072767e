/* A caller's function as an operator. */
#include "runtime/operators/vectors.h"
#include "runtime/operators/wrappers.h"

typedef struct callback {
    spt_operator op;
    spt_apply_function *apply;
    void *user;
    const char *role;
} callback;

static spt_status call(spt_operator *op, const spt_operands *operands) {
    const callback *c = (callback *)op;
    const int result = c->apply(c->user, operands->x, operands->y);
    SPT_CHECK(result == 0, SPT_ERROR_INVALID, "the %s's callback returned %d", c->role, result);
    return spt_scalar_is(op->types.vector, operands->alpha, 1)
               ? SPT_OK
               : SPT_ON_ROWS(op, NULL, SCAL, .scalars = {operands->alpha}, .inputs = {operands->y},
                             .outputs = {operands->y});
}

spt_status spt_wrap_callback(spt_operator **op, spt_device *device, spt_value_type type,
                             int32_t rows, spt_apply_function *apply, void *user,
                             const char *role) {
    static const spt_operator_methods methods = {.apply = call};
    SPT_TRY(spt_wrap(op, &methods, sizeof(callback)));
    *(callback *)*op = (callback){{.methods = &methods,
                                   .memory = {.device = device},
                                   .device = device,
                                   .types = spt_types_of(type),
                                   .rows = rows,
                                   .cols = rows},
                                  apply,
                                  user,
                                  role};
    return SPT_OK;
}
