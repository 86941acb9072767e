// Compiles the segments' parallel loops for the GPU.
#include "kernels/segments/build_loops.h"
#include "kernels/segments/cluster_loops.h"
#include "kernels/segments/spmm_loops.h"
