// Compiles the selector's steps for the GPU.
#include "selector/fingerprint_steps.h"
