// Compiles the parallel loops that look at values, for the GPU.
#include "kernels/codes/factors_loops.h"
#include "kernels/codes/sample_loops.h"
#include "kernels/common/symmetry_loops.h"
