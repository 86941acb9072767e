#include "kernels/common/values.h"
#include "kernels/panels/steps.h"

extern int spt_knobs[8]; // KNOB

enum { KIB, THREADS, WAVES };

/* The kernel has registers for this many threads on a multiprocessor. */
enum { RESIDENT_THREADS = 1024, SHARED_BYTES_OF_SYSTEM = 1024, FEWEST_CHUNKS_PER_BLOCK = 8 };

/* Panels as tall as the accumulators allow, since gathers share more lines in a taller one. With
 * about one for each block or more, a whole number for each block spares most of the cuts. */
static void choose_shape(const spt_instance *instance, spt_panels_layout *a) {
    const int *parameters = instance->variant.parameters;
    const spt_device *device = instance->device;
    const int64_t bytes = spt_min((int64_t)parameters[KIB] << 10, device->shared_bytes);
    const int64_t tallest =
        spt_min(bytes / spt_value_bytes(instance->type), SPT_PANEL_NOTHING) - SPT_PANEL_SPARES;
    const int64_t resident =
        spt_min(RESIDENT_THREADS / parameters[THREADS],
                (device->shared_bytes + SHARED_BYTES_OF_SYSTEM) / (bytes + SHARED_BYTES_OF_SYSTEM));
    const int64_t chunks = spt_ceil_div((int64_t)instance->nnz + instance->rows, SPT_PANEL_CHUNK);
    a->threads = parameters[THREADS];
    a->blocks = (int32_t)spt_min(device->processors * resident * parameters[WAVES],
                                 spt_ceil_div(chunks, FEWEST_CHUNKS_PER_BLOCK));
    int64_t panels = spt_ceil_div(instance->rows, tallest);
    if (3 * panels > 2 * (int64_t)a->blocks) {
        panels = spt_round_up(panels, a->blocks);
    }
    a->height = (int32_t)spt_ceil_div(instance->rows, panels);
    a->panels = (int32_t)spt_ceil_div(instance->rows, a->height);
}

static spt_status sort_entries(spt_workspace *memory, panels_build *b) {
    const int panel_bits = spt_ceil_log2(b->layout.panels);
    const int col_bits = spt_ceil_log2(b->pattern.cols);
    b->key_bits = (int)spt_min(col_bits, 32 - panel_bits);
    b->key_shift = col_bits - b->key_bits;
    SPT_TRY(spt_pattern_index(memory, &b->pattern));
    SPT_TRY(spt_take_pairs(memory, &b->order, b->pattern.nnz));
    SPT_TRY(panels_key_entry(memory->device, b, b->pattern.nnz));
    return spt_sort(memory, &b->order, b->pattern.nnz, panel_bits + b->key_bits);
}

static spt_status measure_chunks(spt_workspace *memory, panels_build *b, int32_t *wide) {
    spt_panels_layout *a = &b->layout;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->chunk_ptr, a->panels + 1));
    SPT_TRY(panels_count_chunks(memory->device, b, a->panels));
    SPT_TRY(spt_scan(memory, a->chunk_ptr, a->panels, &b->chunks));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->chunks, b->chunks));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->high_ptr, b->chunks + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->cost_ptr, b->chunks + 1));
    SPT_TRY(panels_measure_chunk(memory->device, b, b->chunks));
    spt_give_back(memory, b->order.keys);
    SPT_TRY(spt_scan(memory, b->cost_ptr, b->chunks, NULL));
    return spt_scan(memory, b->high_ptr, b->chunks, wide);
}

static spt_status cut_into_blocks(spt_workspace *memory, panels_build *b) {
    spt_panels_layout *a = &b->layout;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->block_chunk, a->blocks + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->block_panel, a->blocks + 1));
    SPT_TRY(spt_take_counters(memory, &b->cut_ptr, a->panels + 1));
    SPT_TRY(panels_cut(memory->device, b, a->blocks + 1));
    return spt_scan(memory, b->cut_ptr, a->panels, &a->cut_panels);
}

static spt_status survey(spt_instance *instance, const spt_matrix *matrix) {
    panels_build *b = instance->state;
    spt_panels_layout *a = &b->layout;
    spt_workspace *memory = &instance->memory;
    int32_t wide = 0;
    b->pattern = spt_pattern_of(matrix);
    b->value_bytes = (int)spt_value_bytes(matrix->type);
    b->gather_cost = spt_knobs[4]; // KNOB
    choose_shape(instance, a);
    SPT_TRY(sort_entries(memory, b));
    SPT_TRY(measure_chunks(memory, b, &wide));
    SPT_TRY(cut_into_blocks(memory, b));
    const int64_t slots = (int64_t)b->chunks * SPT_PANEL_CHUNK;
    SPT_TRY(spt_reserve_values(instance, slots, SPT_MAPPED));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->words, slots));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->high, (int64_t)wide * SPT_PANEL_CHUNK));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->spare_row, (int64_t)a->panels * SPT_PANEL_SPARES));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->cut_panel, a->cut_panels));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->spare_ptr, matrix->rows + 1));
    SPT_TRY(panels_count_spares(instance->device, b, matrix->rows));
    return spt_scan(memory, b->spare_ptr, matrix->rows, NULL);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    panels_build *b = instance->state;
    const spt_panels_layout *a = &b->layout;
    spt_device *device = instance->device;
    b->slot_of = instance->values.slot_of;
    SPT_TRY(spt_panels_allow_cuda(instance));
    SPT_TRY(SPT_FILL(device, a->spare_row, 0xff, (int64_t)a->panels * SPT_PANEL_SPARES));
    SPT_TRY(panels_name_spares(device, b, matrix->rows));
    SPT_TRY(panels_list_cut(device, b, a->panels));
    SPT_TRY(panels_place_entry(device, b, instance->values.slots));
    return spt_prepare_values(instance, matrix);
}

const spt_kernel spt_panels_cuda = {
    .name = "panels",
    .format = "panels",
    .summary = "row panels sorted by column, with their sums in `kib` KiB of shared memory",
    .op = SPT_OP_SPMV,
    .device = SPT_CUDA,
    .axes = {SPT_AXIS("kib", 128, 16, 32, 64, 96, 128, 160, 192, 224),
             SPT_AXIS("threads", 1024, 256, 512, 1024), SPT_AXIS("waves", 1, 1, 4)},
    .sweep = SPT_SWEEP("", "kib=32,threads=256"),
    .state_bytes = sizeof(panels_build),
    .survey = survey,
    .prepare = prepare,
    .update_values = spt_update_values,
    .run = spt_panels_run_cuda,
};
