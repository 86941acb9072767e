#ifndef SPT_KERNELS_COMMON_SYMMETRY_LOOPS_H
#define SPT_KERNELS_COMMON_SYMMETRY_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"

enum { MIRROR_SUMS = 64, MIRROR_LANES = 32, MIRROR_STEPS = 32 };

/* An entry above the diagonal adds a hash of its place and value, and its image takes that away. */
typedef struct mirror_checksum {
    spt_matrix matrix;
    uint64_t (*sums)[2]; /* MIRROR_SUMS parts of the sum for equal images, and for conjugate ones */
} mirror_checksum;

SPT_IN_LOOP uint64_t mirror_hash(uint64_t hash, double part) {
    const double without_minus_zero = part + 0.0;
    uint64_t bits = 0;
    memcpy(&bits, &without_minus_zero, sizeof bits);
    return spt_mix(hash + bits);
}

SPT_PARALLEL_LOOP(mirror_sum_lane, mirror_checksum, c, i) {
    const spt_matrix *a = &c->matrix;
    const int64_t first = (i - i % MIRROR_LANES) * MIRROR_STEPS + i % MIRROR_LANES;
    const int64_t end = spt_min(first + (int64_t)MIRROR_LANES * MIRROR_STEPS, a->nnz);
    int32_t row = spt_range_of(a->row_ptr, a->rows, first);
    uint64_t equal = 0;
    uint64_t conjugate = 0;
    for (int64_t e = first; e < end; e += MIRROR_LANES) {
        while (a->row_ptr[row + 1] <= e) {
            row++;
        }
        const int32_t col = a->col_idx[e];
        const spt_number value = spt_value_get(a->type, a->values, e);
        const int64_t sign = (row < col) - (row > col);
        const uint64_t hash =
            mirror_hash(spt_mix((uint64_t)(spt_min(row, col) << 32 | spt_max(row, col))), value.re);
        equal += (uint64_t)sign * mirror_hash(hash, value.im);
        conjugate += (uint64_t)sign * mirror_hash(hash, (double)sign * value.im);
    }
    spt_atomic_add64(&c->sums[i % MIRROR_SUMS][0], equal);
    spt_atomic_add64(&c->sums[i % MIRROR_SUMS][1], conjugate);
}

#endif
