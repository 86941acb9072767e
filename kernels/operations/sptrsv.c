#include "kernels/operations/sptrsv.h"

#include "kernels/operations/sptrsv_loops.h"

spt_status spt_check_square(const spt_matrix *matrix) {
    SPT_CHECK(matrix->rows == matrix->cols, SPT_ERROR_INVALID,
              "the matrix is %d x %d, but must be square", matrix->rows, matrix->cols);
    return SPT_OK;
}

spt_status spt_missing_diagonal(int32_t row) {
    return SPT_FAIL(SPT_ERROR_INVALID, "row %d (counting from 0) has no entry on the diagonal",
                    row);
}

spt_status spt_zero_diagonal(int32_t row) {
    return SPT_FAIL(SPT_ERROR_INVALID, "row %d (counting from 0) has a zero on the diagonal", row);
}

static spt_status start(spt_instance *instance, const spt_problem *problem) {
    SPT_CHECK(spt_transpose_of(&problem->arguments) == SPT_NO_TRANSPOSE, SPT_ERROR_DECLINED,
              "it needs a transposed copy");
    SPT_CHECK(!instance->device_scalars, SPT_ERROR_DECLINED, "it takes its scalars on the host");
    SPT_TRY(spt_check_square(&problem->matrix));
    return instance->nnz > 0 || instance->rows == 0 || spt_is_unit(&problem->arguments)
               ? SPT_OK
               : spt_missing_diagonal(0);
}

/* No wrapper surrounds a matrix without entries, so that takes operands of any shape. */
static spt_status apply(spt_instance *instance, const spt_operands *operands) {
    if (instance->nnz > 0) {
        return spt_product_run(instance, operands);
    }
    const spt_value_type type = instance->types.vector;
    const identity_solve solve = {type, spt_value_get(type, operands->alpha, 0), *operands};
    return solve_with_identity(instance->device, &solve, instance->rows * operands->dense.columns);
}

static void transpose_arguments(spt_arguments *arguments) {
    arguments->values[SPT_TRIANGLE_ARGUMENT] ^= SPT_IS_UPPER;
}

static const char *const triangles[] = {"lower", "upper", "unit-lower", "unit-upper", NULL};

const spt_operation spt_sptrsv_operations[1] = {
    {.name = "sptrsv",
     .family = "sptrsv",
     .arguments[SPT_TRANSPOSE_ARGUMENT] = {"transpose", spt_transpose_words, false},
     .arguments[SPT_TRIANGLE_ARGUMENT] = {"triangle", triangles, true},
     .has_matrix = true,
     .offers_go_by_size = true,
     .state_bytes = sizeof(spt_spmv_state),
     .start = start,
     .apply = apply,
     .transpose_arguments = transpose_arguments}};
