# A kernel's folder needs no line here. *.cu and *_cuda.c are built only with CUDA.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu *_cuda.c)
list(REMOVE_ITEM sources ${cuda_sources})
spt_module(kernels SOURCES ${sources} CUDA_SOURCES ${cuda_sources} USES spt_core ${CMAKE_DL_LIBS})

# The textbook complex product, as on the GPU, instead of a library call for each entry.
include(CheckCCompilerFlag)
check_c_compiler_flag(-fcx-limited-range SPT_HAVE_LIMITED_RANGE)
if(SPT_HAVE_LIMITED_RANGE)
  target_compile_options(spt_kernels PRIVATE $<$<COMPILE_LANGUAGE:C>:-fcx-limited-range>)
endif()

# These have their own vectors. The compiler's only lengthen the build, and slow short rows.
set(unvectorised bcsr/cpu.c csr/cpu.c csr5/cpu.c panels/cpu.c sbcsr/cpu.c sellp/cpu.c slices/cpu.c
                 spgemm/adaptive.c spgemm/symbolic.c triangular/solve.c dense/tall.c)
set(slow_to_instrument ${unvectorised} codes/codes.c common/runs.c dia/cpu.c hdia/cpu.c)
if(SPARSETUNE_FUZZ) # the fuzzers read these kernels' descriptors, and multiply nothing
  set_source_files_properties(${slow_to_instrument} PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
elseif(SPARSETUNE_SANITIZE)
  set_source_files_properties(${slow_to_instrument} PROPERTIES COMPILE_OPTIONS -Og)
elseif(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
  set_source_files_properties(${unvectorised} PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-vectorize")
  set_property(SOURCE bcsr/cpu.c sbcsr/cpu.c APPEND PROPERTY COMPILE_OPTIONS
               $<$<C_COMPILER_ID:GNU>:-fpeel-loops>)
endif()

set_source_files_properties(cusparse/library_cuda.c PROPERTIES
  COMPILE_DEFINITIONS "SPT_CUDA_LIBRARY_DIR=\"${CUDAToolkit_LIBRARY_DIR}\"")
