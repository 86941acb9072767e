/* Who leads a contest so far, and who deserves more samples. A variant is judged only against its
 * own camp: ours, or the vendor's. */
#ifndef SPT_HARNESS_TIMING_STANDINGS_H
#define SPT_HARNESS_TIMING_STANDINGS_H

#include "harness/timing/contest.h"

/* The fastest case that can have the role, or SPT_NO_CASE. */
int spt_leader(const spt_contest *contest, spt_role role);

/* Whether one plain call of this length is enough to stop a variant. */
bool spt_is_hopeless(const spt_contest *contest, bool is_vendor, double call_us);

/* The fastest case that deserves full times and lacks them, or SPT_NO_CASE. */
int spt_next_contender(const spt_contest *contest);

#endif
