/* Operators that apply an inverse: of a triangle, of incomplete factors, or of another
 * preconditioner's matrix. */
#ifndef SPT_RUNTIME_SOLVERS_INVERSE_H
#define SPT_RUNTIME_SOLVERS_INVERSE_H

#include "runtime/selector/choose.h"

typedef struct spt_inversion spt_inversion;

/* Takes a request whose problem is a triangular solve, and fills `choice` as spt_choose does. */
typedef spt_status spt_inverter(const spt_request *request, const spt_inversion *how,
                                const spt_profile *profile, spt_choice *choice);

/* What is inverted, and how. */
struct spt_inversion {
    spt_inverter *invert;
    spt_variant name;             /* of a preconditioner; else its kernel is NULL */
    spt_storage storage;          /* of the matrices that the operator reads */
    spt_inverse_options options;  /* of a triangle or of factors */
    bool is_gauss_seidel;         /* the factors are (D + L) D^-1 and D + U */
    int size;                     /* the rows in a block, or a polynomial's degree */
    bool serves_hermitian_method; /* so it is given only residuals, and those are scaled */
    spt_operator *product;        /* by A, if one can be lent; its owner updates it first */
};

/* Reads only `method` and `steps` of the options. */
spt_inverter spt_invert_triangle;

/* The factors of op(A). IC reads the triangle that the problem names. The operator's CSR, and its
 * count of entries, are those of the factors. */
spt_inverter spt_invert_factors;

/* For such an operator, or any around it: writes on the host the row of A at each place in the
 * factors. */
spt_status spt_read_factored_order(const spt_operator *op, int64_t *rows);

/* What inverters share. `make` gives a choice->op that takes only vectors, and values in the order
 * of the request's matrix. It gets a copy of op(A), except in a triangle's ISAI. That transposes M
 * instead, so that IC's two halves are adjoint, as CG needs. */
spt_status spt_make_inverse(spt_inverter *make, const spt_request *request,
                            const spt_inversion *how, const spt_profile *profile,
                            spt_choice *choice);

/* For `make`: starts choice->op as a struct of `bytes`. */
spt_status spt_start_inverse(const spt_request *request, const spt_operator_methods *methods,
                             size_t bytes, spt_choice *choice);

/* Replaces the pattern of `a` by a copy in `memory`, if updates will need it and it is not lent. */
spt_status spt_keep_pattern(spt_workspace *memory, const spt_problem *problem, spt_matrix *a);

/* The request for an operator inside such a one, on a matrix of its own. */
spt_request spt_inner_request(const spt_request *request, const spt_operation *op,
                              spt_arguments arguments, const spt_matrix *matrix);

/* spt_choose, for values that are rounded now and at each update. */
spt_status spt_choose_rounded(const spt_request *request, spt_storage storage,
                              const spt_profile *profile, spt_choice *choice);

/* Hands over the inner choice's operator, even after a failure. The first names the outer one. */
spt_operator *spt_adopt(spt_choice *outer, const spt_choice *inner);

/* All three together, for a product by op(matrix), where op is the request's. */
spt_status spt_choose_product(const spt_request *request, const spt_matrix *matrix,
                              spt_storage storage, const spt_profile *profile, spt_choice *outer,
                              spt_operator **product);

spt_footprint spt_footprint_of_pair(spt_operator *const pair[2]);

#endif
