spt_module(tuner SOURCES picks.c tune.c USES spt_results spt_selector)
