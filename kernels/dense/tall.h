/* Products of tall, thin dense matrices.
 *
 * A tall matrix is some neighbouring columns of an array from spt_tall_take. Each column is a
 * vector, followed by zeros up to a whole strip of rows, so that no loop has a remainder. It has
 * at least one column. */
#ifndef SPT_KERNELS_DENSE_TALL_H
#define SPT_KERNELS_DENSE_TALL_H

#include "kernels/dense/hermitian.h"
#include "kernels/dense/tall_shape.h"

/* For products in which U and V have up to `widest` columns. On a CPU, `host` may be `memory`. */
spt_status spt_tall_open(spt_tall *tall, spt_workspace *memory, spt_workspace *host,
                         spt_value_type type, int32_t rows, int widest);

/* An array of zeros. */
spt_status spt_tall_take(const spt_tall *tall, spt_workspace *memory, int columns, char **array);

static inline char *spt_tall_column(const spt_tall *tall, char *array, int column) {
    return array + column * tall->pitch_bytes;
}

/* G = U'V, where U is conjugated. The sums over long stretches of rows are in double precision.
 * Waits. */
spt_status spt_tall_gram(const spt_tall *tall, spt_columns u, spt_columns v, spt_small g);

/* V = U C. V may be among U's columns. */
spt_status spt_tall_combine(const spt_tall *tall, spt_columns u, spt_small c, spt_columns v);

/* Copies U to a row-major matrix of `width` columns, with zeros in those that U lacks. */
spt_status spt_tall_pack(const spt_tall *tall, spt_columns u, int width, void *packed);

#endif
