spt_test(tuner SOURCES picks.c USES spt_tuner)
