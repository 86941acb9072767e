spt_module(selector
  SOURCES fingerprint.c
  CUDA_SOURCES steps.cu
  USES spt_kernels)
