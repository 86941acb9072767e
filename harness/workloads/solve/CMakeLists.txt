target_sources(spt_harness PRIVATE bicgstab.c cg.c gmres.c outcome.c precondition.c report.c
               settings.c solve.c solver.c system.c)
if(SPT_HAVE_CUDA)
  target_sources(spt_harness PRIVATE steps.cu)
endif()
