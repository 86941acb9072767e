# What the selector costs and how well it picks. docs/performance.md says how to run them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(SPT_HAVE_CUDA)
  add_executable(selector_costs costs.c)
  target_link_libraries(selector_costs PRIVATE spt_shared spt_datasets)
endif()

add_executable(selector_picks picks.c)
target_link_libraries(selector_picks PRIVATE spt_shared spt_datasets)

add_executable(cpu_costs cpu_costs.c)
target_link_libraries(cpu_costs PRIVATE spt_shared spt_datasets)
