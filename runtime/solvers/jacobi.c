#include "runtime/solvers/jacobi.h"

#include "kernels/common/cpu.h"
#include "runtime/operators/vectors.h"
#include "runtime/solvers/block_jacobi_loops.h"

typedef struct jacobi {
    spt_operator op;
    void *diagonal;       /* if a block is one row */
    spt_operator *blocks; /* or else a product by their inverses */
    void *room;           /* for its x, where that is y */

    /* For updates. Its inverse is apart from what is applied, so that a refusal leaves that. */
    block_inversion work;
} jacobi;

/* What invert_diagonal_block does for blocks of one row, with no branch for each entry. It leaves
 * to that a row whose diagonal is missing, repeated or has no inverse. */
static void invert_rows(const void *argument, int part, int parts) {
    const block_inversion v = **(const block_inversion *const *)argument;
    const int32_t end = spt_even_share(v.a.rows, part + 1, parts);
    for (int32_t row = spt_even_share(v.a.rows, part, parts); row < end; row++) {
        int32_t copies = 0;
        int32_t found = 0;
        for (int32_t e = v.a.row_ptr[row]; e < v.a.row_ptr[row + 1]; e++) {
            copies += v.a.col_idx[e] == row;
            found |= v.a.col_idx[e] == row ? e : 0;
        }
        const spt_number reciprocal =
            copies == 1 ? spt_quotient(number_of(1, 0), spt_value_get(v.a.type, v.a.values, found))
                        : number_of(NAN, 0);
        if (fits_in(v.a.type, reciprocal)) {
            spt_value_set(v.a.type, v.inverse.values, row, reciprocal);
        } else {
            invert_diagonal_block_body(&v, row);
        }
    }
}

static spt_status invert(jacobi *j, const void *values) {
    spt_device *device = j->op.device;
    block_inversion *v = &j->work;
    int32_t singular = v->a.rows;
    v->a.values = (void *)values;
    SPT_TRY(SPT_COPY(device, v->first_singular, &singular, 1));
    if (device->kind == SPT_CPU && v->edge == 1) {
        spt_parallel(device, spt_threads_for(device, v->a.nnz), invert_rows, (const void *)&v,
                     sizeof(void *));
    } else {
        SPT_TRY(invert_diagonal_block(device, v, spt_ceil_div(v->a.rows, v->edge)));
    }
    SPT_TRY(SPT_READ(device, singular, v->first_singular));
    SPT_CHECK(singular == v->a.rows || v->edge > 1, SPT_ERROR_INVALID,
              "the diagonal has no finite inverse in row %d (counting from 0); try another "
              "preconditioner",
              singular);
    SPT_CHECK(singular == v->a.rows, SPT_ERROR_INVALID,
              "the diagonal block of rows %d to %d (counting from 0) is singular; try another "
              "block size or preconditioner",
              singular, (int)spt_min((int64_t)singular + v->edge, v->a.rows) - 1);
    return j->diagonal != NULL ? spt_device_copy(device, j->diagonal, v->inverse.values,
                                                 v->a.rows * spt_value_bytes(v->a.type))
                               : SPT_OK;
}

static spt_status update_values(spt_operator *op, const void *values) {
    jacobi *j = (jacobi *)op;
    SPT_TRY(invert(j, values));
    return j->blocks != NULL ? spt_operator_update_values(j->blocks, j->work.inverse.values)
                             : SPT_OK;
}

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    const jacobi *j = (jacobi *)op;
    spt_operands product = *operands;
    if (j->blocks == NULL) {
        return SPT_ON_ROWS(op, NULL, AXY, .scalars = {operands->alpha},
                           .inputs = {j->diagonal, operands->x}, .outputs = {operands->y});
    }
    if (product.x == product.y) {
        SPT_TRY(spt_device_copy(op->device, j->room, product.x,
                                op->rows * spt_value_bytes(op->types.vector)));
        product.x = j->room;
    }
    return spt_operator_apply(j->blocks, &product);
}

static spt_footprint footprint(const spt_operator *op) {
    return spt_operator_footprint(((const jacobi *)op)->blocks);
}

static void free_blocks(spt_operator *op) { spt_operator_destroy(((jacobi *)op)->blocks); }

static const spt_operator_methods methods = {
    .apply = apply, .update_values = update_values, .footprint = footprint, .free = free_blocks};

static spt_status take_arrays(jacobi *j, const spt_problem *problem) {
    spt_workspace *memory = &j->op.memory;
    block_inversion *v = &j->work;
    const spt_lifetime lifetime = problem->constant_values ? SPT_SCRATCH : SPT_KEPT;
    const int64_t rows = v->a.rows;
    const int64_t rest = rows % v->edge;
    const int64_t nnz = (rows - rest) * v->edge + rest * rest;
    const int64_t bytes = spt_value_bytes(v->a.type);
    SPT_CHECK(nnz <= SPT_MAX_SIZE, SPT_ERROR_INVALID,
              "blocks of %d would have %lld entries, over the limit of %d", v->edge, (long long)nnz,
              SPT_MAX_SIZE);
    v->inverse = (spt_matrix){v->a.rows, v->a.rows, (int32_t)nnz, .type = v->a.type};
    SPT_TRY(spt_keep_pattern(memory, problem, &v->a));
    SPT_TRY(SPT_TAKE(memory, lifetime, v->first_singular, 1));
    SPT_TRY(spt_take_bytes(memory, lifetime, (void *)&v->inverse.values, nnz * bytes));
    SPT_TRY(spt_take_bytes(memory, SPT_KEPT, (void *)(v->edge == 1 ? &j->diagonal : &j->room),
                           rows * bytes));
    if (v->edge == 1) {
        return SPT_OK;
    }
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, v->inverse.row_ptr, rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, v->inverse.col_idx, nnz));
    return SPT_FILL(memory->device, v->inverse.row_ptr, 0, 1);
}

static spt_status make(const spt_request *request, const spt_inversion *how,
                       const spt_profile *profile, spt_choice *choice) {
    const spt_problem *problem = &request->spec.problem;
    SPT_TRY(spt_start_inverse(request, &methods, sizeof(jacobi), choice));
    jacobi *j = (jacobi *)choice->op;
    j->work = (block_inversion){.a = problem->matrix, .edge = how->size};
    SPT_TRY(take_arrays(j, problem));
    SPT_TRY(invert(j, problem->matrix.values));
    if (how->size == 1) {
        choice->source = "rule";
        return SPT_OK;
    }
    const spt_matrix inverse = j->work.inverse;
    j->work.inverse.row_ptr = j->work.inverse.col_idx = NULL; /* updates write only values */
    return spt_choose_product(request, &inverse, how->storage, profile, choice, &j->blocks);
}

spt_status spt_invert_blocks(const spt_request *request, const spt_inversion *how,
                             const spt_profile *profile, spt_choice *choice) {
    return spt_make_inverse(make, request, how, profile, choice);
}

const void *spt_diagonal_of(const spt_operator *op) {
    while (op != NULL && op->methods != &methods) {
        op = op->inner;
    }
    return op != NULL ? ((const jacobi *)op)->diagonal : NULL;
}
