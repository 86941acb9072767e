// Compiles the tiles' parallel loop for the GPU.
#include "kernels/mma/loops.h"

spt_status spt_mma_check_device(void) {
    cudaFuncAttributes code{};
    SPT_TRY(SPT_CUDA_CALL(cudaFuncGetAttributes(&code, mma_merge_rows_kernel)));
    SPT_CHECK(code.ptxVersion >= 80, SPT_ERROR_DECLINED,
              "this card or build lacks the tensor cores of compute capability 8.0");
    return SPT_OK;
}
