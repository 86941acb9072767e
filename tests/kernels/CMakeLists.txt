spt_test(conformance SOURCES test_conformance.c promises.c shapes.c suite.c
         USES spt_kernels spt_datasets)
spt_test(formats SOURCES test_formats.c shapes.c suite.c USES spt_kernels)
