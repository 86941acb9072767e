/* Making a plan only to see what it chooses, and why. */
#ifndef SPT_RUNTIME_API_PREVIEW_H
#define SPT_RUNTIME_API_PREVIEW_H

#include "runtime/api/context.h"
#include "runtime/selector/explanation.h"

SPT_BEGIN_C

typedef struct spt_preview {
    spt_variant_name variant;
    const char *source;
    const char *device; /* the model; lasts as long as the context */
    spt_value_type type;
    int64_t bytes;
    spt_explanation explanation; /* filled as far as it got, after a failure too */
} spt_preview;

/* Plans for a host matrix, with its values rounded or widened to `type`. If the plan was measured,
 * it is saved to the profile `save`, unless that is NULL. `solve` is NULL for a product. */
spt_status spt_preview_plan(spt_context *context, const spt_matrix *matrix, spt_value_type type,
                            const spt_inverse_options *solve, const spt_options *options,
                            const char *save, spt_preview *preview);

/* The same for SDDMM, which is never measured. */
spt_status spt_preview_sddmm(spt_context *context, const spt_matrix *matrix, spt_value_type type,
                             const spt_options *options, spt_preview *preview);

SPT_END_C

#endif
