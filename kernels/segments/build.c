#include <math.h>

#include "kernels/axes.h"
#include "kernels/segments/build_loops.h"

/* Before the instance has a pattern of its own. */
static spt_segments on_matrix(const spt_segments *a, const spt_matrix *matrix) {
    spt_segments given = *a;
    given.csr = (spt_csr_layout){matrix->row_ptr, matrix->col_idx};
    return given;
}

static spt_status find_order(spt_instance *instance, const spt_matrix *matrix, int levels) {
    spt_segments *a = instance->state;
    spt_segments by_rows = on_matrix(a, matrix);
    SPT_TRY(SPT_TAKE(&instance->memory, SPT_SCRATCH, by_rows.list, a->count));
    SPT_TRY(segments_cut(instance->device, &by_rows, a->count));
    SPT_TRY(
        spt_cluster_segments(&instance->memory, matrix, by_rows.list, a->count, levels, &a->order));
    spt_give_back(&instance->memory, by_rows.list);
    return SPT_OK;
}

spt_status spt_segments_analyse(spt_instance *instance, const spt_matrix *matrix, int32_t length) {
    spt_segments *a = instance->state;
    const int levels = spt_variant_parameter(&instance->variant, "levels");
    a->rows = matrix->rows;
    a->length = length;
    SPT_TRY(SPT_TAKE(&instance->memory, SPT_SCRATCH, a->offsets, a->rows + 1));
    const spt_segments given = on_matrix(a, matrix);
    SPT_TRY(segments_count(instance->device, &given, a->rows));
    SPT_TRY(spt_scan(&instance->memory, a->offsets, a->rows, &a->count));
    SPT_TRY(levels > 0 ? find_order(instance, matrix, levels) : SPT_OK);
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
