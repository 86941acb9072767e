#include "kernels/codes/factors.h"

#include "kernels/codes/factors_loops.h"
#include "kernels/common/cpu.h"
#include "kernels/common/values.h"

typedef struct pass {
    const spt_instance *instance;
    const spt_factors *factors;
    const spt_operands *operands;
} pass;

#define SPT_BODY "kernels/codes/factors_body.h"
#include "kernels/common/each_type.h"

spt_status spt_factors_analyse(spt_instance *instance, const spt_matrix *matrix,
                               const spt_value_features *found, spt_factors *factors) {
    factors->pattern = spt_pattern_of(matrix);
    factors->of_rows = found->has_row_factors && !found->has_column_factors;
    if (factors->of_rows) {
        factors->lines = matrix->rows;
        return spt_pattern_index(&instance->memory, &factors->pattern);
    }
    factors->lines = found->has_column_factors ? matrix->cols : 0;
    return SPT_OK;
}

spt_status spt_factors_reserve(spt_instance *instance, spt_factors *factors) {
    if (factors->lines == 0) {
        return SPT_OK;
    }
    spt_workspace *memory = &instance->memory;
    const int64_t bytes = factors->lines * spt_value_bytes(instance->types.vector);
    SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&factors->factors, bytes));
    SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&factors->scaled, bytes));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, factors->check, 1));
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), factors->slot_of_line, factors->lines));
    return SPT_RESERVE(memory, spt_for_updates(instance), factors->line_of_slot,
                       instance->values.slots);
}

spt_status spt_factors_prepare(const spt_instance *instance, const spt_factors *factors) {
    if (factors->lines == 0) {
        return SPT_OK;
    }
    const spt_values *values = &instance->values;
    SPT_TRY(SPT_FILL(instance->device, factors->line_of_slot, 0xff, values->slots));
    SPT_TRY(SPT_FILL(instance->device, factors->slot_of_line, 0xff, factors->lines));
    return factors_map_line(instance->device,
                            &(factor_search){.found = *factors, .values = *values},
                            values->gathered ? values->slots : instance->nnz);
}

spt_status spt_factors_update(const spt_instance *instance, const spt_factors *factors,
                              int32_t *coding, void *unit) {
    spt_device *device = instance->device;
    factor_search search = {*factors, instance->types.storage, instance->values, .unit = unit};
    search.coding = coding;
    SPT_TRY(SPT_FILL(device, factors->check, 0, 1));
    SPT_TRY(factors_take(device, &search, factors->lines));
    SPT_TRY(factors_check_slot(device, &search, instance->values.slots));
    return factors_choose_unit(device, &search, 1);
}

static spt_status scale(const spt_instance *instance, const spt_operands *operands,
                        const spt_factors *factors) {
#if SPT_HAVE_CUDA
    if (instance->device->kind == SPT_CUDA) {
        return spt_factors_scale_cuda(instance, operands, factors);
    }
#endif
    const pass p = {instance, factors, operands};
    spt_part_function *run = factors->of_rows ? SPT_TYPED_COPY(scale_y, instance->types)
                                              : SPT_TYPED_COPY(scale_x, instance->types);
    SPT_PARALLEL(instance->device, spt_threads_for(instance->device, factors->lines), run, p);
    return SPT_OK;
}

spt_status spt_factors_multiply(spt_instance *instance, const spt_operands *operands,
                                const spt_factors *factors, spt_product_function *multiply) {
    const spt_scalar one = spt_scalar_of(instance->types.vector, 1, 0);
    const spt_scalar zero = spt_scalar_of(instance->types.vector, 0, 0);
    if (factors->of_rows) {
        SPT_TRY(multiply(instance, &(spt_operands){&one, operands->x, &zero, factors->scaled,
                                                   SPT_VECTOR_SHAPE}));
        return scale(instance, operands, factors);
    }
    SPT_TRY(scale(instance, operands, factors));
    return multiply(instance, &(spt_operands){operands->alpha, factors->scaled, operands->beta,
                                              operands->y, SPT_VECTOR_SHAPE});
}
