#include "kernels/axes.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/syncfree/levels.h"
#include "kernels/syncfree/solve.h"

#if SPT_HAVE_CUDA
#include "kernels/syncfree/solve_build_loops.h"

/* After the last slice, since a warp loads whole steps. */
enum { SPARE_SLOTS = SPT_SLICE_STEPS * SPT_SLICE_LANES };

enum { CHUNK };

/* Fitted on an H200, to real matrices and @applications. */
enum {
    THREADS = 512,
    LARGE_CHUNK_ROWS = 2048, /* from there on, a block has twice the threads */
    CHUNK_ENTRIES_FOR_A_LEVEL = 100,
    MIN_CHUNK_ROWS = 64,
    USUAL_CHUNK_ROWS = 1024,
    CHUNKS_FOR_A_PROCESSOR = 3,
    /* Wider levels take longer to read than to wait for, so chunks gain nothing. */
    WIDE_LEVEL_ROWS = 9000,
    WIDE_LEVEL_ENTRIES = 30000,
    BLOCK_LEVEL_ENTRIES = 1500 /* that one block solves in the time of a trip through L2 */
};

/* Leaves the triangle, beside its diagonal, as a CSR by index. */
static spt_status compress(spt_instance *instance, syncfree_build *b) {
    spt_workspace *memory = &instance->memory;
    spt_device *device = instance->device;
    const int64_t rows = b->matrix.rows;
    const int64_t nnz = b->matrix.nnz;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->found, 1));
    SPT_TRY(SPT_FILL(device, b->found, SPT_NO_ROW_BYTE, 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->marks, 2 * nnz + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->entries, nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->cols, nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->row_ptr, rows + 1));
    SPT_TRY(spt_is_unit(&instance->arguments)
                ? SPT_OK
                : SPT_TAKE(memory, spt_for_updates(instance), b->diagonal_ptr, rows + 1));
    SPT_TRY(mark_read_entries(device, b, rows << b->shift));
    SPT_TRY(spt_scan(memory, b->marks, 2 * nnz, NULL));
    SPT_TRY(list_read_entries(device, b, 2 * nnz));
    SPT_TRY(count_read_entries(device, b, rows + 1));
    spt_give_back(memory, b->marks);
    return SPT_OK;
}

static void cut_into_chunks(const spt_device *device, syncfree_build *b, int64_t wanted_rows) {
    spt_syncfree_layout *a = &b->layout;
    const int64_t room = device->shared_bytes / spt_value_bytes(b->matrix.type) - 2;
    const int64_t chunks = spt_ceil_div(a->rows, spt_min(wanted_rows, room));
    a->task_rows = b->chunk_rows = (int32_t)spt_ceil_div(a->rows, chunks);
    a->threads = a->task_rows >= LARGE_CHUNK_ROWS ? 2 * THREADS : THREADS;
}

/* Each warp has one slice. */
static void leave_whole(syncfree_build *b) {
    b->chunk_rows = b->layout.rows;
    b->layout.task_rows = b->layout.threads = THREADS;
    b->task_slices = THREADS / SPT_SLICE_LANES;
}

/* Chunks need narrow levels, or levels that each spread over many chunks. A matrix that is numbered
 * level by level would leave all of a level to one block. */
static spt_status choose_chunks(spt_device *device, syncfree_build *b, int64_t levels) {
    const int64_t rows = b->layout.rows;
    SPT_TRY(SPT_READ(device, b->counts, b->found));
    const int64_t entries = b->counts.beside;
    if (rows > WIDE_LEVEL_ROWS * levels || entries > WIDE_LEVEL_ENTRIES * levels) {
        leave_whole(b);
        return SPT_OK;
    }
    const int64_t by_depth = CHUNK_ENTRIES_FOR_A_LEVEL * levels / (entries / rows + 2);
    cut_into_chunks(device, b,
                    spt_max(spt_min(spt_max(by_depth, MIN_CHUNK_ROWS), USUAL_CHUNK_ROWS),
                            rows / device->processors / CHUNKS_FOR_A_PROCESSOR));
    if (entries > BLOCK_LEVEL_ENTRIES * levels) {
        SPT_TRY(SPT_FILL(device, &b->found->spans, 0, 1));
        SPT_TRY(add_level_span(device, b, spt_ceil_div(rows, b->chunk_rows)));
        SPT_TRY(SPT_READ(device, b->counts, b->found));
        if (entries > BLOCK_LEVEL_ENTRIES * (int64_t)b->counts.spans) {
            leave_whole(b);
        }
    }
    return SPT_OK;
}

static spt_status choose_tasks(const spt_instance *instance, syncfree_build *b, int32_t levels) {
    const int chunk = instance->variant.parameters[CHUNK];
    if (spt_axis_count(instance->variant.kernel) == 0) {
        leave_whole(b);
    } else if (chunk > 0) {
        cut_into_chunks(instance->device, b, chunk);
    } else {
        return choose_chunks(instance->device, b, levels);
    }
    return SPT_OK;
}

static spt_status sort_rows(spt_instance *instance, syncfree_build *b) {
    spt_workspace *memory = &instance->memory;
    const int32_t rows = b->matrix.rows;
    int32_t levels = 0;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->level_of, rows));
    SPT_TRY(spt_find_levels_cuda(memory,
                                 (spt_dependencies){rows, b->row_ptr, b->row_ptr + 1, b->cols},
                                 b->level_of, &levels));
    const int bits = spt_ceil_log2(levels) + SPT_CLASS_BITS;
    SPT_CHECK(bits <= 32, SPT_ERROR_INVALID, "%d levels are too many; the limit on a GPU is 2^%d",
              levels, 32 - SPT_CLASS_BITS);
    SPT_TRY(choose_tasks(instance, b, levels));
    SPT_TRY(spt_take_pairs(memory, &b->sorted, rows));
    SPT_TRY(key_by_level(instance->device, b, rows));
    SPT_TRY(spt_sort(memory, &b->sorted, rows, bits));
    SPT_TRY(b->chunk_rows < rows ? key_by_chunk(instance->device, b, rows) : SPT_OK);
    return spt_sort(memory, &b->sorted, rows, spt_ceil_log2(spt_ceil_div(rows, b->chunk_rows)));
}

static spt_status count_slices(spt_instance *instance, syncfree_build *b) {
    spt_workspace *memory = &instance->memory;
    spt_device *device = instance->device;
    const int32_t rows = b->matrix.rows;
    int32_t **const by_place[] = {&b->place_of, &b->level_at, &b->lane_ptr, &b->slice_ptr,
                                  &b->slot_ptr};
    for (int at = 0; at < SPT_COUNT(by_place); at++) {
        SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, *by_place[at], rows + 1));
    }
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, b->layout.order, rows));
    SPT_TRY(note_places(device, b, rows));
    SPT_TRY(spt_scan(memory, b->lane_ptr, rows, NULL));
    SPT_TRY(size_slices(device, b, rows));
    SPT_TRY(spt_scan(memory, b->slice_ptr, rows, NULL));
    SPT_TRY(spt_scan(memory, b->slot_ptr, rows, NULL));
    SPT_TRY(SPT_COPY(device, &b->found->slices, b->slice_ptr + rows, 1));
    SPT_TRY(SPT_COPY(device, &b->found->slots, b->slot_ptr + rows, 1));
    return SPT_READ(device, b->counts, b->found);
}

static spt_status reserve(spt_instance *instance, syncfree_build *b) {
    spt_workspace *memory = &instance->memory;
    spt_syncfree_layout *a = &b->layout;
    const int64_t vector_bytes = a->rows * spt_value_bytes(b->matrix.type);
    a->tasks = (int32_t)(b->task_slices > 0 ? spt_ceil_div(b->counts.slices, b->task_slices)
                                            : spt_ceil_div(a->rows, b->chunk_rows));
    SPT_TRY(spt_reserve_values(instance, (int64_t)b->counts.slots + SPARE_SLOTS, SPT_GATHERED));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->reads, instance->values.slots));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->slices, b->counts.slices + 1));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->task_ptr, a->tasks + 1));
    if (a->tasks > 1) {
        SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&a->unknowns, 2 * vector_bytes));
        SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->counter, 1));
    }
    if (b->diagonal_ptr == NULL) {
        return SPT_OK;
    }
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), b->faults, 1));
    SPT_TRY(
        SPT_RESERVE(memory, spt_for_updates(instance), b->diagonal_entries, b->counts.on_diagonal));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->divides, 1));
    return spt_reserve_bytes(memory, SPT_KEPT, (void *)&a->diagonal, vector_bytes);
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    syncfree_build *b = instance->state;
    *b = (syncfree_build){.layout.rows = matrix->rows,
                          .matrix = *matrix,
                          .is_upper = spt_is_upper(&instance->arguments),
                          .shift = spt_row_shift(instance->device)};
    /* No kernel stands behind this one. Its slots are at most twice the entries, and 4 a row. */
    instance->memory.limit = 0;
    SPT_CHECK((int64_t)matrix->rows + matrix->nnz / 2 <= SPT_MAX_SIZE, SPT_ERROR_INVALID,
              "%d rows and %d entries are too many for a GPU's solve", matrix->rows, matrix->nnz);
    SPT_TRY(compress(instance, b));
    SPT_TRY(sort_rows(instance, b));
    SPT_TRY(count_slices(instance, b));
    SPT_TRY(b->counts.missing_row == SPT_NO_ROW ? SPT_OK
                                                : spt_missing_diagonal(b->counts.missing_row));
    return reserve(instance, b);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    syncfree_build *b = instance->state;
    const spt_syncfree_layout *a = &b->layout;
    spt_device *device = instance->device;
    b->entry_of = instance->values.entry_of;
    SPT_TRY(SPT_FILL(device, b->entry_of + b->counts.slots, 0xff, SPARE_SLOTS));
    SPT_TRY(SPT_FILL(device, a->reads + b->counts.slots, 0xff, SPARE_SLOTS));
    SPT_TRY(describe_slice(device, b, a->rows + 1));
    SPT_TRY(start_task(device, b, a->tasks + 1));
    SPT_TRY(fill_slice_lane(device, b, (int64_t)b->counts.slices * SPT_SLICE_LANES));
    if (a->diagonal != NULL) {
        SPT_TRY(SPT_COPY(device, b->diagonal_entries, b->entries + b->counts.beside,
                         b->counts.on_diagonal));
    }
    if (a->tasks > 1) {
        SPT_TRY(
            spt_device_fill(device, a->unknowns, 0xff, a->rows * spt_value_bytes(matrix->type)));
        SPT_TRY(SPT_FILL(device, a->counter, 0, 1));
    }
    return spt_syncfree_allow_cuda(instance);
}

/* Waits, unless the diagonal is a unit one. */
static spt_status update_values(spt_instance *instance, const void *values) {
    syncfree_build *b = instance->state;
    spt_device *device = instance->device;
    syncfree_faults faults;
    if (b->layout.diagonal != NULL) {
        b->matrix.values = (void *)values;
        SPT_TRY(SPT_FILL(device, b->faults, SPT_NO_ROW_BYTE, 1));
        SPT_TRY(check_diagonal(device, b, instance->rows));
        SPT_TRY(SPT_READ(device, faults, b->faults));
        SPT_TRY(faults.zero_row == SPT_NO_ROW ? SPT_OK : spt_zero_diagonal(faults.zero_row));
        SPT_TRY(write_diagonal(device, b, instance->rows));
    }
    return spt_update_values(instance, values);
}
#endif

#define SOLVE_KERNEL                                                                               \
    .format = "levels", .op = SPT_SPTRSV, .device = SPT_CUDA, .flags = SPT_KERNEL_DETERMINISTIC,   \
    .check_safe = spt_always_safe,                                                                 \
    SPT_WITH_CUDA(.state_bytes = sizeof(syncfree_build), .analyse = analyse, .prepare = prepare,   \
                  .update_values = update_values, .run = SPT_PRODUCT_RUN(spt_syncfree_solve_cuda))

const spt_kernel spt_levels_sptrsv_cuda = {
    SOLVE_KERNEL,
    .name = "levels",
    .summary = "level sets in one launch, in which a row polls the unknowns that it reads",
    .offers = SPT_OFFERS({"", .product = 14, .conversion = 100}),
};

/* For measuring. A chunk of the wrong size can be many times slower than the rule's. */
static bool fits_one_block(const spt_features *f) { return f->rows <= 8192; }

const spt_kernel spt_syncfree_sptrsv_cuda = {
    SOLVE_KERNEL,
    .name = "syncfree",
    .summary = "the same within chunks of rows, whose unknowns a block keeps in shared memory",
    .axes = {SPT_AXIS("chunk", 0, 0, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384)},
    .sweep = SPT_SWEEP("", "chunk=128", "chunk=512", "chunk=1024", "chunk=2048", "chunk=8192"),
    .offers = SPT_OFFERS({"", .product = 10, .conversion = 100},
                         {"chunk=512", .product = 12, .conversion = 100},
                         {"chunk=8192", fits_one_block, .product = 13, .conversion = 100}),
};
