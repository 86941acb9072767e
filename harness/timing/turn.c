#include "harness/timing/turn.h"

#include <math.h>

#include "harness/operation.h"

/* Taking memory from the driver is slow, and would count against the first conversion. */
static void grow_pool(spt_contest *contest) {
    spt_device *device = contest->device;
    const int64_t bytes = 2 * spt_conversion_limit(&contest->trial->problem.matrix);
    void *memory = NULL;
    if (device->kind == SPT_CUDA &&
        spt_device_alloc(device, &memory, spt_min(bytes, device->memory_bytes / 2)) == SPT_OK) {
        spt_device_free(device, memory);
    }
}

bool spt_turn_set_up(spt_contest *contest) {
    if (contest->trial->operation != NULL &&
        spt_task_equal(&contest->trial->task, &contest->task)) {
        return true;
    }
    contest->signs->at_case = SPT_NO_CASE;
    contest->signs->pulse++;
    contest->signs->is_preparing = true;
    const spt_status status =
        spt_trial_open(contest->trial, contest->device, &contest->task, contest->matrix);
    contest->signs->is_preparing = false;
    contest->signs->pulse++;
    if (status != SPT_OK) {
        spt_problem_abandon(contest->record,
                            status == SPT_ERROR_DECLINED ? SPT_CASE_SKIPPED : SPT_CASE_FAILED,
                            spt_last_error());
        spt_trial_close(contest->trial);
        return false;
    }
    if (contest->trial->operation->counts == NULL) {
        contest->record->counts = contest->trial->counts;
    }
    grow_pool(contest);
    return true;
}

spt_runner spt_turn_runner(spt_contest *contest) {
    return (spt_runner){.trial = contest->trial,
                        .pulse = &contest->signs->pulse,
                        .renews_batch = !contest->stops_early};
}

bool spt_turn_judge(spt_contest *contest, int at, const spt_runner *runner, spt_status status) {
    spt_case_record *record = &contest->record->cases[at];
    if (status != SPT_OK) {
        spt_case_settle(record, status == SPT_ERROR_DECLINED ? SPT_CASE_SKIPPED : SPT_CASE_FAILED,
                        spt_last_error());
        return false;
    }
    record->error = fmax(record->error, runner->verdict.error);
    if (!runner->verdict.right) {
        spt_case_settle(record, SPT_CASE_WRONG, runner->verdict.fault);
        return false;
    }
    record->outcome = SPT_CASE_OK;
    return true;
}

spt_status spt_turn_end(spt_contest *contest, int at) {
    spt_status status = spt_device_sync(contest->device);
    spt_case_record *record = &contest->record->cases[at];
    if (status != SPT_OK && record->outcome != SPT_CASE_FAILED) {
        spt_case_settle(record, SPT_CASE_FAILED, spt_last_error());
    }
    if (record->outcome >= SPT_CASE_WRONG) { /* it may have written anywhere */
        spt_trial_close(contest->trial);
    }
    /* An error stays with a plug-in's own CUDA runtime, where its next kernel would meet it. */
    if (record->outcome == SPT_CASE_FAILED && record->variant->plugin != NULL &&
        contest->device->kind == SPT_CUDA) {
        status = SPT_FAIL(SPT_ERROR_DEVICE, "%s", record->reason);
    }
    contest->signs->at_case = SPT_NO_CASE;
    return status;
}
