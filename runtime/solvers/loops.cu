// Compiles the solvers' parallel loops for the GPU.
#define SPT_MEETS_HALVES 0
#include "runtime/solvers/approximate_loops.h"
#include "runtime/solvers/block_jacobi_loops.h"
#include "runtime/solvers/factors_loops.h"
#include "runtime/solvers/lanczos_loops.h"
#include "runtime/solvers/lobpcg_loops.h"
#include "runtime/solvers/narrowed_loops.h"
#include "runtime/solvers/rearranging_loops.h"
#include "runtime/solvers/scalar_loops.h"
