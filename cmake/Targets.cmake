# How a folder declares its library and its tests.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# spt_module(NAME SOURCES ... [CUDA_SOURCES ...] [USES ...]) makes the static library spt_NAME.
# CUDA_SOURCES, whether .c or .cu, are left out of a build without CUDA.
function(spt_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;CUDA_SOURCES;USES" ${ARGN})
  add_library(spt_${name} STATIC ${ARG_SOURCES})
  if(SPT_HAVE_CUDA)
    target_sources(spt_${name} PRIVATE ${ARG_CUDA_SOURCES})
  endif()
  target_link_libraries(spt_${name} PUBLIC ${ARG_USES})
endfunction()

# For a folder whose code is never timed, to leave room in the bundle.
function(spt_optimise_for_size)
  add_compile_options($<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:C>>:-Os>)
endfunction()

# spt_test(NAME SOURCES ... [USES ...]) makes the cmocka program tests/test_NAME and a test that
# runs it. The program exits with 77 if it skipped everything.
function(spt_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${ARG_USES} ${CMOCKA_LIBRARY})
  target_include_directories(test_${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
  set_target_properties(test_${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT SPARSETUNE_CACHE_MIB=0)
endfunction()
