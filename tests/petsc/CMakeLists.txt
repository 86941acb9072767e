spt_test(petsc_payback SOURCES payback.c ${PROJECT_SOURCE_DIR}/adapters/petsc/payback.c USES m)

# Programs that know nothing of the plug-in, for the tests to load it into.
if(NOT TARGET sparsetune_petsc)
  return()
endif()

function(spt_petsc_program name source)
  add_executable(petsc_${name} ${source})
  target_link_libraries(petsc_${name} PRIVATE spt_petsc)
  set_target_properties(petsc_${name} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

foreach(name changes ptap ptap_times runs solve_times solves)
  spt_petsc_program(${name} ${name}.c)
endforeach()
add_library(petsc_pretence MODULE pretence.c)
target_link_libraries(petsc_pretence PRIVATE spt_petsc)
set_target_properties(petsc_pretence PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# PETSc's tutorials, as its examples have them. Their warnings are not ours.
foreach(tutorial ksp/ksp/ex2 ksp/ksp/ex5 ksp/ksp/ex45 ksp/ksp/ex56 snes/ex19)
  string(REGEX REPLACE "(ex[0-9]+)$" "tutorials/\\1.c" file ${tutorial})
  string(REGEX REPLACE "/(.*/)?" "_" name ${tutorial})
  foreach(folder ${SPT_PETSC_PREFIX}/share/petsc/examples $ENV{PETSC_DIR})
    if(EXISTS ${folder}/src/${file} AND NOT TARGET petsc_${name})
      spt_petsc_program(${name} ${folder}/src/${file})
      target_compile_options(petsc_${name} PRIVATE -w -O0)
    endif()
  endforeach()
endforeach()
