# A user's project. -DSOURCES=URL fetches sparsetune; without it, an installed one is found.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGE})

add_compile_options(-Wall -Wextra -Wpedantic -Werror)

if(SOURCES)
  include(FetchContent)
  # The tests choose the folders, so that they share compiled objects through ccache.
  FetchContent_Declare(sparsetune GIT_REPOSITORY "${SOURCES}" GIT_TAG main
                       SOURCE_DIR "${CLONE}" BINARY_DIR "${CLONE}/build"
                       PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
  FetchContent_MakeAvailable(sparsetune)
else()
  find_package(sparsetune 0.1 REQUIRED)
endif()

set_source_files_properties(multiply.c PROPERTIES LANGUAGE ${LANGUAGE})
add_executable(shared multiply.c)
target_link_libraries(shared PRIVATE sparsetune::sparsetune)
if(TARGET sparsetune::sparsetune_static)
  add_executable(static multiply.c)
  target_link_libraries(static PRIVATE sparsetune::sparsetune_static)
endif()
