#include "kernels/slices/multiply.cuh"
#include "kernels/slices/steps.h"

spt_status spt_slices_run_cuda(spt_instance *instance, const spt_operands *operands) {
    const auto &b = spt::layout_of<spt_slices_build>(instance);
    const bool shallow = spt_knobs[3] || b.layout.depth <= 4 || b.steps <= 3 * int64_t{b.layout.count}; // KNOB
    return spt::with_product(instance, operands, [&](auto p) {
        if (b.layout.depth <= 2) {
            return spt::launch_slices<2, 1>(instance, p);
        }
        return shallow ? spt::launch_slices<4, 1>(instance, p) : spt::launch_slices<8, 1>(instance, p);
    });
}
