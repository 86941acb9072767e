#include "runtime/api/preview.h"

#include <stdio.h>

#include "runtime/api/plan.h"
#include "runtime/api/sddmm.h"

static spt_status preview_uploaded(spt_context *context, const spt_matrix *uploaded,
                                   const spt_inverse_options *solve, const spt_options *options,
                                   const char *save, spt_preview *preview) {
    const spt_csr csr = spt_matrix_as_csr(uploaded, SPT_DEVICE);
    spt_plan *plan = NULL;
    SPT_TRY(spt_plan_create_explained(&plan, context, &csr, solve, options, &preview->explanation));
    (void)snprintf(preview->variant.text, sizeof preview->variant.text, "%s",
                   spt_plan_variant(plan));
    preview->source = spt_plan_source(plan);
    preview->bytes = spt_plan_bytes(plan);
    const spt_status status = save != NULL ? spt_plan_save_profile(plan, save) : SPT_OK;
    spt_plan_destroy(plan);
    return status == SPT_ERROR_DECLINED ? SPT_OK : status;
}

spt_status spt_preview_plan(spt_context *context, const spt_matrix *matrix, spt_value_type type,
                            const spt_inverse_options *solve, const spt_options *options,
                            const char *save, spt_preview *preview) {
    spt_device *device = context->device;
    *preview = (spt_preview){.device = device->model, .type = type};
    int previous = 0;
    SPT_TRY(spt_device_enter(device, &previous));
    spt_matrix uploaded;
    spt_status status = spt_matrix_upload(device, matrix, type, &uploaded);
    if (status == SPT_OK) {
        status = preview_uploaded(context, &uploaded, solve, options, save, preview);
        spt_matrix_release(device, &uploaded);
    }
    spt_device_leave(device, previous);
    return status;
}

spt_status spt_preview_sddmm(spt_context *context, const spt_matrix *matrix, spt_value_type type,
                             const spt_options *options, spt_preview *preview) {
    *preview = (spt_preview){.device = context->device->model, .type = type};
    spt_explanation *why = &preview->explanation;
    spt_csr pattern = spt_matrix_as_csr(matrix, SPT_HOST);
    pattern.value_type = type;
    spt_sddmm_plan *plan = NULL;
    SPT_TRY(spt_sddmm_plan_create_explained(&plan, context, &pattern, options, why));
    (void)snprintf(preview->variant.text, sizeof preview->variant.text, "%s",
                   spt_sddmm_plan_variant(plan));
    preview->source = why->count > 0 ? why->candidates[why->count - 1].source : "forced";
    preview->bytes = spt_sddmm_plan_bytes(plan);
    spt_sddmm_plan_destroy(plan);
    return SPT_OK;
}
