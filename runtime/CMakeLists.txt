find_library(JANSSON_LIBRARY jansson REQUIRED)
find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)

set(models ${PROJECT_SOURCE_DIR}/results/published/models.json)
set(embed ${CMAKE_CURRENT_SOURCE_DIR}/selector/builtin.cmake)
add_custom_command(OUTPUT builtin_models.c DEPENDS ${models} ${embed} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DIN=${models} -DOUT=builtin_models.c -P ${embed})

spt_module(runtime
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/builtin_models.c
    operators/callback.c operators/columns.c operators/converted.c operators/create.c
    operators/csr_copy.c operators/epilogue.c operators/fused.c operators/operator.c
    operators/paired.c operators/permuted.c operators/split.c operators/transpose.c
    operators/vectors.c
    selector/choose.c selector/choose_instance.c selector/explanation.c selector/features.c
    selector/fingerprint.c selector/json_file.c selector/measure.c selector/model.c
    selector/model_read.c selector/options.c selector/profile.c selector/profile_read.c
    selector/profile_write.c selector/rule.c
    selector/shortlist.c selector/vector_tuning.c
    solvers/bicgstab.c solvers/cg.c solvers/gmres.c solvers/krylov.c solvers/linear.c solvers/log.c
    solvers/escalation.c solvers/method.c solvers/resident.c solvers/scale.c solvers/settings.c
    solvers/lobpcg.c solvers/subspace.c
    solvers/approximate.c solvers/chebyshev.c solvers/factors.c solvers/host_pattern.c
    solvers/inverse.c solvers/jacobi.c solvers/lanczos.c solvers/preconditioners.c
    solvers/narrowed.c solvers/rearranging.c solvers/symbolic.c
    api/allocator.c api/arguments.c
    api/context.c api/destroy.c api/dump.c api/export.c api/import.c api/import_bsr.c
    api/import_coo.c api/import_csr.c api/import_dia.c api/import_triangle.c
    api/multiply.c api/plan.c api/plugins.c api/sddmm.c api/spgemm.c
    api/preview.c api/solver.c api/solver_plans.c api/unplanned.c api/vector_state.c
    api/vectors.c
  CUDA_SOURCES operators/loops.cu selector/loops.cu api/loops.cu
    solvers/arnoldi.cu solvers/loops.cu solvers/resident_methods.cu solvers/steps.cu
  USES spt_kernels ${JANSSON_LIBRARY})
target_include_directories(spt_runtime SYSTEM PUBLIC ${JANSSON_INCLUDE_DIR})

include(Libraries.cmake)
