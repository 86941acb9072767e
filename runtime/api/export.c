/* Reading a plan back as CSR. */
#include "runtime/api/export_loops.h"
#include "runtime/api/import.h"
#include "runtime/api/plan.h"
#include "runtime/operators/transpose.h"

enum { ROW_PTR, COL_IDX, VALUES, ARRAYS };

spt_status spt_plan_size(const spt_plan *plan, int64_t *rows, int64_t *cols, int64_t *nnz) {
    SPT_CHECK(plan != NULL, SPT_ERROR_INVALID, "the plan is NULL");
    int64_t unwanted = 0;
    *(rows != NULL ? rows : &unwanted) = plan->op->rows;
    *(cols != NULL ? cols : &unwanted) = plan->op->cols;
    *(nnz != NULL ? nnz : &unwanted) = plan->op->nnz;
    return SPT_OK;
}

/* One of the two passes over the operator's pieces. */
typedef struct pass {
    spt_device *device;
    int32_t rows;
    csr_export joined;
    bool writes; /* else it counts */
} pass;

static spt_status take_piece(spt_workspace *memory, const pass *p, const spt_csr_piece *piece) {
    const spt_operator_spec kept = {
        .problem = {.op = SPT_SPMV,
                    .arguments = spt_product_arguments(0, SPT_ROW_MAJOR, piece->transpose),
                    .matrix = piece->matrix}};
    spt_operator_spec plain = kept;
    SPT_TRY(piece->transpose != SPT_NO_TRANSPOSE ? spt_transpose_spec(memory, &kept, &plain)
                                                 : SPT_OK);
    csr_export joined = p->joined;
    joined.part = spt_pattern_of(&plain.problem.matrix);
    joined.part_values = plain.problem.matrix.values;
    joined.first_row = piece->first_row;
    joined.first_col = piece->first_col;
    if (!p->writes) {
        return add_earlier_entries(p->device, &joined, p->rows + 1);
    }
    SPT_TRY(spt_pattern_index(memory, &joined.part));
    SPT_TRY(export_entry(p->device, &joined, joined.part.nnz));
    return pass_exported_entries(p->device, &joined, joined.part.rows);
}

static spt_status visit(void *argument, const spt_csr_piece *piece) {
    const pass *p = argument;
    spt_workspace memory = {.device = p->device};
    const spt_status status = take_piece(&memory, p, piece);
    spt_workspace_free(&memory);
    return status;
}

static spt_status visit_pieces(const spt_plan *plan, const csr_export *joined, bool writes) {
    pass p = {plan->op->device, plan->op->rows, *joined, writes};
    return spt_operator_visit_csr(plan->op, (spt_csr_visitor){visit, &p});
}

static int64_t bytes_of(const spt_caller_array *array) {
    return array->count * array->element_bytes;
}

static spt_status export_to(spt_workspace *memory, const spt_plan *plan,
                            const spt_caller_array *arrays, int base) {
    spt_device *device = plan->op->device;
    const bool staged = arrays->location == SPT_HOST && device->kind != SPT_CPU;
    void *to[ARRAYS];
    for (int at = 0; at < ARRAYS; at++) {
        to[at] = (void *)arrays[at].start;
        SPT_TRY(spt_check_array(device, arrays[at]));
        SPT_TRY(staged ? spt_take_bytes(memory, SPT_SCRATCH, (void *)&to[at], bytes_of(&arrays[at]))
                       : SPT_OK);
    }
    csr_export joined = {.type = plan->op->types.storage,
                         .base = base,
                         .wide_rows = arrays[ROW_PTR].element_bytes == 8,
                         .wide_cols = arrays[COL_IDX].element_bytes == 8,
                         .row_ptr = to[ROW_PTR],
                         .col_idx = to[COL_IDX],
                         .values = to[VALUES]};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, joined.next, plan->op->rows + 1));
    SPT_TRY(SPT_FILL(device, joined.next, 0, plan->op->rows + 1));
    SPT_TRY(visit_pieces(plan, &joined, false));
    SPT_TRY(export_row_pointer(device, &joined, plan->op->rows + 1));
    SPT_TRY(visit_pieces(plan, &joined, true));
    for (int at = 0; staged && at < ARRAYS; at++) {
        SPT_TRY(spt_device_copy(device, (void *)arrays[at].start, to[at], bytes_of(&arrays[at])));
    }
    return SPT_OK;
}

static spt_status pass_over(void *argument, const spt_csr_piece *piece) {
    (void)argument;
    (void)piece;
    return SPT_OK;
}

static spt_status check_and_read(const spt_plan *plan, void *row_ptr, void *col_idx, void *values,
                                 spt_index_type index_type, int index_base, spt_location location) {
    SPT_CHECK(plan != NULL, SPT_ERROR_INVALID, "the plan is NULL");
    SPT_CHECK(!plan->solves || plan->inversion.invert == spt_invert_factors, SPT_ERROR_DECLINED,
              "the plan of a triangle cannot be read back");
    SPT_TRY(spt_check_indexing(index_type, true, index_base));
    SPT_CHECK(index_type != SPT_I32 || plan->op->nnz + index_base <= INT32_MAX, SPT_ERROR_INVALID,
              "a 32-bit row_ptr cannot count %lld entries; use SPT_I64 or SPT_I64_I32",
              (long long)plan->op->nnz);
    SPT_TRY(spt_operator_visit_csr(plan->op, (spt_csr_visitor){pass_over, NULL})); /* or declines */
    const spt_caller_array arrays[ARRAYS] = {
        spt_index_array("row_ptr", row_ptr, 0, plan->op->rows + 1, index_type != SPT_I32, location),
        spt_index_array("col_idx", col_idx, 0, plan->op->nnz, index_type == SPT_I64, location),
        spt_value_array(values, 0, plan->op->nnz, plan->op->types.storage, location)};
    spt_workspace memory = {.device = plan->op->device};
    int previous = 0;
    SPT_TRY(spt_device_enter(plan->op->device, &previous));
    const spt_status status =
        spt_plan_finish(&memory, export_to(&memory, plan, arrays, index_base));
    spt_device_leave(plan->op->device, previous);
    return status;
}

spt_status spt_plan_read_csr(const spt_plan *plan, void *row_ptr, void *col_idx, void *values,
                             spt_index_type index_type, int index_base, spt_location location) {
    SPT_RETURN_KEEPING_ERROR(
        check_and_read(plan, row_ptr, col_idx, values, index_type, index_base, location));
}
