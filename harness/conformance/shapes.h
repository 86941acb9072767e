/* The patterns that every kernel must multiply by. */
#ifndef SPT_HARNESS_CONFORMANCE_SHAPES_H
#define SPT_HARNESS_CONFORMANCE_SHAPES_H

#include "core/matrix.h"

typedef struct spt_shape {
    const char *name;
    int32_t rows;
    int32_t cols;
    int32_t (*length)(const struct spt_shape *, int32_t row);
    int32_t (*column)(const struct spt_shape *, int32_t row, int32_t k, int32_t length);
    int32_t size; /* what that means is up to the two functions */
    /* Optional: entries with the same number get the same value. */
    int32_t (*value_class)(int32_t row, int32_t col);
} spt_shape;

/* Ends at one without a name. */
extern const spt_shape spt_shapes[];

/* A host matrix with that pattern. Its values are their classes, or else 1. */
spt_matrix spt_shape_matrix(const spt_shape *s);

/* Whether its values are not all the same. */
bool spt_has_value_classes(const spt_matrix *given);

/* If so, what a fixture draws entry e's whole number by. Entries that were equal stay so, and with
 * them symmetry and constant coefficients, which some kernels need. */
int64_t spt_value_class(const spt_matrix *given, int64_t e);

/* A seeded number in [0, count), the same for the same arguments. */
int32_t spt_draw(uint64_t stream, int64_t index, int64_t count);

#endif
