/* Complex arithmetic for parallel loops, which have no complex type in common. */
#ifndef SPT_KERNELS_COMMON_ARITHMETIC_H
#define SPT_KERNELS_COMMON_ARITHMETIC_H

#include <float.h>
#include <math.h>

#include "core/parallel_loop.h"
#include "kernels/common/divide.h"

SPT_IN_LOOP spt_number number_of(double re, double im) {
    const spt_number number = {re, im};
    return number;
}

SPT_IN_LOOP bool is_zero(spt_number a) { return a.re == 0 && a.im == 0; }
SPT_IN_LOOP double size_of(spt_number a) { return a.im == 0 ? fabs(a.re) : hypot(a.re, a.im); }
SPT_IN_LOOP spt_number conjugate(spt_number a) { return number_of(a.re, -a.im); }
SPT_IN_LOOP spt_number scaled(double by, spt_number a) { return number_of(by * a.re, by * a.im); }
SPT_IN_LOOP spt_number plus(spt_number a, spt_number b) {
    return number_of(a.re + b.re, a.im + b.im);
}
SPT_IN_LOOP spt_number minus(spt_number a, spt_number b) { return plus(a, scaled(-1, b)); }

SPT_IN_LOOP spt_number times(spt_number a, spt_number b) {
    return number_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* Whether the type holds it as a finite number. */
SPT_IN_LOOP bool fits_in(spt_value_type type, spt_number a) {
    const double limit = spt_traits_of(type).largest;
    return fabs(a.re) <= limit && fabs(a.im) <= limit;
}

#endif
