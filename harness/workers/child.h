/* Doing a task in a forked process, so that its crash or its hang is only a failure. */
#ifndef SPT_HARNESS_WORKERS_CHILD_H
#define SPT_HARNESS_WORKERS_CHILD_H

#include <sys/types.h>

#include "core/status.h"

typedef enum spt_fate { SPT_ANSWERED, SPT_CRASHED, SPT_HUNG } spt_fate;

/* Start with the first three members set. The caller must not have used CUDA or OpenMP. */
typedef struct spt_child {
    spt_status (*task)(void *argument);
    void *argument; /* after the fork, only memory from spt_share is common to both sides */
    double limit_s; /* for one task; 0 means none */

    spt_fate fate; /* of the last task */
    pid_t process; /* 0 if there is none */
    int channel;
} spt_child;

/* Has the task done once more, by a new process if there is none, and gives its status and message.
 * If the process crashes, exits or passes the limit, that is SPT_ERROR_INVALID. */
spt_status spt_child_ask(spt_child *child);

/* Ends the process, if there is one. */
void spt_child_stop(spt_child *child);

/* Zeroed memory that later children share; NULL, with a message, if there is none. */
void *spt_share(size_t bytes);
void spt_unshare(void *memory, size_t bytes);

/* In a new child: lets signals do what they do by default, and has it end when its parent does.
 * Gives false if that has ended already. */
bool spt_settle_child(pid_t parent);

/* Kills a child and waits. Gives its status as waitpid does: that of its own death, if it is dead.
 */
int spt_reap_child(pid_t process);

/* "crashed: Segmentation fault", "exited with code 1" and the like, from that status. */
void spt_describe_death(int status, char *text, size_t size);

#endif
