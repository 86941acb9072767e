#include "kernels/plugin/facts.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    FIRST_KERNEL_BYTES = offsetof(spt_plugin_kernel, update_values) + sizeof(void (*)(void)),
    MAX_KERNEL_BYTES = 1024, /* no version of the struct will be larger */
    MAX_VARIANTS = 4096,
    ALL_PRECISIONS = 2 * SPT_PLUGIN_C128 - 1,
    ALL_FLAGS = 2 * SPT_PLUGIN_NO_GRAPH - 1,
    TRIANGULAR_FLAGS = SPT_PLUGIN_DETERMINISTIC | SPT_PLUGIN_CONVERTS
};

static spt_status copy_known_part(const spt_plugin_kernel *given, spt_plugin_kernel *kernel) {
    SPT_CHECK(given != NULL, SPT_ERROR_INVALID, "the kernel is NULL");
    SPT_CHECK(given->version == SPT_PLUGIN_VERSION, SPT_ERROR_INVALID,
              "it has interface version %d, and sparsetune %s has %d; start the kernel with "
              "SPT_PLUGIN_HEAD, and build it with this sparsetune_kernel.h",
              given->version, spt_version(), SPT_PLUGIN_VERSION);
    SPT_CHECK(given->size >= FIRST_KERNEL_BYTES && given->size <= MAX_KERNEL_BYTES,
              SPT_ERROR_INVALID, "a kernel's size is %zu; start it with SPT_PLUGIN_HEAD",
              given->size);
    for (size_t at = sizeof *kernel; at < given->size; at++) {
        SPT_CHECK(((const unsigned char *)given)[at] == 0, SPT_ERROR_INVALID,
                  "a kernel sets a member that is newer than sparsetune %s", spt_version());
    }
    *kernel = (spt_plugin_kernel){0}; // NOLINT(bugprone-invalid-enum-default-initialization)
    memcpy(kernel, given, given->size < sizeof *kernel ? given->size : sizeof *kernel);
    return SPT_OK;
}

static spt_status copy_name(char copy[SPT_PLUGIN_NAME_BYTES], const char *name, const char *of) {
    SPT_CHECK(name != NULL, SPT_ERROR_INVALID, "%s has no name", of);
    const size_t length = strspn(name, LETTERS "0123456789_-");
    SPT_CHECK(strspn(name, LETTERS) > 0 && name[length] == '\0' && length < SPT_PLUGIN_NAME_BYTES,
              SPT_ERROR_INVALID,
              "'%.64s' cannot name %s; use a letter, then letters, digits, _ or -, up to %d in all",
              name, of, SPT_PLUGIN_NAME_BYTES - 1);
    memcpy(copy, name, length + 1);
    return SPT_OK;
}

/* Adds what the axis can add to a variant's name to *name_length. */
static spt_status read_axis(const spt_plugin_axis *given, spt_plugin_facts *facts,
                            size_t *name_length) {
    spt_axis_facts *axis = &facts->axes[facts->axis_count];
    char *name = axis->name;
    SPT_TRY(copy_name(name, given->name, "an axis"));
    for (int other = 0; other < facts->axis_count; other++) {
        SPT_CHECK(strcmp(facts->axes[other].name, name) != 0, SPT_ERROR_INVALID,
                  "two axes are named %s", name);
    }
    SPT_CHECK(given->values != NULL && given->count >= 1 && given->count <= SPT_MAX_AXIS_VALUES,
              SPT_ERROR_INVALID, "the axis %s needs 1 to %d values", name, SPT_MAX_AXIS_VALUES);
    int64_t longest = 0;
    for (; axis->count < given->count; axis->count++) {
        const int value = axis->values[axis->count] = given->values[axis->count];
        for (int other = 0; other < axis->count; other++) {
            SPT_CHECK(axis->values[other] != value, SPT_ERROR_INVALID, "the axis %s has %d twice",
                      name, value);
        }
        longest = spt_max(longest, snprintf(NULL, 0, ",%s=%d", name, value));
    }
    *name_length += (size_t)longest;
    facts->axis_count++;
    return SPT_OK;
}

static spt_status read_axes(const spt_plugin_kernel *kernel, spt_plugin_facts *facts) {
    SPT_CHECK(kernel->axis_count >= 0 && kernel->axis_count <= SPT_MAX_AXES &&
                  (kernel->axis_count > 0) == (kernel->axes != NULL),
              SPT_ERROR_INVALID, "axis_count is %d; it must be the length of axes, up to %d",
              kernel->axis_count, SPT_MAX_AXES);
    size_t name_length = strlen(facts->name);
    int64_t variants = 1;
    for (int at = 0; at < kernel->axis_count; at++) {
        SPT_TRY(read_axis(&kernel->axes[at], facts, &name_length));
        variants *= facts->axes[at].count;
    }
    SPT_CHECK(variants <= MAX_VARIANTS, SPT_ERROR_INVALID,
              "its axes make %lld variants, and the limit is %d", (long long)variants,
              MAX_VARIANTS);
    SPT_CHECK(name_length < SPT_VARIANT_NAME_BYTES, SPT_ERROR_INVALID,
              "a variant's name would pass %d characters; shorten the axes' names",
              SPT_VARIANT_NAME_BYTES - 1);
    return SPT_OK;
}

static spt_status check_triangular(const spt_plugin_kernel *kernel) {
    const char *kind = kernel->op == SPT_PLUGIN_SPTRSV ? "solve" : "factorisation";
    SPT_CHECK((kernel->flags & ~(unsigned)TRIANGULAR_FLAGS) == 0, SPT_ERROR_INVALID,
              "a %s takes no flags but SPT_PLUGIN_DETERMINISTIC and SPT_PLUGIN_CONVERTS", kind);
    SPT_CHECK(kernel->tolerance == 0, SPT_ERROR_INVALID, "a %s takes no tolerance", kind);
    return SPT_OK;
}

static spt_status read_members(const spt_plugin_kernel *kernel, spt_plugin_facts *facts) {
    static const spt_operation *const operations[] = {[SPT_PLUGIN_SPMV] = SPT_SPMV,
                                                      [SPT_PLUGIN_SPMM] = SPT_SPMM,
                                                      [SPT_PLUGIN_SPTRSV] = SPT_SPTRSV,
                                                      [SPT_PLUGIN_ILU0] = SPT_ILU0,
                                                      [SPT_PLUGIN_IC0] = SPT_IC0};
    SPT_CHECK(kernel->device == SPT_PLUGIN_CPU || kernel->device == SPT_PLUGIN_CUDA,
              SPT_ERROR_INVALID, "device is %d; use SPT_PLUGIN_CPU or SPT_PLUGIN_CUDA",
              (int)kernel->device);
    SPT_CHECK((unsigned)kernel->op < SPT_COUNT(operations), SPT_ERROR_INVALID,
              "op is %d; use SPT_PLUGIN_SPMV, SPT_PLUGIN_SPMM, SPT_PLUGIN_SPTRSV, SPT_PLUGIN_ILU0 "
              "or SPT_PLUGIN_IC0",
              (int)kernel->op);
    SPT_CHECK(kernel->precisions != 0 && kernel->precisions <= ALL_PRECISIONS, SPT_ERROR_INVALID,
              "precisions is %u; use SPT_PLUGIN_F64 and the like", kernel->precisions);
    SPT_CHECK(kernel->flags <= ALL_FLAGS, SPT_ERROR_INVALID,
              "it sets a flag that is newer than sparsetune %s", spt_version());
    SPT_CHECK(kernel->tolerance >= 0 && kernel->tolerance < 1, SPT_ERROR_INVALID,
              "tolerance is %g; it is a share of the terms' magnitudes, from 0 to below 1",
              kernel->tolerance);
    SPT_CHECK(kernel->prepare != NULL && kernel->run != NULL, SPT_ERROR_INVALID,
              "it needs the functions prepare and run");
    SPT_TRY(kernel->op >= SPT_PLUGIN_SPTRSV ? check_triangular(kernel) : SPT_OK);
    (void)snprintf(facts->summary, sizeof facts->summary, "%s",
                   kernel->summary != NULL ? kernel->summary : "an outside kernel");
    facts->device = kernel->device == SPT_PLUGIN_CPU ? SPT_CPU : SPT_CUDA;
    facts->op = operations[kernel->op];
    facts->precisions = kernel->precisions;
    facts->flags = kernel->flags;
    facts->tolerance = kernel->tolerance;
    facts->functions =
        (spt_plugin_functions){kernel->prepare, kernel->run, kernel->free, kernel->update_values};
    return read_axes(kernel, facts);
}

spt_status spt_plugin_read_kernel(const spt_plugin_kernel *given, spt_plugin_facts *facts) {
    spt_plugin_kernel kernel;
    memset(facts, 0, sizeof *facts);
    SPT_TRY(copy_known_part(given, &kernel));
    SPT_TRY(copy_name(facts->name, kernel.name, "a kernel"));
    SPT_CHECK(read_members(&kernel, facts) == SPT_OK, SPT_ERROR_INVALID, "the kernel %s: %s",
              facts->name, spt_last_error());
    return SPT_OK;
}

spt_status spt_plugin_read_file(const char *path, spt_plugin_contents *contents) {
    char *whole_path = realpath(path, NULL); /* or dlopen would search for a bare name */
    SPT_CHECK(whole_path != NULL, SPT_ERROR_INVALID, "%s", strerror(errno));
    void *library = dlopen(whole_path, RTLD_NOW | RTLD_LOCAL);
    free(whole_path);
    SPT_CHECK(library != NULL, SPT_ERROR_INVALID, "cannot be loaded: %s", dlerror());
    const spt_plugin_kernel *const *kernels =
        (const spt_plugin_kernel *const *)dlsym(library, "sparsetune_kernels");
    SPT_CHECK(kernels != NULL && kernels[0] != NULL, SPT_ERROR_INVALID,
              "it exports no kernels; name them in SPT_EXPORT_KERNELS");
    for (contents->count = 0; kernels[contents->count] != NULL; contents->count++) {
        SPT_CHECK(contents->count < SPT_MAX_PLUGIN_KERNELS, SPT_ERROR_INVALID,
                  "it exports more than %d kernels", SPT_MAX_PLUGIN_KERNELS);
        SPT_TRY(
            spt_plugin_read_kernel(kernels[contents->count], &contents->kernels[contents->count]));
    }
    return SPT_OK;
}
