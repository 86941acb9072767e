/* Dividing by a diagonal or a pivot, of any size that its type holds. */
#ifndef SPT_KERNELS_COMMON_DIVIDE_H
#define SPT_KERNELS_COMMON_DIVIDE_H

#include <math.h>

#include "core/value.h"

/* a / b. The textbook's complex formula overflows from the root of the largest number on, so this
 * divides by b's larger part first (Smith, 1962). */
static inline spt_number spt_quotient(spt_number a, spt_number b) {
    if (b.im == 0) {
        return (spt_number){a.re / b.re, a.im / b.re};
    }
    const bool is_flat = fabs(b.re) >= fabs(b.im);
    const spt_number n = is_flat ? a : (spt_number){a.im, -a.re};
    const spt_number d = is_flat ? b : (spt_number){b.im, -b.re};
    const double slope = d.im / d.re;
    const double scale = 1 / (1 + slope * slope);
    return (spt_number){(n.re * scale + n.im * slope * scale) / d.re,
                        (n.im * scale - n.re * slope * scale) / d.re};
}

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
