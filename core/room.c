#include "core/room.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#if SPT_HAVE_CUDA
#include "core/async_memory.h"
#include "core/gpu.h"
#endif

/* Below this, asking would cost more than filling the memory. */
enum { SMALL_BYTES = 32 << 20 };

static void narrow(spt_room *least, int64_t bytes, const char *limit) {
    if (bytes < least->bytes) {
        *least = (spt_room){spt_max(bytes, 0), limit};
    }
}

/* The number after `key` at the start of a line in folder/name, or `otherwise`. */
static int64_t number_in(const char *folder, const char *name, const char *key, int64_t otherwise) {
    char text[2 * PATH_MAX];
    (void)snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (file == NULL) {
        return otherwise;
    }
    int64_t number = 0;
    char *const after_key = text + strlen(key);
    char *rest = after_key;
    while (rest == after_key && fgets(text, sizeof text, file) != NULL) {
        number = strncmp(text, key, strlen(key)) == 0 ? strtoll(after_key, &rest, 10) : 0;
    }
    (void)fclose(file);
    return rest != after_key ? number : otherwise;
}

/* A group's limit binds the groups below it. Its page cache gives way, so is not counted. */
static void narrow_to_groups(spt_room *least, const char *root, const char *group,
                             const char *limit_file, const char *used_key) {
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s%.*s/", root, (int)strcspn(group, "\n"), group);
    while (strlen(folder) > strlen(root)) {
        *strrchr(folder, '/') = '\0';
        narrow(least,
               number_in(folder, limit_file, "", INT64_MAX) -
                   number_in(folder, "memory.stat", used_key, 0),
               "the job's or container's memory limit");
    }
}

static void narrow_to_cgroup(spt_room *least) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file == NULL) {
        return;
    }
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file) != NULL) {
        const char *controller = strstr(line, ":memory:");
        if (strncmp(line, "0::", strlen("0::")) == 0) {
            narrow_to_groups(least, "/sys/fs/cgroup", line + strlen("0::"), "memory.max", "anon ");
        } else if (controller != NULL) {
            narrow_to_groups(least, "/sys/fs/cgroup/memory", controller + strlen(":memory:"),
                             "memory.limit_in_bytes", "total_rss ");
        }
    }
    (void)fclose(file);
}

spt_room spt_host_room(int64_t wanted) {
    spt_room least = {INT64_MAX, "the machine's available memory"};
    if (wanted < SMALL_BYTES) {
        return least;
    }
    least.bytes = 1024 * number_in("/proc", "meminfo", "MemAvailable:", INT64_MAX / 1024);
    narrow_to_cgroup(&least);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < INT64_MAX) {
        narrow(&least,
               (int64_t)space.rlim_cur - 1024 * number_in("/proc/self", "status", "VmSize:", 0),
               "ulimit -v");
    }
    return least;
}

/* A caller's allocator may hold memory that the driver does not see as free. */
spt_room spt_device_room(const spt_device *device, int64_t wanted) {
#if SPT_HAVE_CUDA
    enum { SMALL_DIVISOR = 64 };
    if (device->kind == SPT_CUDA) {
        return wanted < device->memory_bytes / SMALL_DIVISOR || !spt_has_async_memory(device)
                   ? (spt_room){device->memory_bytes, "the card's memory"}
                   : (spt_room){spt_gpu_free_bytes(device->gpu), "the card's free memory"};
    }
#endif
    (void)device;
    return spt_host_room(wanted);
}
