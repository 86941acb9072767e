#include "harness/check/examiner.h"

#include <stdlib.h>
#include <string.h>

/* Starting a device or working out the right results gets this many time limits. */
enum { SET_UP_LIMITS = 30 };

/* What both processes see. The pattern's arrays follow it. */
typedef struct desk {
    bool is_set_up; /* if not, that is the next task */
    const spt_suite *suite;
    spt_exam exam;
    spt_matrix pattern;
    spt_device found;
    spt_breaches breaches;
} desk;

struct spt_examiner {
    const char *device_name;
    double time_limit_s;
    spt_child child;
    desk *desk;
    size_t desk_bytes;

    /* The child's own. */
    spt_device *device;
    const spt_suite *open_suite;
    void *fixture;
};

static spt_status set_up(spt_examiner *e) {
    if (e->device == NULL) {
        int previous = 0;
        SPT_TRY(spt_device_open(&e->device, e->device_name));
        SPT_TRY(spt_device_enter(e->device, &previous));
        SPT_TRY(spt_device_keep_freed_memory(e->device));
        e->desk->found = *e->device;
    }
    if (e->open_suite != NULL) {
        e->open_suite->close(e->fixture);
    }
    e->open_suite = e->desk->suite;
    return e->open_suite != NULL
               ? e->open_suite->open(&e->fixture, e->device, &e->desk->pattern, e->desk->exam.type)
               : SPT_OK;
}

static spt_status do_task(void *argument) {
    spt_examiner *e = argument;
    desk *d = e->desk;
    return d->is_set_up
               ? d->suite->run(e->fixture, &d->exam.variant, d->exam.device_scalars, &d->breaches)
               : set_up(e);
}

static spt_status have_set_up(spt_examiner *e) {
    e->desk->is_set_up = false;
    e->child.limit_s = SET_UP_LIMITS * e->time_limit_s;
    spt_status status = spt_child_ask(&e->child);
    if (e->child.fate == SPT_CRASHED) { /* the last kernel may have spoiled the heap */
        status = spt_child_ask(&e->child);
    }
    SPT_CHECK(e->child.fate == SPT_ANSWERED, SPT_ERROR_DEVICE, "the worker process %s",
              spt_last_error());
    e->desk->is_set_up = status == SPT_OK;
    e->child.limit_s = e->time_limit_s;
    return status;
}

spt_status spt_examiner_create(spt_examiner **examiner, const char *device, double time_limit_s,
                               int64_t room, spt_device *found) {
    spt_examiner *e = *examiner = malloc(sizeof *e);
    SPT_CHECK(e != NULL, SPT_ERROR_MEMORY, "out of host memory for the conformance suite");
    *e = (spt_examiner){.device_name = device,
                        .time_limit_s = time_limit_s,
                        .child = {.task = do_task, .argument = e},
                        .desk_bytes = sizeof(desk) + (2 * (size_t)room + 1) * sizeof(int32_t)};
    e->desk = spt_share(e->desk_bytes);
    SPT_TRY(e->desk != NULL ? SPT_OK : SPT_ERROR_MEMORY);
    int32_t *indices = (int32_t *)(e->desk + 1);
    e->desk->pattern = (spt_matrix){.type = SPT_F64, .row_ptr = indices + room, .col_idx = indices};
    SPT_TRY(have_set_up(e));
    *found = e->desk->found;
    return SPT_OK;
}

void spt_examiner_turn_to(spt_examiner *e, const spt_matrix *pattern) {
    spt_matrix *copy = &e->desk->pattern;
    copy->rows = pattern->rows;
    copy->cols = pattern->cols;
    copy->nnz = pattern->nnz;
    memcpy(copy->row_ptr, pattern->row_ptr, ((size_t)pattern->rows + 1) * sizeof(int32_t));
    memcpy(copy->col_idx, pattern->col_idx, (size_t)pattern->nnz * sizeof(int32_t));
    e->desk->is_set_up = false;
}

spt_status spt_examine(spt_examiner *e, const spt_exam *exam, spt_exam_result *result) {
    static const char *const promises[] = {[SPT_ANSWERED] = "it runs without an error",
                                           [SPT_CRASHED] = "it does not crash",
                                           [SPT_HUNG] = "it finishes"};
    desk *d = e->desk;
    const spt_suite *suite = spt_suite_of(exam->variant.kernel->op);
    const bool is_ready = d->is_set_up && d->suite == suite && d->exam.type == exam->type;
    d->suite = suite;
    d->exam = *exam;
    d->breaches.count = 0;
    SPT_TRY(is_ready ? SPT_OK : have_set_up(e));
    const spt_status status = spt_child_ask(&e->child);
    result->declined = status == SPT_ERROR_DECLINED;
    result->fate = e->child.fate;
    result->ended_it = status != SPT_OK && !result->declined;
    result->breaches.count = 0;
    if (status == SPT_OK) {
        result->breaches = d->breaches;
    } else if (result->ended_it) {
        spt_note_breach(&result->breaches, promises[result->fate], "%s", spt_last_error());
        spt_examiner_restart(e); /* an error on a GPU may last */
    }
    return SPT_OK;
}

void spt_examiner_restart(spt_examiner *e) {
    spt_child_stop(&e->child);
    e->desk->is_set_up = false;
}

void spt_examiner_destroy(spt_examiner *e) {
    if (e != NULL) {
        spt_child_stop(&e->child);
        spt_unshare(e->desk, e->desk_bytes);
        free(e);
    }
}
