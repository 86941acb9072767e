/* What a sample of a matrix's values suggests, on either kind of device, with one wait. */
#ifndef SPT_KERNELS_CODES_SAMPLE_H
#define SPT_KERNELS_CODES_SAMPLE_H

#include "kernels/kernel.h"

enum spt_value_question {
    SPT_ASK_CODING = 1, /* only on a GPU */
    SPT_ASK_FACTORS = 2,
    SPT_ASK_SYMMETRY = 4,
    SPT_ASK_REPEATS = 8,
    SPT_ASK_ALL = 15
};

/* The matrix has entries. What is not asked is left 0. */
spt_status spt_sample_values(spt_workspace *memory, const spt_matrix *matrix, unsigned questions,
                             spt_value_features *found);

/* For `analyse`: declines a matrix that is not square, or in which a sample finds no symmetry,
 * or only zeros. On a GPU, a checksum then takes in every entry. */
spt_status spt_check_symmetric(spt_instance *instance, const spt_matrix *matrix);

/* Likewise one whose diagonals do not repeat their values. */
spt_status spt_check_repeats(spt_instance *instance, const spt_matrix *matrix);

#endif
