# The bundle's libsparsetune.so. The bundle has the library's code already, in the program's shared
# object, so this one has only the public names. The loader binds each to the function there, which
# it knows by a second name, and a call then costs nothing more.

set(source [[
#define FORWARD(name) \
    void name##_internal(void); \
    static void (*find_##name(void))(void) { return name##_internal; } \
    __attribute__((visibility("default"), ifunc("find_" #name))) void name(void);
]])
set(second_names "")
foreach(name ${public})
  string(APPEND source "FORWARD(${name})\n")
  string(APPEND second_names "${name}_internal = ${name};\n")
endforeach()
file(CONFIGURE OUTPUT forwarding.c CONTENT "${source}")
file(CONFIGURE OUTPUT second_names.ld CONTENT "${second_names}")
target_link_libraries(spt_shared PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/second_names.ld)

add_library(sparsetune_forwarding SHARED ${CMAKE_CURRENT_BINARY_DIR}/forwarding.c)
target_link_libraries(sparsetune_forwarding PRIVATE spt_shared)
spt_export(sparsetune_forwarding ${public})
set_target_properties(sparsetune_forwarding PROPERTIES OUTPUT_NAME sparsetune SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/forwarding)

# The example that has a CUDA runtime of its own does without it in the bundle.
if(SPT_HAVE_CUDA)
  add_executable(bundled_tuned_spmv ${PROJECT_SOURCE_DIR}/examples/tuned_spmv.c)
  target_compile_definitions(bundled_tuned_spmv PRIVATE WITH_CUDA)
  target_link_libraries(bundled_tuned_spmv PRIVATE sparsetune_forwarding spt_shared)
  set_target_properties(bundled_tuned_spmv PROPERTIES OUTPUT_NAME tuned_spmv
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/forwarding/examples)
endif()
