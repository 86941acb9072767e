/* The passes of narrowed.h. A row's scale has the sign of its diagonal. */
#ifndef SPT_RUNTIME_SOLVERS_NARROWED_LOOPS_H
#define SPT_RUNTIME_SOLVERS_NARROWED_LOOPS_H

#include "kernels/common/arithmetic.h"
#include "kernels/common/pattern.h"

typedef struct scale_search {
    spt_value_type type;
    const void *inverse_diagonal;
    double largest;
    float *scales;
    float *inverses;
} scale_search;

SPT_PARALLEL_LOOP(find_row_scale, scale_search, s, row) {
    const spt_number inverse = spt_value_get(s->type, s->inverse_diagonal, row);
    const double scale = copysign(sqrt(size_of(inverse) / s->largest), inverse.re);
    s->scales[row] = (float)scale;
    s->inverses[row] = (float)(1 / scale);
}

typedef struct narrowing {
    spt_matrix from;
    const float *scales;
    double factor;
    int shift;
    float *to;
} narrowing;

/* The scales are multiplied first, so that a symmetric matrix stays so to the bit. */
SPT_PARALLEL_LOOP(narrow_row, narrowing, n, i) {
    const spt_row_share s = spt_row_share_of(i, n->shift);
    const int64_t parts = spt_is_complex(n->from.type) ? 2 : 1;
    for (int32_t e = n->from.row_ptr[s.row] + s.lane; e < n->from.row_ptr[s.row + 1];
         e += s.lanes) {
        const double scale = (double)n->scales[s.row] * fabsf(n->scales[n->from.col_idx[e]]);
        for (int64_t at = e * parts; at < (e + 1) * parts; at++) {
            n->to[at] = (float)(((const double *)n->from.values)[at] * (scale * n->factor));
        }
    }
}

/* These two take each real part as an element. */
typedef struct vector_conversion {
    const float *scales;
    int shift; /* 1 if it is complex */
    double factor;
    const void *from;
    void *to;
} vector_conversion;

SPT_PARALLEL_LOOP(narrow_element, vector_conversion, c, i) {
    ((float *)c->to)[i] = (float)(((const double *)c->from)[i] * c->scales[i >> c->shift]);
}

SPT_PARALLEL_LOOP(widen_element, vector_conversion, c, i) {
    ((double *)c->to)[i] =
        ((const float *)c->from)[i] * (c->factor * fabsf(c->scales[i >> c->shift]));
}

#endif
