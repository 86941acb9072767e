spt_test(tuner SOURCES picks.c USES spt_tuner)
spt_test(tuned_solves SOURCES solves.c USES spt_tuner spt_harness)
