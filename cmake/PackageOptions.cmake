# CPack reads this once for each kind of package.

# The PETSc plug-in serves one build of PETSc, on which no package should depend.
list(TRANSFORM CPACK_INSTALL_CMAKE_PROJECTS REPLACE "^ALL$" Unspecified)
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} sparsetune carried /)
endif()
