#include "runtime/api/context.h"

#include <stdio.h>
#include <stdlib.h>

#include "runtime/api/destroy.h"

/* OpenMP ends the process if it cannot start a thread. */
enum { MAX_THREADS = 1024 };

static spt_status note_dump_folder(spt_context *context) {
    const char *folder = secure_getenv("SPARSETUNE_DUMP");
    if (folder != NULL && folder[0] != '\0') {
        context->dump_folder = strdup(folder);
        SPT_CHECK(context->dump_folder != NULL, SPT_ERROR_MEMORY, "out of host memory");
    }
    return SPT_OK;
}

static spt_status start(spt_context *context, const char *name, const char *path) {
    SPT_TRY(spt_device_open(&context->device, name));
    spt_device *device = context->device;
    (void)snprintf(context->device_name, sizeof context->device_name,
                   device->kind == SPT_CUDA ? "cuda:%d" : "cpu", device->ordinal);
    device->stream = NULL;
    SPT_TRY(path != NULL ? spt_context_load_profile(context, path) : SPT_OK);
    return note_dump_folder(context);
}

spt_status spt_context_open(spt_context **context, const char *device, const char *path) {
    *context = calloc(1, sizeof **context);
    SPT_CHECK(*context != NULL, SPT_ERROR_MEMORY, "out of host memory while making a context");
    const spt_status status = start(*context, device, path);
    if (status != SPT_OK) {
        spt_context_destroy(*context);
        *context = NULL;
    }
    return status;
}

spt_status spt_context_create(spt_context **context, const char *device) {
    SPT_CHECK(context != NULL, SPT_ERROR_INVALID, "the place for the context is NULL");
    SPT_TRY(spt_context_open(context, device, NULL));
    const char *path = getenv("SPARSETUNE_PROFILE");
    if (path == NULL || path[0] == '\0') {
        return SPT_OK;
    }
    const spt_status status = spt_context_load_profile(*context, path);
    if (status != SPT_OK) {
        spt_context_destroy(*context);
        *context = NULL;
        spt_set_error("SPARSETUNE_PROFILE: %s", spt_last_error());
    }
    return status;
}

const char *spt_context_device(const spt_context *context) {
    return context != NULL ? context->device_name : "";
}

/* Neither stream is touched: the old one may be gone, and the new one may be capturing. */
spt_status spt_context_set_stream(spt_context *context, void *stream) {
    SPT_CHECK(context != NULL, SPT_ERROR_INVALID, "the context is NULL");
    context->device->stream = stream;
    return SPT_OK;
}

spt_status spt_context_set_threads(spt_context *context, int threads) {
    SPT_CHECK(context != NULL, SPT_ERROR_INVALID, "the context is NULL");
    SPT_CHECK(threads >= 0 && threads <= MAX_THREADS, SPT_ERROR_INVALID,
              "threads is %d; use 1 to %d, or 0 for OpenMP's setting", threads, MAX_THREADS);
    if (context->device->kind != SPT_CPU) {
        return SPT_OK;
    }
    SPT_CHECK(context->plans == 0, SPT_ERROR_INVALID,
              "the context has plans; set the threads before making any");
    return spt_device_set_threads(context->device, threads);
}

static spt_status load_profile(spt_context *context, const char *path) {
    SPT_CHECK(context != NULL, SPT_ERROR_INVALID, "the context is NULL");
    SPT_CHECK(path != NULL, SPT_ERROR_INVALID, "the profile's path is NULL");
    spt_profile *profile = NULL;
    SPT_TRY(spt_profile_read(path, &profile));
    const spt_status status = spt_vector_tune(&context->vectors.tuning, context->device, profile);
    spt_profile_destroy(status == SPT_OK ? context->profile : profile);
    context->profile = status == SPT_OK ? profile : context->profile;
    return status;
}

spt_status spt_context_load_profile(spt_context *context, const char *path) {
    SPT_RETURN_KEEPING_ERROR(load_profile(context, path));
}

spt_status spt_context_set_allocator(spt_context *context, spt_allocate_function *allocate,
                                     spt_release_function *release, void *user) {
    SPT_CHECK(context != NULL, SPT_ERROR_INVALID, "the context is NULL");
    SPT_CHECK((allocate == NULL) == (release == NULL), SPT_ERROR_INVALID,
              "an allocator needs both functions, or neither for the library's own");
    spt_context_free_destroyed(context);
    SPT_CHECK(context->plans == 0, SPT_ERROR_INVALID,
              "the context has plans; set the allocator before making any");
    context->allocator.allocate = allocate;
    context->allocator.release = release;
    context->allocator.user = user;
    spt_allocator_install(&context->allocator, context->device);
    return SPT_OK;
}

/* It outlasts any allocator of the caller's, so it is the library's own. */
spt_status spt_context_have_scratch(spt_context *context) {
    if (context->device->kind == SPT_CPU || context->vectors.scratch != NULL) {
        return SPT_OK;
    }
    spt_device own = *context->device;
    own.backend = context->allocator.original != NULL ? context->allocator.original : own.backend;
    SPT_RETURN_KEEPING_ERROR(spt_vector_state_take_scratch(&context->vectors, &own));
}
