spt_test(selector SOURCES choosing.c ../api/fixture.c measuring.c patterns.c profiles.c rules.c selector.c
         USES spt_shared m)

# Few machines have a locale with a decimal comma installed, so the test gets its own.
set(locales ${CMAKE_CURRENT_BINARY_DIR}/locales)
if(NOT EXISTS ${locales}/de_DE.UTF-8/LC_NUMERIC)
  file(MAKE_DIRECTORY ${locales})
  execute_process(COMMAND localedef -i de_DE -f UTF-8 ${locales}/de_DE.UTF-8 ERROR_QUIET)
endif()
set_property(TEST selector APPEND PROPERTY ENVIRONMENT LOCPATH=${locales})
