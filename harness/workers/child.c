#include "harness/workers/child.h"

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

/* Time is counted in ticks, so that a program which is suspended and continued blames no one. */
enum { TICK_MS = 100 };

typedef struct answer {
    spt_status status;
    char text[1024];
} answer;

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

bool spt_settle_child(pid_t parent) {
    static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    for (int at = 0; at < SPT_COUNT(handled); at++) {
        if (signal(handled[at], SIG_DFL) == SIG_IGN) { /* as under nohup */
            (void)signal(handled[at], SIG_IGN);
        }
    }
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    return getppid() == parent;
}

int spt_reap_child(pid_t process) {
    int status = 0;
    (void)kill(process, SIGKILL);
    while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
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

static void serve(const spt_child *child, int channel) {
    char order = 0;
    for (;;) {
        const ssize_t received = recv(channel, &order, 1, 0);
        if (received == 1) {
            answer reply = {.status = child->task(child->argument)};
            if (fflush(stdout) != 0 && reply.status == SPT_OK) {
                reply.status =
                    SPT_FAIL(SPT_ERROR_IO, "cannot write to standard output: %s", strerror(errno));
            }
            (void)snprintf(reply.text, sizeof reply.text, "%s", spt_last_error());
            (void)send(channel, &reply, sizeof reply, MSG_NOSIGNAL);
        } else if (received == 0 || errno != EINTR) {
            return;
        }
    }
}

static spt_status start(spt_child *child) {
    int ends[2];
    SPT_CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0, SPT_ERROR_IO,
              "cannot start a worker process: %s", strerror(errno));
    (void)fflush(NULL); /* or else the child would write what is buffered again */
    const pid_t parent = getpid();
    const pid_t process = fork();
    if (process == 0) {
        (void)close(ends[0]);
        if (spt_settle_child(parent)) {
            serve(child, ends[1]);
        }
        _exit(0);
    }
    const int cause = errno;
    (void)close(ends[1]);
    if (process < 0) {
        (void)close(ends[0]);
        return SPT_FAIL(SPT_ERROR_MEMORY, "cannot start a worker process: %s", strerror(cause));
    }
    child->process = process;
    child->channel = ends[0];
    return SPT_OK;
}

static int end(spt_child *child) {
    const int status = spt_reap_child(child->process);
    (void)close(child->channel);
    child->process = 0;
    return status;
}

static bool speaks_in_time(const spt_child *child) {
    for (double silent_ms = 0; child->limit_s == 0 || silent_ms < 1e3 * child->limit_s;) {
        struct pollfd channel = {.fd = child->channel, .events = POLLIN};
        const int ready = poll(&channel, 1, TICK_MS);
        if (ready > 0) {
            return true;
        }
        silent_ms += ready == 0 ? TICK_MS : 0;
    }
    return false;
}

spt_status spt_child_ask(spt_child *child) {
    answer reply;
    child->fate = SPT_ANSWERED;
    SPT_TRY(child->process == 0 ? start(child) : SPT_OK);
    (void)send(child->channel, "", 1, MSG_NOSIGNAL); /* a dead child shows below */
    if (!speaks_in_time(child)) {
        child->fate = SPT_HUNG;
        (void)end(child);
        return SPT_FAIL(SPT_ERROR_INVALID, "made no progress for %g s", child->limit_s);
    }
    if (recv(child->channel, &reply, sizeof reply, 0) != sizeof reply) {
        child->fate = SPT_CRASHED;
        spt_describe_death(end(child), reply.text, sizeof reply.text);
        reply.status = SPT_ERROR_INVALID;
    }
    SPT_CHECK(reply.status == SPT_OK, reply.status, "%s", reply.text);
    return SPT_OK;
}

void spt_child_stop(spt_child *child) {
    if (child->process != 0) {
        (void)end(child);
    }
}
