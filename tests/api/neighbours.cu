#include <cuda_runtime.h>

#include "tests/api/neighbours.h"

namespace {

// Long enough for the host to launch the kernels that follow.
constexpr long long WRITER_CYCLES = 1000000;

__global__ void write_slowly(int *to, int value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    const long long start = clock64();
    while (clock64() - start < WRITER_CYCLES) {
    }
    *static_cast<volatile int *>(to) = value;
}

__global__ void read_early(int *to, const int *from) {
    *to = *static_cast<const volatile int *>(from);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

__global__ void __launch_bounds__(1024) linger() {
    const long long start = clock64();
    while (clock64() - start < WRITER_CYCLES / (1 + blockIdx.x % 7)) {
    }
}

cudaLaunchConfig_t one_thread_on(cudaStream_t stream) {
    cudaLaunchConfig_t config{};
    config.gridDim = config.blockDim = dim3(1);
    config.stream = stream;
    return config;
}

} // namespace

cudaError_t launch_slow_writer(int *to, int value, cudaStream_t stream) {
    const cudaLaunchConfig_t config = one_thread_on(stream);
    return cudaLaunchKernelEx(&config, write_slowly, to, value);
}

cudaError_t launch_early_reader(int *to, const int *from, cudaStream_t stream) {
    cudaLaunchAttribute dependent{};
    dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    dependent.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = one_thread_on(stream);
    config.attrs = &dependent;
    config.numAttrs = 1;
    return cudaLaunchKernelEx(&config, read_early, to, from);
}

cudaError_t launch_crowd(cudaStream_t stream) {
    cudaLaunchConfig_t config = one_thread_on(stream);
    config.gridDim = dim3(20000);
    config.blockDim = dim3(1024);
    return cudaLaunchKernelEx(&config, linger);
}
