#include "harness/conformance/matrix.h"

#include <float.h>
#include <math.h>

#include "harness/conformance/shapes.h"
#include "runtime/operators/transpose.h"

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

/* A suite's problems have no transpose. So a kernel that scatters gets the matrix mirrored and
 * mirrors it back, and thus it too computes A x. */
static spt_status create(spt_operator **op, const spt_variant *variant, spt_operator_spec *spec) {
    if ((variant->kernel->flags & SPT_KERNEL_SCATTERS) == 0) {
        return spt_operator_create(op, variant, spec, 0);
    }
    spt_workspace memory = {.device = spec->problem.device};
    spt_operator_spec back;
    spec->problem.arguments.values[SPT_TRANSPOSE_ARGUMENT] =
        spec->problem.matrix.nnz % 2 == 0 ? SPT_TRANSPOSE : SPT_CONJUGATE_TRANSPOSE;
    spt_status status = spt_transpose_spec(&memory, spec, &back);
    if (status == SPT_OK) {
        back.problem.arguments = spec->problem.arguments;
        status = spt_operator_create(op, variant, &back, 0);
    }
    spt_workspace_free(&memory);
    return status;
}

static spt_status lend(spt_problem *problem, const spt_suite_matrix *matrix) {
    const spt_matrix *kept = &matrix->kept;
    const spt_matrix *lent = &matrix->lent;
    problem->matrix = *lent;
    SPT_TRY(SPT_COPY(problem->device, lent->row_ptr, kept->row_ptr, kept->rows + 1));
    SPT_TRY(SPT_COPY(problem->device, lent->col_idx, kept->col_idx, kept->nnz));
    return spt_device_copy(problem->device, lent->values, kept->values,
                           kept->nnz * spt_value_bytes(kept->type));
}

static spt_status spoil(spt_device *device, const spt_matrix *lent) {
    SPT_TRY(SPT_FILL(device, lent->row_ptr, 0, lent->rows + 1));
    SPT_TRY(SPT_FILL(device, lent->col_idx, 0, lent->nnz));
    return spt_device_fill(device, lent->values, 0xff, lent->nnz * spt_value_bytes(lent->type));
}

spt_status spt_suite_convert(spt_operator **op, const spt_variant *variant, spt_problem problem,
                             const spt_suite_matrix *matrix) {
    SPT_TRY(lend(&problem, matrix));
    SPT_TRY(create(op, variant, &(spt_operator_spec){.problem = problem}));
    return spoil(problem.device, &matrix->lent);
}

spt_status spt_suite_instance(spt_instance **instance, const spt_variant *variant,
                              spt_problem problem, const spt_suite_matrix *matrix) {
    SPT_TRY(lend(&problem, matrix));
    SPT_TRY(spt_instance_create(instance, variant, &problem));
    return spoil(problem.device, &matrix->lent);
}

spt_number spt_draw_value(int64_t e) {
    const int exponent = spt_draw(30, e, 12) - 30;
    return (spt_number){ldexp(spt_draw(31, e, 1 << 30) - (1 << 29), exponent) / 3,
                        ldexp(spt_draw(32, e, 1 << 30) - (1 << 29), exponent) / 3};
}

double spt_row_tolerance(const spt_matrix *host, int32_t row) {
    return (host->row_ptr[row + 1] - host->row_ptr[row] + SPARE_ROUNDINGS) * 2 *
           spt_unit_roundoff(spt_traits_of(host->type).compute);
}
