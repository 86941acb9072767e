/* A product with an epilogue, as spt_spmv_fused defines it. */
#ifndef SPT_RUNTIME_OPERATORS_FUSED_H
#define SPT_RUNTIME_OPERATORS_FUSED_H

#include "kernels/common/gpu_epilogue.h"
#include "runtime/operators/vectors.h"

/* Whether its kernel applies an epilogue in the product's own pass. */
bool spt_operator_fuses(const spt_operator *op);

/* For vectors. A GPU needs `scratch` for a dot product, and for scalars on the device unless the
 * kernel fuses. */
spt_status spt_operator_apply_fused(spt_operator *op, const spt_operands *operands,
                                    const spt_epilogue *epilogue, spt_vector_scratch *scratch);

/* For a GPU's kernel that fuses. It leaves the dot product in `dots`, for the caller to add up; if
 * it leaves none there, the caller must compute it from y. */
spt_status spt_run_fusing_kernel(const spt_operator *op, const spt_operands *operands,
                                 const spt_epilogue *epilogue, spt_warp_dots *dots);

#endif
