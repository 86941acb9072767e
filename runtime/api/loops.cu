// Compiles the parallel loops that take in and give back a caller's arrays, for the GPU.
#include "runtime/api/export_loops.h"
#include "runtime/api/import_bsr_loops.h"
#include "runtime/api/import_loops.h"
#include "runtime/api/import_triangle_loops.h"
#include "runtime/api/spgemm_loops.h"
