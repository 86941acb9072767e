spt_module(core
  SOURCES async_memory.c backend_cpu.c backoff.c clock.c device.c draft.c file.c guess.c isa.c
          loop_time.c matrix.c primitives.c room.c status.c threads.c value.c workspace.c
  CUDA_SOURCES backend_cuda.c backend_cuda.cu gpu.c loop_time.cu primitives_cuda.cu
  USES OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})

string(REPLACE ";" ", " architectures "${CMAKE_CUDA_ARCHITECTURES}")
target_compile_definitions(spt_core PRIVATE
  "$<$<COMPILE_LANGUAGE:C>:SPT_VERSION=\"${PROJECT_VERSION}\">")
set_source_files_properties(backend_cuda.c PROPERTIES
  COMPILE_DEFINITIONS "SPT_CUDA_ARCHITECTURES=\"${architectures}\"")

# The static runtime finds the driver when first used, so a CUDA build starts without one.
if(SPT_HAVE_CUDA)
  target_link_libraries(spt_core PUBLIC CUDA::cudart_static)
endif()
