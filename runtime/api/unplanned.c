/* The public calls without a plan: checking all of their arguments but the indices. */
#include "kernels/unplanned/unplanned.h"

#include <sparsetune_unplanned.h>

#include "runtime/api/arguments.h"
#include "runtime/api/import.h"
#include "runtime/api/multiply.h"

#if SPT_HAVE_CUDA
#define ON_DEVICE(device, name) ((device)->kind == SPT_CUDA ? name##_cuda : name##_cpu)
#else
#define ON_DEVICE(device, name) name##_cpu
#endif

/* Asking CUDA where an array lies would take as long as a launch. */
static spt_status check_array(const char *name, const void *start, int64_t count, int64_t bytes) {
    return spt_check_array(NULL, (spt_caller_array){name, start, 0, count, bytes, bytes, SPT_HOST});
}

static spt_status check_arrays(const spt_unplanned_matrix *a, spt_index_type type) {
    SPT_TRY(check_array(a->is_csr ? "row_ptr" : "row_idx", a->row_indices, spt_row_index_count(a),
                        type == SPT_I32 ? 4 : 8));
    SPT_TRY(check_array("col_idx", a->col_idx, a->nnz, type == SPT_I64 ? 8 : 4));
    return check_array("values", a->values, a->nnz, spt_value_bytes(a->type));
}

static spt_status take_matrix(const spt_context *context, const spt_csr *given, bool is_csr,
                              spt_unplanned_matrix *a) {
    SPT_CHECK(context != NULL && given != NULL, SPT_ERROR_INVALID, "the %s is NULL",
              context == NULL ? "context" : "matrix");
    SPT_TRY(spt_check_shape(
        &(spt_input){.rows = given->rows, .cols = given->cols, .type = given->value_type}));
    SPT_TRY(spt_check_size("nnz", given->nnz, SPT_MAX_SIZE));
    SPT_TRY(spt_check_indexing(given->index_type, is_csr, given->index_base));
    SPT_CHECK(given->index_base == 0 && !spt_is_complex(given->value_type) &&
                  (given->location == SPT_DEVICE || context->device->kind == SPT_CPU),
              SPT_ERROR_DECLINED,
              "a matrix needs a plan if it is complex, counts from 1 or is not on the device");
    *a = (spt_unplanned_matrix){
        (int32_t)given->rows, (int32_t)given->cols, (int32_t)given->nnz, given->value_type, is_csr,
        given->row_ptr,       given->col_idx,       given->values};
    return check_arrays(a, given->index_type);
}

/* Gives `room`, or NULL for NULL. */
static const spt_csr *as_csr(const spt_coo *a, spt_csr *room) {
    if (a == NULL) {
        return NULL;
    }
    *room = (spt_csr){a->rows,   a->cols,       a->nnz,        a->row_idx,    a->col_idx,
                      a->values, a->value_type, a->index_type, a->index_base, a->location};
    return room;
}

static spt_status copy(spt_context *context, const spt_csr *a, bool is_csr, spt_unplanned_copy c) {
    SPT_TRY(take_matrix(context, a, is_csr, &c.from));
    c.has_wide_rows = a->index_type != SPT_I32;
    c.has_wide_cols = a->index_type == SPT_I64;
    spt_unplanned_matrix to = c.from;
    to.row_indices = c.row_indices;
    to.col_idx = c.col_idx;
    to.values = c.values;
    SPT_CHECK(check_arrays(&to, SPT_I32) == SPT_OK, SPT_ERROR_INVALID, "the copy's %s",
              spt_last_error());
    int previous = 0;
    SPT_TRY(spt_device_enter(context->device, &previous));
    const spt_status status = ON_DEVICE(context->device, spt_unplanned_copy)(context->device, &c);
    spt_device_leave(context->device, previous);
    return status;
}

spt_status spt_csr_copy(spt_context *context, const spt_csr *a, int32_t *row_ptr, int32_t *col_idx,
                        void *values) {
    return copy(context, a, true,
                (spt_unplanned_copy){.row_indices = row_ptr, .col_idx = col_idx, .values = values});
}

spt_status spt_coo_copy(spt_context *context, const spt_coo *a, int32_t *row_idx, int32_t *col_idx,
                        void *values) {
    return copy(context, as_csr(a, &(spt_csr){0}), false,
                (spt_unplanned_copy){.row_indices = row_idx, .col_idx = col_idx, .values = values});
}

static int64_t span_of(const spt_dense *m) {
    return m->rows > 0 && m->cols > 0 ? (m->rows - 1) * m->ld + m->cols : 0;
}

static spt_status take_operands(spt_unplanned_product *p, const spt_dense *b, const spt_dense *c) {
    const int64_t bytes = spt_value_bytes(p->a.type);
    p->b_rows = p->transposes ? p->a.rows : p->a.cols;
    p->c_rows = p->transposes ? p->a.cols : p->a.rows;
    SPT_TRY(spt_check_dense("B", b));
    SPT_TRY(spt_check_dense("C", c));
    SPT_CHECK(b->rows == p->b_rows && c->rows == p->c_rows && b->cols == c->cols, SPT_ERROR_INVALID,
              "sizes do not match: op(A) is %d x %d, B is %lld x %lld and C is %lld x %lld",
              p->c_rows, p->b_rows, (long long)b->rows, (long long)b->cols, (long long)c->rows,
              (long long)c->cols);
    SPT_TRY(spt_check_size("B's cols", b->cols, SPT_MAX_SIZE));
    SPT_CHECK(b->order == SPT_ROW_MAJOR && c->order == SPT_ROW_MAJOR, SPT_ERROR_DECLINED,
              "a column-major B or C needs a plan");
    SPT_TRY(check_array("B", b->values, span_of(b), bytes));
    SPT_TRY(check_array("C", c->values, span_of(c), bytes));
    SPT_CHECK(!spt_overlap(b->values, span_of(b) * bytes, c->values, span_of(c) * bytes),
              SPT_ERROR_INVALID, "B and C overlap");
    p->columns = (int32_t)c->cols;
    p->b_ld = b->ld;
    p->c_ld = c->ld;
    p->b = b->values != NULL ? b->values : c->values; /* no arithmetic on a caller's NULL */
    p->c = c->values;
    return SPT_OK;
}

static spt_status multiply(spt_context *context, spt_transpose op, const spt_csr *a, bool is_csr,
                           const spt_dense *b, const spt_dense *c) {
    spt_unplanned_product p = {.transposes = op != SPT_NO_TRANSPOSE};
    SPT_TRY(take_matrix(context, a, is_csr, &p.a));
    SPT_TRY(spt_check_transpose("op", op));
    SPT_TRY(take_operands(&p, b, c));
    spt_device *device = context->device;
    SPT_CHECK(a->index_type == SPT_I32, SPT_ERROR_DECLINED,
              "64-bit indices need a plan, or narrowing by spt_%s_copy", is_csr ? "csr" : "coo");
    SPT_CHECK(!spt_is_half(p.a.type) || (device->kind == SPT_CUDA && spt_gathers(&p)),
              SPT_ERROR_DECLINED, "%s needs a plan, except for an untransposed CSR on a GPU",
              spt_value_type_name(p.a.type));
    if (span_of(c) == 0) {
        return SPT_OK;
    }
    int previous = 0;
    SPT_TRY(spt_device_enter(device, &previous));
    const spt_status status = ON_DEVICE(device, spt_unplanned_multiply)(device, &p);
    spt_device_leave(device, previous);
    return status;
}

spt_status spt_csr_spmm(spt_context *context, spt_transpose op, const spt_csr *a,
                        const spt_dense *b, const spt_dense *c) {
    return multiply(context, op, a, true, b, c);
}

spt_status spt_coo_spmm(spt_context *context, spt_transpose op, const spt_coo *a,
                        const spt_dense *b, const spt_dense *c) {
    return multiply(context, op, as_csr(a, &(spt_csr){0}), false, b, c);
}
