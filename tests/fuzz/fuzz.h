/* What the libFuzzer targets share. scripts/fuzz builds and runs them. */
#ifndef SPT_TESTS_FUZZ_FUZZ_H
#define SPT_TESTS_FUZZ_FUZZ_H

#include "core/matrix.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, which libFuzzer reports with the input, unless the promise is kept. */
void fuzz_require(bool kept, const char *promise);

/* The path of a file in memory that holds the data until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* The data as a string, to be freed. */
char *fuzz_string(const uint8_t *data, size_t size);

/* Requires valid CSR with ascending columns. */
void fuzz_check_matrix(const spt_matrix *matrix);

#endif
