find_package(Threads REQUIRED)

set(runtime "")
if(SPT_HAVE_CUDA)
  set(runtime CUDA::cudart_static)
endif()

# As a user would: the public header, the shared library, and CUDA's runtime for vectors.
spt_test(library SOURCES fixture.c library.c plans.c refusals.c streams.c
         USES sparsetune_library Threads::Threads m ${runtime})

spt_test(selector SOURCES choosing.c fixture.c patterns.c profiles.c selector.c
         USES spt_selector m ${runtime})
