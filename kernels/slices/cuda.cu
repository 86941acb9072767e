#include "kernels/slices/loops.h"
#include "kernels/slices/multiply.cuh"

spt_status spt_slices_run_cuda(spt_instance *instance, const spt_operands *operands) {
    const auto &b = spt::layout_of<spt_slices_build>(instance);
    // A batch of 8 takes the registers of a third of the warps. That pays for deep slices, and for
    // a matrix so small that all of its warps run at once and only their latency counts. Plain f32
    // takes the fewest registers, so there it pays sooner.
    const bool fills_device = b.layout.count > 64 * instance->device->processors;
    const bool is_plain_f32 =
        instance->types.storage == SPT_F32 && spt_gpu_codes_of(instance) == nullptr;
    const int deep_steps = !fills_device ? 3 : is_plain_f32 ? 8 : 48;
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
