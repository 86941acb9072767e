#include "harness/worker.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "harness/machine.h"
#include "harness/monitor.h"

typedef struct worker {
    spt_ledger *ledger;
    int channel;
    spt_device *device;
    spt_monitor monitor;
    spt_loader loader;
    spt_matrix matrix;
    bool *has_run; /* for each type and entrant */
    int favorites[SPT_ROLES];
} worker;

static void say(const worker *w, spt_message_kind kind, spt_status status, const char *text) {
    spt_message message = {.kind = kind, .status = status};
    (void)snprintf(message.text, sizeof message.text, "%s", text);
    while (send(w->channel, &message, sizeof message, MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
}

static void warn(void *listener, const char *text) {
    say(listener, SPT_MESSAGE_WARNING, SPT_OK, text);
}

static void enter_stage(const worker *w, spt_stage stage) {
    w->ledger->stage = (int)stage;
    w->ledger->signs.pulse++;
}

static spt_status start(worker *w) {
    spt_ledger *ledger = w->ledger;
    int previous = 0;
    SPT_TRY(spt_device_open(&w->device, ledger->job->device));
    /* Without a name, a GPU that has gone away would give the CPU. */
    SPT_CHECK(ledger->device.kind == 0 || ledger->device.kind == w->device->kind, SPT_ERROR_DEVICE,
              "%s is no longer available", ledger->device.model);
    SPT_TRY(spt_device_enter(w->device, &previous));
    SPT_TRY(spt_device_keep_freed_memory(w->device));
    const int entrants = ledger->lineups[w->device->kind].count;
    w->has_run = calloc((size_t)entrants * SPT_MOST_TYPES + 1, sizeof *w->has_run);
    SPT_CHECK(w->has_run != NULL, SPT_ERROR_MEMORY, "out of host memory while starting a worker");
    w->monitor = spt_monitor_of(w->device);
    if (ledger->device.kind == 0) {
        ledger->device = *w->device;
        spt_vendor_version(w->device, ledger->vendor_library, sizeof ledger->vendor_library);
        const spt_status status = spt_measure_read_bandwidth(w->device, &ledger->read_gbps);
        SPT_TRY(status == SPT_ERROR_MEMORY ? SPT_OK : status); /* it then stays unknown */
    }
    return SPT_OK;
}

static spt_status run_contest(worker *w, spt_contest *contest) {
    char *disturbance = contest->record->disturbance;
    SPT_TRY(spt_contest_run_heats(contest));
    spt_monitor_look(&w->monitor, disturbance, sizeof contest->record->disturbance);
    enter_stage(w, SPT_STAGE_WAITING);
    spt_loader_wait(&w->loader); /* headline times are taken on a quiet host */
    enter_stage(w, SPT_STAGE_MEASURING);
    SPT_TRY(spt_contest_run_final(contest));
    spt_monitor_look(&w->monitor, disturbance, sizeof contest->record->disturbance);
    return SPT_OK;
}

/* Fails only if the device is lost. */
static spt_status measure(worker *w) {
    spt_ledger *ledger = w->ledger;
    const spt_job *job = ledger->job;
    const spt_operation *operation = spt_operation_of(job->selection.op);
    const spt_lineup *lineup = &ledger->lineups[w->device->kind];
    for (int at = 0; at < job->type_count; at++) {
        ledger->problems[at].counts = operation->counts(&w->matrix, job->types[at]);
    }
    if (ledger->next_source != NULL) {
        spt_loader_start(&w->loader, ledger->next_source);
    }
    enter_stage(w, SPT_STAGE_MEASURING);
    for (int at = ledger->problems_done; at < job->type_count; at = ++ledger->problems_done) {
        spt_contest contest = {.device = w->device,
                               .operation = operation,
                               .matrix = &w->matrix,
                               .type = job->types[at],
                               .lineup = lineup,
                               .samples = job->samples,
                               .stops_early = job->stops_early,
                               .record = &ledger->problems[at],
                               .signs = &ledger->signs,
                               .has_run = w->has_run + (ptrdiff_t)at * lineup->count,
                               .favorites = w->favorites};
        const spt_status status = run_contest(w, &contest);
        spt_contest_close(&contest);
        SPT_TRY(status);
    }
    return SPT_OK;
}

/* Gives whether the worker can take another. */
static bool carry_out_order(worker *w) {
    enter_stage(w, SPT_STAGE_LOADING);
    const spt_status loaded =
        spt_loader_take(&w->loader, w->ledger->source, &w->matrix, &w->ledger->matrix);
    const spt_status measured = loaded == SPT_OK ? measure(w) : SPT_OK;
    spt_matrix_free(&w->matrix);
    if (measured != SPT_OK) {
        say(w, SPT_MESSAGE_DEVICE_LOST, measured, spt_last_error());
    } else {
        say(w, SPT_MESSAGE_REPLY, loaded, spt_last_error());
    }
    return measured == SPT_OK;
}

static bool await_order(const worker *w) {
    char order = 0;
    ssize_t received = 0;
    do {
        received = recv(w->channel, &order, 1, 0);
    } while (received < 0 && errno == EINTR);
    return received == 1;
}

void spt_worker_serve(spt_ledger *ledger, int channel) {
    worker w = {.ledger = ledger,
                .channel = channel,
                .loader = {.warnings = {warn, &w},
                           .busy = &ledger->is_loading_next,
                           .pulse = &ledger->signs.pulse}};
    const spt_status status = start(&w);
    say(&w, SPT_MESSAGE_REPLY, status, spt_last_error());
    while (status == SPT_OK && await_order(&w) && carry_out_order(&w)) {
    }
    spt_loader_wait(&w.loader);
    spt_matrix_free(&w.loader.matrix);
    spt_device_close(w.device);
    free(w.has_run);
}
