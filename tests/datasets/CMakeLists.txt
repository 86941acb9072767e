spt_test(source SOURCES test_source.c USES spt_datasets)
spt_test(read SOURCES test_read.c USES spt_readers)
