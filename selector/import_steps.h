/* Checking a caller's indices, and making them 32 bits wide and counted from 0. */
#ifndef SPT_SELECTOR_IMPORT_STEPS_H
#define SPT_SELECTOR_IMPORT_STEPS_H

#include "core/step.h"

typedef struct index_import {
    const void *from;
    bool wide;
    int base;
    int64_t count;
    int64_t limit;  /* nnz for row_ptr, cols for col_idx */
    int32_t *to;    /* NULL if `from` will do */
    int32_t *fault; /* count minus the first bad position; 0 if there is none */
} index_import;

SPT_INLINE int64_t spt_index_at(const void *indices, bool wide, int64_t i) {
    return wide ? ((const int64_t *)indices)[i] : ((const int32_t *)indices)[i];
}

SPT_IN_STEP void spt_admit_index(const index_import *m, int64_t i, int64_t index, bool good) {
    if (!good) {
        spt_atomic_max(m->fault, (int32_t)(m->count - i));
    } else if (m->to != NULL) {
        m->to[i] = (int32_t)(index - m->base);
    }
}

SPT_STEP(import_row_pointer, index_import, m, i) {
    const int64_t index = spt_index_at(m->from, m->wide, i);
    const int64_t end = m->limit + m->base;
    const bool follows = i == 0 ? index == m->base : index >= spt_index_at(m->from, m->wide, i - 1);
    spt_admit_index(m, i, index, follows && index >= m->base && (i < m->count - 1 || index == end));
}

SPT_STEP(import_column, index_import, m, i) {
    const int64_t index = spt_index_at(m->from, m->wide, i);
    spt_admit_index(m, i, index, index >= m->base && index < m->limit + m->base);
}

#endif
