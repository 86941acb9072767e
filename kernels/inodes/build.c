#include <string.h>

#include "kernels/common/alike_rows.h"
#include "kernels/common/cpu.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/inodes/inodes.h"

enum { SORT, PACK };
enum {
    WINDOW_ENTRIES = 4096, /* past these a window ends early, so that threads get even shares */
    ROW_WORK = 2,          /* what a row costs, in entries */
    LONG_ROW = 127,        /* from here on, a mispredicted end is nothing beside the entries */
    RANKS = SPT_MAX_RUN_HEIGHT * (LONG_ROW + 1)
};

/* How many rows from `row` on have its columns, in its order; up to `most`. */
static int count_alike(const spt_pattern *m, int32_t row, int most) {
    int count = 1;
    while (count < most && row + count < m->rows && spt_row_length(m, row) > 0 &&
           spt_follows_above(m, row + count, 0)) {
        count++;
    }
    return count;
}

/* Of the i-node that starts at `row`. Four rows that are alike make two and two, and not three and
 * one. */
static int height_at(const spt_pattern *m, int32_t row, int max_height) {
    const int alike = max_height > 1 ? count_alike(m, row, max_height + 2) : 1;
    return alike == max_height + 1 ? alike / 2 : (int)spt_min(alike, max_height);
}

static spt_inode_place *groups_of(const spt_inodes *a, int64_t window) {
    return a->groups + window * SPT_MAX_RUN_HEIGHT;
}

/* Notes the i-nodes of the window that starts at `top`, and its groups' sizes. Gives its end. */
static int32_t find_window(const spt_inodes *a, const spt_pattern *m, int32_t top, int max_height,
                           spt_inode_place *sizes) {
    int32_t row = top;
    memset(sizes, 0, SPT_MAX_RUN_HEIGHT * sizeof *sizes);
    while (row < m->rows && row + max_height <= top + SPT_INODE_WINDOW_ROWS &&
           m->row_ptr[row] - m->row_ptr[top] < WINDOW_ENTRIES) {
        const int height = height_at(m, row, max_height);
        sizes[height - 1].run++;
        sizes[height - 1].col += spt_row_length(m, row);
        sizes[height - 1].slot += spt_row_length(m, row) * height;
        a->heights[row] = (uint8_t)height;
        row += height;
    }
    return row;
}

/* Turns each group's size into its start. The work is scaled down to fit in 32 bits. */
static void find_windows(spt_inodes *a, const spt_pattern *m, int max_height) {
    spt_inode_place all = {0, 0, 0};
    a->window_ptr[0] = a->work_ptr[0] = 0;
    for (int32_t top = 0; top < m->rows;) {
        spt_inode_place *groups = groups_of(a, a->windows++);
        top = find_window(a, m, top, max_height, groups);
        a->window_ptr[a->windows] = top;
        a->work_ptr[a->windows] =
            (int32_t)((m->row_ptr[top] + (int64_t)ROW_WORK * top) / (1 + ROW_WORK));
        for (int h = 0; h < SPT_MAX_RUN_HEIGHT; h++) {
            const spt_inode_place size = groups[h];
            groups[h] = all;
            all = (spt_inode_place){all.run + size.run, all.col + size.col, all.slot + size.slot};
        }
    }
    *groups_of(a, a->windows) = all;
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_inodes *a = instance->state;
    spt_workspace *memory = &instance->memory;
    const spt_pattern pattern = spt_pattern_of(matrix);
    const int64_t max_windows = matrix->rows / (SPT_INODE_WINDOW_ROWS - SPT_MAX_RUN_HEIGHT) +
                                matrix->nnz / WINDOW_ENTRIES + 1;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, a->heights, matrix->rows));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->window_ptr, max_windows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->work_ptr, max_windows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->groups, max_windows * SPT_MAX_RUN_HEIGHT + 1));
    find_windows(a, &pattern, spt_max_run_height(instance));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->runs, groups_of(a, a->windows)->run));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->col_idx, groups_of(a, a->windows)->col));
    if (instance->variant.parameters[PACK] != 0) {
        SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&a->packed,
                                  spt_value_bytes(instance->types.vector) * SPT_PACKED_COLUMNS *
                                      matrix->cols));
    }
    return spt_reserve_values(instance, matrix->nnz, SPT_MAPPED);
}

static int rank_of(const spt_inodes *a, const spt_pattern *m, int32_t row, bool sorts) {
    return (a->heights[row] - 1) * (LONG_ROW + 1) +
           (sorts ? (int)spt_min(spt_row_length(m, row), LONG_ROW) : 0);
}

/* Gives the window's runs their rows. */
static void sort_window(const spt_inodes *a, const spt_pattern *m, int32_t window, bool sorts) {
    const int32_t top = a->window_ptr[window];
    const int32_t end = a->window_ptr[window + 1];
    spt_run *runs = a->runs + groups_of(a, window)->run;
    uint16_t next[RANKS + 1] = {0};
    for (int32_t row = top; row < end; row += a->heights[row]) {
        next[rank_of(a, m, row, sorts) + 1]++;
    }
    for (int rank = 0; rank < RANKS; rank++) {
        next[rank + 1] += next[rank];
    }
    for (int32_t row = top; row < end; row += a->heights[row]) {
        runs[next[rank_of(a, m, row, sorts)]++] = (spt_run){row - top, 0, spt_row_length(m, row)};
    }
}

/* Writes the group's columns, and the slot of each of its entries. */
static void list_group(const spt_inodes *a, const spt_pattern *m, int32_t window, int height,
                       int32_t *slot_of) {
    const spt_inode_place *group = &groups_of(a, window)[height - 1];
    int32_t first = 0;
    for (spt_run *run = a->runs + group[0].run; run < a->runs + group[1].run; run++) {
        const int32_t *row_ptr = m->row_ptr + a->window_ptr[window] + run->row;
        const int32_t count = run->count;
        memcpy(a->col_idx + group->col + first, m->col_idx + row_ptr[0],
               (size_t)count * sizeof *a->col_idx);
        for (int h = 0; h < height; h++) {
            int32_t *slots = slot_of + row_ptr[h];
            const int32_t start = group->slot + first * height + h;
            for (int32_t k = 0; k < count; k++) {
                slots[k] = start + k * height;
            }
        }
        run->first = first;
        first += count;
    }
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_inodes *a = instance->state;
    const spt_pattern pattern = spt_pattern_of(matrix);
#pragma omp parallel for schedule(static) num_threads(spt_team_size(spt_cpu_threads(instance)))
    for (int32_t window = 0; window < a->windows; window++) {
        sort_window(a, &pattern, window, instance->variant.parameters[SORT] != 0);
        for (int height = 1; height <= SPT_MAX_RUN_HEIGHT; height++) {
            list_group(a, &pattern, window, height, instance->values.slot_of);
        }
    }
    return SPT_OK;
}

/* Each element of B must be read at least once. */
static bool suits_packing(const spt_features *f) {
    return spt_is_by_columns(f) && f->width > 1 && f->nnz >= f->cols;
}

/* Writing C in order then saves more than predicting the loops does. */
static bool has_long_dense_rows(const spt_features *f) {
    return !spt_is_by_columns(f) && f->width * f->value_bytes >= 256;
}

const spt_kernel spt_inodes_spmm_cpu = {
    .name = "inodes",
    .format = "inodes",
    .summary = "neighbouring rows with the same columns share them, and rows are sorted by length",
    .op = SPT_SPMM,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_DETERMINISTIC,
    .axes = {SPT_AXIS("sort", 1, 0, 1), SPT_AXIS("pack", 0, 0, 1)},
    .sweep = SPT_SWEEP("", "sort=0", "pack=1"),
    .offers = SPT_OFFERS({"pack=1", suits_packing, .product = 0.45, .conversion = 8},
                         {"sort=0", has_long_dense_rows, .product = 0.79, .conversion = 6},
                         {"", .product = 0.8, .conversion = 6}),
    .check_safe = spt_always_safe,
    .state_bytes = sizeof(spt_inodes),
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_PRODUCT_RUN(spt_inodes_run),
};
