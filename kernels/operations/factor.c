#include "kernels/operations/factor.h"

#include <string.h>

#include "kernels/operations/sptrsv.h"

static bool suits(const spt_variant *variant, const spt_arguments *arguments) {
    return (strcmp(variant->kernel->format, SPT_SWEEPING_FORMAT) == 0) ==
           (arguments->values[SPT_SWEEPS_ARGUMENT] > 0);
}

static spt_status start(spt_instance *instance, const spt_problem *problem) {
    SPT_CHECK(suits(&instance->variant, &problem->arguments), SPT_ERROR_DECLINED, "%s",
              problem->arguments.values[SPT_SWEEPS_ARGUMENT] > 0 ? "it gives only the exact factors"
                                                                 : "it needs a number of sweeps");
    SPT_TRY(spt_check_square(&problem->matrix));
    return instance->nnz > 0 || instance->rows == 0 ? SPT_OK : spt_missing_diagonal(0);
}

#define FACTORISATION(word)                                                                        \
    {.name = (word),                                                                               \
     .family = (word),                                                                             \
     .arguments[SPT_SWEEPS_ARGUMENT] = {"sweeps", NULL, false},                                    \
     .has_matrix = true,                                                                           \
     .offers_go_by_size = true,                                                                    \
     .start = start,                                                                               \
     .suits = suits}

const spt_operation spt_ilu0_operations[1] = {FACTORISATION("ilu0")};
const spt_operation spt_ic0_operations[1] = {FACTORISATION("ic0")};

spt_status spt_factor_run(spt_instance *instance, const spt_factor_operands *operands) {
    return ((spt_factor_function *)instance->variant.kernel->run)(instance, operands);
}
