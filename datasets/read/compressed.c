#include "datasets/read/compressed.h"

#include <stdlib.h>

#include "datasets/read/memory.h"

static spt_status read_pointers(const spt_input *input, const spt_compressed *file, int64_t majors,
                                int64_t **pointers) {
    const char *axis = file->by_column ? "column" : "row";
    int64_t capacity = 0;
    int64_t last = file->base;
    for (int64_t i = 0; i <= majors; i++) {
        int64_t pointer = 0;
        SPT_TRY(file->pointers.next(file->pointers.state, &pointer));
        SPT_EXPECT(i > 0 || pointer == file->base, input, input->line,
                   "the first %s pointer is %lld; it must be %d", axis, (long long)pointer,
                   file->base);
        SPT_EXPECT(pointer >= last, input, input->line,
                   "%s pointer %lld follows %lld; pointers cannot fall", axis, (long long)pointer,
                   (long long)last);
        SPT_TRY(
            spt_grow(input->name, (void **)pointers, &capacity, (i + 1) * (int64_t)sizeof pointer));
        (*pointers)[i] = pointer - file->base;
        last = pointer;
    }
    SPT_EXPECT(last - file->base == file->count, input, input->line,
               "%lld entries declared, but the %s pointers span %lld", (long long)file->count, axis,
               (long long)(last - file->base));
    return SPT_OK;
}

static spt_status read_indices(const spt_input *input, const spt_compressed *file,
                               const int64_t *pointers, spt_entries *entries) {
    const int64_t minors = file->by_column ? entries->rows : entries->cols;
    int32_t major = 0;
    for (int64_t e = 0; e < file->count; e++) {
        int64_t index = 0;
        SPT_TRY(file->indices.next(file->indices.state, &index));
        SPT_EXPECT(index >= file->base && index - file->base < minors, input, input->line,
                   "%s index %lld is out of range; indices run from %d to %lld",
                   file->by_column ? "row" : "column", (long long)index, file->base,
                   (long long)(minors - 1 + file->base));
        while (pointers[major + 1] <= e) {
            major++;
        }
        SPT_TRY(spt_entries_reserve(entries, input, 1));
        const int32_t minor = (int32_t)(index - file->base);
        entries->row[e] = file->by_column ? minor : major;
        entries->col[e] = file->by_column ? major : minor;
        entries->count++;
    }
    return SPT_OK;
}

spt_status spt_read_compressed(const spt_input *input, const spt_compressed *file,
                               spt_entries *entries) {
    SPT_TRY(spt_entries_check_declared(entries, input, file->count));
    int64_t *pointers = NULL;
    spt_status status =
        read_pointers(input, file, file->by_column ? entries->cols : entries->rows, &pointers);
    if (status == SPT_OK) {
        status = read_indices(input, file, pointers, entries);
    }
    free(pointers);
    return status;
}
