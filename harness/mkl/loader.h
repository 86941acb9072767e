/* Finding and loading the module that holds MKL. */
#ifndef SPT_HARNESS_MKL_LOADER_H
#define SPT_HARNESS_MKL_LOADER_H

#include "harness/mkl/module.h"

/* Loads nothing. */
bool spt_mkl_is_found(void);

/* Loads the module, if there is one and the device is a CPU, and then gives MKL's version. */
spt_status spt_mkl_start(const spt_device *device, char *version, size_t size);

/* For a kernel: starts the module unless that is done. Declines if there is none. */
spt_status spt_mkl_load(const spt_device *device, const spt_mkl_module **module);

#endif
