/* The products that SpGEMM is timed on, and what its check rejects. */
#include "kernels/operations/spgemm.h"

#include <string.h>

#include "datasets/source.h"
#include "harness/auto.h"
#include "harness/trial.h"
#include "harness/workloads/spgemm/inner.h"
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
static void plant(spt_trial *trial, void *place, const void *wrong, int64_t bytes,
                  const char *fault) {
    spt_device *device = trial->problem.device;
    spt_scalar right;
    assert_verdict(trial, "");
    assert_ok(spt_device_read(device, &right, place, bytes));
    assert_ok(spt_device_read(device, place, wrong, bytes));
    assert_verdict(trial, fault);
    assert_ok(spt_device_read(device, place, &right, bytes));
}

static void plant_faults(spt_trial *trial, const spt_matrix *c) {
    spt_device *device = trial->problem.device;
    const bool on_cpu = device->kind == SPT_CPU;
    const int64_t bytes = spt_value_bytes(c->type);
    void *second = (char *)c->values + bytes;
    spt_scalar value;
    int32_t index = 0;
    assert_ok(spt_device_read(device, &value, second, bytes));
    const spt_number x = spt_value_get(c->type, &value, 0);
    value = spt_scalar_of(c->type, x.re + 1e5 * spt_unit_roundoff(c->type), x.im);
    plant(trial, second, &value, bytes, on_cpu ? "C[0, " : "[1] is");
    assert_ok(SPT_READ(device, index, c->row_ptr + 1));
    index--;
    plant(trial, c->row_ptr + 1, &index, sizeof index, on_cpu ? "entries, not" : "row 0 of C");
    assert_ok(SPT_READ(device, index, c->col_idx));
    plant(trial, c->col_idx + 1, &index, sizeof index, on_cpu ? "out of order" : "row 0 of C");
}

static void the_check_finds_a_wrong_value_length_or_column(void **state) {
    spt_device *device = NULL;
    if (spt_device_open(&device, *state) != SPT_OK) {
        skip();
    }
    spt_matrix a = load("gen:stencil5,n=9");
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

/* [1 2^60 -2^60; 0 3 0] [1 0 0; 1 0 5; 1 0 0]: doubles would lose the 1 of its first entry. */
static spt_status judge_small_product(spt_matrix c, int64_t max_bytes, spt_verdict *verdict) {
    spt_inner_products products = {.a = {2, 3, 4, SPT_F64, (int32_t[]){0, 3, 4},
                                         (int32_t[]){0, 1, 2, 1},
                                         (double[]){1, 0x1p60, -0x1p60, 3}},
                                   .b = {3, 3, 4, SPT_F64, (int32_t[]){0, 1, 3, 4},
                                         (int32_t[]){0, 0, 2, 0}, (double[]){1, 1, 5, 1}},
                                   .c = c};
    spt_workspace memory = {0};
    assert_ok(spt_device_open(&memory.device, "cpu"));
    const spt_status status = spt_inner_prepare(&memory, &products, max_bytes);
    if (status == SPT_OK) {
        assert_true(products.stretch < c.nnz || products.expected[0].value.re == 1);
        assert_ok(spt_inner_judge(&memory, &products, &c, verdict));
    }
    spt_workspace_free(&memory);
    spt_device_close(memory.device);
    return status;
}

static void inner_products_take_only_the_exact_pattern_and_judge_in_stretches(void **state) {
    double values[] = {1, 5 * 0x1p60, 3, 15};
    spt_matrix c = {2, 3, 4, SPT_F64, (int32_t[]){0, 2, 4}, (int32_t[]){0, 2, 0, 2}, values};
    spt_verdict verdict = {0};
    (void)state;
    for (int n = 0; n < 4; n++) {
        values[3] = n < 2 ? 15 : 15 + 1e-13;
        assert_ok(judge_small_product(c, (3 + n % 2) * (int64_t)sizeof(spt_expected), &verdict));
        assert_int_equal(verdict.right, n < 2);
    }
    static const struct {
        int32_t row_ptr[3];
        int32_t col_idx[5];
        const char *words;
    } wrong[] = {{{0, 2, 3}, {0, 2, 0}, "has 5 of the 6 terms"},
                 {{0, 2, 5}, {0, 2, 0, 1, 2}, "row 1 of"},
                 {{0, 2, 4}, {0, 2, 0, 0}, "row 1 of"},
                 {{0, 2, 4}, {2, 0, 0, 2}, "row 0 of"},
                 {{1, 2, 4}, {0, 2, 0, 2}, "row 0 of"}};
    for (int at = 0; at < SPT_COUNT(wrong); at++) {
        c.row_ptr = (int32_t *)wrong[at].row_ptr;
        c.col_idx = (int32_t *)wrong[at].col_idx;
        c.nnz = c.row_ptr[2];
        assert_int_equal(judge_small_product(c, 1 << 10, &verdict), SPT_ERROR_DEVICE);
        assert_non_null(strstr(spt_last_error(), wrong[at].words));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(p_has_the_pattern_of_the_prolongator_generator),
        cmocka_unit_test_prestate(the_check_finds_a_wrong_value_length_or_column, "cpu"),
        cmocka_unit_test_prestate(the_check_finds_a_wrong_value_length_or_column, "cuda"),
        cmocka_unit_test(inner_products_take_only_the_exact_pattern_and_judge_in_stretches),
    };
    return cmocka_run_group_tests_name("spgemm workload", tests, NULL, NULL);
}
