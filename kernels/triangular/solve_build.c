#include "kernels/common/divide.h"
#include "kernels/common/values.h"
#include "kernels/operations/sptrsv.h"
#include "kernels/triangular/solve.h"

spt_status spt_triangle_layout_analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_triangle_layout *a = instance->state;
    spt_workspace *memory = &instance->memory;
    const bool is_unit = spt_is_unit(&instance->arguments);
    const int64_t bytes = spt_value_bytes(matrix->type);
    int32_t slots = 0;
    int32_t diagonal_entries = 0;
    for (int32_t row = 0; row < matrix->rows; row++) {
        const int32_t before = diagonal_entries;
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            slots += spt_is_strictly_in(a->schedule.is_upper, row, matrix->col_idx[e]);
            diagonal_entries += matrix->col_idx[e] == row;
        }
        SPT_TRY(is_unit || diagonal_entries > before ? SPT_OK : spt_missing_diagonal(row));
    }
    a->prefetches = !spt_stays_in_l2(instance, a->schedule.threads);
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->row_ptr, matrix->rows + 1));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->col_idx, slots));
    SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&a->values, slots * bytes));
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), a->entry_of, slots));
    if (is_unit) {
        return SPT_OK;
    }
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), a->diagonal_ptr, matrix->rows + 1));
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), a->diagonal_entries, diagonal_entries));
    return spt_reserve_bytes(memory, SPT_KEPT, (void *)&a->diagonal, matrix->rows * bytes);
}

spt_status spt_triangle_layout_prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_triangle_layout *a = instance->state;
    const bool is_upper = a->schedule.is_upper;
    int32_t slot = 0;
    int32_t on_diagonal = 0;
    for (int32_t place = 0; place <= matrix->rows; place++) {
        a->row_ptr[place] = slot;
        if (a->diagonal != NULL) {
            a->diagonal_ptr[place] = on_diagonal;
        }
        const int32_t row = place < matrix->rows ? spt_row_at(&a->schedule, place) : -1;
        const int32_t length = row >= 0 ? matrix->row_ptr[row + 1] - matrix->row_ptr[row] : 0;
        for (int32_t k = 0; k < length; k++) {
            const int32_t e = matrix->row_ptr[row] + (is_upper ? length - 1 - k : k);
            if (spt_is_strictly_in(is_upper, row, matrix->col_idx[e])) {
                a->col_idx[slot] = matrix->col_idx[e];
                a->entry_of[slot++] = e;
            } else if (matrix->col_idx[e] == row && a->diagonal != NULL) {
                a->diagonal_entries[on_diagonal++] = e;
            }
        }
    }
    return SPT_OK;
}

/* The sum of the entries on a row's diagonal, rounded to the type. */
static spt_number diagonal_at(const spt_instance *instance, const void *values, int32_t place) {
    const spt_triangle_layout *a = instance->state;
    const spt_value_type type = instance->types.storage;
    spt_scalar sum = {.f64 = {0, 0}};
    for (int32_t at = a->diagonal_ptr[place]; at < a->diagonal_ptr[place + 1]; at++) {
        spt_value_add(type, &sum, 0, values, a->diagonal_entries[at]);
    }
    return spt_value_get(type, &sum, 0);
}

static spt_status update_diagonal(spt_instance *instance, const void *values) {
    spt_triangle_layout *a = instance->state;
    const spt_value_type type = instance->types.storage;
    const double least = spt_traits_of(type).smallest / spt_unit_roundoff(type);
    int32_t zero_row = INT32_MAX;
    bool divides = false;
    for (int32_t place = 0; place < instance->rows; place++) {
        const spt_number d = diagonal_at(instance, values, place);
        const double size = fabs(d.re) + fabs(d.im);
        divides |= size < least || size > 1 / least;
        zero_row =
            size == 0 ? (int32_t)spt_min(zero_row, spt_row_at(&a->schedule, place)) : zero_row;
    }
    SPT_TRY(zero_row == INT32_MAX ? SPT_OK : spt_zero_diagonal(zero_row));
    a->divides = divides;
    for (int32_t place = 0; place < instance->rows; place++) {
        const spt_number d = diagonal_at(instance, values, place);
        spt_value_set(type, a->diagonal, place, divides ? d : spt_quotient((spt_number){1, 0}, d));
    }
    return SPT_OK;
}

typedef struct value_copy {
    const spt_instance *instance;
    const void *values;
} value_copy;

static void copy_share(const void *argument, int part, int parts) {
    const value_copy *c = argument;
    const spt_triangle_layout *a = c->instance->state;
    const spt_value_type type = c->instance->types.storage;
    const int32_t slots = a->row_ptr[c->instance->rows];
    const int32_t end = spt_even_share(slots, part + 1, parts);
    for (int32_t slot = spt_even_share(slots, part, parts); slot < end; slot++) {
        spt_value_copy(type, a->values, slot, c->values, a->entry_of[slot]);
    }
}

spt_status spt_triangle_layout_update(spt_instance *instance, const void *values) {
    const spt_triangle_layout *a = instance->state;
    const value_copy copy = {instance, values};
    SPT_TRY(a->diagonal != NULL ? update_diagonal(instance, values) : SPT_OK);
    SPT_PARALLEL(instance->device, spt_cpu_threads(instance), copy_share, copy);
    return SPT_OK;
}
