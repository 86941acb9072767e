#include "kernels/codes/gpu_codes.h"

#include "kernels/codes/sample.h"

/* Constant values come once, while a conversion may still wait. */
static spt_status free_unread_codes(spt_instance *instance, spt_gpu_codes *codes) {
    int32_t mode = 0;
    SPT_TRY(SPT_READ(instance->device, mode, instance->compression.mode));
    if (mode == SPT_ONE_VALUE) {
        spt_give_back(&instance->memory, codes->encoder.codes);
        spt_give_back(&instance->memory, codes->encoder.first_exception);
        spt_give_back(&instance->memory, codes->encoder.exceptions);
    }
    return SPT_OK;
}

static spt_status compress(spt_instance *instance, void *state) {
    spt_gpu_codes *codes = state;
    const spt_encoder *encoder = &codes->encoder;
    const spt_values *plain = &instance->values;
    int32_t *mode = instance->compression.mode;
    if (codes->factors.lines > 0) {
        return spt_factors_update(instance, &codes->factors, mode,
                                  (char *)encoder->dictionary +
                                      SPT_FIRST_VALUE_CODE * spt_value_bytes(encoder->type));
    }
    SPT_TRY(spt_learn_coding_cuda(instance->device, encoder, plain->array, plain->slots));
    SPT_TRY(spt_encode_cuda(instance->device, encoder, plain->array, plain->slots, mode));
    return instance->constant_values ? free_unread_codes(instance, codes) : SPT_OK;
}

spt_status spt_gpu_codes_analyse(spt_instance *instance, const spt_matrix *matrix, bool masks_fill,
                                 spt_gpu_codes *codes) {
    if (spt_variant_parameter(&instance->variant, "coded") == 0) {
        return SPT_OK;
    }
    spt_value_features found;
    SPT_TRY(spt_sample_values(&instance->memory, matrix,
                              SPT_ASK_CODING | (masks_fill ? SPT_ASK_FACTORS : 0), &found));
    /* Factors cost a pass and allow no exceptions, so 8-bit codes go first where they gain enough.
     */
    if (found.coding != SPT_CODES_8 || found.gain_bytes < SPT_CLEAR_GAIN_BYTES) {
        SPT_TRY(spt_factors_analyse(instance, matrix, &found, &codes->factors));
    }
    SPT_CHECK(found.coding != SPT_NOT_CODED || codes->factors.lines > 0, SPT_ERROR_DECLINED,
              "the values are too many for a dictionary, and too precise for a narrower type");
    codes->slot_bytes =
        codes->factors.lines > 0 ? 0 : spt_code_bytes((spt_coding)found.coding, matrix->type);
    codes->encoder = (spt_encoder){
        .type = matrix->type, .max_code_bytes = codes->slot_bytes, .masks_fill = masks_fill};
    return spt_compress_on_gpu(instance, compress, codes);
}

const spt_gpu_codes *spt_gpu_codes_of(const spt_instance *instance) {
    return instance->compression.compress_cuda == compress ? instance->compression.state : NULL;
}

spt_status spt_gpu_codes_reserve(spt_instance *instance, spt_gpu_codes *codes) {
    if (spt_gpu_codes_of(instance) == NULL) {
        return SPT_OK;
    }
    spt_workspace *memory = &instance->memory;
    spt_encoder *e = &codes->encoder;
    const int64_t slots = instance->values.slots;
    const int64_t value_bytes = spt_value_bytes(e->type);
    SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&e->dictionary,
                              SPT_DICTIONARY_ROOM * value_bytes));
    if (codes->factors.lines > 0) {
        return spt_factors_reserve(instance, &codes->factors);
    }
    /* Each write of the values takes a sample of its own, so there is room for all that may pass.
     */
    e->max_exceptions =
        spt_exception_room(spt_exception_share(SPT_MAX_TEST_EXCEPTIONS), (int32_t)slots);
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), e->learned, 1));
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), e->index, SPT_DICTIONARY_PLACES));
    SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&e->codes, slots * e->max_code_bytes));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, e->first_exception, spt_ceil_div(slots, SPT_CODE_GROUP)));
    return spt_reserve_bytes(memory, SPT_KEPT, (void *)&e->exceptions,
                             e->max_exceptions * value_bytes);
}

spt_status spt_gpu_codes_run(spt_instance *instance, const spt_operands *operands,
                             spt_product_function *multiply) {
    const spt_gpu_codes *codes = spt_gpu_codes_of(instance);
    return codes != NULL && codes->factors.lines > 0
               ? spt_factors_multiply(instance, operands, &codes->factors, multiply)
               : multiply(instance, operands);
}
