#ifndef SPT_KERNELS_SELLP_STEPS_H
#define SPT_KERNELS_SELLP_STEPS_H

#include "core/step.h"
#include "kernels/common/values.h"
#include "kernels/sellp/sellp.h"

typedef struct sellp_update {
    spt_sellp_state state;
    spt_value_type type;
    void *to;
    const void *from;
} sellp_update;

/* One thread's part of one padded row: `count` slots, `height` apart, of which `filled` hold the
 * entries from `entry` on. */
typedef struct sellp_part {
    int64_t slot;
    int32_t count;
    int32_t entry;
    int32_t filled;
} sellp_part;

SPT_IN_STEP int32_t sellp_length(const spt_sellp_state *s, const int32_t *row_ptr, int64_t row) {
    return (int32_t)spt_min(row_ptr[row + 1] - row_ptr[row], s->cap);
}

/* Neighbouring threads take neighbouring rows, so that their writes coalesce. */
SPT_IN_STEP sellp_part sellp_part_of(const spt_sellp_state *s, int64_t i) {
    const spt_sellp_layout *a = &s->layout;
    const int32_t local = (int32_t)(i % a->height);
    const int32_t slice = (int32_t)(i / a->height / s->parts);
    const int32_t width = (a->slice_ptr[slice + 1] - a->slice_ptr[slice]) / a->height;
    const int32_t share = (width + s->parts - 1) / s->parts;
    const int32_t k = (int32_t)(i / a->height % s->parts) * share;
    const int32_t position = slice * a->height + local;
    sellp_part part = {a->slice_ptr[slice] + (int64_t)k * a->height + local,
                       (int32_t)spt_min(share, width - k), 0, 0};
    if (position < s->pattern.rows && part.count > 0) {
        const int32_t row = a->row_at != NULL ? a->row_at[position] : position;
        part.filled = sellp_length(s, s->row_ptr, row) - k;
        part.entry = part.filled > 0 ? s->row_ptr[row] + k : 0;
    }
    return part;
}

SPT_STEP(sellp_key_row, spt_sellp_state, s, row) {
    const int64_t most = ((int64_t)1 << s->length_bits) - 1;
    const int64_t length = spt_min(sellp_length(s, s->pattern.row_ptr, row), most);
    s->order.keys[row] = (uint32_t)(row / s->window << s->length_bits | (most - length));
    s->order.items[row] = (int32_t)row;
}

SPT_STEP(sellp_widen_slice, spt_sellp_state, s, position) {
    const spt_sellp_layout *a = &s->layout;
    const int64_t row = a->row_at != NULL ? a->row_at[position] : position;
    const int64_t width = spt_round_up(sellp_length(s, s->pattern.row_ptr, row), a->alignment);
    spt_atomic_max(&a->slice_ptr[position / a->height],
                   (int32_t)spt_min(width * a->height, INT32_MAX));
}

SPT_STEP(sellp_place_columns, spt_sellp_state, s, i) {
    const sellp_part part = sellp_part_of(s, i);
    for (int32_t k = 0; k < part.count; k++) {
        s->layout.col_idx[part.slot + (int64_t)k * s->layout.height] =
            k < part.filled ? s->pattern.col_idx[part.entry + k] : -1;
    }
}

SPT_STEP(sellp_place_values, sellp_update, u, i) {
    const sellp_part part = sellp_part_of(&u->state, i);
    const spt_number zero = {0, 0};
    for (int32_t k = 0; k < part.count; k++) {
        const int64_t slot = part.slot + (int64_t)k * u->state.layout.height;
        if (k < part.filled) {
            spt_value_copy(u->type, u->to, slot, u->from, part.entry + k);
        } else {
            spt_value_set(u->type, u->to, slot, zero);
        }
    }
}

SPT_STEP(sellp_count_rest, spt_sellp_state, s, row) {
    s->rest_ptr[row] = spt_row_length(&s->pattern, row) - sellp_length(s, s->pattern.row_ptr, row);
}

SPT_IN_STEP int64_t sellp_rest_entry(const spt_sellp_state *s, int32_t row, int64_t i) {
    return s->row_ptr[row] + s->cap + (i - s->rest_ptr[row]);
}

SPT_STEP(sellp_place_rest, spt_sellp_state, s, i) {
    const int32_t row = spt_range_of(s->rest_ptr, s->pattern.rows, i);
    s->rest.row_idx[i] = row;
    s->rest.col_idx[i] = s->pattern.col_idx[sellp_rest_entry(s, row, i)];
}

SPT_STEP(sellp_place_rest_value, sellp_update, u, i) {
    const spt_sellp_state *s = &u->state;
    spt_value_copy(u->type, u->to, s->rest.first_slot + i, u->from,
                   sellp_rest_entry(s, s->rest.row_idx[i], i));
}

#endif
