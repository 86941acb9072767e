#include "kernels/common/cpu_place.h"

#include "kernels/common/cpu.h"

typedef struct placing {
    void *to;
    const void *from;
    const int32_t *slot_of;
    int32_t count;
} placing;

/* A store waits for its line to be read, so that is asked for this many entries early. */
enum { PLACE_AHEAD = 512, PLACE_BATCH = 8 };

#define SPT_BODY "kernels/common/cpu_place_body.h"
#include "kernels/common/each_type.h"

void spt_cpu_place_values(const spt_instance *instance, const void *values) {
    const placing job = {instance->values.array, values, instance->values.slot_of, instance->nnz};
    SPT_PARALLEL(instance->device, spt_threads_for(instance->device, instance->nnz),
                 SPT_TYPED_COPY(place_part, spt_types_of(instance->types.storage)), job);
}
