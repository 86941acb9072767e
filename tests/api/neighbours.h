/* A program's own kernels around a call: on either side, by programmatic dependent launch, or
 * beside it. */
#ifndef SPT_TESTS_API_NEIGHBOURS_H
#define SPT_TESTS_API_NEIGHBOURS_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Releases the next kernel at once, and sets *to = value a good while later. */
cudaError_t launch_slow_writer(int *to, int value, cudaStream_t stream);

/* A dependent launch. It copies before it waits, as it may if the kernel ahead did not write. */
cudaError_t launch_early_reader(int *to, const int *from, cudaStream_t stream);

/* Many more blocks than a card holds. Each takes half of a multiprocessor's threads for a while. */
cudaError_t launch_crowd(cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
