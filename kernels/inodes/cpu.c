/* The product. With `pack`, column-major matrices go a slab of columns at a time: B's is copied
 * into rows, and each window's rows of C are copied back into columns while they are in L1. */
#include "kernels/common/cpu.h"
#include "kernels/inodes/inodes.h"

enum { NARROW_SLAB = SPT_PACKED_COLUMNS / 2, UNPACKED_BYTES = 4 << 10 };

/* The columns of a slab's copy. */
static inline int width_of(const spt_operands *slab) {
    return slab->dense.columns <= NARROW_SLAB ? NARROW_SLAB : SPT_PACKED_COLUMNS;
}

#define SPT_BODY "kernels/inodes/cpu_body.h"
#include "kernels/common/each_isa.h"

/* `operands` has the window's first row of C. */
static void multiply_window(const spt_instance *instance, const spt_operands *operands,
                            int64_t window) {
    const spt_inodes *a = instance->state;
    const spt_inode_place *group = a->groups + window * SPT_MAX_RUN_HEIGHT;
    const int64_t bytes = spt_value_bytes(instance->types.storage);
    for (int height = 1; height <= SPT_MAX_RUN_HEIGHT; height++, group++) {
        const spt_run_list list = {a->runs + group->run,
                                   group[1].run - group->run,
                                   height,
                                   .stride = 1,
                                   .col_idx = a->col_idx + group->col,
                                   .values =
                                       (const char *)instance->values.array + group->slot * bytes};
        if (list.count > 0) {
            spt_multiply_runs(instance, operands, &list);
        }
    }
}

static int32_t first_window(const spt_inodes *a, int part, int parts) {
    return spt_weighed_share(a->work_ptr, a->windows, part, parts);
}

static void multiply_part(const void *argument, int part, int parts) {
    const spt_cpu_job *job = argument;
    const spt_inodes *a = job->instance->state;
    const int64_t row_bytes =
        job->operands->dense.y.row * spt_value_bytes(job->instance->types.vector);
    spt_operands rows = *job->operands;
    const int32_t end = first_window(a, part + 1, parts);
    for (int32_t window = first_window(a, part, parts); window < end; window++) {
        rows.y = (char *)job->operands->y + a->window_ptr[window] * row_bytes;
        multiply_window(job->instance, &rows, window);
    }
}

static void pack_part(const void *argument, int part, int parts) {
    const spt_cpu_job *job = argument;
    const spt_instance *instance = job->instance;
    SPT_BEST(pack_rows, instance)(job->operands, spt_even_share(instance->cols, part, parts),
                                  spt_even_share(instance->cols, part + 1, parts),
                                  ((const spt_inodes *)instance->state)->packed);
}

static void multiply_packed_part(const void *argument, int part, int parts) {
    const spt_cpu_job *job = argument;
    const spt_instance *instance = job->instance;
    const spt_inodes *a = instance->state;
    const spt_scalar one = spt_scalar_of(instance->types.vector, 1, 0);
    const spt_scalar zero = spt_scalar_of(instance->types.vector, 0, 0);
    const spt_strides by_rows = {width_of(job->operands), 1};
    _Alignas(SPT_LINE_BYTES) spt_scalar sums[SPT_INODE_WINDOW_ROWS * SPT_PACKED_COLUMNS];
    const spt_operands packed = {
        &one,
        a->packed,
        &zero,
        sums,
        {by_rows.row, by_rows, by_rows, job->operands->dense.conjugates_x}};
    const int32_t end = first_window(a, part + 1, parts);
    for (int32_t window = first_window(a, part, parts); window < end; window++) {
        const int32_t top = a->window_ptr[window];
        multiply_window(instance, &packed, window);
        SPT_BEST(unpack_rows, instance)(job->operands, top, a->window_ptr[window + 1] - top, sums);
    }
}

spt_status spt_inodes_run(spt_instance *instance, const spt_operands *operands) {
    const spt_dense_shape *dense = &operands->dense;
    if (((const spt_inodes *)instance->state)->packed == NULL || dense->columns == 1 ||
        dense->x.row != 1 || dense->y.row != 1) {
        spt_run_job(instance, operands, spt_runs_threads(instance, operands), multiply_part);
        return SPT_OK;
    }
    const int64_t bytes = spt_value_bytes(instance->types.vector);
    for (int64_t first = 0; first < dense->columns; first += SPT_PACKED_COLUMNS) {
        spt_operands slab = *operands;
        slab.x = (const char *)operands->x + first * dense->x.col * bytes;
        slab.y = (char *)operands->y + first * dense->y.col * bytes;
        slab.dense.columns = spt_min(dense->columns - first, SPT_PACKED_COLUMNS);
        const int parts = spt_runs_threads(instance, &slab);
        spt_run_job(instance, &slab, parts, pack_part);
        spt_run_job(instance, &slab, parts, multiply_packed_part);
    }
    return SPT_OK;
}
