/* A caller's triplets. A part has all of the rows, since its entries may be in any. */
#include "kernels/common/pattern.h"
#include "runtime/api/import.h"
#include "runtime/api/import_loops.h"
#include "runtime/operators/loops.h"
#include "runtime/operators/transpose.h"

static spt_status set_keys(spt_device *device, const spt_pairs *pairs, const int32_t *indices,
                           int64_t count) {
    const index_move move = {
        .from = indices, .from_at = pairs->items, .to = (int32_t *)pairs->keys};
    return move_index(device, &move, count);
}

/* By column and then by row, stably, which gives the CSR that profiles know the matrix by. */
static spt_status sort(spt_workspace *memory, const int32_t *row_idx, spt_input_part *part) {
    spt_device *device = memory->device;
    spt_matrix *matrix = &part->matrix;
    const spt_pattern pattern = spt_pattern_of(matrix);
    spt_pairs pairs;
    SPT_TRY(spt_sort_by_column(memory, &pattern, &pairs));
    SPT_TRY(set_keys(device, &pairs, row_idx, matrix->nnz));
    SPT_TRY(spt_sort(memory, &pairs, matrix->nnz, spt_ceil_log2(matrix->rows)));
    SPT_TRY(spt_compress_rows(memory, (const int32_t *)pairs.keys, matrix));
    SPT_TRY(set_keys(device, &pairs, matrix->col_idx, matrix->nnz));
    spt_give_back(memory, matrix->col_idx);
    matrix->col_idx = (int32_t *)pairs.keys;
    part->origin.of_entry = pairs.items;
    return spt_gather_values(memory, matrix->values, part->origin, matrix);
}

static spt_status compress(spt_workspace *memory, const int32_t *row_idx, spt_input_part *part) {
    const void *given = part->matrix.values;
    triplet_query query = {.row_idx = row_idx, .col_idx = part->matrix.col_idx};
    int32_t unsorted = 0;
    SPT_TRY(spt_take_counters(memory, &query.unsorted, 1));
    SPT_TRY(find_unsorted_triplet(memory->device, &query, part->matrix.nnz));
    SPT_TRY(SPT_READ(memory->device, unsorted, query.unsorted));
    if (unsorted != 0) {
        SPT_TRY(sort(memory, row_idx, part));
        spt_give_back(memory, given);
    } else {
        SPT_TRY(spt_compress_rows(memory, row_idx, &part->matrix));
    }
    spt_give_back(memory, row_idx);
    return SPT_OK;
}

static spt_status import_part(spt_workspace *memory, const spt_input *input, int64_t first,
                              int64_t count, spt_input_part *part) {
    const spt_coo *coo = input->description;
    const bool wide = coo->index_type == SPT_I64;
    *part = spt_part_of(input, count);
    part->first_value = first;
    part->value_count = count;
    int32_t *row_idx = NULL;
    const void *values = NULL;
    SPT_TRY(spt_import_indices(
        memory, spt_index_array("row_idx", coo->row_idx, first, count, wide, coo->location), "row",
        coo->rows, coo->index_base, &row_idx));
    SPT_TRY(spt_import_indices(
        memory, spt_index_array("col_idx", coo->col_idx, first, count, wide, coo->location),
        "column", coo->cols, coo->index_base, &part->matrix.col_idx));
    SPT_TRY(spt_import_values(memory, coo->values, first, count, coo->value_type, coo->location,
                              &values));
    part->matrix.values = (void *)values;
    return compress(memory, row_idx, part);
}

spt_status spt_open_coo(spt_workspace *memory, const void *description, spt_input *input) {
    const spt_coo *coo = description;
    (void)memory;
    *input = (spt_input){.description = coo,
                         .rows = coo->rows,
                         .cols = coo->cols,
                         .type = coo->value_type,
                         .units = coo->nnz,
                         .unit_slots = 1,
                         .import = import_part};
    SPT_TRY(spt_check_shape(input));
    SPT_TRY(spt_check_size("nnz", coo->nnz, SPT_MAX_VALUES));
    return spt_check_indexing(coo->index_type, false, coo->index_base);
}
