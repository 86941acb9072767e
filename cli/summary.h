/* The table that ends a run. */
#ifndef SPT_CLI_SUMMARY_H
#define SPT_CLI_SUMMARY_H

#include "results/summary.h"

void cli_print_summary(const spt_summary *summary, const char *database);

#endif
