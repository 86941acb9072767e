spt_test(harness SOURCES benchmark.c contention.c harness.c loading.c monitor.c planted.c
                         products.c vectors.c verifying.c
         USES spt_harness)
set_target_properties(test_harness PROPERTIES ENABLE_EXPORTS ON) # it stands in for NVML

spt_test(sddmm_workload SOURCES sddmm.c USES spt_harness)

spt_test(triangular_workloads SOURCES triangular.c USES spt_harness)
spt_test(spgemm_workload SOURCES spgemm.c USES spt_harness)

# A program of its own, since one that forks workers must not use CUDA or OpenMP itself.
spt_test(workers SOURCES planted.c workers.c USES spt_harness)
