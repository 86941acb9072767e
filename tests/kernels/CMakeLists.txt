spt_test(conformance SOURCES test_conformance.c suite.c
         USES spt_conformance spt_datasets)
spt_test(formats SOURCES test_formats.c suite.c USES spt_conformance)
spt_test(spmm_suite SOURCES test_spmm_suite.c suite.c USES spt_conformance)
spt_test(sptrsv_suite SOURCES test_sptrsv_suite.c suite.c USES spt_conformance m)
spt_test(factor_suite SOURCES test_factor_suite.c suite.c USES spt_conformance m)
spt_test(triangular SOURCES test_triangular.c suite.c USES spt_conformance)
spt_test(operation SOURCES test_operation.c suite.c USES spt_conformance)
spt_test(cpu SOURCES test_cpu.c suite.c USES spt_conformance)
spt_test(compression SOURCES test_compression.c suite.c USES spt_conformance m)
if(SPT_HAVE_CUDA)
  spt_test(cusparse SOURCES test_cusparse.c cusparse_mock.c cusparse_recent.c suite.c
           USES spt_conformance)
endif()
