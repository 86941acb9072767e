/* Operators that apply the inverse of a triangle, or of incomplete factors, on a CPU. */
#ifndef SPT_RUNTIME_SOLVERS_INVERSE_H
#define SPT_RUNTIME_SOLVERS_INVERSE_H

#include "runtime/selector/choose.h"

/* Each takes a request whose problem is a triangular solve, and fills `choice` as spt_choose does.
 */

/* The options' kind is SPT_TRIANGULAR. Of the rest, it reads only `method` and `steps`. */
spt_status spt_invert_triangle(const spt_request *request, const spt_inverse_options *solve,
                               const spt_profile *profile, spt_choice *choice);

/* The inverse of the factors of op(A). IC reads the triangle that the problem names. The operator's
 * CSR, and its count of entries, are those of the factors. */
spt_status spt_invert_factors(const spt_request *request, const spt_inverse_options *solve,
                              const spt_profile *profile, spt_choice *choice);

/* For such an operator, or any around it: the row of A at each place in the factors. */
int32_t spt_factored_row(const spt_operator *op, int32_t place);

/* What those two share. `make` gives a choice->op that takes only vectors, and values in the order
 * of the request's matrix. It gets a copy of op(A), except in a triangle's ISAI. That transposes M
 * instead, so that IC's two halves are adjoint, as CG needs. */
typedef spt_status spt_inverse_maker(const spt_request *request, const spt_inverse_options *solve,
                                     const spt_profile *profile, spt_choice *choice);
spt_status spt_make_inverse(spt_inverse_maker *make, const spt_request *request,
                            const spt_inverse_options *solve, const spt_profile *profile,
                            spt_choice *choice);

/* For a maker: starts choice->op as a struct of `bytes`. */
spt_status spt_start_inverse(const spt_request *request, const spt_operator_methods *methods,
                             size_t bytes, spt_choice *choice);

/* The request for an operator inside such a one, on a matrix of its own. */
spt_request spt_inner_request(const spt_request *request, const spt_operation *op,
                              spt_arguments arguments, const spt_matrix *matrix);

/* Hands over the inner choice's operator, even after a failure. The first names the outer one. */
spt_operator *spt_adopt(spt_choice *outer, const spt_choice *inner);

spt_footprint spt_footprint_of_pair(spt_operator *const pair[2]);

#endif
