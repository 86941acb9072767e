#include "runtime/solvers/narrowed.h"

#include "runtime/solvers/narrowed_loops.h"

/* Of the scales. It leaves single precision the range for a residual that has fallen by 1e-20. */
static const double MAX_RATIO = 1e12;

spt_status spt_narrowed_open(spt_narrowed *n, spt_workspace *memory, spt_lifetime lifetime,
                             const spt_matrix *a) {
    n->matrix = *a;
    n->matrix.type = spt_is_complex(a->type) ? SPT_C64 : SPT_F32;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, n->scales, a->rows));
    return spt_take_bytes(memory, lifetime, (void *)&n->matrix.values,
                          a->nnz * spt_value_bytes(n->matrix.type));
}

spt_status spt_narrowed_update(spt_narrowed *n, spt_device *device, const void *values,
                               const void *inverse_diagonal, void *const rooms[2],
                               spt_vector_scratch *scratch) {
    spt_matrix a = n->matrix;
    a.type = spt_is_complex(a.type) ? SPT_C128 : SPT_F64;
    a.values = (void *)values;
    scale_search search = {a.type, inverse_diagonal, 0, rooms[0], rooms[1]};
    double ratio = 0;
    SPT_TRY(spt_largest_of(device, (spt_vectors)SPT_VECTORS_INIT(a.type, a.rows), scratch,
                           inverse_diagonal, &search.largest));
    SPT_TRY(find_row_scale(device, &search, a.rows));
    SPT_TRY(spt_largest_of(device, (spt_vectors)SPT_VECTORS_INIT(SPT_F32, a.rows), scratch,
                           search.inverses, &ratio));
    SPT_CHECK(ratio <= MAX_RATIO, SPT_ERROR_INVALID,
              "the diagonal's elements differ by a factor of over %g; leave out f32=1",
              MAX_RATIO * MAX_RATIO);
    n->factor = search.largest;
    SPT_TRY(SPT_COPY(device, n->scales, search.scales, a.rows));
    const narrowing pass = {a, n->scales, n->factor, spt_row_shift(device), n->matrix.values};
    return narrow_row(device, &pass, (int64_t)a.rows << pass.shift);
}

spt_status spt_narrow_vector(const spt_narrowed *n, spt_device *device, const void *r, void *to) {
    const vector_conversion c = {n->scales, spt_is_complex(n->matrix.type), 1, r, to};
    return narrow_element(device, &c, (int64_t)n->matrix.rows << c.shift);
}

spt_status spt_widen_vector(const spt_narrowed *n, spt_device *device, double alpha, const void *z,
                            void *to) {
    const vector_conversion c = {n->scales, spt_is_complex(n->matrix.type), alpha * n->factor, z,
                                 to};
    return widen_element(device, &c, (int64_t)n->matrix.rows << c.shift);
}
