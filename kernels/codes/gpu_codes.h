/* Giving a GPU's format coded values. Its kernel reads them through coded.cuh.
 *
 * The functions stand where those of codes.h do on a CPU, and add nothing to an uncoded variant. */
#ifndef SPT_KERNELS_CODES_GPU_CODES_H
#define SPT_KERNELS_CODES_GPU_CODES_H

#include "kernels/axes.h"
#include "kernels/codes/encode.h"
#include "kernels/codes/factors.h"
#include "kernels/common/values.h"

SPT_BEGIN_C

#define SPT_GPU_CODED_AXIS SPT_AXIS("coded", 0, 0, 1)

typedef struct spt_gpu_codes {
    spt_encoder encoder; /* zeroed in an uncoded variant */
    spt_factors factors;
    int slot_bytes; /* that a product reads, with the first values */
} spt_gpu_codes;

/* A gain from which codes pay even in a kernel that waits for L1 more than for memory. */
enum { SPT_CLEAR_GAIN_BYTES = 4 };

/* For offers. */
static inline bool spt_gains_by_codes(const spt_features *f) { return f->values.gain_bytes > 0; }

static inline bool spt_has_factors(const spt_features *f) {
    return f->values.has_row_factors || f->values.has_column_factors;
}

spt_status spt_gpu_codes_analyse(spt_instance *instance, const spt_matrix *matrix, bool masks_fill,
                                 spt_gpu_codes *codes);

/* Follows spt_reserve_values. */
spt_status spt_gpu_codes_reserve(spt_instance *instance, spt_gpu_codes *codes);

static inline spt_status spt_gpu_codes_prepare(const spt_instance *instance,
                                               const spt_gpu_codes *codes) {
    return spt_factors_prepare(instance, &codes->factors);
}

/* NULL in an uncoded variant. */
const spt_gpu_codes *spt_gpu_codes_of(const spt_instance *instance);

spt_status spt_gpu_codes_run(spt_instance *instance, const spt_operands *operands,
                             spt_product_function *multiply);

SPT_END_C

#endif
