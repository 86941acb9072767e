spt_test(simulation SOURCES simulation.c USES spt_results)

# The program, with a kernel that can be made to do more work. It is for tests only.
get_target_property(libraries sparsetune_cli LINK_LIBRARIES)
add_executable(slowed_sparsetune slowed.c $<TARGET_OBJECTS:sparsetune_cli>)
target_link_libraries(slowed_sparsetune PRIVATE ${libraries})
target_link_options(slowed_sparsetune PRIVATE $<HOST_LINK:LINKER:--wrap=spt_operator_apply>)
set_target_properties(slowed_sparsetune PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
