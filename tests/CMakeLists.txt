find_library(CMOCKA_LIBRARY cmocka REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)

set(runtime "")
if(SPT_HAVE_CUDA)
  set(runtime CUDA::cudart_static)
endif()

foreach(folder kernels operators selector api datasets results harness tuner regressions)
  add_subdirectory(${folder})
endforeach()

if(SPARSETUNE_FUZZ)
  add_subdirectory(fuzz)
endif()
add_subdirectory(assembly)
add_subdirectory(plugins)
add_subdirectory(new_kernel)
add_subdirectory(petsc)
