spt_test(products SOURCES dense.c ../api/fixture.c forms.c halves.c products.c scratch.c values.c
         USES spt_datasets spt_shared m)
spt_test(operator_types SOURCES types.c USES spt_shared)
spt_test(escalation SOURCES escalation.c USES spt_shared)

spt_test(huge SOURCES ../api/fixture.c huge.c USES spt_shared m)
if(SPT_HAVE_CUDA)
  target_sources(test_huge PRIVATE huge_loops.cu)
endif()
