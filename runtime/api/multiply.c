/* The public products and solves: checking their operands, and applying a plan's operator. */
#include "runtime/api/multiply.h"

#include "runtime/api/arguments.h"
#include "runtime/api/context.h"
#include "runtime/operators/fused.h"

/* A GPU loads a complex value whole. */
static spt_status check_as(spt_value_type type, const spt_plan *plan, const char *name,
                           const void *pointer) {
    const int64_t alignment =
        plan->op->device->kind == SPT_CPU ? spt_traits_of(type).part_bytes : spt_value_bytes(type);
    SPT_CHECK(pointer != NULL, SPT_ERROR_INVALID, "%s is NULL", name);
    SPT_CHECK(((uintptr_t)pointer & (uintptr_t)(alignment - 1)) == 0, SPT_ERROR_INVALID,
              "%s is not aligned to %d bytes, as %s needs on %s", name, (int)alignment,
              spt_value_type_name(type), spt_device_kind_name(plan->op->device->kind));
    return SPT_OK;
}

spt_status spt_check_pointer(const spt_plan *plan, const char *name, const void *pointer) {
    return check_as(plan->op->types.vector, plan, name, pointer);
}

/* Copies those on the host, which may be less aligned than a kernel's type, or lie inside y. */
static spt_status take_scalars(const spt_plan *plan, bool solves, spt_operands *operands,
                               spt_scalar *copies) {
    SPT_CHECK(plan != NULL, SPT_ERROR_INVALID, "the plan is NULL");
    SPT_CHECK(plan->solves == solves, SPT_ERROR_INVALID, "%s",
              solves ? "the plan is for products; make one with spt_plan_create_inverse"
                     : "the plan is for solves; call spt_plan_solve");
    SPT_CHECK(operands->alpha != NULL, SPT_ERROR_INVALID, "alpha is NULL");
    SPT_CHECK(operands->beta != NULL, SPT_ERROR_INVALID, "beta is NULL");
    const spt_value_type type = spt_scalar_type(plan->op->types.vector);
    if (plan->op->device_scalars) {
        SPT_TRY(check_as(type, plan, "alpha", operands->alpha));
        return check_as(type, plan, "beta", operands->beta);
    }
    operands->alpha = memcpy(&copies[0], operands->alpha, (size_t)spt_value_bytes(type));
    operands->beta = memcpy(&copies[1], operands->beta, (size_t)spt_value_bytes(type));
    return SPT_OK;
}

static bool reads_x(const spt_plan *plan, const spt_operands *operands) {
    return (plan->op->nnz > 0 || plan->solves) &&
           (plan->op->device_scalars || !spt_scalar_is(plan->op->types.vector, operands->alpha, 0));
}

static spt_status run(const spt_plan *plan, const spt_operands *operands) {
    int previous = 0;
    SPT_TRY(spt_device_enter(plan->op->device, &previous));
    const spt_status status = spt_operator_apply_with_scratch(plan->op, operands);
    spt_device_leave(plan->op->device, previous);
    return status;
}

static spt_status check_vectors(const spt_plan *plan, const spt_operands *operands) {
    const char *in = plan->solves ? "b" : "x";
    const char *out = plan->solves ? "x" : "y";
    SPT_TRY(spt_check_pointer(plan, out, operands->y));
    if (!reads_x(plan, operands)) {
        return SPT_OK;
    }
    SPT_TRY(spt_check_pointer(plan, in, operands->x));
    const int64_t bytes = spt_value_bytes(plan->op->types.vector);
    SPT_CHECK(
        !spt_overlap(operands->x, bytes * plan->op->cols, operands->y, bytes * plan->op->rows) ||
            (plan->solves && operands->x == operands->y),
        SPT_ERROR_INVALID, "%s (%d values) and %s (%d values) overlap", in, plan->op->cols, out,
        plan->op->rows);
    return SPT_OK;
}

static spt_status apply_to_vector(spt_plan *plan, bool solves, spt_operands operands) {
    spt_scalar scalars[2];
    SPT_TRY(take_scalars(plan, solves, &operands, scalars));
    if (plan->op->rows == 0) {
        return SPT_OK;
    }
    SPT_TRY(check_vectors(plan, &operands));
    return run(plan, &operands);
}

spt_status spt_spmv(spt_plan *plan, const void *alpha, const void *x, const void *beta, void *y) {
    return apply_to_vector(plan, false, (spt_operands){alpha, x, beta, y, SPT_VECTOR_SHAPE});
}

static spt_status check_term(const spt_plan *plan, const char *name, const void *vector,
                             const void *y, bool may_be_y) {
    if (vector == NULL || (may_be_y && vector == y)) {
        return SPT_OK;
    }
    const int64_t bytes = plan->op->rows * spt_value_bytes(plan->op->types.vector);
    SPT_TRY(spt_check_pointer(plan, name, vector));
    SPT_CHECK(!spt_overlap(vector, bytes, y, bytes), SPT_ERROR_INVALID, "%s and y overlap", name);
    return SPT_OK;
}

/* Copies the scalars on the host, as take_scalars does. */
static spt_status take_terms(const spt_plan *plan, const void *y, spt_epilogue *e,
                             spt_scalar *copies) {
    const void **scalars[] = {&e->gamma, &e->delta};
    SPT_TRY(check_term(plan, "b", e->b, y, true));
    SPT_TRY(check_term(plan, "diagonal", e->diagonal, y, false));
    SPT_TRY(check_term(plan, "u", e->u, y, false));
    SPT_TRY(check_term(plan, "v", e->v, y, false));
    SPT_TRY(check_term(plan, "w", e->w, y, true));
    for (int at = 0; at < SPT_COUNT(scalars); at++) {
        if (*scalars[at] != NULL && plan->op->device_scalars) {
            SPT_TRY(spt_check_pointer(plan, at == 0 ? "gamma" : "delta", *scalars[at]));
        } else if (*scalars[at] != NULL) {
            *scalars[at] =
                memcpy(&copies[at], *scalars[at], (size_t)spt_value_bytes(plan->op->types.vector));
        }
    }
    return e->dot != NULL && plan->op->device_scalars ? spt_check_pointer(plan, "dot", e->dot)
                                                      : SPT_OK;
}

spt_status spt_spmv_fused(spt_plan *plan, const void *alpha, const void *x, const void *beta,
                          void *y, const spt_epilogue *epilogue) {
    spt_operands operands = {alpha, x, beta, y, SPT_VECTOR_SHAPE};
    spt_scalar scalars[4];
    spt_epilogue terms;
    SPT_TRY(take_scalars(plan, false, &operands, scalars));
    SPT_TRY(spt_refuse_halves("a fused product", plan->op->types.vector));
    SPT_TRY(spt_epilogue_read(epilogue, &terms));
    SPT_TRY(plan->op->rows > 0 ? check_vectors(plan, &operands) : SPT_OK);
    SPT_TRY(take_terms(plan, y, &terms, &scalars[2]));
    int previous = 0;
    SPT_TRY(spt_device_enter(plan->op->device, &previous));
    spt_status status = terms.dot != NULL || plan->op->device_scalars
                            ? spt_context_have_scratch(plan->context)
                            : SPT_OK;
    if (status == SPT_OK) {
        status =
            spt_operator_apply_fused(plan->op, &operands, &terms, plan->context->vectors.scratch);
    }
    spt_device_leave(plan->op->device, previous);
    return status;
}

static const spt_scalar zero; /* in every type */

spt_status spt_plan_solve(spt_plan *plan, const void *alpha, const void *b, void *x) {
    return apply_to_vector(plan, true, (spt_operands){alpha, b, &zero, x, SPT_VECTOR_SHAPE});
}

/* A dense matrix is stored as runs of neighbouring elements: its rows, or its columns. */
static int64_t runs_of(const spt_dense *m) { return m->order == SPT_ROW_MAJOR ? m->rows : m->cols; }
static int64_t run_of(const spt_dense *m) { return m->order == SPT_ROW_MAJOR ? m->cols : m->rows; }

spt_status spt_check_dense(const char *name, const spt_dense *m) {
    const int64_t limit = INT64_MAX / 64; /* elements from the first to the last */
    SPT_CHECK(m != NULL, SPT_ERROR_INVALID, "%s is NULL", name);
    SPT_CHECK(spt_check_order("order", m->order) == SPT_OK, SPT_ERROR_INVALID, "%s's %s", name,
              spt_last_error());
    SPT_CHECK(m->rows >= 0 && m->cols >= 0, SPT_ERROR_INVALID,
              "%s is %lld x %lld; sizes cannot be negative", name, (long long)m->rows,
              (long long)m->cols);
    SPT_CHECK(m->ld >= run_of(m), SPT_ERROR_INVALID, "%s's ld is %lld, less than its %lld %s", name,
              (long long)m->ld, (long long)run_of(m),
              m->order == SPT_ROW_MAJOR ? "columns, and it is row-major"
                                        : "rows, and it is column-major");
    SPT_CHECK(m->ld <= limit / spt_max(runs_of(m), 1), SPT_ERROR_INVALID,
              "%s is %lld x %lld with an ld of %lld, which no memory holds", name,
              (long long)m->rows, (long long)m->cols, (long long)m->ld);
    return SPT_OK;
}

/* With equal leading dimensions, dense matrices may be interleaved, such as two sets of one array's
 * columns. Otherwise one must end before the other starts. */
static bool overlap(const spt_dense *b, const spt_dense *c, int64_t bytes) {
    const spt_dense *low = (uintptr_t)b->values <= (uintptr_t)c->values ? b : c;
    const spt_dense *high = low == b ? c : b;
    const int64_t distance = (int64_t)((uintptr_t)high->values - (uintptr_t)low->values);
    const int64_t pitch = low->ld * bytes;
    if (distance >= (runs_of(low) - 1) * pitch + run_of(low) * bytes) {
        return false;
    }
    return low->ld != high->ld || distance % pitch < run_of(low) * bytes ||
           distance % pitch + run_of(high) * bytes > pitch;
}

/* Of op(M). A lone row is called row-major, so that its strides cannot both be 1. */
static spt_strides strides_of(const spt_dense *m, bool transposed) {
    const spt_strides strides = (m->order == SPT_ROW_MAJOR) != transposed ? (spt_strides){m->ld, 1}
                                                                          : (spt_strides){1, m->ld};
    const int64_t columns = transposed ? m->rows : m->cols;
    return strides.col == 1 ? (spt_strides){spt_max(strides.row, columns), 1} : strides;
}

static spt_status check_sizes(const spt_plan *plan, bool transposed, const spt_dense *b,
                              const spt_dense *c) {
    SPT_TRY(spt_check_dense("B", b));
    SPT_TRY(spt_check_dense(plan->solves ? "X" : "C", c));
    const int64_t rows = transposed ? b->cols : b->rows;
    const int64_t cols = transposed ? b->rows : b->cols;
    SPT_CHECK(rows == plan->op->cols && c->rows == plan->op->rows && c->cols == cols,
              SPT_ERROR_INVALID,
              "sizes do not match: op(A) is %d x %d, op(B) is %lld x %lld and %s is %lld x %lld",
              plan->op->rows, plan->op->cols, (long long)rows, (long long)cols,
              plan->solves ? "X" : "C", (long long)c->rows, (long long)c->cols);
    return SPT_OK;
}

static spt_status apply_to_dense(spt_plan *plan, bool solves, const void *alpha, spt_transpose op_b,
                                 const spt_dense *b, const void *beta, const spt_dense *c) {
    const bool transposed = op_b != SPT_NO_TRANSPOSE;
    spt_scalar scalars[2];
    spt_operands operands = {.alpha = alpha, .beta = beta};
    SPT_TRY(take_scalars(plan, solves, &operands, scalars));
    SPT_TRY(spt_check_transpose("op_b", op_b));
    SPT_TRY(check_sizes(plan, transposed, b, c));
    if (c->rows == 0 || c->cols == 0) {
        return SPT_OK;
    }
    SPT_TRY(spt_check_pointer(plan, solves ? "X's values" : "C's values", c->values));
    if (reads_x(plan, &operands)) {
        SPT_TRY(spt_check_pointer(plan, "B's values", b->values));
        const bool is_in_place =
            solves && b->values == c->values && b->order == c->order && b->ld == c->ld;
        SPT_CHECK(is_in_place || !overlap(b, c, spt_value_bytes(plan->op->types.vector)),
                  SPT_ERROR_INVALID, "B and %s overlap", solves ? "X" : "C");
    }
    operands.x = b->values;
    operands.y = c->values;
    operands.dense = (spt_dense_shape){.columns = c->cols,
                                       .x = strides_of(b, transposed),
                                       .y = strides_of(c, false),
                                       .conjugates_x = op_b == SPT_CONJUGATE_TRANSPOSE &&
                                                       spt_is_complex(plan->op->types.vector)};
    return run(plan, &operands);
}

spt_status spt_spmm(spt_plan *plan, const void *alpha, spt_transpose op_b, const spt_dense *b,
                    const void *beta, const spt_dense *c) {
    return apply_to_dense(plan, false, alpha, op_b, b, beta, c);
}

spt_status spt_plan_solve_dense(spt_plan *plan, const void *alpha, const spt_dense *b,
                                const spt_dense *x) {
    return apply_to_dense(plan, true, alpha, SPT_NO_TRANSPOSE, b, &zero, x);
}
