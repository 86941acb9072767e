/* An epilogue on a GPU. A kernel with SPT_KERNEL_FUSES writes y through epilogue.cuh, which applies
 * the terms to each row's sum. For any other, the sums are stored, and a second pass does that. */
#ifndef SPT_KERNELS_COMMON_GPU_EPILOGUE_H
#define SPT_KERNELS_COMMON_GPU_EPILOGUE_H

#include "kernels/operations/product.h"
#include "kernels/vector/vector.h"

SPT_BEGIN_C

/* Each warp's share of a dot product. A warp that has no row leaves its place at 0. */
typedef struct spt_warp_dots {
    void *values;
    int64_t count;
} spt_warp_dots;

/* A kernel with more warps than this has long rows, beside which a pass for the dot product costs
 * little. */
SPT_INLINE int64_t spt_warp_dots_room(int64_t rows) { return rows / 16 + 1; }

typedef struct spt_gpu_epilogue {
    const void *alpha; /* NULL means 1 */
    const void *beta;  /* NULL means 0 */
    bool device_scalars;
    void *y;
    spt_epilogue terms; /* without its `dot` */
    /* Given as the room for them. A product leaves those that it wrote, which may be none. */
    spt_warp_dots dots;
} spt_gpu_epilogue;

/* The second pass. `sums` may be y. If there is a w, it needs `dot`, on the device. */
spt_status spt_apply_epilogue_cuda(spt_device *device, spt_vectors shape,
                                   const spt_gpu_epilogue *epilogue, const void *sums, void *dot,
                                   spt_vector_scratch *scratch);

/* *dot = their sum, on the device. */
spt_status spt_add_warp_dots_cuda(spt_device *device, spt_value_type type, spt_warp_dots dots,
                                  void *dot, spt_vector_scratch *scratch);

SPT_END_C

#endif
