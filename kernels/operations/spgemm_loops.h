/* What a GPU does around SpGEMM's steps. */
#ifndef SPT_KERNELS_OPERATIONS_SPGEMM_LOOPS_H
#define SPT_KERNELS_OPERATIONS_SPGEMM_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/operations/spgemm.h"

SPT_PARALLEL_LOOP(gather_adjoint_entry, spt_spgemm_state, s, e) {
    const spt_matrix *b = &s->steps[0].b;
    spt_number x = spt_value_get(b->type, b->values, s->origin[e]);
    x.im = -x.im;
    spt_value_set(b->type, s->steps[1].a.values, e, x);
}

typedef struct index_copy {
    void *to;
    const int32_t *from; /* NULL for zeros */
    const int32_t *labels;
    int32_t count;
    int base;
    bool is_wide;
} index_copy;

SPT_INLINE void spell_index(const index_copy *x, int64_t at) {
    const int32_t index = x->from != NULL ? x->from[at] : 0;
    const int32_t named = (x->labels != NULL ? x->labels[index] : index) + x->base;
    if (x->is_wide) {
        ((int64_t *)x->to)[at] = named;
    } else {
        ((int32_t *)x->to)[at] = named;
    }
}

typedef struct index_copies {
    index_copy first;
    index_copy second;
} index_copies;

SPT_PARALLEL_LOOP(copy_spelt_index, index_copies, x, at) {
    if (at < x->first.count) {
        spell_index(&x->first, at);
    }
    if (at < x->second.count) {
        spell_index(&x->second, at);
    }
}

#endif
