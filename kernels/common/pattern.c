#include "kernels/common/pattern.h"

#include "kernels/common/cpu.h"
#include "kernels/common/pattern_loops.h"

spt_pattern spt_pattern_of(const spt_matrix *matrix) {
    return (spt_pattern){.rows = matrix->rows,
                         .cols = matrix->cols,
                         .nnz = matrix->nnz,
                         .row_ptr = matrix->row_ptr,
                         .col_idx = matrix->col_idx};
}

spt_status spt_take_counters(spt_workspace *memory, int32_t **counters, int64_t count) {
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, *counters, count));
    return SPT_FILL(memory->device, *counters, 0, count);
}

/* A GPU's loops search or branch for each entry, which takes a CPU several times as long, so it has
 * these passes instead. An entry of theirs takes a fraction of a product's. */
static int team_for(const spt_device *device, const spt_pattern *pattern) {
    return spt_team_size(spt_threads_for(device, pattern->nnz / 4));
}

static void note_row_hints_on_cpu(const spt_device *device, const spt_pattern *pattern,
                                  int64_t count) {
    enum { BATCH = 256 };
#pragma omp parallel for schedule(static) num_threads(team_for(device, pattern))
    for (int64_t first = 0; first < count; first += BATCH) {
        const int64_t last_entry = pattern->nnz - 1;
        int32_t row = spt_range_of(pattern->row_ptr, pattern->rows,
                                   spt_min(first << SPT_HINT_SHIFT, last_entry));
        for (int64_t i = first; i < spt_min(first + BATCH, count); i++) {
            const int64_t e = spt_min(i << SPT_HINT_SHIFT, last_entry);
            while (row + 1 < pattern->rows && pattern->row_ptr[row + 1] <= e) {
                row++;
            }
            pattern->row_hint[i] = row;
        }
    }
}

/* Counts the entries whose column is not past the one before, in a loop with no branch, and then
 * takes off those that start a row. */
bool spt_cpu_rows_ascend(const spt_device *device, const spt_pattern *pattern) {
    enum { BATCH = 256 };
    const int32_t *row_ptr = pattern->row_ptr;
    const int32_t *cols = pattern->col_idx;
    int32_t falls = 0;
#pragma omp parallel for schedule(static) num_threads(team_for(device, pattern))                   \
    reduction(+ : falls)
    for (int32_t top = 0; top < pattern->rows; top += BATCH) {
        const int32_t end = (int32_t)spt_min(top + BATCH, pattern->rows);
        for (int64_t e = spt_max(row_ptr[top], 1); e < row_ptr[end]; e++) {
            falls += cols[e] <= cols[e - 1];
        }
        for (int32_t row = top; row < end; row++) {
            const int32_t e = row_ptr[row];
            falls -= e > 0 && e < row_ptr[row + 1] ? cols[e] <= cols[e - 1] : 0;
        }
    }
    return falls == 0;
}

spt_status spt_pattern_index(spt_workspace *memory, spt_pattern *pattern) {
    const int64_t hints = (pattern->nnz >> SPT_HINT_SHIFT) + 2;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, pattern->row_hint, hints));
    if (memory->device->kind == SPT_CPU) {
        note_row_hints_on_cpu(memory->device, pattern, hints);
        return SPT_OK;
    }
    return note_row_hint(memory->device, pattern, hints);
}

typedef spt_status query_loop(spt_device *device, const pattern_query *query, int64_t count);

static spt_status ask(spt_workspace *memory, const spt_pattern *pattern, query_loop *loop,
                      int64_t count, int32_t *answer) {
    pattern_query query = {.pattern = *pattern};
    SPT_TRY(spt_take_counters(memory, &query.answer, 1));
    SPT_TRY(loop(memory->device, &query, count));
    SPT_TRY(SPT_READ(memory->device, *answer, query.answer));
    spt_give_back(memory, query.answer);
    return SPT_OK;
}

spt_status spt_longest_row(spt_workspace *memory, const spt_pattern *pattern, int32_t *length) {
    return ask(memory, pattern, find_longest_row, pattern->rows, length);
}

spt_status spt_sort_by_column(spt_workspace *memory, const spt_pattern *pattern, spt_pairs *pairs) {
    SPT_TRY(spt_take_pairs(memory, pairs, pattern->nnz));
    const pattern_query query = {.pattern = *pattern, .pairs = *pairs};
    SPT_TRY(key_by_column(memory->device, &query, pattern->nnz));
    return spt_sort(memory, pairs, pattern->nnz, spt_ceil_log2(pattern->cols));
}

static spt_status has_disorder(spt_workspace *memory, const spt_pattern *pattern,
                               int32_t *disorder) {
    if (memory->device->kind == SPT_CPU) {
        *disorder = !spt_cpu_rows_ascend(memory->device, pattern);
        return SPT_OK;
    }
    return ask(memory, pattern, find_disorder, pattern->nnz, disorder);
}

/* Two stable sorts, by column and then by row, since one key would need 64 bits. */
spt_status spt_pattern_sort(spt_workspace *memory, spt_pattern *pattern) {
    int32_t disorder = 0;
    SPT_TRY(has_disorder(memory, pattern, &disorder));
    if (disorder == 0) {
        return SPT_OK;
    }
    pattern_query query = {.pattern = *pattern};
    SPT_TRY(spt_sort_by_column(memory, pattern, &query.pairs));
    SPT_TRY(rekey_by_row(memory->device, &query, pattern->nnz));
    SPT_TRY(spt_sort(memory, &query.pairs, pattern->nnz, spt_ceil_log2(pattern->rows)));
    SPT_TRY(rekey_by_column(memory->device, &query, pattern->nnz));
    pattern->col_idx = (const int32_t *)query.pairs.keys;
    pattern->origin = query.pairs.items;
    SPT_TRY(has_disorder(memory, pattern, &disorder));
    pattern->repeats = disorder != 0;
    return SPT_OK;
}
