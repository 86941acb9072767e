/* A case's turn on the device, in the heats or in the final: what comes before and after it. */
#ifndef SPT_HARNESS_TIMING_TURN_H
#define SPT_HARNESS_TIMING_TURN_H

#include "harness/timing/contest.h"

/* Opens the trial unless it is open. If that cannot be done, the problem is abandoned. */
bool spt_turn_set_up(spt_contest *contest);

spt_runner spt_turn_runner(spt_contest *contest);

/* Records what became of a case. Gives whether all went well. */
bool spt_turn_judge(spt_contest *contest, int at, const spt_runner *runner, spt_status status);

/* Ends a case's turn, once its runner is closed. Fails only if the device is lost. */
spt_status spt_turn_end(spt_contest *contest, int at);

#endif
