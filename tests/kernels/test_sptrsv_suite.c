/* The triangular solve's suite finds faults that are planted in a plain substitution, and names the
 * promise. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/operations/sptrsv.h"
#include "tests/kernels/suite.h"

typedef enum fault {
    NONE,
    MULTIPLIES_THE_OTHER_TRIANGLE,
    READS_A_UNIT_DIAGONAL,
    KEEPS_ONE_REPEAT,
    STOPS_AT_THE_DIAGONAL,
    CLEARS_Y_FIRST,
    SCALES_BY_A_REAL_ALPHA,
    WRITES_PAST_Y,
    WRITES_B,
    SKIPS_ZEROS,
    SPREADS_POISON,
    IGNORES_UPDATES,
    LOSES_DIGITS,
    WAVERS,
    TAKES_RECIPROCALS,
    ACCEPTS_A_ZERO,
    NAMES_THE_LAST_ZERO,
    ACCEPTS_A_GAP,
    UPDATES_BEFORE_CHECKING,
    FAULTS
} fault;

/* Of the first promise that each must break. */
static const char *const words[FAULTS] = {[MULTIPLIES_THE_OTHER_TRIANGLE] = "triangle alone",
                                          [READS_A_UNIT_DIAGONAL] = "triangle alone",
                                          [KEEPS_ONE_REPEAT] = "exactly",
                                          [STOPS_AT_THE_DIAGONAL] = "exactly",
                                          [CLEARS_Y_FIRST] = "y may be b",
                                          [SCALES_BY_A_REAL_ALPHA] = "alpha",
                                          [WRITES_PAST_Y] = "outside",
                                          [WRITES_B] = "outside",
                                          [SKIPS_ZEROS] = "Inf and NaN",
                                          [SPREADS_POISON] = "Inf and NaN",
                                          [IGNORES_UPDATES] = "new values",
                                          [LOSES_DIGITS] = "backward error",
                                          [WAVERS] = "bit for bit",
                                          [TAKES_RECIPROCALS] = "any size",
                                          [ACCEPTS_A_ZERO] = "a zero",
                                          [NAMES_THE_LAST_ZERO] = "a zero",
                                          [ACCEPTS_A_GAP] = "missing",
                                          [UPDATES_BEFORE_CHECKING] = "old values"};

static fault planted;

typedef struct state {
    spt_matrix a;
    int updates;
    int calls; /* since the last of those */
} state;

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    state *s = instance->state;
    for (int32_t row = 0; row < matrix->rows && !spt_is_unit(&instance->arguments); row++) {
        bool has_diagonal = planted == ACCEPTS_A_GAP;
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            has_diagonal |= matrix->col_idx[e] == row;
        }
        SPT_TRY(has_diagonal ? SPT_OK : spt_missing_diagonal(row));
    }
    return spt_matrix_upload(instance->device, matrix, matrix->type, &s->a);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    (void)instance, (void)matrix;
    return SPT_OK;
}

static void release(spt_instance *instance) {
    spt_matrix_release(instance->device, &((state *)instance->state)->a);
}

/* 1 if there is none. */
static double complex diagonal_of(const spt_matrix *a, const double complex *values, int32_t row) {
    double complex sum = 0;
    int count = 0;
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        sum += a->col_idx[e] == row ? values[e] : 0;
        count += a->col_idx[e] == row;
        if (planted == KEEPS_ONE_REPEAT && count > 0 && sum != 0) {
            break;
        }
    }
    return count > 0 ? sum : 1;
}

static spt_status update_values(spt_instance *instance, const void *values) {
    state *s = instance->state;
    spt_status status = SPT_OK;
    for (int32_t row = 0; row < s->a.rows && !spt_is_unit(&instance->arguments); row++) {
        if (diagonal_of(&s->a, values, row) == 0 && planted != ACCEPTS_A_ZERO &&
            (status == SPT_OK || planted == NAMES_THE_LAST_ZERO)) {
            status = spt_zero_diagonal(row);
        }
    }
    if ((status == SPT_OK || planted == UPDATES_BEFORE_CHECKING) && planted != IGNORES_UPDATES) {
        memcpy(s->a.values, values, (size_t)s->a.nnz * sizeof(double complex));
    }
    s->updates++;
    s->calls = 0;
    return status;
}

static double complex solve_row(const spt_instance *instance, const double complex *y, int32_t row,
                                double complex rest) {
    const spt_matrix *a = &((const state *)instance->state)->a;
    const double complex *values = a->values;
    const bool is_upper = spt_is_upper(&instance->arguments);
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        const int32_t col = a->col_idx[e];
        if (planted == STOPS_AT_THE_DIAGONAL && !is_upper && col == row) {
            break;
        }
        if (spt_is_strictly_in(is_upper, row, col)) {
            rest -= planted == SKIPS_ZEROS && values[e] == 0 ? 0 : values[e] * y[col];
        } else if (planted == MULTIPLIES_THE_OTHER_TRIANGLE && col != row) {
            rest -= 0 * values[e];
        }
    }
    if (spt_is_unit(&instance->arguments) && planted != READS_A_UNIT_DIAGONAL) {
        return rest;
    }
    /* The wider type has room for the square of any diagonal. */
    const long double complex d = diagonal_of(a, values, row);
    const long double complex inverse = conjl(d) / creall(d * conjl(d));
    return planted == TAKES_RECIPROCALS ? rest * (double complex)inverse
                                        : (double complex)(rest * inverse);
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    state *s = instance->state;
    const int32_t rows = instance->rows;
    double complex alpha = *(const double complex *)operands->alpha;
    double complex *b = (double complex *)operands->x;
    double complex *y = operands->y;
    alpha = planted == SCALES_BY_A_REAL_ALPHA ? creal(alpha) : alpha;
    alpha *= planted == LOSES_DIGITS && s->updates > 1 ? 1 + 0x1p-44 : 1;
    alpha *= planted == WAVERS && s->updates > 1 && s->calls++ == 0 ? 1 + 0x1p-52 : 1;
    if (planted == CLEARS_Y_FIRST) {
        memset(y, 0, (size_t)rows * sizeof *y);
    }
    double complex last = 0;
    for (int32_t place = 0; place < rows; place++) {
        const int32_t row = spt_is_upper(&instance->arguments) ? rows - 1 - place : place;
        last = y[row] = solve_row(instance, y, row,
                                  alpha * b[row] + (planted == SPREADS_POISON ? 0 * last : 0));
    }
    if (planted == WRITES_PAST_Y) {
        y[rows] = 0;
    } else if (planted == WRITES_B && b != y) {
        b[0] += 1;
    }
    return SPT_OK;
}

static void each_planted_fault_is_caught(void **unused) {
    static const spt_kernel kernel = {.name = "planted",
                                      .op = SPT_SPTRSV,
                                      .device = SPT_CPU,
                                      .flags = SPT_KERNEL_DETERMINISTIC,
                                      .state_bytes = sizeof(state),
                                      .analyse = analyse,
                                      .prepare = prepare,
                                      .update_values = update_values,
                                      .run = SPT_PRODUCT_RUN(run),
                                      .free = release};
    spt_matrix matrix = spt_shape_matrix(shape_named("unsorted band with repeats"));
    void *fixture = NULL;
    (void)unused;
    assert_ok(spt_sptrsv_suite.open(&fixture, device_of_kind(SPT_CPU), &matrix, SPT_C128));
    for (planted = NONE; planted < FAULTS; planted++) {
        assert_breaks(&spt_sptrsv_suite, fixture, &(spt_variant){.kernel = &kernel}, (int)planted,
                      words[planted]);
    }
    spt_sptrsv_suite.close(fixture);
    spt_matrix_free(&matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_planted_fault_is_caught)};
    return cmocka_run_group_tests(tests, NULL, close_devices);
}
