#include "kernels/csr5/csr5.h"

#define SPT_BODY "kernels/csr5/cpu_body.h"
#include "kernels/common/each_type.h"

spt_status spt_csr5_run_cpu(spt_instance *instance, const spt_operands *operands) {
    SPT_CALL_TYPED(multiply, instance, operands);
    return SPT_OK;
}
