#include "runtime/solvers/scale.h"

#include <math.h>

static spt_status put(spt_krylov *s, spt_scalar *on_device, double value) {
    const spt_scalar scalar = spt_scalar_of(s->shape.value_type, value, 0);
    return SPT_COPY(s->device, on_device, &scalar, 1);
}

/* The factor that brings the vector's norm near 1. It and its inverse are normal numbers. */
static spt_status find_factor(spt_krylov *s, const void *vector, double *factor) {
    const spt_type_traits traits = spt_traits_of(s->shape.value_type);
    spt_scalar *on_device = &s->scalars.state->norm;
    spt_scalar scalar;
    SPT_TRY(SPT_VECTOR(s, NRM2, .inputs = {vector}, .result = on_device));
    SPT_TRY(SPT_READ(s->device, scalar, on_device));
    const double norm = spt_value_get(traits.real, &scalar, 0).re;
    const double bounded = fmin(fmax(norm, traits.smallest), 1 / traits.smallest);
    *factor = norm > 0 ? ldexp(1, -ilogb(bounded)) : 1;
    return SPT_OK;
}

/* A and M get opposite factors, since their product is near 1 already. */
spt_status spt_scale_system(spt_krylov *s) {
    spt_solver_state *state = s->scalars.state;
    const spt_scalar one = spt_scalar_of(s->shape.value_type, 1, 0);
    const spt_solver_state fresh = {
        .one = one, .minus_one = spt_scalar_of(s->shape.value_type, -1, 0), .m_factor = one};
    SPT_TRY(SPT_COPY(s->device, state, &fresh, 1));
    SPT_TRY(find_factor(s, s->b, &s->b_factor));
    SPT_TRY(put(s, &state->b_factor, s->b_factor));
    SPT_TRY(
        SPT_VECTOR(s, SCAL, .scalars = {&state->b_factor}, .inputs = {s->b}, .outputs = {s->b}));
    s->a_factor = s->m_factor = 1;
    if (s->m == NULL) {
        SPT_TRY(spt_krylov_multiply(s, s->b, s->x));
        return find_factor(s, s->x, &s->a_factor);
    }
    SPT_TRY(spt_precondition(s, s->b, s->x, NULL));
    SPT_TRY(find_factor(s, s->x, &s->m_factor));
    s->a_factor = 1 / s->m_factor;
    return put(s, &state->m_factor, s->m_factor);
}

spt_status spt_scale_solution(spt_krylov *s) {
    spt_scalar *factor = s->scalars.state->coefficients;
    SPT_TRY(put(s, factor, s->a_factor / s->b_factor));
    return SPT_VECTOR(s, SCAL, .scalars = {factor}, .inputs = {s->x}, .outputs = {s->x});
}
