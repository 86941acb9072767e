#include "kernels/operations/sddmm.h"

static void add_features(const spt_arguments *arguments, spt_features *features) {
    SPT_SPMM->add_features(arguments, features);
}

const spt_operation spt_sddmm_operations[1] = {{.name = "sddmm",
                                                .family = "sddmm",
                                                SPT_DENSE_ARGUMENTS,
                                                .has_matrix = true,
                                                .add_features = add_features}};

spt_status spt_sddmm_run(spt_instance *instance, const spt_sddmm_operands *operands) {
    spt_sddmm_function *run = (spt_sddmm_function *)instance->variant.kernel->run;
    return instance->nnz > 0 ? run(instance, operands) : SPT_OK;
}
