spt_optimise_for_size()
find_package(SQLite3 3.35 REQUIRED)
if(NOT TARGET SQLite3::SQLite3) # older CMakes have only the name that newer ones warn of
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
find_library(JANSSON_LIBRARY jansson REQUIRED)
find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)

# Sets `variable` to a file of store/schema/ as a C string.
function(spt_sql_literal variable name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS store/schema/${name}.sql)
  file(READ store/schema/${name}.sql bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  set(${variable} "\"${bytes}\"" PARENT_SCOPE)
endfunction()

set(migrations "")
foreach(version 1 2 3)
  spt_sql_literal(migration ${version})
  string(APPEND migrations "${migration},")
endforeach()
spt_sql_literal(views views)
configure_file(store/schema.c.in schema.c @ONLY)

spt_module(results
  SOURCES store/benchmark_json.c store/csv.c store/import.c store/measurement.c store/merge.c
          store/query.c store/records.c store/runs.c store/solves.c store/sql.c
          store/store.c store/summary.c store/write.c
          compare/compare.c compare/pooled.c
          compare/comparison.c compare/conclusion.c compare/contrast.c compare/findings.c
          compare/globs.c compare/level.c compare/means.c compare/noise.c compare/observations.c
          compare/sides.c compare/statistics.c
          ${CMAKE_CURRENT_BINARY_DIR}/schema.c
  USES spt_shared SQLite3::SQLite3 ${JANSSON_LIBRARY})
target_include_directories(spt_results SYSTEM PRIVATE ${JANSSON_INCLUDE_DIR})
