/* The lossless codings of a matrix's values, and choosing one from a sample of them. A value that a
 * coding cannot give is an exception, which is listed apart. */
#ifndef SPT_KERNELS_CODES_CODING_H
#define SPT_KERNELS_CODES_CODING_H

#include <math.h>

#include "core/value.h"
#include "kernels/codes/dictionary.h"

/* In the order of preference. */
typedef enum spt_coding {
    SPT_NOT_CODED,
    SPT_ONE_VALUE,  /* the dictionary's first, without codes */
    SPT_FEW_VALUES, /* 8-bit codes for a dictionary that fits in AVX-512's registers */
    SPT_CODES_8,
    SPT_AS_BF16, /* each part's upper 16 bits as an f32 */
    SPT_CODES_16,
    SPT_AS_F32,
    SPT_CODINGS
} spt_coding;

/* A larger dictionary than this outgrows L1, and then costs more to read than the values. */
enum { SPT_FEW_CODES = 16, SPT_MAX_CODES = 4096 };

/* 1,024 sampled values with fewer repeats than this are from several times SPT_MAX_CODES. */
enum { SPT_MIN_REPEATS = 32 };

/* A coding suits if, of this many sampled values, it leaves no more than so many exceptions. One
 * costs about as much as ten plain values. */
enum { SPT_CODING_TESTS = 4096, SPT_MAX_TEST_EXCEPTIONS = SPT_CODING_TESTS / 64 };

/* What the true share is most unlikely to exceed: half as many again as were seen, and some more
 * for the luck of the sample and for updates. */
static inline double spt_exception_share(int exceptions) {
    enum { SPARE_EXCEPTIONS = 16 };
    return (1.5 * exceptions + SPARE_EXCEPTIONS) / SPT_CODING_TESTS;
}

static inline int32_t spt_exception_room(double share, int32_t nnz) {
    enum { MIN_EXCEPTIONS = 8 };
    return (int32_t)(share * nnz) + MIN_EXCEPTIONS;
}

/* For each value. */
SPT_INLINE int spt_code_bytes(spt_coding coding, spt_value_type type) {
    switch (coding) {
    case SPT_ONE_VALUE:
        return 0;
    case SPT_FEW_VALUES:
    case SPT_CODES_8:
        return 1;
    case SPT_CODES_16:
        return 2;
    case SPT_AS_BF16:
        return 2 * spt_traits_of(type).parts;
    case SPT_AS_F32:
        return 4 * spt_traits_of(type).parts;
    case SPT_NOT_CODED:
    case SPT_CODINGS:
        break;
    }
    return (int)spt_value_bytes(type);
}

/* How many of the dictionary's values a coding reaches; 0 if it has no dictionary. */
static inline uint32_t spt_code_count(spt_coding coding) {
    return coding == SPT_ONE_VALUE    ? 1
           : coding == SPT_FEW_VALUES ? SPT_FEW_CODES
           : coding == SPT_CODES_8    ? 256
           : coding == SPT_CODES_16   ? SPT_MAX_CODES
                                      : 0;
}

SPT_INLINE uint32_t spt_f32_bits(float number) {
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Whether SPT_AS_F32 or SPT_AS_BF16 holds one part of a value. A subnormal f32 does not count,
 * since a caller may have told the processor to read those as zero. */
SPT_INLINE bool spt_narrows_exactly(spt_coding coding, double part) {
    const float narrow = (float)part;
    return narrow == part && (part == 0 || fabs(part) >= FLT_MIN) &&
           (coding == SPT_AS_F32 || (uint16_t)spt_f32_bits(narrow) == 0);
}

/* What the values without a set bit are, among those to be coded. */
typedef enum spt_fill {
    SPT_FILL_IS_READ,   /* values like any other */
    SPT_FILL_IS_MASKED, /* padding that meets only zeros, so any finite value will do for it */
    SPT_FILL_IS_TO_COME /* the values are the CSR's, and the format will add fill that is read */
} spt_fill;

typedef struct spt_value_list {
    spt_value_type type;
    const void *values; /* on the host */
    int64_t count;      /* at least 1 */
    spt_fill fill;
} spt_value_list;

typedef struct spt_coding_choice {
    spt_coding coding;
    double exception_share;
} spt_coding_choice;

/* A set, with bit c for coding c. */
typedef unsigned spt_codings;

/* The first of `allowed` that leaves few exceptions, or SPT_NOT_CODED. Fills the
 * dictionary anew, with the commoner values first. The same values always give the same choice. */
spt_coding_choice spt_choose_coding(const spt_value_list *list, spt_codings allowed,
                                    spt_dictionary *dictionary);

#endif
