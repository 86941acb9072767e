/* The triangular solve, y = alpha op(T)^-1 x, where T is one triangle of a square matrix. The other
 * triangle is ignored, and so is the diagonal if that is a unit one. */
#ifndef SPT_KERNELS_OPERATIONS_SPTRSV_H
#define SPT_KERNELS_OPERATIONS_SPTRSV_H

#include "kernels/operations/product.h"

SPT_BEGIN_C

extern const spt_operation spt_sptrsv_operations[1];
#define SPT_SPTRSV (&spt_sptrsv_operations[0])

/* Its arguments are a product's transpose, and this set of the bits below. */
enum { SPT_TRIANGLE_ARGUMENT = SPT_TRANSPOSE_ARGUMENT + 1 };
enum { SPT_IS_UPPER = 1, SPT_IS_UNIT = 2 };

SPT_INLINE spt_arguments spt_sptrsv_arguments(bool is_upper, bool is_unit,
                                              spt_transpose transpose) {
    spt_arguments arguments = spt_product_arguments(0, SPT_ROW_MAJOR, transpose);
    arguments.values[SPT_TRIANGLE_ARGUMENT] =
        (is_upper ? SPT_IS_UPPER : 0) | (is_unit ? SPT_IS_UNIT : 0);
    return arguments;
}
SPT_INLINE bool spt_is_upper(const spt_arguments *arguments) {
    return (arguments->values[SPT_TRIANGLE_ARGUMENT] & SPT_IS_UPPER) != 0;
}
SPT_INLINE bool spt_is_unit(const spt_arguments *arguments) {
    return (arguments->values[SPT_TRIANGLE_ARGUMENT] & SPT_IS_UNIT) != 0;
}

/* Whether the entry is in the triangle and beside the diagonal. */
SPT_INLINE bool spt_is_strictly_in(bool is_upper, int32_t row, int32_t col) {
    return is_upper ? col > row : col < row;
}

/* A kernel's `run` is an spt_product_function that ignores beta, for vectors or as
 * SPT_KERNEL_TAKES_ROWS says. x and y may be the same. It gets a copy of op(A), and so sees no
 * transpose. Its `analyse` gives spt_missing_diagonal and its `update_values` gives
 * spt_zero_diagonal, the latter before it has changed anything. */

/* These fail with SPT_ERROR_INVALID and the cause. */
spt_status spt_check_square(const spt_matrix *matrix);
spt_status spt_missing_diagonal(int32_t row);
spt_status spt_zero_diagonal(int32_t row);

SPT_END_C

#endif
