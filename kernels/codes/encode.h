/* Coded values on a GPU: a code for each of a format's slots. They are chosen and written by
 * kernels alone, so that an update never waits.
 *
 *     slots        4  -1  .   0.3  4  0.7      dictionary  fill 4 -1
 *     codes        1   2  0   224  1  225      exceptions  0.3 0.7
 *
 * Every coding reserves 32 codes, the escapes. One gives an exception's rank within its group of 32
 * slots, whose exceptions follow one another. A narrow type's escapes are NaNs. */
#ifndef SPT_KERNELS_CODES_ENCODE_H
#define SPT_KERNELS_CODES_ENCODE_H

#include "kernels/codes/coding.h"

SPT_BEGIN_C

enum {
    SPT_CODE_GROUP = 32,
    SPT_NEAR_CODES = 32,       /* whose values share a line or two of L1 */
    SPT_LEARNING_ROUND = 1024, /* values, each of which may join the dictionary */
    SPT_DICTIONARY_ROOM = SPT_MAX_CODES + SPT_LEARNING_ROUND,
    SPT_DICTIONARY_PLACES = 1 << 14,
    SPT_FIRST_VALUE_CODE = 1 /* which is also the one value of SPT_ONE_VALUE; 0 is fill's */
};

/* Of a code's first 32 bits. */
SPT_INLINE uint32_t spt_first_escape(spt_coding coding, int code_bytes) {
    return coding == SPT_CODES_16
               ? (uint32_t)SPT_MAX_CODES
               : (UINT32_MAX >> (code_bytes < 4 ? 32 - 8 * code_bytes : 0)) - (SPT_CODE_GROUP - 1);
}

typedef struct spt_learned_coding {
    int32_t coding;           /* never SPT_ONE_VALUE, which only the whole can show */
    int32_t far_tests;        /* of SPT_CODING_TESTS, those whose code is not near */
    int32_t has_second_value; /* among the tests, and after encoding among all */
    int32_t exceptions;       /* counted while encoding */
} spt_learned_coding;

/* All of its arrays are on the device. */
typedef struct spt_encoder {
    spt_value_type type;
    int max_code_bytes;
    spt_learned_coding *learned;
    void *dictionary;
    uint32_t *index; /* a hash table of codes, with linear probing; 0 is empty */

    /* Only for encoding. */
    bool masks_fill; /* see SPT_FILL_IS_MASKED; only then can there be one value for all */
    int32_t max_exceptions;
    void *codes;
    int32_t *first_exception; /* of each group that has one */
    void *exceptions;
} spt_encoder;

/* Fills the dictionary and `learned` from a sample of `count` values. The same values always give
 * the same choice. */
spt_status spt_learn_coding_cuda(spt_device *device, const spt_encoder *encoder, const void *values,
                                 int64_t count);

/* Follows that, and leaves the coding in `mode`: SPT_NOT_CODED if the values do not fit. */
spt_status spt_encode_cuda(spt_device *device, const spt_encoder *encoder, const void *values,
                           int64_t count, int32_t *mode);

SPT_END_C

#endif
