/* Parallel loops that bring entries from one order into another, and columns out of and into dense
 * matrices. */
#ifndef SPT_RUNTIME_OPERATORS_LOOPS_H
#define SPT_RUNTIME_OPERATORS_LOOPS_H

#include "core/parallel_loop.h"
#include "core/storage.h"
#include "kernels/common/values.h"
#include "runtime/operators/operator.h"

SPT_IN_LOOP int64_t spt_place_of(const int32_t *places, int64_t i) {
    return places != NULL ? places[i] : i;
}

/* to[slot] = from[e], or its conjugate */
SPT_IN_LOOP void spt_value_move(spt_value_type type, bool conjugates, void *to, int64_t slot,
                                const void *from, int64_t e) {
    if (conjugates) {
        spt_number number = spt_value_get(type, from, e);
        number.im = -number.im;
        spt_value_set(type, to, slot, number);
    } else {
        spt_value_copy(type, to, slot, from, e);
    }
}

/* Writes each entry's value, as `origin` makes it from those given, to its slot. The loop goes over
 * the slots if `to` is gathered, and else over the entries. */
typedef struct value_move {
    spt_value_type type;
    spt_origin origin;
    const void *from;
    spt_values to;
} value_move;

SPT_PARALLEL_LOOP(move_value, value_move, m, i) {
    const int64_t e = spt_place_of(m->to.entry_of, i);
    if (e < 0) {
        const spt_number fill = {0, 0};
        spt_value_set(m->type, m->to.array, i, fill);
        return;
    }
    const int64_t marked = spt_place_of(m->origin.of_entry, e);
    const int64_t place = marked < 0 ? ~marked : marked;
    const bool conjugates = m->origin.conjugates != (marked < 0);
    const bool rounds = m->origin.storage != SPT_STORE_AS_GIVEN;
    if (!m->to.mapped && !rounds) {
        spt_value_move(m->type, conjugates, m->to.array, i, m->from, place);
        return;
    }
    spt_number number = spt_value_get(m->type, m->from, place);
    number.im = conjugates ? -number.im : number.im;
    number = rounds ? spt_round_number(m->origin.storage, number) : number;
    spt_value_set(m->type, m->to.array, spt_place_of(m->to.slot_of, i),
                  m->to.mapped ? spt_as_stored(number) : number);
}

typedef struct index_move {
    const int32_t *from;
    const int32_t *from_at;
    int32_t *to;
    const int32_t *to_at;
} index_move;

SPT_PARALLEL_LOOP(move_index, index_move, m, i) {
    m->to[spt_place_of(m->to_at, i)] = m->from[spt_place_of(m->from_at, i)];
}

typedef struct column_taking {
    spt_value_type type;
    bool conjugates;
    const void *column;
    int64_t stride;
    void *vector;
} column_taking;

SPT_PARALLEL_LOOP(take_column, column_taking, t, i) {
    spt_value_move(t->type, t->conjugates, t->vector, i, t->column, i * t->stride);
}

/* column = alpha product + beta column */
typedef struct column_update {
    spt_value_type type;
    spt_number alpha; /* unless there are scalars on the device */
    spt_number beta;
    const void *device_alpha;
    const void *device_beta;
    const void *product;
    void *column;
    int64_t stride;
} column_update;

SPT_PARALLEL_LOOP(update_column, column_update, u, i) {
    const bool on_device = u->device_alpha != NULL;
    const spt_number zero = {0, 0};
    const spt_number alpha = on_device ? spt_scalar_get(u->type, u->device_alpha) : u->alpha;
    const spt_number beta = on_device ? spt_scalar_get(u->type, u->device_beta) : u->beta;
    const spt_number sum = spt_add_scaled(zero, alpha, u->type, u->product, i);
    spt_value_set(u->type, u->column, i * u->stride,
                  spt_add_scaled(sum, beta, u->type, u->column, i * u->stride));
}

typedef struct entry_renaming {
    int32_t *entry_of; /* -1 stays */
    const int32_t *origin;
} entry_renaming;

SPT_PARALLEL_LOOP(rename_entry, entry_renaming, r, slot) {
    const int32_t e = r->entry_of[slot];
    r->entry_of[slot] = e >= 0 ? r->origin[e] : e;
}

#endif
