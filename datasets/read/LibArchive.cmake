# Sets SPT_ARCHIVE_LIBRARIES. The shared libarchive needs libxml2 and ICU, 30 MB that a bundle would
# have to carry, so the static one is used wherever it links without them.
find_package(LibArchive REQUIRED)
get_filename_component(archive_folder "${LibArchive_LIBRARY}" DIRECTORY)
find_library(SPT_STATIC_ARCHIVE libarchive.a PATHS ${archive_folder} NO_DEFAULT_PATH)
set(SPT_ARCHIVE_LIBRARIES ${LibArchive_LIBRARIES})

if(SPT_STATIC_ARCHIVE)
  set(static_archive ${SPT_STATIC_ARCHIVE})
  # Most of the shared libzstd and liblzma is for compressing, which nothing here does.
  foreach(name zstd lzma)
    find_library(SPT_LIBRARY_${name} lib${name}.a PATHS ${archive_folder} NO_DEFAULT_PATH)
  endforeach()
  foreach(name z bz2 lzma zstd nettle) # the zip reader wants nettle for encrypted members
    find_library(SPT_LIBRARY_${name} ${name} HINTS ${archive_folder})
    if(SPT_LIBRARY_${name})
      list(APPEND static_archive ${SPT_LIBRARY_${name}})
    endif()
  endforeach()

  include(CheckCSourceCompiles)
  include(CMakePushCheckState)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_INCLUDES ${LibArchive_INCLUDE_DIRS})
  set(CMAKE_REQUIRED_LIBRARIES ${static_archive})
  check_c_source_compiles([[
    #include <archive.h>
    int main(void) {
        struct archive *a = archive_read_new();
        return archive_read_support_filter_gzip(a) + archive_read_support_filter_bzip2(a) +
               archive_read_support_filter_xz(a) + archive_read_support_filter_zstd(a) +
               archive_read_support_format_tar(a) + archive_read_support_format_zip(a);
    }]] SPT_STATIC_ARCHIVE_LINKS)
  cmake_pop_check_state()
  if(SPT_STATIC_ARCHIVE_LINKS)
    set(SPT_ARCHIVE_LIBRARIES ${static_archive})
  endif()
endif()
