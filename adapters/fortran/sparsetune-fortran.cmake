# Gives a project that has enabled Fortran the target sparsetune::fortran. That project compiles the
# module, since a .mod file serves only the compiler that wrote it.
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET sparsetune_fortran)
  add_library(sparsetune_fortran STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/sparsetune.f90)
  add_library(sparsetune::fortran ALIAS sparsetune_fortran)
  set_target_properties(sparsetune_fortran PROPERTIES POSITION_INDEPENDENT_CODE ON
                        Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/sparsetune-modules)
  target_include_directories(sparsetune_fortran
                             INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/sparsetune-modules)
  target_link_libraries(sparsetune_fortran PUBLIC sparsetune::sparsetune)
endif()
