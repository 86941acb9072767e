/* Many iterations of a method in one launch, for a matrix that fits in a GPU's shared memory.
 *
 * Each block keeps a run of rows there, with their part of every vector but GMRES's basis. Blocks
 * wait for each other at each reduction, and exchange only the vector that is multiplied. Every
 * block adds the same partial sums in the same order, and updates its own copy of the scalars, so
 * all stop together. */
#ifndef SPT_RUNTIME_SOLVERS_RESIDENT_H
#define SPT_RUNTIME_SOLVERS_RESIDENT_H

#include "runtime/operators/operator.h"
#include "runtime/solvers/state.h"

SPT_BEGIN_C

enum { SPT_RESIDENT_THREADS = 512, SPT_RESIDENT_VECTORS = 7, SPT_RESIDENT_RESTART = 63 };

typedef struct spt_resident {
    spt_matrix a; /* the product's own copy, which follows updates */
    int blocks;   /* 0 if the matrix does not suit */
    int shift;    /* 2^shift lanes add up a row */
    int64_t shared_bytes;
    void *exchange;  /* a post for each row, of twice a value's bytes */
    uint64_t *posts; /* see spt_resident_post_words */
    uint32_t *round; /* counts the reductions of all launches */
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

/* A block posts each real part of its sums as two words, each with half of it and the round's
 * number. There is room for this round and the last. */
SPT_INLINE int64_t spt_resident_post_words(int64_t blocks) {
    return 2 * blocks * 2 * 2 * (SPT_RESIDENT_RESTART + 1);
}

/* Lays the matrix out, or leaves no blocks if it or the settings do not suit. May wait. */
spt_status spt_resident_plan(spt_resident *resident, spt_workspace *memory, const spt_matrix *a,
                             const spt_solve_settings *settings);

/* Takes the matrix of a readable product in place of that one, or leaves no blocks. */
spt_status spt_resident_read(spt_resident *resident, const spt_operator *a);

/* With blocks. Takes its arrays from `memory`. */
spt_status spt_resident_open(spt_resident *resident, spt_workspace *memory);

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
