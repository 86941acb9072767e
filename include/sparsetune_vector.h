/* libsparsetune's vector operations. sparsetune.h includes this file.
 *
 * Vectors live on the context's device, and calls are ordered on its stream. An output may be the
 * very same array as an input, and otherwise overlaps none. An operand whose coefficient is zero is
 * not read, and may be NULL if that coefficient is on the host. Only a result on the host is
 * waited for, and every other call can be captured in a CUDA graph.
 *
 * Reductions give the same bits from call to call. Those of one context must not overlap in time:
 * on a GPU they share scratch memory, which the first one allocates. Nothing else is allocated. */
#ifndef SPARSETUNE_H
#include "sparsetune.h"
#endif

#ifndef SPARSETUNE_VECTOR_H
#define SPARSETUNE_VECTOR_H

#ifdef __cplusplus
extern "C" {
#endif

/* What the operands of one call are. Each is `count` vectors, which start `pitch` elements apart;
 * they share the coefficients, and a reduction gives `count` results side by side. */
typedef struct spt_vectors {
    spt_value_type value_type;
    int64_t length;
    int64_t count;                /* at least 1 */
    int64_t pitch;                /* at least `length`, unless count is 1 */
    spt_location scalar_location; /* of coefficients and results */
} spt_vectors;

/* Initialises a spt_vectors for single vectors, with scalars on the host. */
#define SPT_VECTORS_INIT(value_type, length) {(value_type), (int64_t)(length), 1, 0, SPT_HOST}

/* The sum of x y. dotc conjugates x. */
SPT_API spt_status spt_vec_dot(spt_context *context, const spt_vectors *shape, const void *x,
                               const void *y, void *result);
SPT_API spt_status spt_vec_dotc(spt_context *context, const spt_vectors *shape, const void *x,
                                const void *y, void *result);

/* The Euclidean norm, without needless overflow or underflow; the sum of the moduli; and the
 * largest modulus. These results are real: float or double. A NaN in x gives NaN. */
SPT_API spt_status spt_vec_nrm2(spt_context *context, const spt_vectors *shape, const void *x,
                                void *result);
SPT_API spt_status spt_vec_asum(spt_context *context, const spt_vectors *shape, const void *x,
                                void *result);
SPT_API spt_status spt_vec_amax(spt_context *context, const spt_vectors *shape, const void *x,
                                void *result);

/* y = alpha x */
SPT_API spt_status spt_vec_scal(spt_context *context, const spt_vectors *shape, const void *alpha,
                                const void *x, void *y);

/* y = alpha |x|. y has the type of x. */
SPT_API spt_status spt_vec_abs(spt_context *context, const spt_vectors *shape, const void *alpha,
                               const void *x, void *y);

/* z = alpha x + beta y */
SPT_API spt_status spt_vec_axpby(spt_context *context, const spt_vectors *shape, const void *alpha,
                                 const void *x, const void *beta, const void *y, void *z);

/* z = alpha x y, elementwise */
SPT_API spt_status spt_vec_axy(spt_context *context, const spt_vectors *shape, const void *alpha,
                               const void *x, const void *y, void *z);

/* w = alpha x y + beta z */
SPT_API spt_status spt_vec_axypbz(spt_context *context, const spt_vectors *shape, const void *alpha,
                                  const void *x, const void *y, const void *beta, const void *z,
                                  void *w);

/* y = alpha x + beta y, then z = gamma y + delta z, in one pass */
SPT_API spt_status spt_vec_abgdxyz(spt_context *context, const spt_vectors *shape,
                                   const void *alpha, const void *beta, const void *gamma,
                                   const void *delta, const void *x, void *y, void *z);

/* For each i below the length, with p = index[i] - base, unless p is negative:
 * gather does values[i] = y[p], and scatter y[p] = beta y[p] + values[i].
 * The count is 1, `values` does not overlap y, and a scatter has no p twice. The length of y is
 * unknown, so neither p's upper bound nor a partial overlap is checked. */
SPT_API spt_status spt_vec_gather(spt_context *context, const spt_vectors *shape,
                                  const int32_t *index, int base, const void *y, void *values);
SPT_API spt_status spt_vec_scatter(spt_context *context, const spt_vectors *shape,
                                   const int32_t *index, int base, const void *values,
                                   const void *beta, void *y);

/* y[first - base .. last - base] = value, both ends included. The shape is that of all of y. */
SPT_API spt_status spt_vec_fill(spt_context *context, const spt_vectors *shape, int64_t first,
                                int64_t last, int base, const void *value, void *y);

/* The same three for integers, whose arithmetic wraps around. */
SPT_API spt_status spt_vec_gather_i32(spt_context *context, int64_t length, const int32_t *index,
                                      int base, const int32_t *y, int32_t *values);
SPT_API spt_status spt_vec_scatter_i32(spt_context *context, int64_t length, const int32_t *index,
                                       int base, const int32_t *values, int32_t beta, int32_t *y);
SPT_API spt_status spt_vec_fill_i32(spt_context *context, int64_t length, int64_t first,
                                    int64_t last, int base, int32_t value, int32_t *y);

/* What Krylov solvers need, each in one pass. */

/* w = alpha x + beta y + gamma z */
SPT_API spt_status spt_vec_axpbypcz(spt_context *context, const spt_vectors *shape,
                                    const void *alpha, const void *x, const void *beta,
                                    const void *y, const void *gamma, const void *z, void *w);

/* y = alpha x + y, then x = z + beta x */
SPT_API spt_status spt_vec_axpy_zpbx(spt_context *context, const spt_vectors *shape,
                                     const void *alpha, void *x, void *y, const void *z,
                                     const void *beta);

/* z = alpha x + beta y, and result = nrm2(z) */
SPT_API spt_status spt_vec_axpby_nrm2(spt_context *context, const spt_vectors *shape,
                                      const void *alpha, const void *x, const void *beta,
                                      const void *y, void *z, void *result);

/* z = alpha x y, and result = dotc(y, z) with y as it was */
SPT_API spt_status spt_vec_axy_dotc(spt_context *context, const spt_vectors *shape,
                                    const void *alpha, const void *x, const void *y, void *z,
                                    void *result);

/* result[k] = dotc(x_k, y), for the `count` vectors of x and a single y */
SPT_API spt_status spt_vec_project(spt_context *context, const spt_vectors *shape, const void *x,
                                   const void *y, void *result);

/* y = alpha (sum of weights[k] x_k) + beta y, for the `count` vectors of x and a single y, which is
 * none of them. The weights are on the device, like a vector. They must not overlap y, which is not
 * checked. */
SPT_API spt_status spt_vec_combine(spt_context *context, const spt_vectors *shape,
                                   const void *alpha, const void *x, const void *weights,
                                   const void *beta, void *y);

#ifdef __cplusplus
}
#endif

#endif
