// Compiles the loops for the GPU.
#include "harness/workloads/solve/loops.h"
