#include "harness/conformance/matrix.h"

#include <float.h>
#include <math.h>

#include "harness/conformance/shapes.h"

/* For the products themselves, and the reference's own rounding. */
enum { SPARE_ROUNDINGS = 4 };

spt_status spt_suite_matrix_upload(spt_device *device, const spt_matrix *host,
                                   spt_suite_matrix *matrix) {
    SPT_TRY(spt_matrix_upload(device, host, host->type, &matrix->kept));
    return spt_matrix_upload(device, host, host->type, &matrix->lent);
}

void spt_suite_matrix_release(spt_device *device, spt_suite_matrix *matrix) {
    spt_matrix_release(device, &matrix->kept);
    spt_matrix_release(device, &matrix->lent);
}

spt_status spt_suite_convert(spt_instance **instance, const spt_variant *variant,
                             spt_problem problem, const spt_suite_matrix *matrix) {
    spt_device *device = problem.device;
    const spt_matrix *kept = &matrix->kept;
    const spt_matrix *lent = &matrix->lent;
    const int64_t value_bytes = kept->nnz * spt_value_bytes(kept->type);
    problem.matrix = *lent;
    SPT_TRY(SPT_COPY(device, lent->row_ptr, kept->row_ptr, kept->rows + 1));
    SPT_TRY(SPT_COPY(device, lent->col_idx, kept->col_idx, kept->nnz));
    SPT_TRY(spt_device_copy(device, lent->values, kept->values, value_bytes));
    SPT_TRY(spt_instance_create_mirrored(instance, variant, &problem));
    SPT_TRY(SPT_FILL(device, lent->row_ptr, 0, kept->rows + 1));
    SPT_TRY(SPT_FILL(device, lent->col_idx, 0, kept->nnz));
    return spt_device_fill(device, lent->values, 0xff, value_bytes);
}

spt_number spt_draw_value(int64_t e) {
    const int exponent = spt_draw(30, e, 12) - 30;
    return (spt_number){ldexp(spt_draw(31, e, 1 << 30) - (1 << 29), exponent) / 3,
                        ldexp(spt_draw(32, e, 1 << 30) - (1 << 29), exponent) / 3};
}

double spt_row_tolerance(const spt_matrix *host, int32_t row) {
    return (host->row_ptr[row + 1] - host->row_ptr[row] + SPARE_ROUNDINGS) *
           (spt_is_single(host->type) ? FLT_EPSILON : DBL_EPSILON);
}
