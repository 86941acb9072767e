#include "harness/conformance/spmv_fixture.h"

#include <math.h>
#include <stdlib.h>

#include "harness/conformance/shapes.h"

static const char out_of_memory[] = "out of host memory for the conformance suite";

static spt_number input_value(const spmv_fixture *t, int input, int64_t i) {
    const spt_number whole = {spt_draw(10 + input, i, 7) - 3, spt_draw(20 + input, i, 7) - 3};
    const spt_number not_a_number = {NAN, NAN};
    if (input == REAL_VALUES) {
        return spt_draw_value(i);
    }
    if (input == CLEAN_X || input == POISONED_X) {
        const int64_t col = i - GUARD;
        const bool outside = col < 0 || col >= t->host.cols;
        const bool poisoned = col == 0 || col == t->host.cols - 1 || spt_draw(40, col, 97) == 0;
        if (outside || (input == POISONED_X && poisoned)) {
            return i % 2 == 0 ? not_a_number : (spt_number){INFINITY, 0};
        }
        return (spt_number){spt_draw(41, i, 7) - 3, spt_draw(42, i, 7) - 3};
    }
    if (input == FIRST_Y) {
        const int64_t product = (i - GUARD) / t->stride;
        if (i < GUARD || (i - GUARD) % t->stride >= t->host.rows) {
            return (spt_number){GUARD_VALUE, 0};
        }
        return product == SCALED || product == NO_ALPHA ? whole : not_a_number;
    }
    return spt_sign_zero(whole, i);
}

/* The whole-number value at a position: the sum of its repeats. */
static double complex value_at(const spmv_fixture *t, int32_t row, int32_t col) {
    double complex sum = 0;
    for (int32_t k = t->host.row_ptr[row]; k < t->host.row_ptr[row + 1]; k++) {
        sum += t->host.col_idx[k] == col ? get(t, t->inputs[WHOLE_VALUES], k) : 0;
    }
    return sum;
}

static expectation expect(const spmv_fixture *t, int32_t row) {
    const spt_matrix *a = &t->host;
    expectation e = {.may_be_spared = true};
    long double complex updated = 0;
    for (int32_t k = a->row_ptr[row]; k < a->row_ptr[row + 1]; k++) {
        const double complex x = get(t, t->inputs[CLEAN_X], GUARD + a->col_idx[k]);
        const double complex whole = get(t, t->inputs[WHOLE_VALUES], k);
        const double complex real = get(t, t->inputs[REAL_VALUES], k);
        const bool poisoned =
            !isfinite(creal(get(t, t->inputs[POISONED_X], GUARD + a->col_idx[k])));
        e.plain += whole * x;
        updated += (long double complex)real * x;
        e.plain_magnitude += cabs(whole) * cabs(x);
        e.updated_magnitude += cabs(real) * cabs(x);
        e.poisoned = e.poisoned || poisoned;
        e.may_be_spared = e.may_be_spared && !(poisoned && value_at(t, row, a->col_idx[k]) != 0);
    }
    e.updated = (double complex)updated;
    e.bound = e.updated_magnitude * spt_row_tolerance(a, row);
    return e;
}

static spt_status set_scalars(spmv_fixture *t) {
    for (int64_t product = 0; product < PRODUCTS; product++) {
        const double complex alpha = product == SCALED ? t->alpha : product != NO_ALPHA;
        const double complex beta = product == SCALED || product == NO_ALPHA ? t->beta : 0;
        spt_value_set(spt_scalar_type(t->host.type), t->scalars, 2 * product,
                      (spt_number){creal(alpha), cimag(alpha)});
        spt_value_set(spt_scalar_type(t->host.type), t->scalars, 2 * product + 1,
                      (spt_number){creal(beta), cimag(beta)});
    }
    return spt_device_clone(t->device, &t->device_scalars, t->scalars, sizeof t->scalars);
}

spt_status spt_spmv_fixture_open(void **fixture, spt_device *device, const spt_matrix *pattern,
                                 spt_value_type type) {
    spmv_fixture *t = *fixture = calloc(1, sizeof *t);
    SPT_CHECK(t != NULL, SPT_ERROR_MEMORY, "%s", out_of_memory);
    t->device = device;
    t->host = *pattern;
    t->host.type = type;
    t->alpha = complex_of(2, spt_is_complex(type) ? -1 : 0);
    t->beta = complex_of(-3, spt_is_complex(type) ? 2 : 0);
    SPT_TRY(set_scalars(t));
    t->stride = spt_round_up(pattern->rows + GUARD, 2);
    t->lengths[WHOLE_VALUES] = t->lengths[REAL_VALUES] = pattern->nnz;
    t->lengths[CLEAN_X] = t->lengths[POISONED_X] = pattern->cols + 2 * GUARD;
    t->lengths[FIRST_Y] = y_at(t, PRODUCTS, 0);
    const bool has_classes = spt_has_value_classes(pattern);
    for (int input = 0; input < INPUTS; input++) {
        const int64_t bytes = bytes_of(t, t->lengths[input]);
        t->inputs[input] = malloc((size_t)bytes + 1);
        SPT_CHECK(t->inputs[input] != NULL, SPT_ERROR_MEMORY, "%s", out_of_memory);
        for (int64_t i = 0; i < t->lengths[input]; i++) {
            const bool by_class = input == WHOLE_VALUES && has_classes;
            spt_value_set(type, t->inputs[input], i,
                          input_value(t, input, by_class ? spt_value_class(pattern, i) : i));
        }
        SPT_TRY(spt_device_clone(device, &t->device_inputs[input], t->inputs[input], bytes));
    }
    t->host.values = t->inputs[WHOLE_VALUES];
    SPT_TRY(spt_suite_matrix_upload(device, &t->host, &t->matrix));
    SPT_TRY(spt_device_alloc(device, &t->device_y, bytes_of(t, t->lengths[FIRST_Y])));
    t->y = malloc((size_t)bytes_of(t, t->lengths[FIRST_Y]));
    t->expected = calloc((size_t)pattern->rows + 1, sizeof *t->expected);
    SPT_CHECK(t->y != NULL && t->expected != NULL, SPT_ERROR_MEMORY, "%s", out_of_memory);
    for (int32_t row = 0; row < pattern->rows; row++) {
        t->expected[row] = expect(t, row);
    }
    return SPT_OK;
}

void spt_spmv_fixture_close(void *fixture) {
    spmv_fixture *t = fixture;
    if (t == NULL) {
        return;
    }
    for (int input = 0; input < INPUTS; input++) {
        free(t->inputs[input]);
        spt_device_free(t->device, t->device_inputs[input]);
    }
    spt_suite_matrix_release(t->device, &t->matrix);
    spt_device_free(t->device, t->device_y);
    spt_device_free(t->device, t->device_scalars);
    free(t->y);
    free(t->expected);
    free(t);
}
