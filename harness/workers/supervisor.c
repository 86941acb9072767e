#include "harness/workers/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness/operation.h"
#include "harness/workers/child.h"
#include "harness/workers/worker.h"

enum {
    TICK_MS = 100,
    LEAVING_MS = 10000,
    /* Starting a device, reading a file or computing a reference gets this many time limits. */
    SLOW_STEP_LIMITS = 30
};

static _Noreturn void become_worker(spt_ledger *ledger, int channel, pid_t parent) {
    if (spt_settle_child(parent)) {
        spt_worker_serve(ledger, channel);
    }
    spt_ledger_destroy(ledger); /* this process's hold on it */
    exit(EXIT_SUCCESS);         /* not _exit, so that profilers and sanitizers can report */
}

/* Ends the worker. Gives its status as waitpid does: that of its own death, if it is dead. */
static int reap(spt_supervisor *supervisor) {
    const int status = spt_reap_child(supervisor->worker);
    (void)close(supervisor->channel);
    supervisor->worker = 0;
    return status;
}

static void explain_death(int status, spt_message *message) {
    char death[128];
    spt_describe_death(status, death, sizeof death);
    (void)snprintf(message->text, sizeof message->text, "the worker process %s", death);
}

/* NULL unless the worker is in one. */
static const char *open_ended_step(const spt_ledger *ledger) {
    const spt_task_list *tasks = &ledger->job->tasks;
    const int at = ledger->problems_done;
    return ledger->signs.is_preparing && at < tasks->count
               ? spt_operation_of(tasks->items[at].op)->open_ended_step
               : NULL;
}

static double time_limit_s(const spt_ledger *ledger) {
    const bool is_held = ledger->signs.at_case != SPT_NO_CASE || open_ended_step(ledger) != NULL;
    return ledger->job->time_limit_s * (is_held ? 1 : SLOW_STEP_LIMITS);
}

typedef enum ending { ANSWERED, DIED, HUNG, INTERRUPTED } ending;

/* Waits for a message other than a warning. If the worker dies or hangs, the text says how. Time
 * is counted in ticks, so that a sweep which is suspended and continued blames no one. */
static ending await_answer(spt_supervisor *supervisor, spt_message *message) {
    const spt_ledger *ledger = supervisor->ledger;
    int pulse = ledger->signs.pulse;
    int64_t silent_ms = 0;
    while (supervisor->tick(supervisor->argument)) {
        struct pollfd channel = {.fd = supervisor->channel, .events = POLLIN};
        const int ready = poll(&channel, 1, TICK_MS);
        if (ready > 0 && recv(channel.fd, message, sizeof *message, 0) != sizeof *message) {
            explain_death(reap(supervisor), message);
            return DIED;
        }
        if (ready > 0 && message->kind != SPT_MESSAGE_WARNING) {
            return ANSWERED;
        }
        if (ready > 0 && supervisor->warnings.warn != NULL) {
            supervisor->warnings.warn(supervisor->warnings.listener, message->text);
        }
        const double limit_s = time_limit_s(ledger);
        const int latest = ledger->signs.pulse;
        silent_ms = latest != pulse ? 0 : silent_ms + (ready == 0 ? TICK_MS : 0);
        pulse = latest;
        if ((double)silent_ms >= 1e3 * limit_s) {
            (void)reap(supervisor);
            (void)snprintf(message->text, sizeof message->text,
                           "no progress for %g s; if it is only slow, raise --time-limit", limit_s);
            return HUNG;
        }
    }
    (void)reap(supervisor);
    return INTERRUPTED;
}

/* Ctrl-C ends the worker too, which is then no one's fault. */
static spt_status await(spt_supervisor *supervisor, spt_message *message, ending *end) {
    *end = await_answer(supervisor, message);
    SPT_CHECK(*end == ANSWERED || (*end != INTERRUPTED && supervisor->tick(supervisor->argument)),
              SPT_ERROR_IO, "interrupted");
    return SPT_OK;
}

spt_status spt_supervisor_start(spt_supervisor *supervisor) {
    spt_ledger *ledger = supervisor->ledger;
    int ends[2];
    SPT_CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0, SPT_ERROR_IO,
              "cannot start a worker process: %s", strerror(errno));
    ledger->stage = SPT_STAGE_STARTING;
    ledger->signs.at_case = SPT_NO_CASE;
    ledger->signs.is_preparing = false;
    ledger->is_loading_next = false;
    (void)fflush(NULL); /* or else the worker would write what is buffered again */
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0) {
        (void)close(ends[0]);
        become_worker(ledger, ends[1], parent);
    }
    const int cause = errno;
    (void)close(ends[1]);
    if (child < 0) {
        (void)close(ends[0]);
        return SPT_FAIL(SPT_ERROR_MEMORY, "cannot start a worker process: %s", strerror(cause));
    }
    supervisor->worker = child;
    supervisor->channel = ends[0];
    spt_message reply;
    ending end = ANSWERED;
    SPT_TRY(await(supervisor, &reply, &end));
    SPT_CHECK(end == ANSWERED, SPT_ERROR_DEVICE, "opening the device: %s", reply.text);
    SPT_CHECK(reply.status == SPT_OK, reply.status, "%s", reply.text);
    return SPT_OK;
}

/* Charges a death to what the worker was doing. Gives false if that was loading the matrix. */
static bool lay_blame(spt_ledger *ledger, const char *cause) {
    if (ledger->stage < SPT_STAGE_MEASURING) {
        return false;
    }
    if (ledger->problems_done == ledger->job->tasks.count) {
        return true;
    }
    spt_problem_record *problem = &ledger->problems[ledger->problems_done];
    const int at = ledger->signs.at_case;
    if (ledger->is_loading_next) { /* it may have been the loader, so try again without it */
        ledger->next_source = NULL;
        if (at != SPT_NO_CASE) {
            spt_case_reset(&problem->cases[at]);
        }
    } else if (at != SPT_NO_CASE) {
        spt_case_settle(&problem->cases[at], SPT_CASE_FAILED, cause);
    } else {
        spt_problem_abandon(problem, SPT_CASE_FAILED, cause);
        ledger->problems_done++;
    }
    return true;
}

static void give_up_on_problem(spt_ledger *ledger) {
    char reason[SPT_REASON_BYTES];
    (void)snprintf(reason, sizeof reason, "%s takes over %g s; raise --time-limit to wait for it",
                   open_ended_step(ledger), ledger->job->time_limit_s);
    spt_problem_abandon(&ledger->problems[ledger->problems_done++], SPT_CASE_SKIPPED, reason);
}

spt_status spt_supervisor_run(spt_supervisor *supervisor, bool *loaded) {
    spt_ledger *ledger = supervisor->ledger;
    /* Each worker that ends settles a case or a problem, but for one that the loader may take. */
    const int most_workers =
        spt_ledger_cases(ledger, ledger->device.kind) + ledger->job->tasks.count + 2;
    *loaded = true;
    for (int workers = 0; *loaded && ledger->problems_done < ledger->job->tasks.count; workers++) {
        SPT_CHECK(workers < most_workers, SPT_ERROR_DEVICE, "%s keeps failing: %s",
                  ledger->device.model, spt_last_error());
        spt_message answer;
        ending end = ANSWERED;
        SPT_TRY(supervisor->worker == 0 ? spt_supervisor_start(supervisor) : SPT_OK);
        ledger->stage = SPT_STAGE_LOADING;
        (void)send(supervisor->channel, "", 1, MSG_NOSIGNAL); /* a dead worker shows below */
        SPT_TRY(await(supervisor, &answer, &end));
        if (end == HUNG && open_ended_step(ledger) != NULL) {
            give_up_on_problem(ledger);
        } else if (end != ANSWERED) {
            *loaded = lay_blame(ledger, answer.text);
            spt_set_error("%s: while loading it, %s", ledger->source->spec, answer.text);
        } else if (answer.kind == SPT_MESSAGE_DEVICE_LOST) {
            (void)reap(supervisor);
            spt_set_error("%s", answer.text);
        } else {
            *loaded = answer.status == SPT_OK;
            spt_set_error("%s", answer.text);
        }
    }
    return SPT_OK;
}

void spt_supervisor_stop(spt_supervisor *supervisor) {
    if (supervisor->worker != 0) {
        struct pollfd channel = {.fd = supervisor->channel, .events = POLLIN};
        (void)shutdown(channel.fd, SHUT_WR);
        (void)poll(&channel, 1, LEAVING_MS); /* its end closes when it has exited */
        (void)reap(supervisor);
    }
}
