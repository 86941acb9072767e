/* Steps on y and on a format's values, the same for every format. */
#ifndef SPT_KERNELS_COMMON_STEPS_H
#define SPT_KERNELS_COMMON_STEPS_H

#include "core/step.h"
#include "kernels/common/values.h"

typedef struct y_scaling {
    spt_value_type type;
    spt_number beta;
    const void *device_beta; /* instead, if not NULL */
    void *y;
} y_scaling;

SPT_STEP(scale_y, y_scaling, s, row) {
    const spt_number beta =
        s->device_beta != NULL ? spt_value_get(s->type, s->device_beta, 0) : s->beta;
    spt_number scaled = {0, 0};
    if (beta.re != 0 || beta.im != 0) {
        const spt_number y = spt_value_get(s->type, s->y, row);
        scaled.re = beta.re * y.re - beta.im * y.im;
        scaled.im = beta.re * y.im + beta.im * y.re;
    }
    spt_value_set(s->type, s->y, row, scaled);
}

SPT_STEP(do_nothing, int32_t, unused, i) {
    (void)unused;
    (void)i;
}

typedef struct value_update {
    spt_value_type type;
    spt_values to;
    const void *from;
} value_update;

SPT_STEP(place_value, value_update, u, e) {
    spt_value_copy(u->type, u->to.array, u->to.slot_of[e], u->from, e);
}

/* Entries that share a slot share a row, so one thread adds them, in a fixed order. */
SPT_STEP(add_row_values, value_update, u, row) {
    for (int32_t e = u->to.row_ptr[row]; e < u->to.row_ptr[row + 1]; e++) {
        spt_value_add(u->type, u->to.array, u->to.slot_of[e], u->from, e);
    }
}

#endif
