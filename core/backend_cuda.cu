// The CUDA back end's own device code.
#include "core/launch.cuh"

namespace {

// The buffer holds zeros, so nothing is written; the compiler cannot know that.
__global__ void read_through(int4 *buffer, int64_t count) {
    const int64_t i = spt::thread_index();
    if (i < count) {
        const int4 words = buffer[i];
        if ((words.x | words.y | words.z | words.w) != 0) {
            buffer[i] = int4{};
        }
    }
}

} // namespace

cudaError_t spt_cuda_probe(int *architecture) {
    cudaFuncAttributes attributes{};
    const cudaError_t error = cudaFuncGetAttributes(&attributes, read_through);
    *architecture = attributes.ptxVersion;
    return error;
}

spt_status spt_cuda_read_through(spt_device *device, void *buffer, int64_t bytes) {
    const int64_t count = bytes / static_cast<int64_t>(sizeof(int4));
    return spt::launch(device, read_through, spt::grid_for(count, 512), static_cast<int4 *>(buffer),
                       count);
}
