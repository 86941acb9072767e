/* A caller's dense blocks. Their pattern is a CSR's, and a part is some of them, whole. */
#include "runtime/api/arguments.h"
#include "runtime/api/import.h"
#include "runtime/api/import_bsr_loops.h"
#include "runtime/operators/transpose.h"

static spt_csr pattern_of(const spt_bsr *bsr) {
    return (spt_csr){
        bsr->block_rows, bsr->block_cols, bsr->blocks,     bsr->row_ptr, bsr->col_idx, NULL,
        bsr->value_type, bsr->index_type, bsr->index_base, bsr->location};
}

static spt_status import_part(spt_workspace *memory, const spt_input *input, int64_t first,
                              int64_t count, spt_input_part *part) {
    const spt_bsr *bsr = input->description;
    const spt_csr pattern = pattern_of(bsr);
    const spt_input of_blocks = {&pattern, pattern.rows, pattern.cols, .index = input->index};
    spt_input_part blocks;
    SPT_TRY(spt_import_csr_pattern(memory, &of_blocks, first, count, &blocks));
    *part = spt_part_of(input, count * input->unit_slots);
    part->matrix.rows = (int32_t)(blocks.matrix.rows * bsr->block_height);
    part->first_row = (int32_t)(blocks.first_row * bsr->block_height);
    part->first_value = first * input->unit_slots;
    part->value_count = part->matrix.nnz;
    block_import b = {blocks.matrix,    bsr->block_height,
                      bsr->block_width, bsr->block_order == SPT_ROW_MAJOR,
                      part->matrix,     NULL};
    const void *values = NULL;
    SPT_TRY(spt_import_values(memory, bsr->values, part->first_value, part->value_count,
                              bsr->value_type, bsr->location, &values));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b.matrix.row_ptr, b.matrix.rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b.matrix.col_idx, b.matrix.nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b.origin, b.matrix.nnz));
    SPT_TRY(point_row_in_blocks(memory->device, &b, b.matrix.rows + 1));
    SPT_TRY(spread_block_row(memory->device, &b, count * b.height));
    part->matrix = b.matrix;
    part->origin.of_entry = b.origin;
    SPT_TRY(spt_gather_values(memory, values, part->origin, &part->matrix));
    spt_give_back(memory, values);
    return SPT_OK;
}

/* So that one block is always within a part's limit. */
enum { MAX_BLOCK_SIDE = 1 << 14 };

static spt_status check_side(const char *side_name, int64_t side, const char *count_name,
                             int64_t count) {
    SPT_CHECK(side >= 1 && side <= MAX_BLOCK_SIDE, SPT_ERROR_INVALID,
              "%s is %lld, outside the limit of 1 to %d", side_name, (long long)side,
              MAX_BLOCK_SIDE);
    return spt_check_size(count_name, count, SPT_MAX_SIZE / side);
}

spt_status spt_open_bsr(spt_workspace *memory, const void *description, spt_input *input) {
    const spt_bsr *bsr = description;
    const spt_csr pattern = pattern_of(bsr);
    SPT_TRY(check_side("block_height", bsr->block_height, "block_rows", bsr->block_rows));
    SPT_TRY(check_side("block_width", bsr->block_width, "block_cols", bsr->block_cols));
    const int64_t area = bsr->block_height * bsr->block_width;
    SPT_TRY(spt_check_size("blocks", bsr->blocks, SPT_MAX_VALUES / area));
    SPT_TRY(spt_check_order("block_order", bsr->block_order));
    SPT_TRY(spt_open_csr(memory, &pattern, input));
    input->description = bsr;
    input->rows *= bsr->block_height;
    input->cols *= bsr->block_width;
    input->unit_slots = area;
    input->import = import_part;
    input->block_height = (int32_t)bsr->block_height;
    input->block_width = (int32_t)bsr->block_width;
    return SPT_OK;
}
