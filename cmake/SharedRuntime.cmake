# Whatever links spt_shared calls the CUDA runtime that is in there, since each copy takes 0.7 MB.
# The runtime's names are hidden, so the shared object exports each as __wrap_NAME, and --wrap sends
# its users' calls to that.

get_target_property(archive CUDA::cudart_static IMPORTED_LOCATION)
execute_process(COMMAND ${CMAKE_NM} --extern-only --defined-only ${archive}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" functions "${symbols}")
list(TRANSFORM functions REPLACE "^ T " "")

# A linker's alias would be as hidden as the name, so the loader is told the address.
set(source [[
#define EXPORT(name) \
    __attribute__((visibility("hidden"))) void name(void); \
    static void (*find_##name(void))(void) { return name; } \
    __attribute__((visibility("default"), ifunc("find_" #name))) void __wrap_##name(void);
]])
set(wraps "")
foreach(name ${functions})
  string(APPEND source "EXPORT(${name})\n")
  string(APPEND wraps "--wrap=${name}\n")
endforeach()
file(CONFIGURE OUTPUT cuda_exports.c CONTENT "${source}")
file(CONFIGURE OUTPUT cuda_wraps.txt CONTENT "${wraps}")
target_sources(spt_shared PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/cuda_exports.c)
target_link_libraries(spt_shared INTERFACE CUDA::toolkit)
target_link_options(spt_shared INTERFACE
                    $<HOST_LINK:LINKER:@${CMAKE_CURRENT_BINARY_DIR}/cuda_wraps.txt>)
