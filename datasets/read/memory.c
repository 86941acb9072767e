#include "datasets/read/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "datasets/read/text.h"

/* Below this, asking would cost more than the reading. */
enum { SMALL_BYTES = 32 << 20 };

typedef struct room {
    int64_t bytes;
    const char *limit;
} room;

static void narrow(room *least, int64_t bytes, const char *limit) {
    if (bytes < least->bytes) {
        *least = (room){spt_max(bytes, 0), limit};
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
    bool found = false;
    while (!found && fgets(text, sizeof text, file) != NULL) {
        spt_text line = spt_text_of(text);
        found = spt_take_prefix(&line, key) && spt_take_integer(&line, &number);
    }
    (void)fclose(file);
    return found ? number : otherwise;
}

/* A group's limit binds the groups below it. Its page cache gives way, so is not counted. */
static void narrow_to_groups(room *least, const char *root, spt_text group, const char *limit_file,
                             const char *used_key) {
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s%.*s/", root, (int)spt_text_length(group), group.at);
    while (strlen(folder) > strlen(root)) {
        *strrchr(folder, '/') = '\0';
        narrow(least,
               number_in(folder, limit_file, "", INT64_MAX) -
                   number_in(folder, "memory.stat", used_key, 0),
               "the job's or container's memory limit");
    }
}

static void narrow_to_cgroup(room *least) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file == NULL) {
        return;
    }
    char text[PATH_MAX];
    while (fgets(text, sizeof text, file) != NULL) {
        spt_text line = spt_text_of(text);
        if (spt_take_prefix(&line, "0::")) {
            narrow_to_groups(least, "/sys/fs/cgroup", spt_take_line(&line), "memory.max", "anon ");
        } else if (spt_take_through(&line, ":memory:")) {
            narrow_to_groups(least, "/sys/fs/cgroup/memory", spt_take_line(&line),
                             "memory.limit_in_bytes", "total_rss ");
        }
    }
    (void)fclose(file);
}

spt_status spt_check_memory(const char *what, int64_t bytes) {
    if (bytes < SMALL_BYTES) {
        return SPT_OK;
    }
    room least = {1024 * number_in("/proc", "meminfo", "memavailable:", INT64_MAX / 1024),
                  "the machine's available memory"};
    narrow_to_cgroup(&least);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < INT64_MAX) {
        narrow(&least,
               (int64_t)space.rlim_cur - 1024 * number_in("/proc/self", "status", "vmsize:", 0),
               "ulimit -v");
    }
    SPT_CHECK(bytes <= least.bytes, SPT_ERROR_MEMORY,
              "%s: needs %lld MiB more memory, but only %lld MiB are at hand (the limit is %s)",
              what, (long long)(bytes >> 20), (long long)(least.bytes >> 20), least.limit);
    return SPT_OK;
}

bool spt_resize(void **array, int64_t bytes) {
    void *resized = realloc(*array, (size_t)spt_max(bytes, 1));
    *array = resized != NULL ? resized : *array;
    return resized != NULL;
}

spt_status spt_grow(const char *what, void **array, int64_t *capacity, int64_t bytes) {
    if (bytes > *capacity || *array == NULL) {
        const int64_t larger = bytes + bytes / 2;
        SPT_TRY(spt_check_memory(what, larger - *capacity));
        SPT_CHECK(spt_resize(array, larger), SPT_ERROR_MEMORY, "%s: out of host memory", what);
        *capacity = larger;
    }
    return SPT_OK;
}

void spt_advise_huge_pages(void *array, int64_t bytes) {
    const int64_t page = 2 << 20;
    const int64_t lead = (page - (int64_t)((uintptr_t)array % page)) % page;
    if (bytes >= lead + page) {
        (void)madvise((char *)array + lead, (size_t)((bytes - lead) / page * page), MADV_HUGEPAGE);
    }
}

void spt_prefer_huge_pages(const spt_matrix *matrix) {
    spt_advise_huge_pages(matrix->row_ptr, matrix->rows * (int64_t)sizeof *matrix->row_ptr);
    spt_advise_huge_pages(matrix->col_idx, matrix->nnz * (int64_t)sizeof *matrix->col_idx);
    spt_advise_huge_pages(matrix->values, matrix->nnz * spt_value_bytes(matrix->type));
}
