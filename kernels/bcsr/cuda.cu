#include "kernels/bcsr/blocks_loops.h"
#include "kernels/bcsr/grids_loops.h"
#include "kernels/slices/multiply.cuh"

template <class P>
constexpr int BATCH_OF_THREES = sizeof(spt::ValueOf<P>) > 8  ? 3
                                : spt::ValuesOf<P>::IS_CODED ? 6
                                                             : 9;

// Each edge's batch keeps 8 to 27 values of a lane in flight.
spt_status spt_bcsr_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    return with_any_product(instance, operands, [&](auto p) {
        switch (layout_of<spt_slices_layout>(instance).edge) {
        case 2:
            return launch_slices<4, 2>(instance, p);
        case 3:
            return launch_slices<BATCH_OF_THREES<decltype(p)>, 3>(instance, p);
        case 4:
            return launch_slices<4, 4>(instance, p);
        case 5:
            return launch_slices<2, 5>(instance, p);
        case 6:
            return launch_slices<3, 6>(instance, p);
        case 7:
            return launch_slices<2, 7>(instance, p);
        default:
            return launch_slices<2, 8>(instance, p);
        }
    });
}
