// Compiles the tiles' parallel loop for the GPU.
#include "kernels/mma/loops.h"

spt_status spt_mma_check_device(void) {
    cudaFuncAttributes code{};
    SPT_TRY(SPT_CUDA_CALL(cudaFuncGetAttributes(&code, mma_merge_rows_kernel)));
    SPT_CHECK(code.ptxVersion >= 80, SPT_ERROR_DECLINED,
              "it needs a card and a build for compute capability 8.0 or later");
    return SPT_OK;
}
