/* BiCGSTAB (van der Vorst, 1992), preconditioned on the right. The shadow residual is b, and the
 * half-way residual s takes the place of r. */
#include "runtime/solvers/method.h"
#include "runtime/solvers/scalar_loops.h"

enum { R, T, P, V, P_HAT, S_HAT, VECTORS }; /* r and t are projected together */

static spt_status begin(spt_krylov *s) {
    SPT_TRY(SPT_VECTOR(s, DOTC, .inputs = {s->b, s->b}, .result = s->scalars.state->dots));
    return bicgstab_begin(s->device, &s->scalars, 1);
}

static spt_status first_half_step(spt_krylov *s, void *p_hat) {
    spt_solver_state *state = s->scalars.state;
    const spt_scalar *k = state->coefficients;
    void *r = spt_krylov_vector(s, R);
    void *p = spt_krylov_vector(s, P);
    void *v = spt_krylov_vector(s, V);
    SPT_TRY(SPT_VECTOR(s, AXPBYPCZ, .scalars = {&state->one, &k[0], &k[1]}, .inputs = {r, p, v},
                       .outputs = {p}));
    SPT_TRY(spt_precondition(s, p, p_hat, NULL));
    SPT_TRY(spt_krylov_multiply_dot(s, p_hat, v, s->b, state->dots));
    SPT_TRY(bicgstab_alpha(s->device, &s->scalars, 1));
    return SPT_VECTOR(s, AXPBY_NRM2, .scalars = {&k[0], &state->one}, .inputs = {v, r},
                      .outputs = {r}, .result = &state->norm);
}

static spt_status iterate(spt_krylov *s, int ahead) {
    spt_solver_state *state = s->scalars.state;
    const spt_scalar *k = state->coefficients;
    void *r = spt_krylov_vector(s, R);
    void *t = spt_krylov_vector(s, T);
    void *p_hat = spt_preconditioned(s, spt_krylov_vector(s, P), spt_krylov_vector(s, P_HAT));
    void *s_hat = spt_preconditioned(s, r, spt_krylov_vector(s, S_HAT));
    (void)ahead;
    SPT_TRY(first_half_step(s, p_hat));
    SPT_TRY(spt_precondition(s, r, s_hat, NULL));
    SPT_TRY(spt_krylov_multiply(s, s_hat, t));
    SPT_TRY(SPT_VECTORS(s, PROJECT, 2, .inputs = {r, t}, .result = state->dots));
    SPT_TRY(bicgstab_omega(s->device, &s->scalars, 1));
    SPT_TRY(SPT_VECTOR(s, AXPBYPCZ, .scalars = {&k[0], &k[1], &state->one},
                       .inputs = {p_hat, s_hat, s->x}, .outputs = {s->x}));
    SPT_TRY(SPT_VECTOR(s, AXPBY_NRM2, .scalars = {&k[2], &state->one}, .inputs = {t, r},
                       .outputs = {r}, .result = &state->norm));
    SPT_TRY(SPT_VECTOR(s, DOTC, .inputs = {s->b, r}, .result = state->dots));
    return bicgstab_beta(s->device, &s->scalars, 1);
}

static spt_status iterate_in_steps(spt_krylov *s, int ahead) {
    void *r = spt_krylov_vector(s, R);
    void *t = spt_krylov_vector(s, T);
    void *p = spt_krylov_vector(s, P);
    void *v = spt_krylov_vector(s, V);
    void *p_hat = spt_preconditioned(s, p, spt_krylov_vector(s, P_HAT));
    void *s_hat = spt_preconditioned(s, r, spt_krylov_vector(s, S_HAT));
    (void)ahead;
    SPT_TRY(SPT_STEP(s, BICG_DIRECTION, .d = s->diagonal, .u = r, .v = p, .w = v, .z = p_hat));
    SPT_TRY(spt_precondition_apart(s, p, p_hat));
    SPT_TRY(spt_krylov_multiply_then(s, p_hat, v, s->b, SPT_THEN_BICGSTAB_ALPHA));
    SPT_TRY(SPT_STEP(s, BICG_HALF, .d = s->diagonal, .u = v, .v = r, .z = s_hat));
    SPT_TRY(spt_precondition_apart(s, r, s_hat));
    SPT_TRY(spt_krylov_multiply(s, s_hat, t));
    SPT_TRY(SPT_STEP(s, DOT, SPT_THEN_BICGSTAB_OMEGA, .u = r, .v = t));
    return SPT_STEP(s, BICG_END, SPT_THEN_BICGSTAB_BETA, .u = t, .v = r, .w = s->x, .y = p_hat,
                    .z = s_hat, .b = s->b);
}

const spt_krylov_method spt_bicgstab = {.vectors = VECTORS,
                                        .products = 2,
                                        .begin = begin,
                                        .iterate = iterate,
                                        .iterate_in_steps = iterate_in_steps};
