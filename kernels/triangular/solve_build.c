#include "kernels/common/divide.h"
#include "kernels/common/values.h"
#include "kernels/operations/sptrsv.h"
#include "kernels/triangular/solve.h"

typedef struct value_copy {
    const spt_instance *instance;
    const void *values;
    bool *loses; /* is set if a value does not fit a narrow layout */
} value_copy;

static inline bool is_float(double part) { return (float)part == part; }

#define SPT_BODY "kernels/triangular/solve_build_body.h"
#include "kernels/common/each_type.h"

static bool may_narrow(const spt_instance *instance) {
    return instance->is_rounded && spt_has_real_type(instance->types.storage, SPT_F64);
}

/* Whether the layout will never need room for wide values. */
static bool stays_narrow(const spt_instance *instance, const spt_matrix *matrix) {
    const bool is_upper = spt_is_upper(&instance->arguments);
    bool fits = may_narrow(instance) && instance->constant_values;
    for (int32_t row = 0; fits && row < matrix->rows; row++) {
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            const spt_number given = spt_value_get(matrix->type, matrix->values, e);
            fits &= (is_float(given.re) && is_float(given.im)) ||
                    !spt_is_strictly_in(is_upper, row, matrix->col_idx[e]);
        }
    }
    return fits;
}

spt_status spt_triangle_layout_analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_triangle_layout *a = instance->state;
    spt_workspace *memory = &instance->memory;
    const bool is_unit = spt_is_unit(&instance->arguments);
    const int64_t bytes = spt_value_bytes(matrix->type);
    const int64_t slot_bytes = stays_narrow(instance, matrix) ? bytes / 2 : bytes;
    int32_t lower_entries = 0;
    int32_t diagonal_entries = 0;
    for (int32_t row = 0; row < matrix->rows; row++) {
        const int32_t before = diagonal_entries;
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            lower_entries += matrix->col_idx[e] < row;
            diagonal_entries += matrix->col_idx[e] == row;
        }
        SPT_TRY(is_unit || diagonal_entries > before ? SPT_OK : spt_missing_diagonal(row));
    }
    const int32_t slots =
        a->schedule.is_upper ? matrix->nnz - lower_entries - diagonal_entries : lower_entries;
    a->prefetches = !spt_stays_in_l2(instance, a->schedule.threads);
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->row_ptr, matrix->rows + 1));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->col_idx, slots));
    SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&a->values, slots * slot_bytes));
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), a->entry_of, slots));
    if (is_unit) {
        return SPT_OK;
    }
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), a->diagonal_ptr, matrix->rows + 1));
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), a->diagonal_entries, diagonal_entries));
    return spt_reserve_bytes(memory, SPT_KEPT, (void *)&a->diagonal, matrix->rows * bytes);
}

spt_status spt_triangle_layout_prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_triangle_layout a = *(const spt_triangle_layout *)instance->state;
    const bool is_upper = a.schedule.is_upper;
    const int32_t *col_idx = matrix->col_idx;
    const int32_t step = is_upper ? -1 : 1;
    int32_t slot = 0;
    int32_t on_diagonal = 0;
    a.row_ptr[0] = 0;
    if (a.diagonal != NULL) {
        a.diagonal_ptr[0] = 0;
    }
    for (int32_t place = 0; place < matrix->rows; place++) {
        const int32_t row = spt_row_at(&a.schedule, place);
        const int32_t end = matrix->row_ptr[row + !is_upper] - is_upper;
        for (int32_t e = matrix->row_ptr[row + is_upper] - is_upper; e != end; e += step) {
            const int32_t col = col_idx[e];
            if (spt_is_strictly_in(is_upper, row, col)) {
                a.col_idx[slot] = col;
                a.entry_of[slot++] = e;
            } else if (col == row && a.diagonal != NULL) {
                a.diagonal_entries[on_diagonal++] = e;
            }
        }
        a.row_ptr[place + 1] = slot;
        if (a.diagonal != NULL) {
            a.diagonal_ptr[place + 1] = on_diagonal;
        }
    }
    return SPT_OK;
}

/* Gives whether the layout holds them exactly. */
static bool copy_values(const spt_instance *instance, const void *values, bool is_narrow) {
    bool loses = false;
    const value_copy copy = {instance, values, &loses};
    ((spt_triangle_layout *)instance->state)->is_narrow = is_narrow;
    SPT_PARALLEL(instance->device, spt_cpu_threads(instance),
                 SPT_TYPED_COPY(copy_share, instance->types), copy);
    return !loses;
}

spt_status spt_triangle_layout_update(spt_instance *instance, const void *values) {
    const spt_triangle_layout *a = instance->state;
    SPT_TRY(a->diagonal != NULL ? SPT_TYPED_COPY(update_diagonal, instance->types)(instance, values)
                                : SPT_OK);
    if (!copy_values(instance, values, may_narrow(instance))) {
        (void)copy_values(instance, values, false);
    }
    return SPT_OK;
}
