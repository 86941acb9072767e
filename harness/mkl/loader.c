#include "harness/mkl/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const spt_mkl_module *mkl;

/* SPARSETUNE_MKL, or else beside the program as it is built or installed. NULL if there is none. */
static const char *module_path(char path[PATH_MAX]) {
    static const char *const folders[] = {"baselines", "../lib/sparsetune"};
    const char *named = getenv("SPARSETUNE_MKL");
    if (named != NULL && named[0] != '\0') {
        return strcmp(named, "off") == 0 ? NULL : realpath(named, path) != NULL ? path : named;
    }
    char program[PATH_MAX];
    if (realpath("/proc/self/exe", program) == NULL) {
        return NULL;
    }
    *strrchr(program, '/') = '\0';
    for (int at = 0; at < SPT_COUNT(folders); at++) {
        if (snprintf(path, PATH_MAX, "%s/%s/sparsetune_mkl.so", program, folders[at]) < PATH_MAX &&
            access(path, F_OK) == 0) {
            return path;
        }
    }
    return NULL;
}

spt_status spt_mkl_start(const spt_device *device, char *version, size_t size) {
    char found[PATH_MAX];
    const char *path = module_path(found);
    if (device->kind != SPT_CPU || path == NULL) {
        return SPT_OK;
    }
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the user names the module
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    mkl = module != NULL ? dlsym(module, SPT_MKL_SYMBOL) : NULL;
    SPT_CHECK(mkl != NULL, SPT_ERROR_INVALID,
              "the MKL module cannot be used (SPARSETUNE_MKL=off does without): %s", dlerror());
    mkl->start(device->processors, device->isa, version, (int)size);
    return SPT_OK;
}

bool spt_mkl_is_found(void) {
    char path[PATH_MAX];
    return module_path(path) != NULL;
}

spt_status spt_mkl_load(const spt_device *device, const spt_mkl_module **module) {
    char version[32];
    SPT_TRY(mkl == NULL ? spt_mkl_start(device, version, sizeof version) : SPT_OK);
    SPT_CHECK(mkl != NULL, SPT_ERROR_DECLINED, "the MKL module is gone");
    *module = mkl;
    return SPT_OK;
}
