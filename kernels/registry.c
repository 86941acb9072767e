#include "kernels/registry.h"

extern const spt_kernel spt_csr_cpu;

const spt_kernel *const spt_kernels[] = {&spt_csr_cpu, NULL};

void spt_vendor_version(spt_device *device, char *text, size_t size) {
    (void)device;
    (void)size;
    text[0] = '\0';
}
