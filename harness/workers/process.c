#include "harness/workers/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Lets signals do what they do by default. Gives false if the parent has ended already. */
static bool settle(pid_t parent) {
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    for (int at = 0; at < SPT_COUNT(handled); at++) {
        if (signal(handled[at], SIG_DFL) == SIG_IGN) { /* as under nohup */
            (void)signal(handled[at], SIG_IGN);
        }
    }
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    return getppid() == parent;
}

spt_status spt_process_start(spt_process *process, void (*serve)(void *argument, int channel),
                             void *argument) {
    int ends[2];
    SPT_CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0, SPT_ERROR_IO,
              "cannot start a worker process: %s", strerror(errno));
    (void)fflush(NULL); /* or else the child would write what is buffered again */
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0) {
        (void)close(ends[0]);
        if (settle(parent)) {
            serve(argument, ends[1]);
        }
        _exit(0);
    }
    const int cause = errno;
    (void)close(ends[1]);
    if (child < 0) {
        (void)close(ends[0]);
        return SPT_FAIL(SPT_ERROR_MEMORY, "cannot start a worker process: %s", strerror(cause));
    }
    *process = (spt_process){child, ends[0]};
    return SPT_OK;
}

int spt_process_poll(const spt_process *process, int ms) {
    return poll(&(struct pollfd){.fd = process->channel, .events = POLLIN}, 1, ms);
}

int spt_process_end(spt_process *process) {
    int status = 0;
    (void)kill(process->id, SIGKILL);
    while (waitpid(process->id, &status, 0) < 0 && errno == EINTR) {
    }
    (void)close(process->channel);
    process->id = 0;
    return status;
}

void spt_describe_death(int status, char *text, size_t size) {
    if (!WIFSIGNALED(status)) {
        (void)snprintf(text, size, "exited with code %d", WEXITSTATUS(status));
    } else if (WTERMSIG(status) == SIGKILL) {
        (void)snprintf(text, size, "was killed, perhaps for lack of memory");
    } else {
        (void)snprintf(text, size, "crashed: %s", strsignal(WTERMSIG(status)));
    }
}

bool spt_await_order(int channel) {
    char order = 0;
    ssize_t received = 0;
    do {
        received = recv(channel, &order, 1, 0);
    } while (received < 0 && errno == EINTR);
    return received == 1;
}

void *spt_share(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        spt_set_error("out of host memory for a worker process");
        return NULL;
    }
    return memory;
}

void spt_unshare(void *memory, size_t bytes) {
    if (memory != NULL) {
        (void)munmap(memory, bytes);
    }
}
