/* The products that SpGEMM is timed on, and what its check rejects. */
#include "kernels/operations/spgemm.h"

#include <string.h>

#include "datasets/source.h"
#include "harness/auto.h"
#include "harness/trial.h"
#include "harness/workloads/spgemm/operands.h"
#include "tests/kernels/suite.h"

static spt_matrix load(const char *spec) {
    spt_matrix a;
    assert_ok(spt_source_load(&(spt_source){.spec = (char *)spec}, (spt_warnings){0}, &a));
    return a;
}

static void p_has_the_pattern_of_the_prolongator_generator(void **state) {
    spt_matrix a = load("gen:convection,n=7");
    spt_matrix p = load("gen:prolongator,n=7");
    spt_spgemm_factors factors = {0};
    (void)state;
    assert_ok(spt_spgemm_factors_pose(&a, SPT_C64, true, &factors));
    assert_int_equal(factors.items[2].nnz, p.nnz);
    assert_memory_equal(factors.items[2].row_ptr, p.row_ptr, sizeof(int32_t) * (size_t)p.rows);
    assert_memory_equal(factors.items[2].col_idx, p.col_idx, sizeof(int32_t) * (size_t)p.nnz);
    spt_spgemm_factors_free(&factors);
    spt_matrix_free(&a);
    spt_matrix_free(&p);
}

static void assert_verdict(spt_trial *trial, const char *fault) {
    spt_verdict verdict;
    assert_ok(spt_trial_check(trial, &verdict));
    assert_int_equal(verdict.right, fault[0] == '\0');
    assert_non_null(strstr(verdict.fault, fault));
}

/* Each fault follows a right result, whose verdict must not be kept for it. */
static void plant_faults(spt_trial *trial, const spt_matrix *c) {
    const spt_number x = spt_value_get(c->type, c->values, 1);
    const double off = 1e5 * spt_unit_roundoff(c->type);
    assert_verdict(trial, "");
    spt_value_set(c->type, c->values, 1, (spt_number){x.re + off, x.im});
    assert_verdict(trial, "C[0, ");
    spt_value_set(c->type, c->values, 1, x);
    assert_verdict(trial, "");
    c->row_ptr[1]--;
    assert_verdict(trial, "entries, not");
    c->row_ptr[1]++;
    assert_verdict(trial, "");
    c->col_idx[1] = c->col_idx[0];
    assert_verdict(trial, "out of order");
}

static void the_check_finds_a_wrong_value_length_or_column(void **state) {
    spt_matrix a = load("gen:stencil5,n=9");
    spt_device *device = NULL;
    (void)state;
    assert_ok(spt_device_open(&device, "cpu"));
    for (int n = 0; n < 2 * SPT_C128; n++) {
        const spt_task task = {SPT_SPGEMM, spt_spgemm_arguments(n % 2 != 0, false),
                               (spt_value_type)(SPT_F32 + n / 2)};
        spt_trial trial = {0};
        spt_prepared prepared;
        assert_ok(spt_trial_open(&trial, device, &task, &a));
        assert_ok(
            trial.workload->create(&trial, &(spt_variant){.kernel = &spt_auto_kernel}, &prepared));
        trial.checked = &prepared;
        assert_ok(trial.workload->run(&trial, &prepared));
        assert_ok(spt_trial_poison(&trial));
        assert_verdict(&trial, "nan");
        assert_ok(trial.workload->run(&trial, &prepared));
        /* The workload's object starts with its instance. */
        const spt_spgemm_state *s = spt_spgemm_state_of(*(spt_instance **)prepared.object);
        plant_faults(&trial, &s->steps[s->count - 1].c);
        prepared.destroy(prepared.object);
        spt_trial_close(&trial);
    }
    spt_device_close(device);
    spt_matrix_free(&a);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p_has_the_pattern_of_the_prolongator_generator),
        cmocka_unit_test(the_check_finds_a_wrong_value_length_or_column),
    };
    return cmocka_run_group_tests_name("spgemm workload", tests, NULL, NULL);
}
