/* Many iterations of CG or BiCGSTAB in one launch, for a matrix that fits in a GPU's shared memory.
 *
 * Each block keeps a run of rows there, with their part of every vector. Blocks meet at a barrier
 * for each reduction, and exchange only the vector that is multiplied. Every block adds the same
 * partial sums in the same order, and updates its own copy of the scalars, so all stop together. */
#ifndef SPT_RUNTIME_SOLVERS_RESIDENT_H
#define SPT_RUNTIME_SOLVERS_RESIDENT_H

#include "runtime/operators/operator.h"
#include "runtime/solvers/state.h"

SPT_BEGIN_C

enum { SPT_RESIDENT_THREADS = 512, SPT_RESIDENT_VECTORS = 7 };

typedef struct spt_resident {
    spt_matrix a; /* the product's own copy, which follows updates */
    int blocks;   /* 0 if the matrix does not suit */
    int shift;    /* 2^shift lanes add up a row */
    int64_t shared_bytes;
    void *exchange;       /* two values for each row */
    spt_number *partials; /* two sums for each block, of this reduction and the last */
} spt_resident;

/* What one launch works on. */
typedef struct spt_resident_run {
    spt_solver_scalars scalars;
    int iterations; /* at most */
    double a_factor;
    const void *diagonal; /* the preconditioner; NULL for none */
    const void *b;
    void *x;
    void *vectors; /* the method's */
    int64_t pitch;
} spt_resident_run;

/* What a block keeps of these rows and entries. */
SPT_INLINE int64_t spt_resident_bytes(int64_t value_bytes, int64_t rows, int64_t nnz) {
    const int64_t index_bytes = sizeof(int32_t);
    return nnz * (2 * value_bytes + index_bytes) +
           rows * (SPT_RESIDENT_VECTORS * value_bytes + index_bytes);
}

/* Whether the method and the size suit. The product must then be readable. */
bool spt_may_reside(const spt_device *device, spt_method method, const spt_matrix *a);

/* For such a product. Takes its arrays from `memory`. */
spt_status spt_resident_open(spt_resident *resident, spt_workspace *memory, const spt_operator *a);

/* Ordered on the stream. */
spt_status spt_resident_iterate(spt_device *device, const spt_resident *resident,
                                const spt_resident_run *run);

/* The kernel's side of the last two. The first gives the blocks that can run at once. */
spt_status spt_resident_allow_cuda(const spt_device *device, const spt_resident *resident,
                                   int *blocks);
spt_status spt_resident_iterate_cuda(spt_device *device, const spt_resident *resident,
                                     const spt_resident_run *run);

SPT_END_C

#endif
