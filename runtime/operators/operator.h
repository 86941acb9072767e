/* An operator computes Y = alpha A X + beta Y, for a vector or a dense matrix X. Where A is the
 * inverse of a triangle or of factors, beta is 0, and X may be Y.
 *
 * A converted matrix is one. The others wrap one or more, and each adds one thing. create.c puts
 * together those that a problem needs, from the inside out:
 *
 *     converted   a kernel's instance
 *     csr_copy    keeps the values in CSR order, and the pattern if it is to be read back
 *     permuted    takes new values in another order, as a transposed copy must, or rounds them
 *     epilogue    applies scalars that are on the device, and writes a y that has gaps
 *     columns     takes a dense matrix, though the kernel takes only vectors
 *
 * A plan may then join several: `paired` for vectors and for SpMM, `split` for parts of A. */
#ifndef SPT_RUNTIME_OPERATORS_OPERATOR_H
#define SPT_RUNTIME_OPERATORS_OPERATOR_H

#include "kernels/instance.h"
#include "kernels/operations/product.h"

SPT_BEGIN_C

/* How a matrix's values come from the array that updates give. Zeros mean "as in the matrix". */
typedef struct spt_origin {
    const int32_t *of_entry; /* on the device: a place there, or ~place for that one's conjugate */
    bool has_gaps;           /* the array also holds values of no entry, or of two */
    bool conjugates_some;    /* of_entry may hold a ~place; only with has_gaps */
    bool conjugates;         /* all, on top of that */
    spt_storage storage;     /* what they are rounded to */
} spt_origin;

/* Whether it does more than move them. */
static inline bool spt_changes_values(spt_origin origin) {
    return origin.conjugates_some || origin.conjugates || origin.storage != SPT_STORE_AS_GIVEN;
}

/* Room for one column of X and one of Y, where a kernel for vectors cannot use them in place. */
typedef struct spt_column_room {
    void *x;
    void *y;
} spt_column_room;

/* What an operator is made from. */
typedef struct spt_operator_spec {
    spt_problem problem; /* SpMV, SpMM or a triangular solve */
    spt_origin origin;
    bool any_dense; /* it must take dense matrices, even if the problem is SpMV */
    bool readable;  /* it must keep a CSR to read back, whatever its format */
    /* If set, it keeps no such room, and spt_operator_apply_with_scratch puts some here for each
     * call. It outlives the operator, and the parts of a split one share it. */
    spt_column_room *scratch;
} spt_operator_spec;

/* A term of A: op(matrix), with its first element at (first_row, first_col). */
typedef struct spt_csr_piece {
    spt_matrix matrix; /* on the device */
    spt_transpose transpose;
    int32_t first_row;
    int32_t first_col;
} spt_csr_piece;

typedef struct spt_csr_visitor {
    spt_status (*visit)(void *argument, const spt_csr_piece *piece);
    void *argument;
} spt_csr_visitor;

typedef struct spt_operator spt_operator;

/* The functions below say what these do. A wrapper leaves NULL what it only passes on. */
typedef struct spt_operator_methods {
    /* Follows the inner operator's, once `memory` is allocated. */
    spt_status (*prepare)(spt_operator *op, const spt_operator_spec *spec);
    spt_status (*apply)(spt_operator *op, const spt_operands *operands);
    spt_status (*update_values)(spt_operator *op, const void *values);
    spt_status (*visit_csr)(const spt_operator *op, spt_csr_visitor visitor);
    /* These two are for what it holds beside `memory` and `inner`. */
    spt_footprint (*footprint)(const spt_operator *op);
    void (*free)(spt_operator *op);
} spt_operator_methods;

/* Each kind of operator starts its own struct with this. */
struct spt_operator {
    const spt_operator_methods *methods;
    spt_operator *inner; /* owned; may be NULL */
    spt_workspace memory;

    spt_device *device;
    spt_types types; /* updates give their values in the storage type */
    int32_t rows;
    int32_t cols;
    int64_t nnz;
    bool device_scalars; /* only ever on a GPU */
    bool takes_rows;     /* in one pass, what spt_is_by_rows, though it is made for vectors */
    spt_variant variant; /* of the converted matrix inside; of the first, if there are several */
    /* Where a wrapper may itself write new values, before it passes NULL to update_values.
     * NULL if they must go through update_values. */
    spt_values *values;
    spt_column_room *scratch; /* the spec's, if it or an operator inside it needs that */
    spt_instance *spmv; /* what multiplies vectors, if one instance does all of that; else NULL */
    /* Where that instance's epilogue on a GPU finds its arrays. Each is NULL if it needs none. */
    void *const *warp_dots;
    void *const *sums; /* room for A x */
};

/* Converts, and waits until that is done; the operator then needs none of the problem's arrays but
 * a pattern that it was lent. A transposed problem is first copied as op(A), unless the kernel
 * scatters; the copy counts in the peak bytes, but not against the conversion limit.
 * Declines, before allocating the format, if the variant does not apply or the operator would keep
 * more than `byte_limit` (0 for none). */
spt_status spt_operator_create(spt_operator **op, const spt_variant *variant,
                               const spt_operator_spec *spec, int64_t byte_limit);

/* Gives the same wrappers to an operator that was made in another way, and that takes vectors, and
 * values in the order of the spec's matrix. The caller destroys *op, after a failure too. */
spt_status spt_operator_complete(spt_operator **op, const spt_operator_spec *spec,
                                 int64_t byte_limit);

/* Ordered on the device's stream. Allocates nothing and never waits. */
spt_status spt_operator_apply(spt_operator *op, const spt_operands *operands);

/* The same for an operator that may have `scratch`, which is taken only if these operands need it.
 * If memory runs out, Y is as it was. */
spt_status spt_operator_apply_with_scratch(spt_operator *op, const spt_operands *operands);

/* New values on the device, in the order of the origin. Ordered on the stream, and written in
 * place. */
spt_status spt_operator_update_values(spt_operator *op, const void *values);

/* Visits the pieces that add up to A. Declines if some format keeps no CSR. */
spt_status spt_operator_visit_csr(const spt_operator *op, spt_csr_visitor visitor);

spt_footprint spt_operator_footprint(const spt_operator *op);

/* NULL is allowed. */
void spt_operator_destroy(spt_operator *op);

/* For writing a wrapper: replaces *op by a zeroed struct of `bytes`, with the inner operator's
 * sizes and traits. */
spt_status spt_wrap(spt_operator **op, const spt_operator_methods *methods, size_t bytes);
spt_status spt_reserve_vector(spt_operator *op, void **vector, int64_t count);

SPT_END_C

#endif
