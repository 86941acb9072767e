#include "harness/conformance/spmm_fixture.h"

#include <stdlib.h>

#include "harness/conformance/shapes.h"

static const char sees_poison[] =
    "an element sees the Inf and NaN of just its column and its row's entries";

const spmm_call spt_spmm_calls[PRODUCTS] = {
    {"a captured first call with beta = 0 is exact and ignores C", {1, 0}, {0, 0}},
    {"alpha and beta are exact", {2, -1}, {-3, 2}},
    {"beta = 1 adds to C, in any number of columns", {-1, 1}, {1, 0}},
    {"alpha = 0 does not read B", {0, 0}, {-3, 2}},
    {"alpha = 0 and beta = 0 read neither B nor C", {0, 0}, {0, 0}},
    {sees_poison, {-2, 0}, {0, 0}},
    {"new values are within the rounding bound", {1, 0}, {0, 0}},
    {"a captured graph sees new values, within the rounding bound", {1, 0}, {0, 0}},
    {sees_poison, {-2, 0}, {0, 0}},
};

/* Whether the repeats at a position add up to 0. */
static bool is_stored_zero(const spt_matrix *a, int32_t row, int32_t col) {
    spt_number sum = {0, 0};
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        if (a->col_idx[e] == col) {
            sum.re += spt_value_get(a->type, a->values, e).re;
            sum.im += spt_value_get(a->type, a->values, e).im;
        }
    }
    return is_zero_number(sum);
}

static row_sums sum_row(const spt_matrix *a, const void *real_values, int32_t row) {
    row_sums sums = {.may_be_spared = true};
    long double updated[2][2] = {{0}};
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        const spt_number real = spt_value_get(a->type, real_values, e);
        spt_number x = x_of_row(a->type, a->col_idx[e]);
        for (int conjugated = 0; conjugated < 2; conjugated++, x.im = -x.im) {
            const spt_number term = number_product(spt_value_get(a->type, a->values, e), x);
            sums.plain[conjugated].re += term.re;
            sums.plain[conjugated].im += term.im;
            updated[conjugated][0] += (long double)real.re * x.re - (long double)real.im * x.im;
            updated[conjugated][1] += (long double)real.re * x.im + (long double)real.im * x.re;
        }
        sums.plain_magnitude +=
            magnitude_of(spt_value_get(a->type, a->values, e)) * magnitude_of(x);
        sums.updated_magnitude += magnitude_of(real) * magnitude_of(x);
        if (is_poisoned_row(a->col_idx[e], a->cols)) {
            sums.poisoned = true;
            sums.may_be_spared = sums.may_be_spared && is_stored_zero(a, row, a->col_idx[e]);
        }
    }
    for (int conjugated = 0; conjugated < 2; conjugated++) {
        sums.updated[conjugated] =
            (spt_number){(double)updated[conjugated][0], (double)updated[conjugated][1]};
    }
    sums.bound = sums.updated_magnitude * spt_row_tolerance(a, row);
    return sums;
}

/* a's values and the last two are room on the host. */
static spt_status send_matrix(spmm_fixture *t, const spt_matrix *given, const spt_matrix *a,
                              void *real_values, row_sums *sums) {
    const int64_t bytes = a->nnz * spt_value_bytes(a->type);
    SPT_CHECK(a->values != NULL && real_values != NULL && sums != NULL, SPT_ERROR_MEMORY,
              "out of host memory for the conformance suite");
    const bool has_classes = spt_has_value_classes(given);
    for (int32_t e = 0; e < a->nnz; e++) {
        const int64_t key = has_classes ? spt_value_class(given, e) : e;
        spt_value_set(a->type, a->values, e, spt_sign_zero(whole_number(a->type, 3, key), key));
        spt_value_set(a->type, real_values, e, spt_draw_value(e));
    }
    for (int32_t row = 0; row < a->rows; row++) {
        sums[row] = sum_row(a, real_values, row);
    }
    SPT_TRY(spt_take_bytes(&t->memory, SPT_KEPT, (void *)&t->real_values, bytes));
    SPT_TRY(spt_device_copy(t->device, t->real_values, real_values, bytes));
    SPT_TRY(SPT_TAKE(&t->memory, SPT_KEPT, t->sums, a->rows));
    SPT_TRY(SPT_COPY(t->device, t->sums, sums, a->rows));
    return spt_suite_matrix_upload(t->device, a, &t->matrix);
}

spt_status spt_spmm_fixture_open(void **fixture, spt_device *device, const spt_matrix *pattern,
                                 spt_value_type type) {
    spmm_fixture *t = *fixture = calloc(1, sizeof *t);
    SPT_CHECK(t != NULL, SPT_ERROR_MEMORY, "out of host memory for the conformance suite");
    t->device = t->memory.device = device;
    for (int64_t product = 0; product < PRODUCTS; product++) {
        spt_value_set(spt_scalar_type(type), t->scalars, 2 * product,
                      spt_spmm_calls[product].alpha);
        spt_value_set(spt_scalar_type(type), t->scalars, 2 * product + 1,
                      spt_spmm_calls[product].beta);
    }
    SPT_TRY(spt_take_bytes(&t->memory, SPT_KEPT, (void *)&t->device_scalars, sizeof t->scalars));
    SPT_TRY(spt_device_copy(device, t->device_scalars, t->scalars, sizeof t->scalars));
    SPT_TRY(SPT_TAKE(&t->memory, SPT_KEPT, t->faults, PRODUCTS));
    spt_matrix a = *pattern;
    a.type = type;
    a.values = calloc((size_t)a.nnz + 1, (size_t)spt_value_bytes(type));
    void *real_values = calloc((size_t)a.nnz + 1, (size_t)spt_value_bytes(type));
    row_sums *sums = calloc((size_t)a.rows + 1, sizeof *sums);
    const spt_status status = send_matrix(t, pattern, &a, real_values, sums);
    free(a.values);
    free(real_values);
    free(sums);
    return status;
}

void spt_spmm_fixture_close(void *fixture) {
    spmm_fixture *t = fixture;
    if (t != NULL) {
        spt_suite_matrix_release(t->device, &t->matrix);
        spt_workspace_free(&t->memory);
        free(t);
    }
}
