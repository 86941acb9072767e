/* Conjugate gradients (Hestenes and Stiefel, 1952). x moves in the pass that updates the direction,
 * so an iteration without a preconditioner reads or writes ten vectors besides its product. */
#include "runtime/solvers/method.h"
#include "runtime/solvers/scalar_loops.h"

enum { R, P, Q, VECTORS }; /* z takes the place of q, which is spent by then */

static spt_status begin(spt_krylov *s) {
    spt_solver_state *state = s->scalars.state;
    void *r = spt_krylov_vector(s, R);
    void *z = spt_preconditioned(s, r, spt_krylov_vector(s, Q));
    SPT_TRY(spt_precondition(s, r, z, state->dots));
    SPT_TRY(SPT_VECTOR(s, SCAL, .scalars = {&state->one}, .inputs = {z},
                       .outputs = {spt_krylov_vector(s, P)}));
    return cg_begin(s->device, &s->scalars, 1);
}

static spt_status iterate(spt_krylov *s, int ahead) {
    spt_solver_state *state = s->scalars.state;
    const spt_scalar *k = state->coefficients;
    void *r = spt_krylov_vector(s, R);
    void *p = spt_krylov_vector(s, P);
    void *q = spt_krylov_vector(s, Q);
    void *z = spt_preconditioned(s, r, q);
    (void)ahead;
    SPT_TRY(spt_krylov_multiply_dot(s, p, q, p, state->dots));
    SPT_TRY(cg_alpha(s->device, &s->scalars, 1));
    SPT_TRY(SPT_VECTOR(s, AXPBY_NRM2, .scalars = {&k[1], &state->one}, .inputs = {q, r},
                       .outputs = {r}, .result = &state->norm));
    SPT_TRY(spt_precondition(s, r, z, state->dots));
    SPT_TRY(cg_beta(s->device, &s->scalars, 1));
    return SPT_VECTOR(s, AXPY_ZPBX, .scalars = {&k[0], &k[2]}, .inputs = {p, s->x, z},
                      .outputs = {s->x, p});
}

static spt_status iterate_in_steps(spt_krylov *s, int ahead) {
    void *r = spt_krylov_vector(s, R);
    void *p = spt_krylov_vector(s, P);
    void *q = spt_krylov_vector(s, Q);
    const bool is_apart = s->m != NULL && s->diagonal == NULL;
    (void)ahead;
    SPT_TRY(spt_krylov_multiply_then(s, p, q, p, SPT_THEN_CG_ALPHA));
    SPT_TRY(SPT_STEP(s, CG_RESIDUAL, is_apart ? SPT_THEN_NOTHING : SPT_THEN_CG_BETA, s->diagonal,
                     .u = q, .v = r));
    if (is_apart) {
        SPT_TRY(spt_precondition(s, r, q, NULL));
        SPT_TRY(SPT_STEP(s, DOT, SPT_THEN_CG_BETA, .u = r, .v = q));
    }
    return SPT_STEP(s, CG_DIRECTION, .d = s->diagonal, .u = is_apart ? q : r, .v = p, .w = s->x);
}

const spt_krylov_method spt_cg = {.vectors = VECTORS,
                                  .products = 1,
                                  .begin = begin,
                                  .iterate = iterate,
                                  .iterate_in_steps = iterate_in_steps};
