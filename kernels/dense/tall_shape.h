/* Tall matrices as both kinds of device see them; see tall.h. */
#ifndef SPT_KERNELS_DENSE_TALL_SHAPE_H
#define SPT_KERNELS_DENSE_TALL_SHAPE_H

#include "core/value.h"
#include "core/workspace.h"

SPT_BEGIN_C

/* Columns that share the loads of the other operand. Coefficients lie row by row in each tile of
 * columns. */
enum { SPT_TALL_TILE = 4 };

/* What the tall matrices of one problem share. */
typedef struct spt_tall {
    spt_device *device;
    spt_value_type type;
    int32_t rows;
    int64_t pitch_bytes; /* from one column to the next */

    /* On the host. */
    int parts; /* the most that `rooms` serves */
    int64_t room_bytes;
    char *rooms;
    void *coefficients;

    /* On a GPU. */
    void *small;          /* a Gram matrix, or the coefficients */
    spt_number *partials; /* the blocks' shares of a Gram matrix */
    int64_t partial_count;
} spt_tall;

typedef struct spt_columns {
    char *first;
    int count;
} spt_columns;

/* These use `small`. A Gram matrix there is column-major, without gaps. */
spt_status spt_tall_gram_cuda(const spt_tall *tall, spt_columns u, spt_columns v);
spt_status spt_tall_combine_cuda(const spt_tall *tall, spt_columns u, spt_columns v);
spt_status spt_tall_pack_cuda(const spt_tall *tall, spt_columns u, spt_columns packed);

SPT_END_C

#endif
