/* Products of tall, thin dense matrices, on a CPU.
 *
 * A tall matrix is some neighbouring columns of an array from spt_tall_take. Each column is a
 * vector, followed by zeros up to a whole strip of rows, so that no loop has a remainder. */
#ifndef SPT_KERNELS_DENSE_TALL_H
#define SPT_KERNELS_DENSE_TALL_H

#include "core/value.h"
#include "core/workspace.h"
#include "kernels/dense/hermitian.h"

/* What the tall matrices of one problem share. */
typedef struct spt_tall {
    spt_device *device;
    spt_value_type type;
    int32_t rows;
    int64_t pitch_bytes; /* from one column to the next */
    int parts;           /* the most that `rooms` serves */
    int64_t room_bytes;
    char *rooms;
    void *coefficients;
} spt_tall;

typedef struct spt_columns {
    char *first;
    int count;
} spt_columns;

/* For products in which U and V have up to `widest` columns. */
spt_status spt_tall_open(spt_tall *tall, spt_workspace *memory, spt_value_type type, int32_t rows,
                         int widest);

/* An array of zeros. */
spt_status spt_tall_take(const spt_tall *tall, spt_workspace *memory, int columns, char **array);

static inline char *spt_tall_column(const spt_tall *tall, char *array, int column) {
    return array + column * tall->pitch_bytes;
}

/* G = U'V, where U is conjugated. The sums over long stretches of rows are in double precision. */
void spt_tall_gram(const spt_tall *tall, spt_columns u, spt_columns v, spt_small g);

/* V = U C. V may be among U's columns. */
void spt_tall_combine(const spt_tall *tall, spt_columns u, spt_small c, spt_columns v);

/* Copies U to a row-major matrix of `width` columns, with zeros in those that U lacks. */
void spt_tall_pack(const spt_tall *tall, spt_columns u, int width, void *packed);

#endif
