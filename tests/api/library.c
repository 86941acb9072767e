/* The tests that use only the public header and the shared library. */
#include "tests/api/fixture.h"

int main(void) {
    return test_abi() + test_plans() + test_refusals() + test_streams() + test_hooks() +
               test_triangular() + test_epilogues() + test_solvers() + test_eigenpairs() >
           0;
}
