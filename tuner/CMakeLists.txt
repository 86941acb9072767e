spt_optimise_for_size()
spt_module(tuner SOURCES medians.c picks.c train.c tune.c USES spt_results spt_shared)

# `tune` looks for tuner/training/ beside the program.
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/training ${CMAKE_CURRENT_BINARY_DIR}/training SYMBOLIC)
endif()
