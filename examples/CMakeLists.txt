add_executable(example_tuned_spmv tuned_spmv.c)
target_link_libraries(example_tuned_spmv PRIVATE sparsetune_library)
set_target_properties(example_tuned_spmv PROPERTIES
                      OUTPUT_NAME tuned_spmv RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(SPT_HAVE_CUDA)
  target_compile_definitions(example_tuned_spmv PRIVATE WITH_CUDA)
  target_link_libraries(example_tuned_spmv PRIVATE CUDA::cudart_static)
endif()
