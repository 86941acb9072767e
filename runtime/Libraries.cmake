# What users link: sparsetune::sparsetune, sparsetune::sparsetune_static and sparsetune::headers.
# They have these names in the build as well as installed, so FetchContent and find_package agree.

function(spt_public_target target name)
  add_library(sparsetune::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/adapters/eigen>)
endfunction()

# spt_export(TARGET PATTERN...) hides all other names of a shared object.
function(spt_export target)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${ARGN}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# The public functions are those that the headers mark.
file(GLOB headers ${PROJECT_SOURCE_DIR}/include/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(public "")
foreach(header ${headers})
  file(READ ${header} text)
  string(REGEX MATCHALL "\nSPT_API [^(;]*spt_[a-z0-9_]+\\(" declarations "${text}")
  list(TRANSFORM declarations REPLACE ".*(spt_[a-z0-9_]+)\\($" "\\1")
  list(APPEND public ${declarations})
endforeach()

add_library(sparsetune_headers INTERFACE)
spt_public_target(sparsetune_headers headers)

# The runtime, and what it needs of the kernels and the core.
add_library(sparsetune_library SHARED $<TARGET_OBJECTS:spt_runtime>)
spt_public_target(sparsetune_library sparsetune)
target_link_libraries(sparsetune_library PRIVATE spt_runtime)
spt_export(sparsetune_library ${public})
set_target_properties(sparsetune_library PROPERTIES OUTPUT_NAME sparsetune)
if(NOT SKBUILD) # a wheel cannot hold a link, and would have the library twice
  # Not the project's version: a program linked to any release runs with every later one.
  set_target_properties(sparsetune_library PROPERTIES SOVERSION 0)
endif()

include(${PROJECT_SOURCE_DIR}/adapters/fortran/sparsetune-fortran.cmake)

# The archive's needs are plain flags, not imported targets. They then serve pkg-config too, and a
# project that enables only C, or only C++.
set(needs ${JANSSON_LIBRARY} ${OpenMP_C_LIBRARIES})
set(system -lm -ldl)
if(SPT_HAVE_CUDA)
  get_target_property(runtime CUDA::cudart_static IMPORTED_LOCATION)
  list(APPEND needs ${runtime})
  list(APPEND system -lrt -lstdc++)
endif()
set(flags "")
foreach(file ${needs})
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file STEM stem)
  if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND flags -L${folder})
  endif()
  string(REGEX REPLACE "^lib" "-l" flag ${stem})
  list(APPEND flags ${flag})
endforeach()

set(objects $<TARGET_OBJECTS:spt_runtime> $<TARGET_OBJECTS:spt_kernels> $<TARGET_OBJECTS:spt_core>)
add_library(sparsetune_static STATIC ${objects})
spt_public_target(sparsetune_static sparsetune_static)
target_link_libraries(sparsetune_static INTERFACE ${flags} ${system})
set_target_properties(sparsetune_static PROPERTIES OUTPUT_NAME sparsetune
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT SPARSETUNE_PROGRAM)
  return()
endif()

# What the program and the tests link: the same code, with the inner names of its C files and loops.
# Calls within it are as direct as if those were hidden.
foreach(module spt_core spt_kernels spt_runtime)
  set_target_properties(${module} PROPERTIES C_VISIBILITY_PRESET default)
  target_compile_options(${module} PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition>)
endforeach()
add_library(spt_shared SHARED ${objects})
target_link_libraries(spt_shared PRIVATE spt_runtime
                      INTERFACE OpenMP::OpenMP_C ${JANSSON_LIBRARY} m ${CMAKE_DL_LIBS})
target_include_directories(spt_shared SYSTEM INTERFACE ${JANSSON_INCLUDE_DIR})
if(SPT_HAVE_CUDA)
  include(${PROJECT_SOURCE_DIR}/cmake/SharedRuntime.cmake)
endif()
target_link_options(spt_shared PRIVATE LINKER:-Bsymbolic-functions)
spt_export(spt_shared spt_* __wrap_*)
set_target_properties(spt_shared PROPERTIES OUTPUT_NAME sparsetune-internal)

if(SPARSETUNE_TESTS)
  include(${PROJECT_SOURCE_DIR}/cmake/Forwarding.cmake)
endif()
