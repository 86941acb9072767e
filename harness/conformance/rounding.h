/* Whether a product's result is close enough, on the host or a device. */
#ifndef SPT_HARNESS_CONFORMANCE_ROUNDING_H
#define SPT_HARNESS_CONFORMANCE_ROUNDING_H

#include <math.h>

#include "core/value.h"

SPT_INLINE float spt_rounded_to_half(spt_value_type type, double number) {
    return spt_half_to_float(type, spt_float_to_half(type, (float)number));
}

/* `bound` is for either part of the sum. A half type then rounds that once, so there an exact sum
 * still has just one right result. */
SPT_INLINE bool spt_is_close(spt_value_type type, spt_number found, spt_number wanted,
                             double bound) {
    if (spt_is_half(type)) {
        return found.re >= spt_rounded_to_half(type, wanted.re - bound) &&
               found.re <= spt_rounded_to_half(type, wanted.re + bound);
    }
    return fabs(found.re - wanted.re) <= bound && fabs(found.im - wanted.im) <= bound;
}

#endif
