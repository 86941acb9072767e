/* Written by scripts/retrain. Do not edit. */
#include "selector/model.h"

// clang-format off
const spt_models spt_builtin_models = {NULL, 0};
