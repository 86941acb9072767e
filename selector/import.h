/* From a caller's CSR to a checked spt_matrix on the device. */
#ifndef SPT_SELECTOR_IMPORT_H
#define SPT_SELECTOR_IMPORT_H

#include "core/matrix.h"
#include "core/workspace.h"

SPT_BEGIN_C

/* Arrays that are already right are shared with the caller, and must only be read. The others are
 * scratch in `memory`, which the caller frees either way. */
spt_status spt_import_csr(spt_workspace *memory, const spt_csr *csr, spt_matrix *matrix);

/* Checks `count` values, and copies them to scratch unless they are on the device. */
spt_status spt_import_values(spt_workspace *memory, const void *values, int64_t count,
                             spt_value_type type, spt_location location, const void **on_device);

SPT_END_C

#endif
