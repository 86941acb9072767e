include(LibArchive.cmake)
find_package(ZLIB REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)

spt_module(readers
  SOURCES assemble.c entries.c entry_lines.c input.c matrix_market.c memory.c numbers.cpp read.c
          text.c tidy_rows.c unpack.c
  USES spt_core ${SPT_ARCHIVE_LIBRARIES} ZLIB::ZLIB)
target_include_directories(spt_readers SYSTEM PRIVATE
  ${LibArchive_INCLUDE_DIRS} ${FAST_FLOAT_INCLUDE_DIR})
