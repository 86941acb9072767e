/* The tests that make public calls, but need the list of kernels or a made-up clock. */
#include "tests/api/fixture.h"

int main(void) {
    return test_dependent() + test_waiting() + test_zeros() + test_threads() + test_process() > 0;
}
