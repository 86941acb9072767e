#include <math.h>

#include "kernels/axes.h"
#include "kernels/segments/build_loops.h"

/* Before the instance has a pattern of its own. */
static spt_segments on_matrix(const spt_segments *a, const spt_matrix *matrix) {
    spt_segments given = *a;
    given.csr = (spt_csr_layout){matrix->row_ptr, matrix->col_idx};
    return given;
}

static spt_status sort_by_length(spt_workspace *memory, spt_segments *a, const spt_segment *by_rows,
                                 int32_t window) {
    length_sort s = {by_rows, a->order, window, {NULL, NULL}};
    SPT_TRY(spt_take_pairs(memory, &s.pairs, a->count));
    SPT_TRY(segments_key_by_length(memory->device, &s, a->count));
    spt_give_back(memory, a->order);
    SPT_TRY(spt_sort(memory, &s.pairs, a->count,
                     spt_ceil_log2(spt_ceil_div(a->count, window)) + SPT_LENGTH_BITS));
    spt_give_back(memory, s.pairs.keys);
    a->order = s.pairs.items;
    return SPT_OK;
}

static spt_status find_order(spt_instance *instance, const spt_matrix *matrix) {
    spt_segments *a = instance->state;
    spt_workspace *memory = &instance->memory;
    const int levels = spt_variant_parameter(&instance->variant, "levels");
    const int window = spt_variant_parameter(&instance->variant, "window");
    if (levels == 0 && window == 0) {
        return SPT_OK;
    }
    spt_segments by_rows = on_matrix(a, matrix);
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, by_rows.list, a->count));
    SPT_TRY(segments_cut(instance->device, &by_rows, a->count));
    SPT_TRY(levels > 0
                ? spt_cluster_segments(memory, matrix, by_rows.list, a->count, levels, &a->order)
                : SPT_OK);
    SPT_TRY(window > 0 ? sort_by_length(memory, a, by_rows.list, window) : SPT_OK);
    spt_give_back(memory, by_rows.list);
    return SPT_OK;
}

spt_status spt_segments_analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_segments *a = instance->state;
    a->rows = matrix->rows;
    SPT_TRY(SPT_TAKE(&instance->memory, SPT_SCRATCH, a->offsets, a->rows + 1));
    const spt_segments given = on_matrix(a, matrix);
    SPT_TRY(segments_count(instance->device, &given, a->rows));
    SPT_TRY(spt_scan(&instance->memory, a->offsets, a->rows, &a->count));
    SPT_CHECK(a->count < SPT_MAX_SIZE, SPT_ERROR_DECLINED, "its rows make too many segments");
    SPT_TRY(find_order(instance, matrix));
    SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, a->list, a->count));
    return spt_csr_reserve_pattern(instance, matrix);
}

spt_status spt_segments_prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_segments *a = instance->state;
    SPT_TRY(spt_csr_prepare(instance, matrix));
    return segments_cut(instance->device, a, a->count);
}

bool spt_suits_clustering(const spt_features *f) {
    const double spanned_bytes = exp2(f->group_span_bits) * (double)(f->width * f->value_bytes);
    return !spt_is_by_columns(f) && f->group_sectors > 0.5 &&
           spanned_bytes * f->cache_load > (double)f->bytes;
}
