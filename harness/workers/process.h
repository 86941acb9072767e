/* A forked process with a packet socket to its parent, and memory that both see. */
#ifndef SPT_HARNESS_WORKERS_PROCESS_H
#define SPT_HARNESS_WORKERS_PROCESS_H

#include <sys/types.h>

#include "core/status.h"

/* Waiting is counted in ticks, so that a program which is suspended and continued blames no one. */
enum { SPT_TICK_MS = 100 };

typedef struct spt_process {
    pid_t id; /* 0 if there is none */
    int channel;
} spt_process;

/* The new process calls `serve` with its end of the channel, and ends after that or with its
 * parent. The caller must not have used CUDA or OpenMP. */
spt_status spt_process_start(spt_process *process, void (*serve)(void *argument, int channel),
                             void *argument);

/* As poll does: positive if it has sent something or has ended, and 0 once the time is up. */
int spt_process_poll(const spt_process *process, int ms);

/* Kills it and waits. Gives its status as waitpid does: that of its own death, if it was dead. */
int spt_process_end(spt_process *process);

/* "crashed: Segmentation fault", "exited with code 1" and the like, from that status. */
void spt_describe_death(int status, char *text, size_t size);

/* In the process: waits for a packet of one byte. Gives false once the parent's end is closed. */
bool spt_await_order(int channel);

/* Zeroed memory that later processes share; NULL, with a message, if there is none. */
void *spt_share(size_t bytes);
void spt_unshare(void *memory, size_t bytes); /* NULL is allowed */

#endif
