/* A caller's CSR. A part has the rows that its entries are in, so two parts may share one. */
#include "runtime/api/import.h"
#include "runtime/api/import_loops.h"

static bool has_wide_rows(const spt_csr *csr) { return csr->index_type != SPT_I32; }

static spt_status complain_of_row_pointer(const index_import *import, int64_t at, int64_t index) {
    SPT_CHECK(at > 0 || index == import->base, SPT_ERROR_INVALID,
              "row_ptr[0] is %lld, but must equal index_base, which is %d", (long long)index,
              import->base);
    SPT_CHECK(at < import->count - 1 || index == import->limit + import->base, SPT_ERROR_INVALID,
              "row_ptr ends at %lld, but nnz is %lld and index_base is %d", (long long)index,
              (long long)import->limit, import->base);
    return SPT_FAIL(SPT_ERROR_INVALID,
                    "row_ptr falls: row_ptr[%lld] is %lld, less than the one before it",
                    (long long)at, (long long)index);
}

static spt_status import_rows(spt_workspace *memory, const spt_input *input, int64_t first,
                              spt_input_part *part) {
    const spt_csr *csr = input->description;
    spt_matrix *matrix = &part->matrix;
    row_stretch stretch = {.from = input->index,
                           .wide = has_wide_rows(csr),
                           .rows = matrix->rows,
                           .first = first + csr->index_base,
                           .count = matrix->nnz};
    if (matrix->nnz < csr->nnz) {
        int32_t ends[2];
        SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, stretch.ends, 2));
        SPT_TRY(find_end_row(memory->device, &stretch, 2));
        SPT_TRY(spt_device_read(memory->device, ends, stretch.ends, sizeof ends));
        part->first_row = stretch.first_row = ends[0];
        matrix->rows = ends[1] - ends[0] + 1;
    } else if (!stretch.wide && csr->index_base == 0) {
        matrix->row_ptr = (int32_t *)input->index;
        part->shares_row_ptr = input->index == csr->row_ptr;
        return SPT_OK;
    }
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, stretch.row_ptr, matrix->rows + 1));
    matrix->row_ptr = stretch.row_ptr;
    return cut_row_pointer(memory->device, &stretch, matrix->rows + 1);
}

spt_status spt_import_csr_pattern(spt_workspace *memory, const spt_input *input, int64_t first,
                                  int64_t count, spt_input_part *part) {
    const spt_csr *csr = input->description;
    spt_matrix *matrix = &part->matrix;
    *part = spt_part_of(input, count);
    part->first_value = first;
    part->value_count = count;
    const spt_caller_array columns = spt_index_array("col_idx", csr->col_idx, first, count,
                                                     csr->index_type == SPT_I64, csr->location);
    SPT_TRY(import_rows(memory, input, first, part));
    if (input->is_checked) {
        matrix->col_idx = (int32_t *)csr->col_idx + first;
    } else {
        SPT_TRY(spt_import_indices(memory, columns, "column", csr->cols, csr->index_base,
                                   &matrix->col_idx));
    }
    part->shares_col_idx = count > 0 && matrix->col_idx == (const int32_t *)csr->col_idx + first;
    return SPT_OK;
}

static spt_status import_part(spt_workspace *memory, const spt_input *input, int64_t first,
                              int64_t count, spt_input_part *part) {
    const spt_csr *csr = input->description;
    const void *values = NULL;
    SPT_TRY(spt_import_csr_pattern(memory, input, first, count, part));
    SPT_TRY(spt_import_values(memory, csr->values, first, count, csr->value_type, csr->location,
                              &values));
    part->matrix.values = (void *)values;
    return SPT_OK;
}

static spt_input input_of(const spt_csr *csr) {
    return (spt_input){.description = csr,
                       .rows = csr->rows,
                       .cols = csr->cols,
                       .type = csr->value_type,
                       .units = csr->nnz,
                       .unit_slots = 1,
                       .import = import_part};
}

spt_status spt_open_checked_csr(spt_workspace *memory, const void *description, spt_input *input) {
    const spt_csr *csr = description;
    (void)memory;
    *input = input_of(csr);
    input->index = csr->row_ptr;
    input->is_checked = true;
    return SPT_OK;
}

/* row_ptr must vouch for nnz before anything of that length is read. */
spt_status spt_open_csr(spt_workspace *memory, const void *description, spt_input *input) {
    const spt_csr *csr = description;
    *input = input_of(csr);
    SPT_TRY(spt_check_shape(input));
    SPT_TRY(spt_check_size("nnz", csr->nnz, SPT_MAX_VALUES));
    SPT_TRY(spt_check_indexing(csr->index_type, true, csr->index_base));
    SPT_TRY(spt_bring_array(memory,
                            spt_index_array("row_ptr", csr->row_ptr, 0, csr->rows + 1,
                                            has_wide_rows(csr), csr->location),
                            &input->index));
    index_import import = {.from = input->index,
                           .wide = has_wide_rows(csr),
                           .base = csr->index_base,
                           .count = csr->rows + 1,
                           .limit = csr->nnz};
    int64_t at = 0;
    int64_t index = 0;
    SPT_TRY(spt_find_bad_index(memory, import_row_pointer, &import, &at, &index));
    return at < 0 ? SPT_OK : complain_of_row_pointer(&import, at, index);
}
