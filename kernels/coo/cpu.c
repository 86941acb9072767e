#include "kernels/coo/coo.h"

#define SPT_BODY "kernels/coo/cpu_body.h"
#include "kernels/common/each_type.h"

spt_status spt_coo_run_cpu(spt_instance *instance, const spt_operands *operands) {
    SPT_CALL_TYPED(add_segments, instance, operands);
    return SPT_OK;
}

spt_status spt_coo_atomic_run_cpu(spt_instance *instance, const spt_operands *operands) {
    SPT_CALL_TYPED(add_entries, instance, operands);
    return SPT_OK;
}
