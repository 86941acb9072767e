cmake_minimum_required(VERSION 3.22)
project(sparsetune VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Benchmarks and tunes sparse matrix products on GPUs and CPUs")

# Inside another project, as through FetchContent, the default is the library alone.
include(CMakeDependentOption)
option(SPARSETUNE_PROGRAM "Build the program, and not just the library" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(SPARSETUNE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL}
                       SPARSETUNE_PROGRAM OFF)
option(SPARSETUNE_WERROR "Treat compiler warnings as errors" OFF)
option(SPARSETUNE_SANITIZE "Build host code with ASan and UBSan" OFF)
option(SPARSETUNE_FUZZ "Build the libFuzzer targets, as scripts/fuzz does" OFF)
set(SPARSETUNE_CUDA AUTO CACHE STRING "Build the GPU back end: ON, OFF, or AUTO if nvcc is found")

include(cmake/Toolchain.cmake)
include(cmake/Targets.cmake)

if(SPARSETUNE_TESTS)
  enable_testing()
endif()

set(folders core kernels runtime)
if(SPARSETUNE_PROGRAM)
  message(STATUS "Building the program; with -DSPARSETUNE_PROGRAM=OFF, the library alone needs "
                 "only Jansson and OpenMP")
  list(APPEND folders datasets results harness tuner cli)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  list(APPEND folders examples adapters/petsc)
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()

include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()

if(SPARSETUNE_TESTS)
  add_subdirectory(benchmarks)
  add_subdirectory(tests)
endif()
