// Compiles the harness's steps for the GPU.
#include "harness/steps.h"
