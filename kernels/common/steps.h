/* Steps on y and on a format's values, the same for every format. */
#ifndef SPT_KERNELS_COMMON_STEPS_H
#define SPT_KERNELS_COMMON_STEPS_H

#include "core/step.h"
#include "kernels/common/values.h"

typedef struct y_scaling {
    spt_value_type type;
    spt_number beta;
    void *y;
} y_scaling;

SPT_STEP(scale_y, y_scaling, s, row) {
    spt_number scaled = {0, 0};
    if (s->beta.re != 0 || s->beta.im != 0) {
        const spt_number y = spt_value_get(s->type, s->y, row);
        scaled.re = s->beta.re * y.re - s->beta.im * y.im;
        scaled.im = s->beta.re * y.im + s->beta.im * y.re;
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
