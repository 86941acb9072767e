spt_test(source SOURCES test_source.c USES spt_datasets)
