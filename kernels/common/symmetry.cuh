// Symmetric values on a GPU. The mode is a set of spt_mirrorings, which a check starts with all.
#ifndef SPT_KERNELS_COMMON_SYMMETRY_CUH
#define SPT_KERNELS_COMMON_SYMMETRY_CUH

#include "core/launch.cuh"
#include "kernels/common/symmetry.h"

namespace spt {

struct MirrorCheck {
    spt_value_type type;
    const void *values;
    int32_t *mode;

    __device__ void allow_only(spt_mirrorings ways) const {
        if ((*mode & SPT_MIRRORS_ANYHOW & ~ways) != 0) {
            atomicAnd(mode, static_cast<int32_t>(ways));
        }
    }

    __device__ void compare(int64_t slot, int64_t image) const {
        allow_only(spt_slot_mirrorings(spt_value_get(type, values, slot),
                                       spt_value_get(type, values, image)));
    }
};

// A whole `compress`, around a kernel that takes a MirrorCheck and then the arguments.
template <class Kernel, class... Arguments>
spt_status check_mirrors(spt_instance *instance, spt_triangle_values *triangle, Kernel kernel,
                         int64_t threads, Arguments... arguments) {
    const MirrorCheck check{instance->types.storage, instance->values.array,
                            instance->compression.mode};
    SPT_TRY(SPT_FILL(instance->device, check.mode, 0xff, 1));
    SPT_TRY(launch(instance->device, kernel, grid_for(threads, 256), check, arguments...));
    return spt_triangle_place(instance, triangle);
}

__device__ inline bool images_are_conjugates(int32_t mode) { return mode == SPT_MIRRORS_CONJUGATE; }

} // namespace spt

#endif
