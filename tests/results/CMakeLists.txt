spt_test(results SOURCES store.c USES spt_results)
