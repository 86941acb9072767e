/* The pattern of a file that stores CSR or CSC: pointers, and then indices. */
#ifndef SPT_DATASETS_READ_COMPRESSED_H
#define SPT_DATASETS_READ_COMPRESSED_H

#include "datasets/read/entries.h"

/* Gives a file's integers one by one. */
typedef struct spt_integer_source {
    spt_status (*next)(void *state, int64_t *value);
    void *state;
} spt_integer_source;

typedef struct spt_compressed {
    bool by_column;
    int base; /* of pointers and indices */
    int64_t count;
    spt_integer_source pointers;
    spt_integer_source indices;
} spt_compressed;

/* Checks the pattern against the entries' shape and fills their rows and columns, leaving room
 * for their values. */
spt_status spt_read_compressed(const spt_input *input, const spt_compressed *file,
                               spt_entries *entries);

#endif
