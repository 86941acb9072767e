/* Any bytes give a valid matrix, or a message that names the file. */
#include <string.h>

#include "datasets/read.h"
#include "tests/fuzz/fuzz.h"

static void check_message(void *path, const char *message) {
    fuzz_require(strncmp(message, path, strlen(path)) == 0,
                 "a message starts with the file's name");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_file(data, size);
    (void)spt_looks_like_matrix(path);
    spt_set_error("no message");
    spt_matrix matrix;
    if (spt_read_matrix(path, (spt_warnings){check_message, (void *)path}, &matrix) == SPT_OK) {
        fuzz_check_matrix(&matrix);
        spt_matrix_free(&matrix);
    } else {
        check_message((void *)path, spt_last_error());
    }
    return 0;
}
