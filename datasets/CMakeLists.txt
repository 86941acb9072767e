add_subdirectory(read)

spt_module(datasets
  SOURCES collections.c digits.cpp file_name.c generate.c source.c span.c write.c
          generators/fields.c generators/geometric.c generators/grid.c generators/grow.c
          generators/network.c generators/pattern.c generators/random.c generators/reorder.c
          generators/scattered.c
  USES spt_readers)
# Fused multiply-adds would make generated matrices differ from one processor to another.
target_compile_options(spt_datasets PRIVATE -ffp-contract=off)
