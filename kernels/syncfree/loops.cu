// Compiles the conversion's parallel loops for the GPU.
#include "kernels/syncfree/solve_build_loops.h"
