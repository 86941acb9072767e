/* Which variants lead so far, and which deserve more samples. Our variants are ranked only against
 * ours, and the vendor's against the vendor's. */
#ifndef SPT_HARNESS_TIMING_RANKING_H
#define SPT_HARNESS_TIMING_RANKING_H

#include "harness/timing/benchmark.h"

/* The fastest case that can have the role, or SPT_NO_CASE. */
int spt_fastest_for_role(const spt_benchmark *benchmark, spt_role role);

/* Whether the case is right, and the first of its kernel's fastest. */
bool spt_is_fastest_of_kernel(const spt_benchmark *benchmark, int at);

/* Whether a variant that takes this long needs no more samples. */
bool spt_is_far_behind(const spt_benchmark *benchmark, bool is_vendor, double us);

/* When a long call of this case is given up. */
double spt_case_give_up_us(const spt_benchmark *benchmark, int at);

/* The fastest case that deserves full times and lacks them, or SPT_NO_CASE. */
int spt_next_to_time_in_full(const spt_benchmark *benchmark);

#endif
