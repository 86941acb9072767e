include(LibArchive.cmake)
find_package(ZLIB REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

spt_module(readers
  SOURCES assemble.c boeing.c cache.c cache_folder.c compressed.c edge_list.c edge_table.c entries.c
          entry_lines.c formats.c fortran.c input.c matrix_market.c members.c memory.c names.c npy.c
          npz.c numbers.cpp read.c smtx.c text.c tidy_rows.c unpack.c user_cache.c warnings.c
  USES spt_core ${SPT_ARCHIVE_LIBRARIES} ZLIB::ZLIB)
target_include_directories(spt_readers SYSTEM PRIVATE
  ${LibArchive_INCLUDE_DIRS} ${FAST_FLOAT_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
