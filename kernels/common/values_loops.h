/* Parallel loops on Y and on a format's values, the same for every format. */
#ifndef SPT_KERNELS_COMMON_VALUES_LOOPS_H
#define SPT_KERNELS_COMMON_VALUES_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/values.h"

typedef struct dense_scaling {
    spt_value_type type;
    spt_number beta; /* unless there is one on the device */
    const void *device_beta;
    int64_t run; /* of neighbouring elements: a row's, or a column's */
    int64_t ld;
    void *y;
} dense_scaling;

SPT_PARALLEL_LOOP(scale_dense, dense_scaling, s, i) {
    const int64_t at = i / s->run * s->ld + i % s->run;
    const spt_number zero = {0, 0};
    const spt_number beta =
        s->device_beta != NULL ? spt_scalar_get(s->type, s->device_beta) : s->beta;
    spt_value_set(s->type, s->y, at, spt_add_scaled(zero, beta, s->type, s->y, at));
}

SPT_PARALLEL_LOOP(do_nothing, int32_t, unused, i) {
    (void)unused;
    (void)i;
}

typedef struct value_update {
    spt_value_type type;
    spt_values to;
    const void *from;
} value_update;

SPT_PARALLEL_LOOP(place_value, value_update, u, e) {
    spt_value_store(u->type, u->to.array, u->to.slot_of[e], u->from, e);
}

SPT_PARALLEL_LOOP(gather_value, value_update, u, slot) {
    spt_value_gather(u->type, &u->to, slot, u->from);
}

/* Entries that share a slot share a row, so one thread adds them, in a fixed order. */
SPT_PARALLEL_LOOP(add_row_values, value_update, u, row) {
    for (int32_t e = u->to.row_ptr[row]; e < u->to.row_ptr[row + 1]; e++) {
        spt_value_add(u->type, u->to.array, u->to.slot_of[e], u->from, e);
    }
}

#endif
