// Compiles the shared parallel loops for the GPU.
#include "kernels/common/pattern_loops.h"
#include "kernels/common/values_loops.h"
#include "kernels/operations/spgemm_loops.h"
#include "kernels/operations/sptrsv_loops.h"
#include "kernels/plugin/diagonal_loops.h"
#include "kernels/triangular/factor_pattern_loops.h"
#include "kernels/triangular/sweeps_loops.h"
