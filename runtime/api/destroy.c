#include "runtime/api/destroy.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static spt_context *destroyed_contexts;

void spt_plan_free(spt_plan *plan) {
    spt_operator_destroy(plan->op);
    spt_instance_destroy(plan->instance);
    for (int at = 0; at < plan->count; at++) {
        spt_operator_destroy(plan->owns_terms ? plan->terms[at].op : NULL);
        spt_device_free(plan->context->device, plan->parts[at].row_ptr);
    }
    free(plan->terms);
    free(plan->parts);
    free(plan);
}

/* For a context that has no plans, and whose work has ended. */
static void free_context(spt_context *context) {
    spt_profile_destroy(context->profile);
    if (context->allocator.original != NULL) {
        context->device->backend = context->allocator.original;
    }
    spt_vector_state_close(&context->vectors, context->device);
    spt_device_close(context->device);
    spt_extra_kernels_keep(&context->extras, 0);
    free(context->dump_folder);
    free(context);
}

static void put_off(spt_context *context) {
    (void)pthread_mutex_lock(&contexts_lock);
    context->next_destroyed = destroyed_contexts;
    destroyed_contexts = context;
    (void)pthread_mutex_unlock(&contexts_lock);
}

/* Takes those of this GPU off the list. */
static spt_context *take_contexts(int ordinal) {
    spt_context *taken = NULL;
    (void)pthread_mutex_lock(&contexts_lock);
    for (spt_context **place = &destroyed_contexts; *place != NULL;) {
        spt_context *context = *place;
        if (context->device->ordinal == ordinal) {
            *place = context->next_destroyed;
            context->next_destroyed = taken;
            taken = context;
        } else {
            place = &context->next_destroyed;
        }
    }
    (void)pthread_mutex_unlock(&contexts_lock);
    return taken;
}

static void free_each_plan(spt_context *context) {
    while (context->destroyed != NULL) {
        spt_plan *plan = context->destroyed;
        context->destroyed = plan->next_destroyed;
        context->plans--;
        spt_plan_free(plan);
    }
}

static void free_plans(spt_context *context) {
    const spt_side_stream side = spt_device_enter_side_stream(context->device);
    free_each_plan(context);
    (void)spt_device_leave_side_stream(context->device, side);
}

/* Frees only their records on the host. */
static void abandon_plans(spt_context *context) {
    context->device->abandons_memory = true;
    free_each_plan(context);
    context->device->abandons_memory = false;
}

/* Whether the device's work has ended, or there was no need to know. */
static bool wait_and_free(spt_context *context, bool must_wait) {
    spt_device *device = context->device;
    spt_context *others = device->kind == SPT_CUDA ? take_contexts(device->ordinal) : NULL;
    if (!must_wait && others == NULL && context->destroyed == NULL) {
        return true;
    }
    const bool is_idle = spt_device_sync_all(device) == SPT_OK;
    if (is_idle) {
        free_plans(context);
    }
    while (others != NULL) {
        spt_context *other = others;
        others = other->next_destroyed;
        if (is_idle) {
            free_plans(other);
            free_context(other);
        } else {
            put_off(other);
        }
    }
    return is_idle;
}

/* A GPU that cannot be entered, as in a forked child, holds nothing that this process can free. */
static bool enter_and_free(spt_context *context, bool must_wait) {
    int previous = 0;
    if (spt_device_enter(context->device, &previous) != SPT_OK) {
        abandon_plans(context);
        return true;
    }
    const bool is_idle = wait_and_free(context, must_wait);
    spt_device_leave(context->device, previous);
    return is_idle;
}

void spt_context_free_destroyed(spt_context *context) {
    spt_saved_error error;
    spt_save_error(&error);
    (void)enter_and_free(context, false);
    (void)spt_restore_error(&error, SPT_OK);
}

void spt_plan_destroy(spt_plan *plan) {
    if (plan != NULL) {
        plan->next_destroyed = plan->context->destroyed;
        plan->context->destroyed = plan;
        spt_context_free_destroyed(plan->context);
    }
}

void spt_context_destroy(spt_context *context) {
    if (context == NULL) {
        return;
    }
    spt_saved_error error;
    spt_save_error(&error);
    const bool may_be_busy = context->destroyed != NULL || context->vectors.scratch != NULL;
    if (!may_be_busy || enter_and_free(context, true)) {
        free_context(context);
    } else {
        if (context->allocator.allocate != NULL) { /* it need not outlast the context */
            abandon_plans(context);
        }
        put_off(context);
    }
    (void)spt_restore_error(&error, SPT_OK);
}
