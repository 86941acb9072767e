spt_module(kernels
  SOURCES instance.c registry.c sweep.c variant.c common/values.c csr/build.c csr/cpu.c
  CUDA_SOURCES common/steps.cu
  USES spt_core ${CMAKE_DL_LIBS})

# The textbook complex product, as on the GPU, instead of a library call for each entry.
include(CheckCCompilerFlag)
check_c_compiler_flag(-fcx-limited-range SPT_HAVE_LIMITED_RANGE)
if(SPT_HAVE_LIMITED_RANGE)
  target_compile_options(spt_kernels PRIVATE $<$<COMPILE_LANGUAGE:C>:-fcx-limited-range>)
endif()
