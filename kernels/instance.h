/* Making a variant ready for a problem. The operation's header says how to run it. */
#ifndef SPT_KERNELS_INSTANCE_H
#define SPT_KERNELS_INSTANCE_H

#include "kernels/kernel.h"

SPT_BEGIN_C

typedef struct spt_footprint {
    int64_t bytes;      /* kept */
    int64_t peak_bytes; /* most held at once while converting, those included */
} spt_footprint;

/* The most that converting this matrix may hold at once: three times the CSR's size, plus 1 MiB
 * so that padding does not rule out tiny matrices. A variant that needs more declines. */
int64_t spt_conversion_limit(const spt_matrix *matrix);

bool spt_kernel_has_types(const spt_kernel *kernel, spt_types types);

/* Declines with the reason, or gives an instance that has its footprint but none of its format.
 * The caller destroys it, after a failure too. */
spt_status spt_instance_analyse(spt_instance **instance, const spt_variant *variant,
                                const spt_problem *problem);

/* Follows that, with the problem's matrix. Ordered on the stream. Once it has run, the instance
 * needs none of the matrix's arrays but a pattern that it was lent. A variant that rests on the
 * values may still decline here. */
spt_status spt_instance_convert(spt_instance *instance, const spt_matrix *matrix);

/* Both, and waits. After a failure there is no instance. */
spt_status spt_instance_create(spt_instance **instance, const spt_variant *variant,
                               const spt_problem *problem);

spt_footprint spt_instance_footprint(const spt_instance *instance);

/* New values in the order of the problem's matrix, on the device, or NULL if the caller has itself
 * written them to instance->values. Ordered on the stream, and written in place. */
spt_status spt_instance_update_values(spt_instance *instance, const void *values);

/* Whether products now take the path of instance->compression. Waits for a GPU. */
spt_status spt_instance_is_compressed(const spt_instance *instance, bool *is_compressed);

/* NULL is allowed. */
void spt_instance_destroy(spt_instance *instance);

SPT_END_C

#endif
