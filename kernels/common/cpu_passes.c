#include "kernels/common/cpu_passes.h"

#include "kernels/common/cpu.h"

typedef struct placing {
    void *to;
    const void *from;
    const int32_t *slot_of;
    int32_t count;
} placing;

/* A store waits for its line to be read, so that is asked for this many entries early. */
enum { PLACE_AHEAD = 512, PLACE_BATCH = 8 };

#define SPT_BODY "kernels/common/cpu_passes_body.h"
#include "kernels/common/each_type.h"

void spt_cpu_place_values(const spt_instance *instance, const void *values) {
    const placing job = {instance->values.array, values, instance->values.slot_of, instance->nnz};
    SPT_PARALLEL(instance->device, spt_threads_for(instance->device, instance->nnz),
                 SPT_TYPED_COPY(place_part, spt_types_of(instance->types.storage)), job);
}

/* An entry of these passes takes a fraction of a product's. */
static int team_for(const spt_device *device, const spt_pattern *pattern) {
    return spt_team_size(spt_threads_for(device, pattern->nnz / 4));
}

void spt_cpu_note_row_hints(const spt_device *device, const spt_pattern *pattern, int64_t count) {
    enum { BATCH = 256 };
#pragma omp parallel for schedule(static) num_threads(team_for(device, pattern))
    for (int64_t first = 0; first < count; first += BATCH) {
        const int64_t last_entry = pattern->nnz - 1;
        int32_t row = spt_range_of(pattern->row_ptr, pattern->rows,
                                   spt_min(first << SPT_HINT_SHIFT, last_entry));
        for (int64_t i = first; i < spt_min(first + BATCH, count); i++) {
            while (pattern->row_ptr[row + 1] <= spt_min(i << SPT_HINT_SHIFT, last_entry)) {
                row++;
            }
            pattern->row_hint[i] = row;
        }
    }
}

/* The columns then fail to rise only where a row starts. */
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
