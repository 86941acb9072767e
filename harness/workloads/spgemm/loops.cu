// Compiles the parallel loops that judge a sparse product, for the GPU.
#include "harness/workloads/spgemm/inner_loops.h"
