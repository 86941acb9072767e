target_sources(spt_harness PRIVATE baseline.c loader.c spgemm.c triangular.c)

# The module is made where MKL is found: under MKLROOT, in CMAKE_PREFIX_PATH, or in the active conda
# or Python environment. Static libraries come first, since the module can then travel alone.
option(SPARSETUNE_MKL "Build the MKL baseline if MKL is found" ON)
if(NOT SPARSETUNE_MKL OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  return()
endif()
set(roots ${MKLROOT} $ENV{MKLROOT} $ENV{CONDA_PREFIX} $ENV{VIRTUAL_ENV})
find_path(MKL_INCLUDE_DIR mkl_spblas.h HINTS ${roots} PATH_SUFFIXES include include/mkl mkl)
set(libraries)
# Its threads are those of GNU's runtime, like ours. LLVM's runtime answers to the same names.
foreach(part intel_lp64 gnu_thread core)
  find_library(MKL_${part}_LIBRARY NAMES libmkl_${part}.a mkl_${part} libmkl_${part}.so.3
               libmkl_${part}.so.2 HINTS ${roots} PATH_SUFFIXES lib lib/intel64)
  list(APPEND libraries ${MKL_${part}_LIBRARY})
endforeach()
if(NOT MKL_INCLUDE_DIR OR libraries MATCHES "NOTFOUND")
  message(STATUS "MKL was not found: on a CPU, speed-ups will be over plain CSR")
  return()
endif()

add_library(sparsetune_mkl MODULE module.c)
target_include_directories(sparsetune_mkl SYSTEM PRIVATE ${MKL_INCLUDE_DIR})
target_link_libraries(sparsetune_mkl PRIVATE -Wl,--no-as-needed,--start-group ${libraries}
                      -Wl,--end-group OpenMP::OpenMP_C Threads::Threads m ${CMAKE_DL_LIBS})
target_link_options(sparsetune_mkl PRIVATE LINKER:--exclude-libs,ALL,--gc-sections,--strip-all)
set_target_properties(sparsetune_mkl PROPERTIES PREFIX "" INSTALL_RPATH_USE_LINK_PATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/baselines)
install(TARGETS sparsetune_mkl DESTINATION lib/sparsetune)
