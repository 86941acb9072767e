/* A triangle for solving on a GPU in one launch.
 *
 * The rows are cut into chunks of neighbours, and each chunk's rows are sorted by level. A row's
 * place is its position in that order. A warp solves a slice: rows of one level, each on a power of
 * two of lanes, the longest first. The slice's entries are stored step by step, a slot for each
 * lane.
 *
 *     lanes   row      ends   slots of two steps
 *     0 1     a b c    0 1    a b | c .
 *     2       d e      1      d   | e
 *
 * A block solves a task: a run of slices, whose unknowns it keeps in shared memory. It polls those,
 * and the unknowns of earlier tasks in global memory. So a level costs a trip through shared memory
 * within a chunk, and one through L2 only between chunks. Where a task is not a whole chunk, the
 * matrix is a single one. */
#ifndef SPT_KERNELS_SYNCFREE_SOLVE_H
#define SPT_KERNELS_SYNCFREE_SOLVE_H

#include "kernels/operations/sptrsv.h"

SPT_BEGIN_C

/* A lane has at most this many entries, but in a row that has a whole warp. */
enum { SPT_SLICE_STEPS = 4, SPT_SLICE_LANES = 32 };

typedef struct spt_level_slice {
    int32_t place; /* of its first row */
    int32_t slot;  /* its first */
    uint32_t ends; /* a bit for the last lane of each row */
    /* A place a few levels earlier, or -1. A warp that must wait polls that alone at first, and so
     * takes little from the warps that can work. */
    int32_t gate;
} __attribute__((aligned(16))) spt_level_slice;

typedef struct spt_syncfree_layout {
    int32_t rows;
    int32_t tasks;
    int32_t task_rows; /* at most */
    int threads;
    int32_t *task_ptr;
    spt_level_slice *slices; /* and one more, which gives the ends */
    int32_t *order;          /* the row at each place */
    int32_t *reads;          /* for each slot, the place of its column, or -1 */
    void *diagonal;          /* by place: its reciprocal, or itself; NULL for a unit one */
    int32_t *divides;        /* whether it is itself */

    /* With several tasks: two copies of the unknowns by place. Solves take them in turn, as the
     * counter of the blocks says, and each marks the other copy as unwritten. */
    void *unknowns;
    uint32_t *counter;
} spt_syncfree_layout;

/* The leading zeros. */
SPT_INLINE int spt_zeros_above(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __clz((int)bits);
#else
    return bits != 0 ? __builtin_clz(bits) : SPT_SLICE_LANES;
#endif
}

/* What a lane of a slice works on. */
typedef struct spt_slice_lane {
    int32_t place;
    int rank;  /* among its row's lanes */
    int width; /* of its row, in lanes; 0 if it has none */
    int lanes; /* in the slice */
} spt_slice_lane;

/* 1 + the lowest set bit, or 0. */
SPT_INLINE int spt_first_bit(uint32_t bits) {
    return SPT_SLICE_LANES - spt_zeros_above(bits & (0U - bits));
}

SPT_INLINE spt_slice_lane spt_lane_of(spt_level_slice slice, int lane) {
    const uint32_t below = slice.ends & ((1U << lane) - 1);
    const int first = SPT_SLICE_LANES - spt_zeros_above(below);
    const spt_slice_lane found = {slice.place + spt_count_bits(below), lane - first,
                                  spt_first_bit(slice.ends >> first),
                                  SPT_SLICE_LANES - spt_zeros_above(slice.ends)};
    return found;
}

SPT_INLINE int64_t spt_task_bytes(const spt_syncfree_layout *a, spt_value_type type) {
    return (a->task_rows + 2) * spt_value_bytes(type); /* with a zero, and its ticket */
}

spt_status spt_syncfree_solve_cuda(spt_instance *instance, const spt_operands *operands);

/* Lets the kernel have all of a multiprocessor's shared memory. */
spt_status spt_syncfree_allow_cuda(const spt_instance *instance);

SPT_END_C

#endif
