/* A product with an epilogue, as spt_spmv_fused defines it. */
#ifndef SPT_RUNTIME_OPERATORS_FUSED_H
#define SPT_RUNTIME_OPERATORS_FUSED_H

#include "runtime/operators/vectors.h"

/* Whether its kernel applies an epilogue in the product's own pass. */
bool spt_operator_fuses(const spt_operator *op);

/* For vectors. Where the kernel does not fuse, the terms follow as vector operations. On a GPU
 * those need `scratch` for a dot product, and for scalars on the device. */
spt_status spt_operator_apply_fused(spt_operator *op, const spt_operands *operands,
                                    const spt_epilogue *epilogue, spt_vector_scratch *scratch);

#endif
