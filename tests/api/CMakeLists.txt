find_package(Threads REQUIRED)

# As a user would: the public header, the shared library, and CUDA's runtime for vectors.
spt_test(library SOURCES abi.c epilogues.c fixture.c hooks.c library.c plans.c refusals.c solvers.c
                         streams.c triangular.c eigenpairs.c
         USES sparsetune_library Threads::Threads m ${runtime})

spt_test(vectors SOURCES fixture.c formulas.c numbers.c vectors.c
         USES sparsetune_library OpenMP::OpenMP_C m ${runtime})

spt_test(variants SOURCES dependent.c fixture.c process.c threads.c variants.c waiting.c zeros.c
         USES spt_shared m)
if(SPT_HAVE_CUDA)
  target_sources(test_variants PRIVATE neighbours.cu)
endif()

spt_test(spgemm SOURCES fixture.c spgemm.c USES sparsetune_library m ${runtime})

spt_test(memory SOURCES fixture.c memory.c USES sparsetune_library m ${runtime})
set_tests_properties(memory PROPERTIES RUN_SERIAL ON)

spt_test(sddmm SOURCES fixture.c sddmm.c USES sparsetune_library m ${runtime})

spt_test(unplanned SOURCES fixture.c unplanned.c USES sparsetune_library m ${runtime})
