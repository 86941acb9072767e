// Launching a kernel on a device's stream.
#ifndef SPT_CORE_LAUNCH_CUH
#define SPT_CORE_LAUNCH_CUH

#include <cuda_runtime.h>

#include "core/cuda.h"

namespace spt {

struct Grid {
    int64_t blocks;
    int threads;
    size_t shared_bytes = 0;
    // The kernel may start before the one ahead of it ends, and must then call
    // await_operands() before it touches x or y.
    bool overlap = false;
};

// One thread for each of `count` things.
inline Grid grid_for(int64_t count, int threads) { return {spt_ceil_div(count, threads), threads}; }

template <class... Parameters, class... Arguments>
spt_status launch(const spt_device *device, void (*kernel)(Parameters...), Grid grid,
                  Arguments... arguments) {
    if (grid.blocks == 0) {
        return SPT_OK;
    }
    cudaLaunchAttribute overlap{};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
    config.blockDim = dim3(static_cast<unsigned>(grid.threads));
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = static_cast<cudaStream_t>(device->stream);
    config.attrs = &overlap;
    config.numAttrs = grid.overlap && device->can_overlap ? 1 : 0;
    return spt_cuda_status(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

// Lets a kernel without static shared memory have all that a block can.
template <class Kernel>
spt_status allow_all_shared_memory(const spt_device *device, Kernel kernel) {
    return SPT_CUDA_CALL(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              static_cast<int>(device->shared_bytes)));
}

__device__ inline int64_t thread_index() {
    return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

} // namespace spt

#endif
