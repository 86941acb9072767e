/* The patterns that every kernel must multiply by. */
#ifndef SPT_TESTS_KERNELS_SHAPES_H
#define SPT_TESTS_KERNELS_SHAPES_H

#include "core/matrix.h"

typedef struct shape {
    const char *name;
    int32_t rows;
    int32_t cols;
    int32_t (*length)(const struct shape *, int32_t row);
    int32_t (*column)(const struct shape *, int32_t row, int32_t k, int32_t length);
    int32_t size; /* what that means is up to the two functions */
} shape;

/* Ends at one without a name. */
extern const shape shapes[];

const shape *shape_named(const char *name);

/* A host matrix with that pattern. Its values are 1. */
spt_matrix matrix_of(const shape *s);

/* A seeded number in [0, count), the same for the same arguments. */
int32_t draw(uint64_t stream, int64_t index, int64_t count);

#endif
