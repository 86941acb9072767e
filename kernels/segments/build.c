#include "kernels/axes.h"
#include "kernels/segments/build_loops.h"

static spt_status sort_by_length(spt_workspace *memory, segment_build *b) {
    const int32_t count = b->segments.count;
    SPT_TRY(spt_take_pairs(memory, &b->pairs, count));
    SPT_TRY(segments_key_by_length(memory->device, b, count));
    spt_give_back(memory, b->order);
    SPT_TRY(spt_sort(memory, &b->pairs, count,
                     spt_ceil_log2(count / SPT_SEGMENT_WINDOW + 2) + SPT_LENGTH_BITS));
    spt_give_back(memory, b->pairs.keys);
    b->order = b->pairs.items;
    return SPT_OK;
}

spt_status spt_segments_analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_segments *a = instance->state;
    spt_workspace *memory = &instance->memory;
    a->csr = (spt_csr_layout){matrix->row_ptr, matrix->col_idx};
    a->rows = matrix->rows;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, a->offsets, a->rows + 1));
    SPT_TRY(segments_count(instance->device, a, a->rows));
    SPT_TRY(spt_scan(memory, a->offsets, a->rows, &a->count));
    SPT_CHECK(a->count < SPT_MAX_SIZE, SPT_ERROR_DECLINED, "its rows make too many segments");
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->list, a->count));
    segment_build b = {.segments = *a};
    SPT_TRY(segments_cut(instance->device, &b, a->count));
    const int levels = spt_variant_parameter(&instance->variant, "levels");
    SPT_TRY(levels > 0 ? spt_cluster_segments(memory, matrix, a->list, a->count, levels, &b.order)
                       : SPT_OK);
    SPT_TRY(a->is_sorted ? sort_by_length(memory, &b) : SPT_OK);
    SPT_TRY(b.order != NULL ? segments_cut(instance->device, &b, a->count) : SPT_OK);
    spt_give_back(memory, b.order);
    return SPT_OK;
}
