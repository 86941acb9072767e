/* SDDMM's reference passes a right result, and finds a planted fault. */
#include "kernels/operations/sddmm.h"

#include <string.h>

#include "harness/trial.h"
#include "kernels/variant.h"
#include "tests/harness/planted.h"

enum { ROWS = 3, COLS = 5, NNZ = ROWS * COLS, WIDTH = 64, PLANTED = 7 };

static void a_result_that_lacks_one_column_is_found(void **state) {
    (void)state;
    spt_device *device = NULL;
    spt_matrix a;
    spt_variant variant;
    assert_ok(spt_device_open(&device, "cpu"));
    assert_ok(spt_variant_parse("csr", SPT_CPU, SPT_SDDMM, &variant));
    assert_ok(spt_matrix_alloc(&a, ROWS, COLS, NNZ, SPT_F64));
    a.row_ptr[0] = 0;
    for (int32_t e = 0; e < NNZ; e++) {
        a.row_ptr[e / COLS + 1] = e + 1;
        a.col_idx[e] = e % COLS;
        ((double *)a.values)[e] = 1;
    }
    for (spt_value_type type = SPT_F32; type <= SPT_C128; type++) {
        const spt_task task = {.op = SPT_SDDMM, .arguments = {{WIDTH, type % 2}}, .type = type};
        spt_trial trial = {0};
        spt_prepared prepared = {0};
        spt_verdict verdict;
        assert_ok(spt_trial_open(&trial, device, &task, &a));
        assert_ok(trial.workload->create(&trial, &variant, &prepared));
        assert_ok(trial.workload->run(&trial, &prepared));
        assert_ok(spt_trial_check(&trial, &verdict));
        assert_true(verdict.right);
        const double least = 1.0 / (4 * WIDTH); /* of a column's share in the sum */
        const spt_number right = spt_value_get(type, trial.output, PLANTED);
        spt_value_set(type, trial.output, PLANTED,
                      (spt_number){right.re * (1 - least), right.im * (1 - least)});
        assert_ok(spt_trial_check(&trial, &verdict));
        assert_false(verdict.right);
        assert_non_null(strstr(verdict.fault, "c[7] is"));
        assert_ok(spt_trial_poison(&trial));
        assert_ok(spt_trial_check(&trial, &verdict));
        assert_non_null(strstr(verdict.fault, "(15 of 15 wrong)"));
        prepared.destroy(prepared.object);
        spt_trial_close(&trial);
    }
    spt_matrix_free(&a);
    spt_device_close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_result_that_lacks_one_column_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
