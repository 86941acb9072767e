/* The host as a device. Work is done when its call returns. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/backend.h"
#include "core/clock.h"
#include "core/threads.h"

enum { ALIGNMENT = 256, LINE_WORDS = 8, READ_STREAMS = 4, ASSUMED_CACHE_BYTES = 32 << 20 };
enum { HUGE_PAGE_BYTES = 2 << 20, PARALLEL_BYTES = 1 << 20, MAX_CACHE_MIB = 1 << 16 };

/* Reading these takes longer than planning a small matrix, so a process does it once. */
static struct {
    char model[sizeof((spt_device){0}).model];
    int64_t caches;      /* of level 3 */
    int64_t cache_bytes; /* of one */
} processor = {.model = "unknown CPU"};

static void read_model(void) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (file == NULL) {
        return;
    }
    char line[256];
    while (fgets(line, sizeof line, file) != NULL) {
        if (sscanf(line, "model name : %127[^\n]", processor.model) == 1) {
            break;
        }
    }
    (void)fclose(file);
}

/* The number that starts one of Linux's files on a processor's level 3 cache; -1 if none does. */
static long level3_fact(long core, const char *name) {
    char text[96];
    (void)snprintf(text, sizeof text, "/sys/devices/system/cpu/cpu%ld/cache/index3/%s", core, name);
    FILE *file = fopen(text, "re");
    if (file == NULL) {
        return -1;
    }
    const long number = fgets(text, sizeof text, file) != NULL ? strtol(text, NULL, 10) : -1;
    (void)fclose(file);
    return number;
}

static void read_processor(void) {
    const long cores = sysconf(_SC_NPROCESSORS_CONF);
    read_model();
    for (long core = 0; core < cores; core++) {
        processor.caches += level3_fact(core, "shared_cpu_list") == core;
    }
    processor.cache_bytes = level3_fact(0, "size") * 1024;
}

/* The caches that this many threads can use. On a processor made of chiplets, sysconf gives those
 * of the whole socket, even to a virtual machine that has a corner of one. */
static int64_t last_level_bytes(int threads) {
    const int64_t bytes = spt_min(processor.caches, threads) * processor.cache_bytes;
    return bytes > 0 ? bytes
                     : spt_max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
}

static spt_status find_cache(spt_device *device) {
    const char *given = getenv("SPARSETUNE_L3_MIB");
    if (given == NULL || given[0] == '\0') {
        const int64_t bytes = last_level_bytes(device->processors);
        device->cache_bytes = bytes > 0 ? bytes : ASSUMED_CACHE_BYTES;
        return SPT_OK;
    }
    char *rest = NULL;
    const int64_t mib = strtoll(given, &rest, 10);
    SPT_CHECK(*rest == '\0' && mib >= 1 && mib <= MAX_CACHE_MIB, SPT_ERROR_INVALID,
              "SPARSETUNE_L3_MIB is '%s'; use a whole number from 1 to %d", given, MAX_CACHE_MIB);
    device->cache_bytes = mib << 20;
    return SPT_OK;
}

spt_status spt_device_set_threads(spt_device *device, int threads) {
    device->processors =
        (int)spt_min(threads > 0 ? threads : omp_get_max_threads(), omp_get_thread_limit());
    return find_cache(device);
}

static spt_status open_cpu(spt_device *device) {
    SPT_TRY(spt_isa_choose(&device->isa));
    (void)snprintf(device->runtime, sizeof device->runtime, "%s", spt_isa_name(device->isa));
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, read_processor);
    memcpy(device->model, processor.model, sizeof device->model);
    SPT_TRY(spt_device_set_threads(device, 0));
    device->memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return SPT_OK;
}

static void close_cpu(spt_device *device) { (void)device; }

/* Large arrays ask for huge pages, which spare scattered reads their misses in the TLB. */
static spt_status alloc_cpu(spt_device *device, void **memory, size_t bytes, bool is_scratch) {
    (void)device;
    (void)is_scratch;
    const bool is_large = bytes >= HUGE_PAGE_BYTES;
    if (posix_memalign(memory, is_large ? HUGE_PAGE_BYTES : ALIGNMENT, bytes) != 0) {
        *memory = NULL;
        return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory: no room for %zu bytes", bytes);
    }
    if (is_large) {
        (void)madvise(*memory, bytes, MADV_HUGEPAGE); /* a system may have none */
    }
    return SPT_OK;
}

static void free_cpu(spt_device *device, void *memory) {
    (void)device;
    free(memory);
}

/* A copy, or without a source a fill. */
typedef struct writing {
    char *to;
    const char *from;
    int byte;
    size_t bytes;
} writing;

static void write_part(const void *argument, int part, int parts) {
    const writing *w = argument;
    const size_t first = w->bytes * (size_t)part / (size_t)parts;
    const size_t length = w->bytes * (size_t)(part + 1) / (size_t)parts - first;
    if (w->from != NULL) {
        memcpy(w->to + first, w->from + first, length);
    } else {
        memset(w->to + first, w->byte, length);
    }
}

/* Products share an array out among the threads in order and about equally, so doing the same here
 * puts each page near the thread that will read it. */
static spt_status write_in_parts(const spt_device *device, writing w) {
    SPT_PARALLEL(device, w.bytes >= PARALLEL_BYTES ? device->processors : 1, write_part, w);
    return SPT_OK;
}

static spt_status copy_cpu(spt_device *device, void *to, const void *from, size_t bytes) {
    return write_in_parts(device, (writing){to, from, 0, bytes});
}

static spt_status fill_cpu(spt_device *device, void *memory, int byte, size_t bytes) {
    return write_in_parts(device, (writing){memory, NULL, byte, bytes});
}

static spt_status time_cpu(spt_device *device, spt_work before, spt_work work, int calls,
                           double *us) {
    (void)device;
    SPT_TRY(spt_repeat(before, before.call != NULL));
    const double start = spt_now_us();
    SPT_TRY(spt_repeat(work, calls));
    *us = spt_now_us() - start;
    return SPT_OK;
}

/* A core reaches its full rate only with several streams on their way. */
static spt_status read_through_cpu(spt_device *device, void *buffer, int64_t bytes, int passes) {
    const volatile int64_t *words = buffer;
    const int64_t stretch = bytes / (int64_t)sizeof *words / READ_STREAMS / LINE_WORDS * LINE_WORDS;
#pragma omp parallel num_threads(device->processors)
    for (int pass = 0; pass < passes; pass++) {
#pragma omp for schedule(static) nowait
        for (int64_t i = 0; i < stretch; i += LINE_WORDS) {
            for (int stream = 0; stream < READ_STREAMS; stream++) {
                (void)words[stream * stretch + i];
            }
        }
    }
    return SPT_OK;
}

const spt_backend spt_cpu_backend = {
    .open = open_cpu,
    .close = close_cpu,
    .alloc = alloc_cpu,
    .free = free_cpu,
    .copy = copy_cpu,
    .fill = fill_cpu,
    .time = time_cpu,
    .read_through = read_through_cpu,
    .scan = spt_cpu_scan,
    .sort = spt_cpu_sort,
};
