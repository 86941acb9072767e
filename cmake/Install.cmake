# What `cmake --install` puts under a prefix. The result can be moved as a whole.

if(SKBUILD)
  set(CMAKE_INSTALL_LIBDIR lib) # where the Python package looks
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(staged ${PROJECT_BINARY_DIR}/package)
set(documents ${CMAKE_INSTALL_DATADIR}/doc/sparsetune)
set(carried ${CMAKE_INSTALL_LIBDIR}/sparsetune)
set(fortran ${CMAKE_INSTALL_DATADIR}/sparsetune/fortran)

# Sets `variable` to the way from one installed folder to another.
function(spt_way_between variable from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH way ${from} ${to})
  set(${variable} ${way} PARENT_SCOPE)
endfunction()

# An installed binary finds the shared objects that travel with it, and then those outside the
# system's folders that it was linked to, such as conda's.
function(spt_search_carried target folder)
  spt_way_between(way ${folder} ${carried})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${way}")
endfunction()

function(spt_install_pkg_config name libs libs_private)
  set(folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  spt_way_between(includedir ${folder} ${CMAKE_INSTALL_INCLUDEDIR})
  spt_way_between(to_fortran ${folder} ${fortran})
  configure_file(cmake/sparsetune.pc.in ${staged}/${name}.pc @ONLY)
  install(FILES ${staged}/${name}.pc DESTINATION ${folder})
endfunction()

# The library

set(libraries sparsetune_library sparsetune_headers)
get_target_property(needs sparsetune_static INTERFACE_LINK_LIBRARIES)
list(JOIN needs " " needs)
spt_install_pkg_config(sparsetune -lsparsetune "${needs}")
if(NOT SKBUILD)
  list(APPEND libraries sparsetune_static)
  # Given -lsparsetune, a linker takes the shared library.
  spt_install_pkg_config(sparsetune-static "-l:libsparsetune.a ${needs}" "")
endif()
spt_search_carried(sparsetune_library ${CMAKE_INSTALL_LIBDIR})
install(TARGETS ${libraries} EXPORT sparsetune INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES adapters/eigen/sparsetune_eigen.hpp TYPE INCLUDE)
install(DIRECTORY adapters/fortran/ DESTINATION ${fortran})
install(FILES LICENSE NOTICE DESTINATION ${documents})

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/sparsetune)
install(EXPORT sparsetune NAMESPACE sparsetune:: FILE sparsetune-targets.cmake
        DESTINATION ${package})
spt_way_between(to_fortran ${package} ${fortran})
configure_file(cmake/sparsetune-config.cmake.in ${staged}/sparsetune-config.cmake @ONLY)
write_basic_package_version_file(${staged}/sparsetune-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${staged}/sparsetune-config.cmake ${staged}/sparsetune-config-version.cmake
        DESTINATION ${package})

if(NOT SPARSETUNE_PROGRAM)
  return()
endif()

# The program

spt_search_carried(sparsetune_cli ${CMAKE_INSTALL_BINDIR})
# The older kind of search path also serves what the carried objects need themselves.
target_link_options(sparsetune_cli PRIVATE $<HOST_LINK:LINKER:--disable-new-dtags>)
install(TARGETS sparsetune_cli)
spt_search_carried(spt_shared ${carried})
install(TARGETS spt_shared DESTINATION ${carried})

set(data ${CMAKE_INSTALL_DATADIR}/sparsetune)
install(DIRECTORY plots DESTINATION ${data} PATTERN __pycache__ EXCLUDE)
install(DIRECTORY tuner/training DESTINATION ${data}/tuner PATTERN __pycache__ EXCLUDE)
install(DIRECTORY examples/plugin DESTINATION ${data}/examples PATTERN build EXCLUDE)
spt_way_between(way ${CMAKE_INSTALL_BINDIR} ${data})
set_source_files_properties(cli/python.c TARGET_DIRECTORY sparsetune_cli PROPERTIES
  COMPILE_DEFINITIONS "SPT_INSTALLED_DATA=\"${way}\"")

# man and bash look under the Python environment's own prefix, not in a package's folder.
if(SKBUILD)
  set(CMAKE_INSTALL_DATADIR ${SKBUILD_DATA_DIR}/share)
  set(CMAKE_INSTALL_MANDIR ${SKBUILD_DATA_DIR}/share/man)
endif()
install(FILES ${PROJECT_BINARY_DIR}/cli/sparsetune.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/cli/sparsetune.bash RENAME sparsetune
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
