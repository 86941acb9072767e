/* The four value types, for host code that is the same in all of them. */
#ifndef SPT_CORE_VALUE_H
#define SPT_CORE_VALUE_H

#include "core/status.h"

SPT_BEGIN_C

/* Any value, widened. */
typedef struct spt_number {
    double re;
    double im;
} spt_number;

/* Room for one value of any type, aligned as cuSPARSE reads a c128. */
typedef union spt_scalar {
    float f32[2];
    double f64[2];
} __attribute__((aligned(16))) spt_scalar;

SPT_INLINE bool spt_is_complex(spt_value_type type) { return type == SPT_C64 || type == SPT_C128; }
SPT_INLINE bool spt_is_single(spt_value_type type) { return type == SPT_F32 || type == SPT_C64; }

SPT_INLINE int64_t spt_value_bytes(spt_value_type type) {
    return (int64_t)(spt_is_single(type) ? 4 : 8) * (spt_is_complex(type) ? 2 : 1);
}

/* values[i] */
SPT_INLINE spt_number spt_value_get(spt_value_type type, const void *values, int64_t i) {
    const bool pair = spt_is_complex(type);
    const int64_t at = pair ? 2 * i : i;
    spt_number number = {0, 0};
    if (spt_is_single(type)) {
        number.re = ((const float *)values)[at];
        number.im = pair ? ((const float *)values)[at + 1] : 0;
    } else {
        number.re = ((const double *)values)[at];
        number.im = pair ? ((const double *)values)[at + 1] : 0;
    }
    return number;
}

/* values[i] = number, rounded to the type; a real type drops the imaginary part. */
SPT_INLINE void spt_value_set(spt_value_type type, void *values, int64_t i, spt_number number) {
    const bool pair = spt_is_complex(type);
    const int64_t at = pair ? 2 * i : i;
    if (spt_is_single(type)) {
        ((float *)values)[at] = (float)number.re;
        if (pair) {
            ((float *)values)[at + 1] = (float)number.im;
        }
    } else {
        ((double *)values)[at] = number.re;
        if (pair) {
            ((double *)values)[at + 1] = number.im;
        }
    }
}

/* "f32", "f64", "c64" or "c128"; NULL for anything else. */
const char *spt_value_type_name(spt_value_type type);

spt_status spt_value_type_parse(const char *name, spt_value_type *type);

/* re + im i in the given type. */
spt_scalar spt_scalar_of(spt_value_type type, double re, double im);

/* Whether *scalar is exactly the real number `re`. */
bool spt_scalar_is(spt_value_type type, const void *scalar, double re);

SPT_END_C

#endif
