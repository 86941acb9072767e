/* Gustavson's algorithm (1978) as textbooks have it: the baseline where there is no vendor. */
#include <stdlib.h>

#include "kernels/common/cpu.h"
#include "kernels/common/pattern.h"
#include "kernels/common/safety.h"
#include "kernels/spgemm/steps.h"

typedef struct gustavson_job {
    const spt_spgemm_step *step;
    void *rows;          /* a dense row for each thread: of marks, or of sums */
    int64_t *entries;    /* that all threads have counted */
    int64_t max_entries; /* past which they stop */
} gustavson_job;

#define SPT_BODY "kernels/spgemm/gustavson_body.h"
#include "kernels/common/each_type.h"

static int compare_columns(const void *x, const void *y) {
    return *(const int32_t *)x - *(const int32_t *)y;
}

/* Gives the row's length, and its columns unless that is NULL. No other row has its mark. */
static int32_t visit_row(const spt_spgemm_step *s, int32_t row, int32_t *marks, int32_t mark,
                         int32_t *columns) {
    int32_t length = 0;
    for (int32_t e = s->a.row_ptr[row]; e < s->a.row_ptr[row + 1]; e++) {
        const int32_t k = s->a.col_idx[e];
        for (int32_t f = s->b.row_ptr[k]; f < s->b.row_ptr[k + 1]; f++) {
            const int32_t col = s->b.col_idx[f];
            if (marks[col] != mark && columns != NULL) {
                columns[length] = col;
            }
            length += marks[col] != mark;
            marks[col] = mark;
        }
    }
    return length;
}

/* Counts the rows' entries, or once c has columns, writes them. */
static void visit_rows(const void *argument, int part, int parts) {
    const gustavson_job *job = argument;
    const spt_spgemm_step *s = job->step;
    int32_t *marks = (int32_t *)job->rows + (int64_t)part * s->c.cols;
    const int32_t end = spt_weighed_share(s->a.row_ptr, s->a.rows, part + 1, parts);
    for (int32_t row = spt_weighed_share(s->a.row_ptr, s->a.rows, part, parts); row < end; row++) {
        if (job->entries == NULL) {
            int32_t *columns = s->c.col_idx + s->c.row_ptr[row];
            qsort(columns, (size_t)visit_row(s, row, marks, -row - 1, columns), sizeof *columns,
                  compare_columns);
            continue;
        }
        s->c.row_ptr[row] = visit_row(s, row, marks, row + 1, NULL);
        if (__atomic_add_fetch(job->entries, s->c.row_ptr[row], __ATOMIC_RELAXED) >
            job->max_entries) {
            return;
        }
    }
}

static spt_status find_pattern(spt_instance *instance, int step) {
    spt_spgemm_step *s = &spt_spgemm_state_of(instance)->steps[step];
    spt_workspace *memory = &instance->memory;
    const int threads = spt_cpu_threads(instance);
    int32_t *marks = NULL;
    int64_t entries = 0;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->c.row_ptr, s->c.rows + 1));
    SPT_TRY(spt_take_counters(memory, &marks, (int64_t)threads * s->c.cols));
    gustavson_job job = {s, marks, &entries,
                         spt_spgemm_max_entries(instance, step, (int64_t)s->c.rows * s->c.cols)};
    SPT_PARALLEL(instance->device, threads, visit_rows, job);
    if (entries > job.max_entries) {
        return spt_spgemm_refuse(instance, step, "at least ", entries);
    }
    SPT_TRY(spt_spgemm_take_result(instance, step, entries));
    SPT_TRY(spt_scan(memory, s->c.row_ptr, s->c.rows, NULL));
    job.entries = NULL;
    SPT_PARALLEL(instance->device, threads, visit_rows, job);
    spt_give_back(memory, marks);
    return SPT_OK;
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_spgemm_analyse(instance, find_pattern));
    return spt_reserve_bytes(&instance->memory, SPT_KEPT, instance->state,
                             spt_value_bytes(matrix->type) * spt_cpu_threads(instance) *
                                 spt_spgemm_state_of(instance)->steps[0].c.cols);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    (void)instance;
    (void)matrix;
    return SPT_OK;
}

static spt_status run(spt_instance *instance, int step) {
    const gustavson_job job = {.step = &spt_spgemm_state_of(instance)->steps[step],
                               .rows = *(void **)instance->state};
    SPT_PARALLEL(instance->device, spt_cpu_threads(instance),
                 SPT_TYPED_COPY(multiply_rows, instance->types), job);
    return SPT_OK;
}

const spt_kernel spt_csr_spgemm_cpu = {
    .name = "csr",
    .format = "csr",
    .summary = "Gustavson's algorithm: a dense row of marks and of sums for each thread, and qsort",
    .op = SPT_SPGEMM,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN,
    .check_safe = spt_always_safe,
    .state_bytes = sizeof(void *), /* the sums */
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_SPGEMM_RUN(run),
};
