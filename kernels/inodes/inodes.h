/* I-nodes, for SpMM on a CPU: neighbouring rows with the same columns, as a node's unknowns have.
 * They share one list of columns, and each load of a row of B.
 *
 * The rows are cut into windows. A window's i-nodes are sorted by height and then by length, so
 * that the processor can predict where each loop ends. A group is those of one height.
 *
 *     | a . b |     group  runs (row, first, count)  columns  values
 *     | c . d |     1      (3, 0, 1) (2, 1, 2)       2, 0 1   g, e f
 *     | e f . |     2      (0, 0, 2)                 0 2      a c b d
 *     | . . g | */
#ifndef SPT_KERNELS_INODES_INODES_H
#define SPT_KERNELS_INODES_INODES_H

#include "kernels/common/runs.h"

enum { SPT_INODE_WINDOW_ROWS = 256 };

/* The columns of a column-major B that are copied into rows at a time. */
enum { SPT_PACKED_COLUMNS = 8 };

/* Where a group starts. Its runs count their slots from here, and their rows from its window's. */
typedef struct spt_inode_place {
    int32_t run;
    int32_t col;
    int32_t slot;
} spt_inode_place;

typedef struct spt_inodes {
    int32_t windows;
    int32_t *window_ptr;     /* each one's first row */
    int32_t *work_ptr;       /* and the work before it, for sharing them out */
    spt_inode_place *groups; /* SPT_MAX_RUN_HEIGHT for each window, and the end */
    spt_run *runs;
    int32_t *col_idx;
    void *packed; /* NULL, or room for those columns */

    /* While converting. */
    uint8_t *heights; /* of the i-node that starts at each row; not set inside one */
} spt_inodes;

spt_status spt_inodes_run(spt_instance *instance, const spt_operands *operands);

#endif
