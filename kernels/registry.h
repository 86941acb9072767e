/* The one list of kernels, and the variants that they offer. */
#ifndef SPT_KERNELS_REGISTRY_H
#define SPT_KERNELS_REGISTRY_H

#include "kernels/kernel.h"

SPT_BEGIN_C

/* Every kernel that this build can run, for all devices, ending in NULL. */
extern const spt_kernel *const spt_kernels[];

/* The same, and in a build without CUDA the GPU's too, which it can only evaluate. */
extern const spt_kernel *const spt_described_kernels[];

/* The first of those that has the flag, such as SPT_KERNEL_PLAIN; NULL if none has. */
const spt_kernel *spt_kernel_with_flag(spt_device_kind device, const spt_operation *op,
                                       unsigned flag);

typedef enum spt_sweep { SPT_SWEEP_DEFAULT, SPT_SWEEP_EXHAUSTIVE } spt_sweep;

/* A kernel's flag: its combinations are too many to time, so an exhaustive sweep varies one axis at
 * a time. */
enum { SPT_KERNEL_AXIS_BY_AXIS = 1 << 20 };

typedef struct spt_variant_list {
    spt_variant *variants; /* free() it */
    int count;
} spt_variant_list;

/* The variants for one kind of device and operation, in the registry's order: those of the default
 * sweep, or every legal one. Those of the outside kernels, which may be NULL, follow. */
struct spt_extra_kernels;
spt_status spt_list_variants(const struct spt_extra_kernels *extras, spt_device_kind device,
                             const spt_operation *op, spt_sweep sweep, spt_variant_list *list);

/* The version of the vendor library that this device's baselines use, such as "cuSPARSE 12.6.3";
 * empty if there is none. */
void spt_vendor_version(spt_device *device, char *text, size_t size);

SPT_END_C

#endif
