spt_optimise_for_size()
find_library(JANSSON_LIBRARY jansson REQUIRED)
find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)

file(STRINGS commands.inc commands REGEX "^CLI_COMMAND")
list(TRANSFORM commands REPLACE "^CLI_COMMAND\\(([a-z_]+)\\).*" "\\1.c")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS commands.inc)

add_executable(sparsetune_cli main.c job.c options.c output.c plugins.c python.c sources.c summary.c
               comparison.c comparison_data.c completion.c manual.c solved.c ${commands})
set_target_properties(sparsetune_cli PROPERTIES OUTPUT_NAME sparsetune)
target_include_directories(sparsetune_cli SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(sparsetune_cli PRIVATE spt_tuner spt_harness ${JANSSON_LIBRARY})

# The linker's hash of the program, which runs record, must stand for its shared object too.
add_custom_command(OUTPUT library_hash.c DEPENDS spt_shared VERBATIM
  COMMAND ${CMAKE_COMMAND} -DIN=$<TARGET_FILE:spt_shared> -DOUT=library_hash.c
          -P ${PROJECT_SOURCE_DIR}/cmake/HashOf.cmake)
add_library(spt_library_hash OBJECT library_hash.c)
target_link_libraries(sparsetune_cli PRIVATE spt_library_hash)

add_custom_command(TARGET sparsetune_cli POST_BUILD VERBATIM
  COMMAND sparsetune_cli --man-page > sparsetune.1
  COMMAND sparsetune_cli --bash-completion > sparsetune.bash
  BYPRODUCTS sparsetune.1 sparsetune.bash)

# `report` looks for plots/ beside the program.
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/plots ${PROJECT_BINARY_DIR}/plots SYMBOLIC)
endif()
