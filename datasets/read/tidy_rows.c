#include "datasets/read/tidy_rows.h"

#include <stdlib.h>
#include <string.h>

/* Up to this length, insertion beats merging. */
enum { SHORT_RUN = 16 };

/* Below this many entries, starting threads costs more than they save. */
enum { THREADED_ENTRIES = 1 << 16 };

/* A thread's room for two arrays of 8-byte words, each as long as a row. */
typedef struct scratch {
    uint64_t *words;
    int64_t length;
} scratch;

static void insertion_sort(uint64_t *keys, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        const uint64_t key = keys[i];
        int64_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--) {
            keys[at] = keys[at - 1];
        }
        keys[at] = key;
    }
}

/* Merges the sorted runs [0, middle) and [middle, count) in place. */
static void merge(uint64_t *keys, int64_t middle, int64_t count, uint64_t *spare) {
    memcpy(spare, keys, (size_t)middle * sizeof *keys);
    int64_t left = 0;
    int64_t right = middle;
    int64_t to = 0;
    while (left < middle && right < count) {
        const bool from_right = keys[right] < spare[left];
        keys[to++] = from_right ? keys[right] : spare[left];
        right += from_right;
        left += !from_right;
    }
    memcpy(keys + to, spare + left, (size_t)(middle - left) * sizeof *keys);
}

/* A merge sort. qsort's call for each comparison would cost more than parsing the entry did. */
static void sort_keys(uint64_t *keys, int64_t count, uint64_t *spare) {
    for (int64_t first = 0; first < count; first += SHORT_RUN) {
        insertion_sort(keys + first, spt_min(SHORT_RUN, count - first));
    }
    for (int64_t run = SHORT_RUN; run < count; run *= 2) {
        for (int64_t first = 0; first + run < count; first += 2 * run) {
            merge(keys + first, run, spt_min(2 * run, count - first), spare);
        }
    }
}

static bool sort_row(int32_t *cols, double *values, int parts, int64_t length, scratch *room) {
    if (room->words == NULL || length > room->length) {
        free(room->words);
        *room = (scratch){malloc(2 * (size_t)length * sizeof(uint64_t)), length};
        if (room->words == NULL) {
            return false;
        }
    }
    uint64_t *keys = room->words; /* the column, then the position, which keeps repeats in order */
    uint64_t *spare = room->words + length;
    for (int64_t i = 0; i < length; i++) {
        keys[i] = (uint64_t)cols[i] << 32 | (uint64_t)i;
    }
    sort_keys(keys, length, spare);
    for (int part = 0; part < parts; part++) {
        for (int64_t i = 0; i < length; i++) {
            memcpy(&spare[i], &values[i * parts + part], sizeof(double));
        }
        for (int64_t i = 0; i < length; i++) {
            cols[i] = (int32_t)(keys[i] >> 32);
            memcpy(&values[i * parts + part], &spare[(uint32_t)keys[i]], sizeof(double));
        }
    }
    return true;
}

static bool ascends(const int32_t *cols, int64_t length) {
    for (int64_t i = 1; i < length; i++) {
        if (cols[i] <= cols[i - 1]) {
            return false;
        }
    }
    return true;
}

static void add_up_repeats(spt_matrix *matrix, int parts) {
    double *values = matrix->values;
    int64_t kept = 0;
    int64_t e = 0;
    for (int32_t row = 0; row < matrix->rows; row++) {
        const int64_t start = kept;
        for (; e < matrix->row_ptr[row + 1]; e++) {
            const bool repeat = kept > start && matrix->col_idx[kept - 1] == matrix->col_idx[e];
            kept += !repeat;
            matrix->col_idx[kept - 1] = matrix->col_idx[e];
            for (int part = 0; part < parts; part++) {
                double *sum = &values[(kept - 1) * parts + part];
                *sum = repeat ? *sum + values[e * parts + part] : values[e * parts + part];
            }
        }
        matrix->row_ptr[row + 1] = (int32_t)kept;
    }
    matrix->nnz = (int32_t)kept;
}

bool spt_tidy_rows(spt_matrix *matrix) {
    const int parts = spt_is_complex(matrix->type) ? 2 : 1;
    bool failed = false;
    bool repeats = false;
#pragma omp parallel reduction(|| : failed, repeats) if (matrix->nnz > THREADED_ENTRIES)
    {
        scratch room = {NULL, 0};
#pragma omp for schedule(dynamic, 256)
        for (int32_t row = 0; row < matrix->rows; row++) {
            const int64_t start = matrix->row_ptr[row];
            const int64_t length = matrix->row_ptr[row + 1] - start;
            int32_t *cols = matrix->col_idx + start;
            if (!ascends(cols, length)) {
                double *values = (double *)matrix->values + start * parts;
                failed = failed || !sort_row(cols, values, parts, length, &room);
                repeats = repeats || !ascends(cols, length);
            }
        }
        free(room.words);
    }
    if (repeats && !failed) {
        add_up_repeats(matrix, parts);
    }
    return !failed;
}
