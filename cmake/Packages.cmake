# What goes to other machines: CPack's .deb and tarball, and the wheel. The .deb names the packages
# that it needs. The other two cannot, so they also have the component `carried`.

set(neediest sparsetune_library)
if(SPARSETUNE_PROGRAM)
  set(neediest sparsetune_cli)
endif()
set(only_on_request EXCLUDE_FROM_ALL)
if(SKBUILD)
  set(only_on_request "")
endif()
install(CODE "
  include([[${CMAKE_CURRENT_LIST_DIR}/Carry.cmake]])
  spt_carry([[${carried}]] [[$<TARGET_FILE:${neediest}>]])"
  COMPONENT carried ${only_on_request})

# The terms of what NOTICE credits, where the system keeps them.
foreach(name libarchive libbenchmark libcsv libfast-float libjansson liblzma libsqlite3
             libsuitesparse libxxhash libzstd)
  install(FILES /usr/share/doc/${name}-dev/copyright DESTINATION ${documents}/licenses
          RENAME ${name} OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ)
find_program(SPT_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(SPT_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PackageOptions.cmake)
set(CPACK_PACKAGE_FILE_NAME sparsetune-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR "the sparsetune authors")
set(CPACK_PACKAGE_CONTACT "the sparsetune authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Finds the fastest way to multiply by a given sparse matrix on a given device,\n\
and has a C library, libsparsetune, that then runs it that way.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libjansson-dev) # to link the static library
if(SPARSETUNE_PROGRAM)
  # dpkg-shlibdeps goes by the functions that are called, and cannot see what the SQL needs.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-0 (>= 3.35)")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/prerm)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "libcurl4, python3 (>= 3.11), python3-jinja2, python3-matplotlib, python3-sklearn")
  if(SPT_MATIO_PACKAGE)
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", ${SPT_MATIO_PACKAGE}")
  endif()
endif()
include(CPack)
