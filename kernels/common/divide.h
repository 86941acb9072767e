/* Dividing by a diagonal or a pivot, of any size that its type holds. */
#ifndef SPT_KERNELS_COMMON_DIVIDE_H
#define SPT_KERNELS_COMMON_DIVIDE_H

#include <math.h>

#include "core/value.h"

/* a / b. The textbook's complex formula overflows from the root of the largest number on, so this
 * divides by b's larger part first (Smith, 1962). */
SPT_INLINE spt_number spt_quotient(spt_number a, spt_number b) {
    if (b.im == 0) { /* a GPU is slow to divide 0 */
        const spt_number by_real = {a.re / b.re, a.im == 0 ? a.im : a.im / b.re};
        return by_real;
    }
    const bool is_flat = fabs(b.re) >= fabs(b.im);
    const spt_number n = {is_flat ? a.re : a.im, is_flat ? a.im : -a.re};
    const spt_number d = {is_flat ? b.re : b.im, is_flat ? b.im : -b.re};
    const double slope = d.im / d.re;
    const double scale = 1 / (1 + slope * slope);
    const spt_number q = {(n.re * scale + n.im * slope * scale) / d.re,
                          (n.im * scale - n.re * slope * scale) / d.re};
    return q;
}

/* Whether a product by 1 / d would lose digits, or overflow, where dividing does not. */
SPT_INLINE bool spt_needs_division(spt_value_type type, spt_number d) {
    const double least = spt_traits_of(type).smallest / spt_unit_roundoff(type);
    const double size = fabs(d.re) + fabs(d.im);
    return size < least || size > 1 / least;
}

#ifndef __cplusplus
/* a / b in a body's type `value`. */
#define spt_divide(a, b)                                                                           \
    _Generic((a),                                                                                  \
        float _Complex: spt_complex_quotient(a, b),                                                \
        double _Complex: spt_complex_quotient(a, b),                                               \
        default: (a) / (b))

static inline double _Complex spt_complex_quotient(double _Complex a, double _Complex b) {
    const spt_number q =
        spt_quotient((spt_number){__real__ a, __imag__ a}, (spt_number){__real__ b, __imag__ b});
    return __builtin_complex(q.re, q.im);
}
#endif

#endif
