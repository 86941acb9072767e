/* Rounding a matrix's values to a narrower type, which only a caller's spt_storage asks for. They
 * stay in their own type, in which the lossless codings then find them exact. */
#ifndef SPT_CORE_STORAGE_H
#define SPT_CORE_STORAGE_H

#include <math.h>
#include <string.h>

#include "core/value.h"

/* Of the significand, the leading one included. */
SPT_INLINE int spt_storage_digits(spt_storage storage) {
    enum { BF16_DIGITS = 8 };
    switch (storage) {
    case SPT_STORE_F32:
        return FLT_MANT_DIG;
    case SPT_STORE_BF16:
        return BF16_DIGITS;
    case SPT_STORE_AS_GIVEN:
        break;
    }
    return DBL_MANT_DIG;
}

SPT_INLINE bool spt_storage_rounds(spt_storage storage, spt_value_type type) {
    return !spt_is_half(type) && spt_storage_digits(storage) < spt_traits_of(type).digits;
}

/* To the nearest, and ties to even. What the narrow type has no normal number for stays as it is,
 * so that nothing overflows or vanishes. */
SPT_INLINE double spt_round_part(spt_storage storage, double part) {
    const uint64_t unit = (uint64_t)1 << (DBL_MANT_DIG - spt_storage_digits(storage));
    uint64_t bits = 0;
    double rounded = 0;
    memcpy(&bits, &part, sizeof bits);
    bits = unit > 1 ? (bits + unit / 2 - ((bits & unit) == 0)) & ~(unit - 1) : bits;
    memcpy(&rounded, &bits, sizeof rounded);
    return fabs(part) >= FLT_MIN && fabs(rounded) <= FLT_MAX ? rounded : part;
}

SPT_INLINE spt_number spt_round_number(spt_storage storage, spt_number number) {
    number.re = spt_round_part(storage, number.re);
    number.im = spt_round_part(storage, number.im);
    return number;
}

#endif
