#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void fuzz_require(bool kept, const char *promise) {
    if (!kept) {
        (void)fprintf(stderr, "broken promise: %s (last error: %s)\n", promise, spt_last_error());
        abort();
    }
}

const char *fuzz_file(const uint8_t *data, size_t size) {
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0) {
        descriptor = memfd_create("input", 0);
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    }
    fuzz_require(descriptor >= 0 && ftruncate(descriptor, 0) == 0 &&
                     pwrite(descriptor, data, size, 0) == (ssize_t)size,
                 "the input can be written");
    return path;
}

char *fuzz_string(const uint8_t *data, size_t size) { return strndup((const char *)data, size); }

void fuzz_check_matrix(const spt_matrix *matrix) {
    const int32_t *row_ptr = matrix->row_ptr;
    fuzz_require(row_ptr[0] == 0 && row_ptr[matrix->rows] == matrix->nnz,
                 "the rows span the entries");
    for (int32_t row = 0; row < matrix->rows; row++) {
        fuzz_require(row_ptr[row] <= row_ptr[row + 1], "row pointers never fall");
        int32_t last = -1;
        for (int32_t e = row_ptr[row]; e < row_ptr[row + 1]; e++) {
            fuzz_require(matrix->col_idx[e] > last && matrix->col_idx[e] < matrix->cols,
                         "columns ascend and are in range");
            last = matrix->col_idx[e];
        }
    }
}
