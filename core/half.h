/* The half types. Each is a sign bit, an exponent and a fraction, like a float:
 *
 *     f16    1 + 5 + 10 bits
 *     bf16   1 + 8 + 7 bits, a float's upper half
 *
 * They only store. All arithmetic is in float, and narrowing rounds to the nearest, ties to even.
 */
#ifndef SPT_CORE_HALF_H
#define SPT_CORE_HALF_H

#include <string.h>

#include "core/base.h"

typedef struct spt_f16 {
    uint16_t bits;
} spt_f16;

typedef struct spt_bf16 {
    uint16_t bits;
} spt_bf16;

/* As <float.h> has them for the other types. */
#define SPT_F16_MANT_DIG 11
#define SPT_F16_DECIMAL_DIG 5
#define SPT_F16_MIN 0x1p-14
#define SPT_F16_MAX 0x1.ffcp15
#define SPT_BF16_MANT_DIG 8
#define SPT_BF16_DECIMAL_DIG 4
#define SPT_BF16_MIN 0x1p-126
#define SPT_BF16_MAX 0x1.fep127

SPT_INLINE uint32_t spt_float_bits(float number) {
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

SPT_INLINE float spt_bits_float(uint32_t bits) {
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* What a float has more than an f16: bits of the fraction, and the exponent's bias, in its place.
 */
enum { SPT_F16_SHIFT = 13, SPT_F16_BIAS_GAP = (127 - 15) << 23 };

/* On a CPU it has no branch, so that a loop over it is vectorised. */
SPT_INLINE float spt_f16_to_float(uint16_t bits) {
#ifdef __CUDA_ARCH__
    float number;
    asm("cvt.f32.f16 %0, %1;" : "=f"(number) : "h"(bits));
    return number;
#else
    const int32_t size = bits & 0x7fff;
    const uint32_t is_subnormal = size < 0x400 ? ~0U : 0;
    const uint32_t subnormal = spt_float_bits((float)size * 0x1p-24F);
    const uint32_t normal =
        (size << SPT_F16_SHIFT) + (size < 0x7c00 ? SPT_F16_BIAS_GAP : 2 * SPT_F16_BIAS_GAP);
    return spt_bits_float((bits & 0x8000U) << 16 | (subnormal & is_subnormal) |
                          (normal & ~is_subnormal));
#endif
}

/* Drops the last `count` bits, rounding. A carry goes on into the exponent, as it should. */
SPT_INLINE uint32_t spt_round_off(uint32_t bits, int count) {
    return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

SPT_INLINE uint16_t spt_float_to_f16(float number) {
#ifdef __CUDA_ARCH__
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(number));
    return bits;
#else
    const uint32_t sign = spt_float_bits(number) >> 16 & 0x8000;
    const float size = __builtin_fabsf(number);
    if (size < SPT_F16_MIN) { /* 1/2 has the same last place as a subnormal f16 */
        return (uint16_t)(sign | (spt_float_bits(size + 0.5F) - spt_float_bits(0.5F)));
    }
    if (size < 0x1p16F) {
        return (uint16_t)(sign |
                          spt_round_off(spt_float_bits(size) - SPT_F16_BIAS_GAP, SPT_F16_SHIFT));
    }
    return (uint16_t)(sign | (__builtin_isnan(number) ? 0x7e00 : 0x7c00));
#endif
}

SPT_INLINE float spt_bf16_to_float(uint16_t bits) { return spt_bits_float((uint32_t)bits << 16); }

SPT_INLINE uint16_t spt_float_to_bf16(float number) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    uint16_t bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(number));
    return bits;
#else
    const uint32_t bits = spt_float_bits(number);
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (uint16_t)(is_nan ? 0x7fc0 : spt_round_off(bits, 16));
#endif
}

/* The same for either type. */
SPT_INLINE float spt_half_to_float(spt_value_type type, uint16_t bits) {
    return type == SPT_F16 ? spt_f16_to_float(bits) : spt_bf16_to_float(bits);
}

SPT_INLINE uint16_t spt_float_to_half(spt_value_type type, float number) {
    return type == SPT_F16 ? spt_float_to_f16(number) : spt_float_to_bf16(number);
}

#endif
