spt_test(registering SOURCES registering.c USES spt_shared)
spt_test(solving SOURCES solving.c solve_cpu.c USES spt_shared)
spt_test(factorising SOURCES factorising.c factor_cpu.c USES spt_shared m)

function(spt_test_plugin name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

spt_test_plugin(cpu_plugin ${PROJECT_SOURCE_DIR}/examples/plugin/cpu_plugin.c OpenMP::OpenMP_C)
spt_test_plugin(planted_cpu planted_cpu.c)
spt_test_plugin(solve_cpu solve_cpu.c)
spt_test_plugin(factor_cpu factor_cpu.c m)
if(SPT_HAVE_CUDA)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared) # a static one would take 0.2 MB of the bundle
  spt_test_plugin(cuda_plugin ${PROJECT_SOURCE_DIR}/examples/plugin/cuda_plugin.cu)
  spt_test_plugin(planted_cuda planted_cuda.cu)
  spt_test_plugin(triangular_cuda triangular_cuda.cu)
endif()
