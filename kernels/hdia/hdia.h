/* Diagonals listed for each group of `hack` rows.
 *
 * HDIA stores each listed diagonal whole, in DIA's layout with a pitch of `hack`. Packed DIA has
 * groups of 32 rows and no padding: each diagonal has a mask of the rows that store it, and only
 * their values follow one another.
 *
 *     | a b . . |     offsets  -1    0     1
 *     | . c . . |     masks    1100  0111  0101      (row 0 is the lowest bit)
 *     | . d e f |     values   d g   a c e b f
 *     | . . g . |
 *
 * That suits grids with missing cells or links: 8 bytes of index serve up to 32 entries.
 *
 * With pairs, a group lists a diagonal once for each value that the first matrix has on it, and
 * such a term has one value beside its mask. An update leaves that path if a term's values differ.
 */
#ifndef SPT_KERNELS_HDIA_H
#define SPT_KERNELS_HDIA_H

#include "kernels/common/pattern.h"
#include "kernels/dia/dia.h"

SPT_BEGIN_C

enum { SPT_HDIA_HACK = SPT_DIA_THREADS + 1 };

/* One warp lists a group's diagonals one after another, so their number is bounded. */
enum { SPT_HDIA_MAX_DIAGONALS = 1024, SPT_HDIA_MAX_HACK = 128 };

typedef struct spt_masked_diagonal {
    int32_t offset;
    uint32_t mask;
} __attribute__((aligned(8))) spt_masked_diagonal;

typedef struct spt_hdia_layout {
    spt_dia_layout dia; /* packed: no offsets */
    int32_t groups;
    spt_masked_diagonal *masked; /* packed only */
    int32_t *value_ptr;          /* packed only: each group's first value */
    void *term_values;           /* pairs only */
} spt_hdia_layout;

/* Walks each group's diagonals in a sorted pattern. Without `values` it counts them into
 * group_ptr (INT32_MAX for too many) and their values into value_ptr; with it, it lists them and
 * notes each entry's slot. For pairs, `paired` is the matrix whose values split them; else NULL. */
spt_status spt_hdia_walk_cuda(spt_device *device, const spt_hdia_layout *layout,
                              const spt_pattern *pattern, const spt_matrix *paired,
                              const spt_values *values);

/* The `compress` and the `run` for pairs. */
spt_status spt_pdia_take_terms_cuda(spt_instance *instance, void *state);
spt_status spt_pdia_run_pairs_cuda(spt_instance *instance, const spt_operands *operands);

spt_status spt_pdia_run_cuda(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
