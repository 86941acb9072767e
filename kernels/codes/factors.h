/* Values that are one factor for each column, as in PageRank, or for each row, as in a mean over
 * neighbours. A kernel then sees one value in all slots, the unit, and a pass of its own scales x
 * before the kernel or y after it. Rows and columns are both called lines here. */
#ifndef SPT_KERNELS_CODES_FACTORS_H
#define SPT_KERNELS_CODES_FACTORS_H

#include "kernels/common/pattern.h"
#include "kernels/operations/product.h"

SPT_BEGIN_C

/* What an update finds. It starts zeroed. */
typedef struct spt_factor_check {
    double unit; /* a power of two; 0 if the values do not suit */
    int32_t has_misfit;
    int32_t greatest; /* exponent of a row's factor, plus a bias */
    int32_t least;    /* the same, taken from the bias */
} spt_factor_check;

typedef struct spt_factors {
    int32_t lines; /* 0 if the values have no such factors */
    bool of_rows;
    void *factors;
    void *scaled; /* x after its factors, or y before them */
    spt_factor_check *check;

    /* For finding the factors among a format's slots. */
    int32_t *line_of_slot; /* -1 for fill */
    int32_t *slot_of_line; /* its last slot; -1 for an empty line */
    spt_pattern pattern;   /* while converting */
} spt_factors;

/* Takes the factors that the sample found, if any. Without them the next two do nothing. */
spt_status spt_factors_analyse(spt_instance *instance, const spt_matrix *matrix,
                               const spt_value_features *found, spt_factors *factors);

/* Follows spt_reserve_values. */
spt_status spt_factors_reserve(spt_instance *instance, spt_factors *factors);

/* Follows the filling of the values' map. */
spt_status spt_factors_prepare(const spt_instance *instance, const spt_factors *factors);

/* Takes the factors from instance->values. Writes to the device SPT_ONE_VALUE and the unit as a
 * value, or else SPT_NOT_CODED. */
spt_status spt_factors_update(const spt_instance *instance, const spt_factors *factors,
                              int32_t *coding, void *unit);

/* A product by `multiply`, which must read the unit for every value. On a GPU it may also read
 * plain values, if the last update found no factors. */
spt_status spt_factors_multiply(spt_instance *instance, const spt_operands *operands,
                                const spt_factors *factors, spt_product_function *multiply);

/* Its pass on a GPU. */
spt_status spt_factors_scale_cuda(const spt_instance *instance, const spt_operands *operands,
                                  const spt_factors *factors);

SPT_END_C

#endif
