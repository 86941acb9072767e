# libsparsetune_petsc.so, where pkg-config knows a PETSc: under PETSC_DIR and PETSC_ARCH, or else in
# its own path.
option(SPARSETUNE_PETSC "Build the PETSc plug-in if PETSc is found" ON)
if(NOT SPARSETUNE_PETSC OR SPARSETUNE_SANITIZE OR SPARSETUNE_FUZZ)
  return()
endif()
if(DEFINED ENV{PETSC_DIR})
  set(ENV{PKG_CONFIG_PATH} "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}/lib/pkgconfig:$ENV{PKG_CONFIG_PATH}")
endif()
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(SPT_PETSC QUIET PETSc>=3.18)
endif()
# The plug-in reads PETSc's private structs, which a later release may change.
if(NOT SPT_PETSC_FOUND OR SPT_PETSC_VERSION VERSION_GREATER_EQUAL 3.27
   OR SPT_PETSC_LINK_LIBRARIES MATCHES "libpetsc[^/;]*\\.a(;|$)")
  message(STATUS "A shared PETSc from 3.18 to 3.26 was not found: building without its plug-in")
  return()
endif()

# PETSc's flags leave MPI to the wrapper that compiled it, unless it has its stand-in for one rank.
set(mpi "")
find_file(SPT_PETSC_CONF petscconf.h PATHS ${SPT_PETSC_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS ${SPT_PETSC_CONF} has_stand_in REGEX "define PETSC_HAVE_MPIUNI ")
if(NOT has_stand_in)
  pkg_get_variable(wrapper PETSc ccompiler)
  if(wrapper MATCHES "mpi[^/]*$")
    find_program(MPI_C_COMPILER ${wrapper} HINTS ${SPT_PETSC_PREFIX}/bin)
  endif()
  find_package(MPI QUIET COMPONENTS C)
  if(NOT MPI_C_FOUND)
    message(STATUS "PETSc's MPI was not found: building without its plug-in")
    return()
  endif()
  set(mpi MPI::MPI_C)
endif()
message(STATUS "Building the plug-in for PETSc ${SPT_PETSC_VERSION} in ${SPT_PETSC_PREFIX}")

add_library(spt_petsc INTERFACE)
target_include_directories(spt_petsc SYSTEM INTERFACE ${SPT_PETSC_INCLUDE_DIRS})
target_link_libraries(spt_petsc INTERFACE ${SPT_PETSC_LINK_LIBRARIES} ${mpi} m)

find_package(Threads REQUIRED)
add_library(sparsetune_petsc MODULE common.c csr.c factor.c galerkin.c gpu.c inverse.c ksp.c load.c
            mpiaij.c payback.c pc.c product.c ptap.c seqaij.c types.c)
target_link_libraries(sparsetune_petsc PRIVATE sparsetune_library spt_petsc Threads::Threads)
# PetscFinalize closes it, while OpenMP's threads may still be in their runtime.
target_link_options(sparsetune_petsc PRIVATE LINKER:-z,nodelete)
set_target_properties(sparsetune_petsc PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
include(GNUInstallDirs)
install(TARGETS sparsetune_petsc DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT petsc)
