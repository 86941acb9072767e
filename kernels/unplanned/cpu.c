#include "kernels/common/cpu.h"

#include <string.h>

#include "kernels/common/runs.h"
#include "kernels/unplanned/unplanned.h"

/* Copying an entry is this many times less work than spt_threads_for reckons with. */
enum { COPIES_PER_ENTRY = 4 };

typedef struct job {
    const void *task;
    spt_device *device;
    bool *has_bad_index;
} job;

static void note_bad_index(const job *j) {
    __atomic_store_n(j->has_bad_index, true, __ATOMIC_RELAXED);
}

static spt_status run(spt_device *device, int64_t work, spt_part_function *part, const void *task) {
    bool has_bad_index = false;
    const job j = {task, device, &has_bad_index};
    SPT_PARALLEL(device, spt_threads_for(device, work), part, j);
    SPT_CHECK(!has_bad_index, SPT_ERROR_INVALID,
              "an index is out of range; making a plan of the matrix tells which");
    return SPT_OK;
}

/* These loops gather sign bits, and have no branch, so that they are vectorised. */

static bool are_below(const int32_t *indices, int32_t first, int32_t end, int32_t limit) {
    uint32_t signs = 0;
    for (int32_t at = first; at < end; at++) {
        signs |= (uint32_t)indices[at] | ((uint32_t)limit - 1 - (uint32_t)indices[at]);
    }
    return signs >> 31 == 0;
}

static spt_status check_row_ptr(const int32_t *row_ptr, int32_t rows, int32_t nnz) {
    uint32_t signs = 0;
    for (int32_t row = 0; row < rows; row++) {
        signs |= (uint32_t)row_ptr[row] | ((uint32_t)row_ptr[row + 1] - (uint32_t)row_ptr[row]);
    }
    SPT_CHECK(signs >> 31 == 0 && row_ptr[0] == 0 && row_ptr[rows] == nnz, SPT_ERROR_INVALID,
              "row_ptr must start at 0, never fall, and end at nnz, which is %d", nnz);
    return SPT_OK;
}

static bool narrow(int32_t *to, const void *from, bool is_wide, int32_t first, int32_t end,
                   int32_t limit) {
    uint64_t high_bits = 0;
    for (int32_t at = first; at < end && is_wide; at++) {
        high_bits |= ((const uint64_t *)from)[at];
        to[at] = (int32_t)((const uint64_t *)from)[at];
    }
    if (!is_wide && end > first) {
        memcpy(to + first, (const int32_t *)from + first, (size_t)(end - first) * sizeof *to);
    }
    return high_bits >> 31 == 0 && are_below(to, first, end, limit);
}

static void copy_part(const void *argument, int part, int parts) {
    const job *j = argument;
    const spt_unplanned_copy *copy = j->task;
    const spt_unplanned_matrix *a = &copy->from;
    const int32_t first = spt_even_share(a->nnz, part, parts);
    const int32_t end = spt_even_share(a->nnz, part + 1, parts);
    const int32_t count = spt_row_index_count(a);
    const int64_t bytes = spt_value_bytes(a->type);
    if (end > first) {
        memcpy((char *)copy->values + first * bytes, (const char *)a->values + first * bytes,
               (size_t)((end - first) * bytes));
    }
    if (!narrow(copy->col_idx, a->col_idx, copy->has_wide_cols, first, end, a->cols) ||
        !narrow(copy->row_indices, a->row_indices, copy->has_wide_rows,
                spt_even_share(count, part, parts), spt_even_share(count, part + 1, parts),
                a->is_csr ? a->nnz + 1 : a->rows)) {
        note_bad_index(j);
    }
}

spt_status spt_unplanned_copy_cpu(spt_device *device, const spt_unplanned_copy *copy) {
    const spt_unplanned_matrix *a = &copy->from;
    SPT_TRY(run(device, a->nnz / COPIES_PER_ENTRY, copy_part, copy));
    return a->is_csr ? check_row_ptr(copy->row_indices, a->rows, a->nnz) : SPT_OK;
}

static void gather_part(const void *argument, int part, int parts) {
    const job *j = argument;
    const spt_unplanned_product *p = j->task;
    const int32_t *row_ptr = p->a.row_indices;
    const int32_t first = spt_runs_share(row_ptr, p->a.rows, 1, part, parts);
    const int32_t end = spt_runs_share(row_ptr, p->a.rows, 1, part + 1, parts);
    if (!are_below(p->a.col_idx, row_ptr[first], row_ptr[end], p->a.cols)) {
        note_bad_index(j);
        return;
    }
    const spt_instance instance = {
        .device = j->device, .types = spt_types_of(p->a.type), .values.array = (void *)p->a.values};
    const spt_scalar one = spt_scalar_of(p->a.type, 1, 0);
    const spt_scalar zero = spt_scalar_of(p->a.type, 0, 0);
    const spt_operands operands = {
        &one, p->b, &zero, p->c, {.columns = p->columns, .x = {p->b_ld, 1}, .y = {p->c_ld, 1}}};
    spt_runs runs = {&instance, &operands, p->a.col_idx, .stride = 1};
    for (int32_t row = first; row < end; row++) {
        spt_runs_add(&runs, (spt_run){row, row_ptr[row], row_ptr[row + 1] - row_ptr[row]});
    }
    spt_runs_flush(&runs);
}

#define ADD_MULTIPLE(T, p, entry, to, from)                                                        \
    for (int32_t j = 0; j < (p)->columns; j++) {                                                   \
        ((T *)(p)->c)[(to) * (p)->c_ld + j] +=                                                     \
            ((const T *)(p)->a.values)[entry] * ((const T *)(p)->b)[(from) * (p)->b_ld + j];       \
    }

static inline void add_multiple(const spt_unplanned_product *p, int32_t entry, int32_t to,
                                int32_t from) {
    if (p->a.type == SPT_F32) {
        ADD_MULTIPLE(float, p, entry, to, from)
    } else {
        ADD_MULTIPLE(double, p, entry, to, from)
    }
}

/* Each part owns some rows of C, and looks through all entries for them. So it needs no atomics. */
static void scatter_part(const void *argument, int part, int parts) {
    const job *j = argument;
    const spt_unplanned_product p = *(const spt_unplanned_product *)j->task;
    const int32_t first = spt_even_share(p.c_rows, part, parts);
    const int32_t end = spt_even_share(p.c_rows, part + 1, parts);
    const int64_t bytes = spt_value_bytes(p.a.type);
    for (int32_t row = first; row < end; row++) {
        memset((char *)p.c + row * p.c_ld * bytes, 0, (size_t)(p.columns * bytes));
    }
    for (int32_t e = 0, row = 0; e < p.a.nnz; e++) {
        while (p.a.is_csr && p.a.row_indices[row + 1] <= e) {
            row++;
        }
        row = p.a.is_csr ? row : p.a.row_indices[e];
        const int32_t to = p.transposes ? p.a.col_idx[e] : row;
        const int32_t from = p.transposes ? row : p.a.col_idx[e];
        if ((uint32_t)to >= (uint32_t)p.c_rows || (uint32_t)from >= (uint32_t)p.b_rows) {
            note_bad_index(j);
            return;
        }
        if (to >= first && to < end) {
            add_multiple(&p, e, to, from);
        }
    }
}

spt_status spt_unplanned_multiply_cpu(spt_device *device, const spt_unplanned_product *p) {
    SPT_TRY(p->a.is_csr ? check_row_ptr(p->a.row_indices, p->a.rows, p->a.nnz) : SPT_OK);
    const int64_t work = ((int64_t)p->a.nnz + p->c_rows) * p->columns;
    return run(device, work, spt_gathers(p) ? gather_part : scatter_part, p);
}
