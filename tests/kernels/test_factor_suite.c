/* The factorisations' suites find faults that are planted in a sound kernel, and name the promise.
 */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "kernels/operations/factor.h"
#include "kernels/triangular/factor_pattern.h"
#include "tests/kernels/suite.h"

typedef enum fault {
    NONE,
    ONLY_COPIES,
    LOSES_DIGITS,
    CLEARS_A_FACTOR_FIRST,
    WRITES_PAST_THE_FACTORS,
    WRITES_THE_VALUES,
    HIDES_A_BREAKDOWN,
    REPORTS_THE_LAST_ROW,
    LEAVES_THE_ROW_UNSET,
    WAVERS,
    CLEARS_THE_UPPER_TRIANGLE, /* only IC's */
    SKIPS_A_SWEEP,             /* these two only where there are sweeps */
    STOPS_AT_THREE_SWEEPS,
    FAULTS
} fault;

/* Of the first promise that each must break. */
static const char *const words[FAULTS] = {[ONLY_COPIES] = "factors",
                                          [LOSES_DIGITS] = "rounding bound",
                                          [CLEARS_A_FACTOR_FIRST] = "replace",
                                          [WRITES_PAST_THE_FACTORS] = "outside",
                                          [WRITES_THE_VALUES] = "outside",
                                          [HIDES_A_BREAKDOWN] = "broken row",
                                          [REPORTS_THE_LAST_ROW] = "broken row",
                                          [LEAVES_THE_ROW_UNSET] = "broken row",
                                          [WAVERS] = "bit for bit",
                                          [CLEARS_THE_UPPER_TRIANGLE] = "upper",
                                          [SKIPS_A_SWEEP] = "definition",
                                          [STOPS_AT_THREE_SWEEPS] = "enough sweeps"};

static spt_variant sound;
static fault planted;

static void spoil_factors(const spt_instance *instance, const spt_factor_operands *operands) {
    const spt_factor_pattern *p = instance->state;
    double complex *f = operands->factors;
    double complex *middle = &f[p->diagonal[instance->rows / 2]];
    if (planted == ONLY_COPIES) {
        memmove(f, operands->values, (size_t)instance->nnz * sizeof *f);
    } else if (planted == LOSES_DIGITS && creal(*middle) != round(creal(*middle))) {
        *middle *= 1 + 0x1p-44;
    } else if (planted == WAVERS && f == operands->values) {
        *middle *= 1 + 0x1p-52;
    } else if (planted == WRITES_PAST_THE_FACTORS) {
        f[instance->nnz] = 0;
    } else if (planted == WRITES_THE_VALUES) {
        *(double complex *)operands->values += 1;
    } else if (planted == CLEARS_THE_UPPER_TRIANGLE) {
        f[1] = 0;
    }
}

static spt_status run(spt_instance *instance, const spt_factor_operands *operands) {
    int64_t *sweeps = &instance->arguments.values[SPT_SWEEPS_ARGUMENT];
    *sweeps = planted == SKIPS_A_SWEEP           ? 1
              : planted == STOPS_AT_THREE_SWEEPS ? spt_min(*sweeps, 3)
                                                 : *sweeps;
    if (planted == CLEARS_A_FACTOR_FIRST) {
        ((double complex *)operands->factors)[instance->nnz - 2] = 0;
    }
    int32_t row = 0;
    SPT_TRY(((spt_factor_function *)sound.kernel->run)(
        instance, &(spt_factor_operands){operands->values, operands->factors, &row}));
    if (row >= 0 || planted != LEAVES_THE_ROW_UNSET) {
        *operands->broken_row = planted == HIDES_A_BREAKDOWN                  ? -1
                                : planted == REPORTS_THE_LAST_ROW && row >= 0 ? instance->rows - 1
                                                                              : row;
    }
    spoil_factors(instance, operands);
    return SPT_OK;
}

static void plant_each(const spt_suite *suite, const char *name) {
    assert_ok(spt_variant_parse(name, SPT_CPU, suite->op, &sound));
    spt_kernel kernel = *sound.kernel;
    spt_variant variant = sound;
    variant.kernel = &kernel;
    kernel.run = SPT_FACTOR_RUN(run);
    const bool sweeps = strcmp(kernel.format, SPT_SWEEPING_FORMAT) == 0;
    spt_matrix matrix = spt_shape_matrix(shape_named("band"));
    void *fixture = NULL;
    assert_ok(suite->open(&fixture, device_of_kind(SPT_CPU), &matrix, SPT_C128));
    for (planted = NONE; planted < (sweeps ? FAULTS : SKIPS_A_SWEEP); planted++) {
        if (planted != CLEARS_THE_UPPER_TRIANGLE || suite->op == SPT_IC0) {
            assert_breaks(suite, fixture, &variant, (int)planted, words[planted]);
        }
    }
    suite->close(fixture);
    spt_matrix_free(&matrix);
}

static void each_fault_in_ilu_is_caught(void **state) {
    (void)state;
    plant_each(&spt_ilu0_suite, "csr");
    plant_each(&spt_ilu0_suite, "parilu");
}

static void each_fault_in_ic_is_caught(void **state) {
    (void)state;
    plant_each(&spt_ic0_suite, "csr");
    plant_each(&spt_ic0_suite, "paric");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_fault_in_ilu_is_caught),
                                       cmocka_unit_test(each_fault_in_ic_is_caught)};
    return cmocka_run_group_tests(tests, NULL, close_devices);
}
