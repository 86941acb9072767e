// Compiles the shared steps for the GPU.
#include "kernels/common/steps.h"
