#include "datasets/read/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "core/room.h"

spt_status spt_check_memory(const char *what, int64_t bytes) {
    const spt_room room = spt_host_room(bytes);
    SPT_CHECK(bytes <= room.bytes, SPT_ERROR_MEMORY,
              "%s: needs %lld MiB more memory, but only %lld MiB are at hand (the limit is %s)",
              what, (long long)(bytes >> 20), (long long)(room.bytes >> 20), room.limit);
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
