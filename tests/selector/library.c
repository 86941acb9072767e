#include "tests/selector/fixture.h"

int main(void) { return test_plans() + test_refusals() + test_streams() + test_hooks() > 0; }
