spt_module(conformance
  SOURCES factor.c factor_definition.c guarded.c layouts.c matrix.c numbers.c shapes.c shrink.c
          spmm.c spmm_fixture.c spmv.c spmv_fixture.c sptrsv.c sptrsv_fixture.c square.c suite.c
  CUDA_SOURCES dense_loops.cu
  USES spt_shared m)
