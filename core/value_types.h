/* The value types, and the combinations of them that kernels are compiled for. All that depends on
 * a type follows from these tables, or is a switch without a default, which a new row breaks. */
#ifndef SPT_CORE_VALUE_TYPES_H
#define SPT_CORE_VALUE_TYPES_H

#include <float.h>

#include "core/half.h"

/* A value is `parts` numbers of the C type `part`, whose limits start with `LIMITS`. `REAL` is the
 * type of one part, and `COMPUTE` the type in which vectors of this type are summed. C computes in
 * the standard types, and the half types only store. */
// clang-format off
#define SPT_EACH_STANDARD_TYPE(F)                                                                  \
    /* NAME name  part    parts LIMITS REAL COMPUTE */                                             \
    F(F32,  f32,  float,  1,    FLT,   F32, F32)                                                   \
    F(F64,  f64,  double, 1,    DBL,   F64, F64)                                                   \
    F(C64,  c64,  float,  2,    FLT,   F32, C64)                                                   \
    F(C128, c128, double, 2,    DBL,   F64, C128)
#define SPT_EACH_HALF_TYPE(F)                                                                      \
    F(F16,  f16,  spt_f16,  1,  SPT_F16,  F16,  F32)                                               \
    F(BF16, bf16, spt_bf16, 1,  SPT_BF16, BF16, F32)
#define SPT_EACH_VALUE_TYPE(F) SPT_EACH_STANDARD_TYPE(F) SPT_EACH_HALF_TYPE(F)

/* Lists of combinations. A row has the suffix of a CPU kernel's copy, then the storage, vector and
 * compute types; the list's further arguments follow. */
#define SPT_REAL_TYPES(F, ...)                                                                     \
    F(f32,  F32,  F32,  F32,  __VA_ARGS__)                                                         \
    F(f64,  F64,  F64,  F64,  __VA_ARGS__)
#define SPT_COMPLEX_TYPES(F, ...)                                                                  \
    F(c64,  C64,  C64,  C64,  __VA_ARGS__)                                                         \
    F(c128, C128, C128, C128, __VA_ARGS__)
#define SPT_HALF_TYPES(F, ...)                                                                     \
    F(f16,  F16,  F16,  F32,  __VA_ARGS__)                                                         \
    F(bf16, BF16, BF16, F32,  __VA_ARGS__)
// clang-format on

/* What a kernel compiles unless its descriptor says otherwise. */
#define SPT_STANDARD_TYPES(F, ...) SPT_REAL_TYPES(F, __VA_ARGS__) SPT_COMPLEX_TYPES(F, __VA_ARGS__)
#define SPT_ALL_TYPES(F, ...) SPT_STANDARD_TYPES(F, __VA_ARGS__) SPT_HALF_TYPES(F, __VA_ARGS__)

#endif
