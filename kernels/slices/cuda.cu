#include "kernels/slices/loops.h"
#include "kernels/slices/multiply.cuh"

spt_status spt_slices_run_cuda(spt_instance *instance, const spt_operands *operands) {
    const auto &b = spt::layout_of<spt_slices_build>(instance);
    // A batch of 8 takes the registers of a third of the warps. That pays for deep slices, and for
    // a matrix so small that all of its warps run at once and only their latency counts. The more
    // registers an entry takes, the deeper they must be.
    const bool fills_device = b.layout.count > 64 * instance->device->processors;
    const int deep_plain_steps = instance->types.storage == SPT_F32 ? 8 : 14;
    const int deep_steps = !fills_device                           ? 3
                           : spt_gpu_codes_of(instance) != nullptr ? 40
                                                                   : deep_plain_steps;
    const bool shallow = b.layout.depth <= 4 || b.steps / b.layout.count < deep_steps;
    return spt::with_any_product(instance, operands, [&](auto p) {
        if constexpr (!decltype(p.values)::IS_CODED) {
            if (b.layout.depth <= 2) {
                return spt::launch_slices<2, 1>(instance, p);
            }
        }
        return shallow ? spt::launch_slices<4, 1>(instance, p)
                       : spt::launch_slices<8, 1>(instance, p);
    });
}
