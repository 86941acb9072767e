/* Values of a type that is known only at run time. */
#ifndef SPT_CORE_VALUE_H
#define SPT_CORE_VALUE_H

#include "core/status.h"
#include "core/value_types.h"

/* A switch that misses a type is an error, whatever the build's flags. */
#pragma GCC diagnostic error "-Wswitch"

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
    uint16_t half;
} __attribute__((aligned(16))) spt_scalar;

/* The types count from 1 to this. */
#define SPT_COUNT_TYPE(...) +1 // NOLINT(bugprone-macro-parentheses): a term of the sum below
enum { SPT_VALUE_TYPES = 0 SPT_EACH_VALUE_TYPE(SPT_COUNT_TYPE) };

typedef struct spt_type_traits {
    int parts;
    int part_bytes;
    int digits;         /* of a part's significand, the leading one included */
    int decimal_digits; /* that tell any two parts apart */
    double smallest;    /* normal number */
    double largest;
    spt_value_type real;
    spt_value_type compute;
} spt_type_traits;

#define SPT_TRAITS_CASE(NAME, name, part, parts, LIMITS, REAL, COMPUTE)                            \
    case SPT_##NAME: {                                                                             \
        const spt_type_traits traits = {                                                           \
            parts,        (int)sizeof(part), LIMITS##_MANT_DIG, LIMITS##_DECIMAL_DIG,              \
            LIMITS##_MIN, LIMITS##_MAX,      SPT_##REAL,        SPT_##COMPUTE};                    \
        return traits;                                                                             \
    }

/* What is no type, as in a zeroed matrix, counts as one byte. */
SPT_INLINE spt_type_traits spt_traits_of(spt_value_type type) {
    switch (type) { SPT_EACH_VALUE_TYPE(SPT_TRAITS_CASE) }
    const spt_type_traits none = {1, 1, 1, 0, 0, 0, type, type};
    return none;
}

/* These two are comparisons, which a GPU makes once for a whole batch of loads; a switch would
 * branch at each. */
#define SPT_OR_COMPLEX(NAME, name, part, parts, ...) || ((parts) == 2 && type == SPT_##NAME)
#define SPT_OR_REAL(NAME, name, part, parts, LIMITS, REAL, ...)                                    \
    || (real == SPT_##REAL && type == SPT_##NAME)
SPT_INLINE bool spt_is_complex(spt_value_type type) {
    return false SPT_EACH_VALUE_TYPE(SPT_OR_COMPLEX);
}
SPT_INLINE bool spt_has_real_type(spt_value_type type, spt_value_type real) {
    return false SPT_EACH_VALUE_TYPE(SPT_OR_REAL);
}

#define SPT_OR_IS(NAME, ...) || type == SPT_##NAME
SPT_INLINE bool spt_is_half(spt_value_type type) { return false SPT_EACH_HALF_TYPE(SPT_OR_IS); }

SPT_INLINE int64_t spt_value_bytes(spt_value_type type) {
    return (int64_t)spt_traits_of(type).parts * spt_traits_of(type).part_bytes;
}

/* That of alpha and beta, for vectors of this type. */
SPT_INLINE spt_value_type spt_scalar_type(spt_value_type type) {
    return spt_is_half(type) ? SPT_F32 : type;
}

SPT_INLINE int64_t spt_scalar_bytes(spt_value_type type) {
    return spt_value_bytes(spt_scalar_type(type));
}

/* The most that one rounding changes a value, relative to it. */
SPT_INLINE double spt_unit_roundoff(spt_value_type type) {
    return 1 / (double)((uint64_t)1 << spt_traits_of(type).digits);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `part` is a type
#define SPT_GET_IF(NAME, name, part, parts, ...)                                                   \
    if (parts == 1 && spt_has_real_type(type, SPT_##NAME)) {                                       \
        number.re = ((const part *)values)[at];                                                    \
        number.im = pair ? ((const part *)values)[at + 1] : 0;                                     \
    } else
#define SPT_SET_IF(NAME, name, part, parts, ...)                                                   \
    if (parts == 1 && spt_has_real_type(type, SPT_##NAME)) {                                       \
        ((part *)values)[at] = (part)number.re;                                                    \
        if (pair) {                                                                                \
            ((part *)values)[at + 1] = (part)number.im;                                            \
        }                                                                                          \
    } else
#define SPT_COPY_REAL_IF(NAME, name, part, parts, ...)                                             \
    if (parts == 1 && type == SPT_##NAME) {                                                        \
        ((part *)to)[slot] = ((const part *)from)[e];                                              \
    } else
// NOLINTEND(bugprone-macro-parentheses)

/* A file that never meets a half type may define this as 0 before its first #include. That keeps
 * their branch out of its loops, where on a GPU it would part a batch of loads. */
#ifndef SPT_MEETS_HALVES
#define SPT_MEETS_HALVES 1
#endif

/* On a CPU, out of the other types' way. */
#ifdef __CUDACC__
#define SPT_FOR_HALVES SPT_INLINE
#else
#define SPT_FOR_HALVES static __attribute__((cold, noinline, unused))
#endif

SPT_FOR_HALVES double spt_half_get(spt_value_type type, const void *values, int64_t i) {
    return spt_half_to_float(type, ((const uint16_t *)values)[i]);
}

SPT_FOR_HALVES void spt_half_set(spt_value_type type, void *values, int64_t i, double number) {
    ((uint16_t *)values)[i] = spt_float_to_half(type, (float)number);
}

// NOLINTBEGIN(bugprone-branch-clone): a complex row repeats its real type's branch, never taken
/* values[i] */
SPT_INLINE spt_number spt_value_get(spt_value_type type, const void *values, int64_t i) {
    const bool pair = spt_is_complex(type);
    const int64_t at = pair ? 2 * i : i;
    spt_number number = {0, 0};
    if (SPT_MEETS_HALVES && spt_is_half(type)) {
        number.re = spt_half_get(type, values, i);
        return number;
    }
    SPT_EACH_STANDARD_TYPE(SPT_GET_IF) { __builtin_unreachable(); }
    return number;
}

/* values[i] = number, rounded to the type; a real type drops the imaginary part. */
SPT_INLINE void spt_value_set(spt_value_type type, void *values, int64_t i, spt_number number) {
    const bool pair = spt_is_complex(type);
    const int64_t at = pair ? 2 * i : i;
    if (SPT_MEETS_HALVES && spt_is_half(type)) {
        spt_half_set(type, values, i, number.re);
        return;
    }
    SPT_EACH_STANDARD_TYPE(SPT_SET_IF) { __builtin_unreachable(); }
}

/* to[slot] = from[e] */
SPT_INLINE void spt_value_copy(spt_value_type type, void *to, int64_t slot, const void *from,
                               int64_t e) {
    SPT_EACH_STANDARD_TYPE(SPT_COPY_REAL_IF) {
        spt_value_set(type, to, slot, spt_value_get(type, from, e));
    }
}
// NOLINTEND(bugprone-branch-clone)

/* Such as "f32"; NULL for what is no type. */
const char *spt_value_type_name(spt_value_type type);

spt_status spt_value_type_parse(const char *name, spt_value_type *type);

/* For a `value_type` that a caller gave. */
spt_status spt_value_type_check(spt_value_type type);

/* Declines a half type. `what` is the subject of the message, such as "a solver". */
spt_status spt_refuse_halves(const char *what, spt_value_type type);

/* These three are for the alpha and beta of vectors of the given type: see spt_scalar_type. */
SPT_INLINE spt_number spt_scalar_get(spt_value_type type, const void *scalar) {
    return spt_value_get(spt_scalar_type(type), scalar, 0);
}

/* re + im i */
spt_scalar spt_scalar_of(spt_value_type type, double re, double im);

/* Whether *scalar is exactly the real number `re`. */
bool spt_scalar_is(spt_value_type type, const void *scalar, double re);

/* The types of one computation. */
typedef struct spt_types {
    spt_value_type storage; /* of the matrix's values */
    spt_value_type vector;  /* of x and y, and but for a half type of the scalars */
    spt_value_type compute; /* of products and partial sums */
} spt_types;

/* What a precision means when nothing else is said. */
SPT_INLINE spt_types spt_types_of(spt_value_type precision) {
    const spt_types types = {precision, precision, spt_traits_of(precision).compute};
    return types;
}

SPT_INLINE bool spt_types_are(spt_types types, spt_value_type storage, spt_value_type vector,
                              spt_value_type compute) {
    return types.storage == storage && types.vector == vector && types.compute == compute;
}

/* One of value_types.h's lists of combinations, as an array that ends in zeros. */
#define SPT_TYPES_ITEM(name, S, V, C, ...) {SPT_##S, SPT_##V, SPT_##C},
#define SPT_TYPE_LIST(LIST) ((const spt_types[]){LIST(SPT_TYPES_ITEM, ){0}})

SPT_END_C

#endif
