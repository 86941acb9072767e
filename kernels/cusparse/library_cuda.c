#include "kernels/cusparse/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/symbol.h"
#include "kernels/registry.h"

#define TEXT(token) #token
#define SONAME(major) "libcusparse.so." TEXT(major)

spt_status spt_cusparse_status(const spt_cusparse *library, cusparseStatus_t status,
                               const char *what) {
    if (status == CUSPARSE_STATUS_SUCCESS) {
        return SPT_OK;
    }
    spt_set_error("%s: %s", what, library->GetErrorString(status));
    if (status == CUSPARSE_STATUS_NOT_SUPPORTED) {
        return SPT_ERROR_DECLINED;
    }
    return status == CUSPARSE_STATUS_ALLOC_FAILED ? SPT_ERROR_MEMORY : SPT_ERROR_DEVICE;
}

spt_status spt_cusparse_require(const spt_cusparse *library, bool has, const char *feature) {
    SPT_CHECK(has, SPT_ERROR_DECLINED, "%s lacks %s", library->name, feature);
    return SPT_OK;
}

/* By the loader's own search, then where toolkits usually are. It is never closed: unloading it
 * would pull device code from under plans in other contexts. */
static void *open_module(void) {
    static const char *const places[] = {SONAME(CUSPARSE_VER_MAJOR),
                                         "/usr/local/cuda/lib64/" SONAME(CUSPARSE_VER_MAJOR),
                                         SPT_CUDA_LIBRARY_DIR "/" SONAME(CUSPARSE_VER_MAJOR)};
    void *module = NULL;
    for (int i = 0; i < SPT_COUNT(places) && module == NULL; i++) {
        module = dlopen(places[i], RTLD_LAZY | RTLD_LOCAL);
    }
    return module;
}

static spt_status find(void *module, const char *name, void *function) {
    SPT_CHECK(spt_find_function(module, name, function), SPT_ERROR_DECLINED,
              "the installed cuSPARSE is too old: it has no %s", name);
    return SPT_OK;
}

static void read_version(spt_cusparse *library) {
    int major = 0;
    int minor = 0;
    int patch = 0;
    (void)library->GetProperty(MAJOR_VERSION, &major);
    (void)library->GetProperty(MINOR_VERSION, &minor);
    (void)library->GetProperty(PATCH_LEVEL, &patch);
    library->version = SPT_CUSPARSE_VERSION(major, minor, patch);
    (void)snprintf(library->name, sizeof library->name, "cuSPARSE %d.%d.%d", major, minor, patch);
}

static spt_status load(spt_cusparse *library) {
    void *module = library->module = open_module();
    SPT_CHECK(module != NULL, SPT_ERROR_DECLINED,
              "cuSPARSE was not found; put " SONAME(CUSPARSE_VER_MAJOR) " on LD_LIBRARY_PATH");
#define FIND(name) SPT_TRY(find(module, "cusparse" #name, (void *)&library->name));
    SPT_CUSPARSE_FUNCTIONS(FIND)
#define FIND_RECENT(type, name)                                                                    \
    (void)spt_find_function(module, "cusparse" #name, (void *)&library->name);
    SPT_CUSPARSE_RECENT_FUNCTIONS(FIND_RECENT)
    read_version(library);
    return SPT_CUSPARSE(library, Create, &library->handle);
}

static void close_library(void *vendor) {
    spt_cusparse *library = vendor;
    (void)library->Destroy(library->handle);
    free(library);
}

spt_status spt_cusparse_of(spt_device *device, spt_cusparse **library) {
    if (device->vendor == NULL) {
        spt_cusparse *loaded = calloc(1, sizeof *loaded);
        SPT_CHECK(loaded != NULL, SPT_ERROR_MEMORY, "out of host memory while opening cuSPARSE");
        const spt_status status = load(loaded);
        if (status != SPT_OK) {
            free(loaded);
            return status;
        }
        device->vendor = loaded;
        device->close_vendor = close_library;
    }
    *library = device->vendor;
    if ((*library)->stream != device->stream) {
        SPT_TRY(SPT_CUSPARSE(*library, SetStream, (*library)->handle, device->stream));
        (*library)->stream = device->stream;
    }
    return SPT_OK;
}

void spt_vendor_version(spt_device *device, char *text, size_t size) {
    spt_cusparse *library = NULL;
    const bool found = device->kind == SPT_CUDA && spt_cusparse_of(device, &library) == SPT_OK;
    (void)snprintf(text, size, "%s", found ? library->name : "");
}
