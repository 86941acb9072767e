// Compiles the conversion's parallel loops for the GPU.
#define SPT_MEETS_HALVES 0
#include "kernels/syncfree/solve_build_loops.h"
