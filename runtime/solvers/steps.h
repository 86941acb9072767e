/* A method's passes over its vectors on a GPU. One launch does all that lies between two products
 * or reductions, and the last block of a reduction updates the scalars. */
#ifndef SPT_RUNTIME_SOLVERS_STEPS_H
#define SPT_RUNTIME_SOLVERS_STEPS_H

#include "core/workspace.h"
#include "kernels/vector/vector.h"
#include "runtime/solvers/state.h"

SPT_BEGIN_C

#if SPT_HAVE_CUDA
#define SPT_ON_CUDA(...) (__VA_ARGS__)
#else
#define SPT_ON_CUDA(...) ((void)sizeof(__VA_ARGS__), SPT_ERROR_DEVICE) /* no such device opens */
#endif

/* With k the coefficients, and d the diagonal of M, or 1. */
typedef enum spt_step_kind {
    SPT_STEP_DOT,            /* sums u'v and v'v; a u that is NULL is 1 */
    SPT_STEP_CG_RESIDUAL,    /* v += k1 u; sums v'd v and v'v */
    SPT_STEP_CG_DIRECTION,   /* w += k0 v; v = d u + k2 v */
    SPT_STEP_BICG_DIRECTION, /* v = u + k0 v + k1 w; z = d v */
    SPT_STEP_BICG_HALF,      /* v += k0 u; z = d v; sums v'v */
    SPT_STEP_BICG_END,       /* w += k0 y + k1 z; v += k2 u; sums b'v and v'v */
    SPT_STEP_NORMALISE       /* v = k0 v; z = d v */
} spt_step_kind;

/* The update of scalar_loops.h that follows the sums. */
typedef enum spt_step_update {
    SPT_THEN_NOTHING,
    SPT_THEN_CG_ALPHA,
    SPT_THEN_CG_BETA,
    SPT_THEN_BICGSTAB_ALPHA,
    SPT_THEN_BICGSTAB_OMEGA,
    SPT_THEN_BICGSTAB_BETA
} spt_step_update;

typedef struct spt_step {
    spt_step_kind kind;
    spt_step_update then;
    const void *d;
    const void *u;
    void *v;
    void *w;
    const void *y;
    void *z; /* is not written if there is no d */
    const void *b;
    int64_t length;
    bool backwards; /* so that it starts on what the last pass left in L2 */
} spt_step;

spt_status spt_run_step_cuda(spt_device *device, const spt_solver_scalars *scalars,
                             const spt_step *step, spt_vector_scratch *scratch);

/* A column of GMRES's basis, and those before it. */
typedef struct spt_arnoldi_step {
    void *basis;
    int64_t pitch;
    int32_t rows;
    int column;
    spt_number *partials; /* spt_arnoldi_blocks for each vector of the basis */
    unsigned *arrivals;
} spt_arnoldi_step;

SPT_INLINE int64_t spt_arnoldi_blocks(const spt_device *device) {
    return 4 * (int64_t)device->processors;
}

/* Makes the column orthogonal to those before it, and updates the least-squares problem. */
spt_status spt_orthogonalise_cuda(spt_device *device, const spt_solver_scalars *scalars,
                                  const spt_arnoldi_step *step);

SPT_END_C

#endif
