#include "kernels/common/values.h"

#include "kernels/common/cpu_place.h"
#include "kernels/common/values_loops.h"

static int64_t array_bytes(const spt_instance *instance) {
    return instance->values.slots * spt_value_bytes(instance->types.storage);
}

spt_status spt_reserve_values(spt_instance *instance, int64_t slots, spt_value_order order) {
    spt_values *values = &instance->values;
    spt_workspace *memory = &instance->memory;
    SPT_CHECK(slots <= SPT_MAX_SIZE, SPT_ERROR_DECLINED,
              "padding would take %d entries past the limit of %d slots", instance->nnz,
              SPT_MAX_SIZE);
    values->slots = slots;
    values->mapped = order != SPT_IN_CSR_ORDER;
    values->gathered = order == SPT_GATHERED;
    values->shared = order == SPT_MAPPED_SHARED;
    const spt_lifetime maps = spt_for_updates(instance);
    const spt_lifetime plain = instance->compression.state != NULL ? maps : SPT_KEPT;
    const spt_status status =
        spt_reserve_bytes(memory, plain, (void *)&values->array, array_bytes(instance));
    SPT_CHECK(status == SPT_OK, status, "%.1f slots for each entry %s",
              (double)slots / instance->nnz, spt_last_error());
    if (order == SPT_GATHERED) {
        return SPT_RESERVE(memory, maps, values->entry_of, slots);
    }
    if (order != SPT_IN_CSR_ORDER) {
        SPT_TRY(SPT_RESERVE(memory, maps, values->slot_of, instance->nnz));
    }
    if (order == SPT_MAPPED_SHARED) {
        SPT_TRY(SPT_RESERVE(memory, maps, values->row_ptr, instance->rows + 1));
    }
    return SPT_OK;
}

spt_status spt_compress_on_gpu(spt_instance *instance,
                               spt_status (*compress)(spt_instance *, void *), void *state) {
    instance->compression = (spt_compression){.compress_cuda = compress, .state = state};
    return SPT_RESERVE(&instance->memory, SPT_KEPT, instance->compression.mode, 1);
}

spt_status spt_reserve_sums(spt_instance *instance, void **sums, int64_t count) {
    return spt_reserve_bytes(&instance->memory, SPT_KEPT, (void *)sums,
                             count * spt_value_bytes(instance->types.compute));
}

spt_status spt_prepare_values(spt_instance *instance, const spt_matrix *matrix) {
    const spt_values *values = &instance->values;
    if (values->entry_of != NULL) {
        return SPT_FILL(instance->device, values->entry_of, 0xff, values->slots);
    }
    if (values->row_ptr != NULL) {
        return SPT_COPY(instance->device, values->row_ptr, matrix->row_ptr, matrix->rows + 1);
    }
    return spt_device_fill(instance->device, values->array, 0, array_bytes(instance));
}

spt_status spt_update_values(spt_instance *instance, const void *values) {
    const value_update update = {instance->types.storage, instance->values, values};
    spt_device *device = instance->device;
    if (update.to.entry_of != NULL) {
        return gather_value(device, &update, update.to.slots);
    }
    if (update.to.slot_of == NULL) {
        return spt_device_copy(device, update.to.array, values,
                               instance->nnz * spt_value_bytes(instance->types.storage));
    }
    if (update.to.row_ptr == NULL && device->kind == SPT_CPU) {
        spt_cpu_place_values(instance, values);
        return SPT_OK;
    }
    if (update.to.row_ptr == NULL) {
        return place_value(device, &update, instance->nnz);
    }
    SPT_TRY(spt_device_fill(device, update.to.array, 0, array_bytes(instance)));
    return add_row_values(device, &update, instance->rows);
}

spt_status spt_scale_result(spt_device *device, spt_value_type type, int32_t rows,
                            bool device_scalars, const spt_operands *operands) {
    const spt_dense_shape *dense = &operands->dense;
    const bool by_rows = dense->y.col == 1;
    dense_scaling scaling = {.type = type,
                             .run = by_rows ? dense->columns : rows,
                             .ld = by_rows ? dense->y.row : dense->y.col,
                             .y = operands->y};
    if (device_scalars) {
        scaling.device_beta = operands->beta;
    } else if (spt_scalar_is(type, operands->beta, 1)) {
        return SPT_OK;
    } else {
        scaling.beta = spt_scalar_get(type, operands->beta);
    }
    return scale_dense(device, &scaling, rows * dense->columns);
}

spt_status spt_scale_dense(const spt_instance *instance, const spt_operands *operands) {
    return spt_scale_result(instance->device, instance->types.vector, instance->rows,
                            instance->device_scalars, operands);
}
