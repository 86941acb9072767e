#include "harness/trial.h"

#include <stdio.h>
#include <stdlib.h>

#include "harness/steps.h"

/* From 1/2 to 1, so that no entry's product is too small to be missed, with a random sign. */
static double random_part(uint64_t counter) {
    const uint64_t bits = spt_mix(counter);
    const double magnitude = 0.5 + (double)(bits >> 12) * 0x1p-53;
    return (bits & 1) != 0 ? -magnitude : magnitude;
}

static void fill_input(spt_value_type type, void *input, int64_t count) {
#pragma omp parallel for schedule(static) if (count > 65536)
    for (int64_t i = 0; i < count; i++) {
        const uint64_t counter = 2 * (uint64_t)i;
        spt_value_set(type, input, i, (spt_number){random_part(counter), random_part(counter + 1)});
    }
}

static spt_status send_operands(spt_trial *trial, const void *input, int64_t input_bytes,
                                const spt_expected *expected) {
    spt_device *device = trial->problem.device;
    const int64_t output_bytes = trial->outputs * spt_value_bytes(trial->problem.matrix.type);
    void *x = NULL;
    SPT_TRY(spt_take_bytes(&trial->memory, SPT_KEPT, &x, input_bytes));
    trial->operands = (spt_operands){.alpha = &trial->alpha, .x = x, .beta = &trial->beta};
    SPT_TRY(spt_take_bytes(&trial->memory, SPT_KEPT, &trial->operands.y, output_bytes));
    SPT_TRY(SPT_TAKE(&trial->memory, SPT_KEPT, trial->expected, trial->outputs));
    SPT_TRY(SPT_TAKE(&trial->memory, SPT_KEPT, trial->verdict, 1));
    SPT_TRY(spt_device_copy(device, x, input, input_bytes));
    SPT_TRY(SPT_COPY(device, trial->expected, expected, trial->outputs));
    return spt_device_sync(device);
}

spt_status spt_trial_open(spt_trial *trial, spt_device *device, const spt_operation *operation,
                          const spt_matrix *host, spt_value_type type) {
    *trial = (spt_trial){.operation = operation,
                         .problem = {.op = operation->op, .device = device},
                         .alpha = spt_scalar_of(type, 1, 0),
                         .beta = spt_scalar_of(type, 0, 0),
                         .outputs = operation->output_count(host),
                         .memory = {.device = device}};
    SPT_TRY(spt_matrix_upload(device, host, type, &trial->problem.matrix));
    const int64_t inputs = operation->input_count(host);
    void *input = malloc((size_t)(spt_max(inputs, 1) * spt_value_bytes(type)));
    spt_expected *expected = malloc((size_t)spt_max(trial->outputs, 1) * sizeof *expected);
    spt_status status = SPT_OK;
    if (input == NULL || expected == NULL) {
        status = SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for the reference result");
    } else {
        fill_input(type, input, inputs);
        operation->expect(host, type, input, expected);
        status = send_operands(trial, input, inputs * spt_value_bytes(type), expected);
    }
    free(input);
    free(expected);
    return status;
}

spt_status spt_trial_poison(spt_trial *trial) {
    return spt_device_fill(trial->problem.device, trial->operands.y, 0xff,
                           trial->outputs * spt_value_bytes(trial->problem.matrix.type));
}

static void format_number(char *text, size_t size, spt_value_type type, spt_number number) {
    const int digits = spt_is_single(type) ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    if (spt_is_complex(type)) {
        (void)snprintf(text, size, "%.*g%+.*gi", digits, number.re, digits, number.im);
    } else {
        (void)snprintf(text, size, "%.*g", digits, number.re);
    }
}

static spt_status describe_fault(spt_trial *trial, output_verdict counted, spt_verdict *verdict) {
    spt_device *device = trial->problem.device;
    const spt_value_type type = trial->problem.matrix.type;
    const int64_t first = trial->outputs - counted.first_from_end;
    const int64_t bytes = spt_value_bytes(type);
    spt_scalar found;
    spt_expected expected;
    SPT_TRY(spt_device_read(device, &found, (char *)trial->operands.y + first * bytes, bytes));
    SPT_TRY(SPT_READ(device, expected, trial->expected + first));
    char is[64];
    char should_be[64];
    format_number(is, sizeof is, type, spt_value_get(type, &found, 0));
    format_number(should_be, sizeof should_be, type, expected.value);
    (void)snprintf(verdict->fault, sizeof verdict->fault,
                   "%s[%lld] is %s, not %s within %.2g (%d of %lld wrong)",
                   trial->operation->output, (long long)first, is, should_be, expected.bound,
                   counted.wrong, (long long)trial->outputs);
    if (!is_finite_number(spt_value_get(type, &found, 0)) || expected.range == SPT_NOT_FINITE) {
        verdict->error = INFINITY;
    }
    return SPT_OK;
}

spt_status spt_trial_check(spt_trial *trial, spt_verdict *verdict) {
    spt_device *device = trial->problem.device;
    const output_check check = {trial->problem.matrix.type, (int32_t)trial->outputs,
                                trial->operands.y, trial->expected, trial->verdict};
    output_verdict counted;
    SPT_TRY(SPT_FILL(device, trial->verdict, 0, 1));
    SPT_TRY(check_output(device, &check, trial->outputs));
    SPT_TRY(SPT_READ(device, counted, trial->verdict));
    float error = 0;
    memcpy(&error, &counted.error_bits, sizeof error);
    *verdict = (spt_verdict){.right = counted.wrong == 0, .error = error};
    return verdict->right ? SPT_OK : describe_fault(trial, counted, verdict);
}

void spt_trial_close(spt_trial *trial) {
    if (trial->operation != NULL) {
        spt_workspace_free(&trial->memory);
        spt_matrix_release(trial->problem.device, &trial->problem.matrix);
        trial->operation = NULL;
    }
}
