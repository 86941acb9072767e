/* What a Krylov method is, and what it works with. */
#ifndef SPT_RUNTIME_SOLVERS_METHOD_H
#define SPT_RUNTIME_SOLVERS_METHOD_H

#include "runtime/operators/operator.h"
#include "runtime/selector/vector_tuning.h"
#include "runtime/solvers/resident.h"
#include "runtime/solvers/steps.h"

typedef struct spt_krylov spt_krylov;

typedef struct spt_krylov_method {
    int vectors;  /* besides x, and besides one for each column of a cycle */
    int products; /* in an iteration */
    /* Follows x = 0 and vector 0 = b. */
    spt_status (*begin)(spt_krylov *solver);
    /* Queues an iteration. `ahead` others are queued since the last look. */
    spt_status (*iterate)(spt_krylov *solver, int ahead);
    /* The same in fused steps, on a GPU. */
    spt_status (*iterate_in_steps)(spt_krylov *solver, int ahead);
    /* Optional: brings x up to date, when a cycle is full or the iterations have ended. */
    spt_status (*end_cycle)(spt_krylov *solver);
} spt_krylov_method;

extern const spt_krylov_method spt_cg, spt_bicgstab, spt_gmres;

/* Must not move once open. A method sees the system scaled, as scale.h says. */
struct spt_krylov {
    const spt_krylov_method *method;
    spt_device *device;
    spt_operator *a; /* these two take their scalars on the host */
    spt_operator *m; /* NULL for no preconditioner */
    const void
        *diagonal; /* M, if it is that: applied in one pass with the inner product after it */
    const spt_vector_tuning *tuning;
    spt_vectors shape; /* of one vector, with the pitch of all, and scalars on the device */
    int cycle;         /* the most columns; 0 if the method has no cycles */

    void *b;
    void *x;
    char *vectors;
    spt_vector_scratch *scratch;
    spt_number *partials;  /* of Gram-Schmidt in steps */
    bool takes_steps;      /* as on a GPU, but for a baseline */
    bool backwards;        /* the direction of the last pass */
    spt_resident resident; /* runs the iterations, if it has blocks and M is at most a diagonal */
    spt_solver_scalars scalars;
    double a_factor;
    double b_factor;
    double m_factor;

    spt_solver_progress seen; /* at the last look */
};

static inline void *spt_krylov_vector(const spt_krylov *s, int at) {
    return s->vectors + at * s->shape.pitch * spt_value_bytes(s->shape.value_type);
}

/* A vector operation, on `count` neighbouring vectors. */
spt_status spt_krylov_call(const spt_krylov *solver, int count, spt_vector_call call);

/* The same from the operation's name and the fields of its call, and that for one vector. */
#define SPT_VECTORS(solver, name, count, ...)                                                      \
    spt_krylov_call(solver, count, (spt_vector_call){.op = SPT_VECTOR_##name, __VA_ARGS__})
#define SPT_VECTOR(solver, name, ...) SPT_VECTORS(solver, name, 1, __VA_ARGS__)

/* y = A x */
spt_status spt_krylov_multiply(const spt_krylov *solver, const void *x, void *y);

/* The same, and *dot = w'y. */
spt_status spt_krylov_multiply_dot(const spt_krylov *solver, const void *x, void *y, const void *w,
                                   void *dot);

/* Where the preconditioner's result for r goes: to `room`, or without one it is r itself. */
static inline void *spt_preconditioned(const spt_krylov *s, void *r, void *room) {
    return s->m != NULL ? room : r;
}

/* z = M r, where z is spt_preconditioned's. If there is an M, and `dot` is not NULL, *dot = r'z. */
spt_status spt_precondition(const spt_krylov *solver, const void *r, void *z, void *dot);

/* A step of steps.h on the solver's rows, in the other direction than the last pass. */
spt_status spt_krylov_step(spt_krylov *solver, spt_step step);
#define SPT_STEP(solver, name, ...)                                                                \
    spt_krylov_step(solver, (spt_step){SPT_STEP_##name, __VA_ARGS__})

/* y = A x, and then the update that follows from w'y. */
spt_status spt_krylov_multiply_then(spt_krylov *solver, const void *x, void *y, const void *w,
                                    spt_step_update then);

/* z = M r, unless a step has done that, as it does for a diagonal. */
spt_status spt_precondition_apart(const spt_krylov *solver, const void *r, void *z);

#endif
