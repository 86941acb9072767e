/* Restarted GMRES (Saad and Schultz, 1986), preconditioned on the right, so that it minimises the
 * true residual. Two passes of classical Gram-Schmidt keep the basis orthogonal in four launches,
 * whatever its size. */
#include "runtime/solvers/method.h"
#include "runtime/solvers/scalar_loops.h"

/* The basis is vectors 0 to `cycle`, and the one after them is spare. */
static void *spare(const spt_krylov *s) { return spt_krylov_vector(s, s->cycle + 1); }

static spt_status normalise(const spt_krylov *s, void *v) {
    return SPT_VECTOR(s, SCAL, .scalars = {s->scalars.state->coefficients}, .inputs = {v},
                      .outputs = {v});
}

static spt_status begin(spt_krylov *s) {
    SPT_TRY(gmres_begin(s->device, &s->scalars, 1));
    return normalise(s, s->vectors);
}

static spt_status iterate(spt_krylov *s, int ahead) {
    spt_solver_state *state = s->scalars.state;
    const int column = s->seen.columns + ahead;
    const int count = column + 1;
    void *v = spt_krylov_vector(s, column);
    void *z = spt_preconditioned(s, v, spare(s));
    void *w = spt_krylov_vector(s, column + 1);
    SPT_TRY(spt_precondition(s, v, z, NULL));
    SPT_TRY(spt_krylov_multiply(s, z, w));
    for (int pass = 0; pass < SPT_COUNT(s->scalars.gmres.passes); pass++) {
        void *h = s->scalars.gmres.passes[pass];
        SPT_TRY(SPT_VECTORS(s, PROJECT, count, .inputs = {s->vectors, w}, .result = h));
        SPT_TRY(SPT_VECTORS(s, COMBINE, count, .scalars = {&state->minus_one, &state->one},
                            .inputs = {s->vectors, h}, .outputs = {w}));
    }
    SPT_TRY(SPT_VECTOR(s, NRM2, .inputs = {w}, .result = &state->norm));
    SPT_TRY(gmres_update_hessenberg(s->device, &s->scalars, 1));
    return normalise(s, w);
}

/* The step that normalises a column also applies a diagonal M, for the next iteration. */
static spt_status iterate_in_steps(spt_krylov *s, int ahead) {
    const int column = s->seen.columns + ahead;
    void *v = spt_krylov_vector(s, column);
    void *z = spt_preconditioned(s, v, spare(s));
    void *w = spt_krylov_vector(s, column + 1);
    SPT_TRY(column == 0 ? spt_precondition(s, v, z, NULL) : spt_precondition_apart(s, v, z));
    SPT_TRY(spt_krylov_multiply(s, z, w));
    SPT_TRY(SPT_ON_CUDA(spt_orthogonalise_cuda(
        s->device, &s->scalars,
        &(spt_arnoldi_step){s->vectors, s->shape.pitch, s->a->rows, column + 1, s->partials,
                            s->scratch->arrivals})));
    return SPT_STEP(s, NORMALISE, .d = s->diagonal, .v = w, .z = spare(s));
}

static spt_status end_cycle(spt_krylov *s) {
    spt_solver_state *state = s->scalars.state;
    const int count = s->seen.columns;
    void *r = s->vectors;
    void *step = spt_preconditioned(s, spare(s), r);
    SPT_TRY(gmres_back_substitute(s->device, &s->scalars, 1));
    SPT_TRY(SPT_VECTORS(s, COMBINE, count, .scalars = {&state->one, &state->zero},
                        .inputs = {s->vectors, s->scalars.gmres.passes[0]}, .outputs = {spare(s)}));
    SPT_TRY(spt_precondition(s, spare(s), step, NULL));
    SPT_TRY(SPT_VECTOR(s, AXPBY, .scalars = {&state->one, &state->one}, .inputs = {step, s->x},
                       .outputs = {s->x}));
    SPT_TRY(spt_krylov_multiply(s, s->x, r));
    SPT_TRY(SPT_VECTOR(s, AXPBY_NRM2, .scalars = {&state->one, &state->minus_one},
                       .inputs = {s->b, r}, .outputs = {r}, .result = &state->norm));
    return begin(s);
}

const spt_krylov_method spt_gmres = {.vectors = 2,
                                     .products = 1,
                                     .begin = begin,
                                     .iterate = iterate,
                                     .iterate_in_steps = iterate_in_steps,
                                     .end_cycle = end_cycle};
