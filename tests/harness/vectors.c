/* The harness's check of vector operations, and the way from a profile to their block sizes. */
#include <stdio.h>

#include "harness/operation.h"
#include "kernels/instance.h"
#include "kernels/variant.h"
#include "kernels/vector/kernels.h"
#include "selector/vector_state.h"
#include "tests/harness/harness.h"

enum { LENGTH = 3001 };

static bool is_right_after(spt_trial *trial, const spt_vector_call *call) {
    spt_problem problem = trial->problem;
    spt_variant variant;
    spt_instance *instance = NULL;
    spt_verdict verdict;
    problem.workload = call;
    assert_ok(spt_variant_parse("vector", problem.device->kind, problem.op, &variant));
    assert_ok(spt_instance_create(&instance, &variant, &problem, 0));
    assert_ok(spt_trial_poison(trial));
    assert_ok(spt_instance_run(instance, &trial->operands));
    assert_ok(spt_trial_check(trial, &verdict));
    spt_instance_destroy(instance);
    assert_true(verdict.right == (verdict.fault[0] == '\0'));
    return verdict.right;
}

static void a_call_that_misses_the_last_element_is_wrong(void **state) {
    spt_device *device = open_or_skip(*state);
    for (int at = 0; at < 2 * SPT_VECTOR_TUNED; at++) {
        spt_op op = SPT_OP_VECTOR;
        assert_ok(spt_op_parse(spt_vector_form_of((spt_vector_op)(at / 2))->name, &op));
        const bool takes_several = (spt_operation_of(op)->takes & SPT_TAKES_COUNT) != 0;
        const spt_task task = {op,
                               {.length = LENGTH, .count = takes_several && at % 2 == 1 ? 3 : 0},
                               at % 2 == 0 ? SPT_F32 : SPT_C128};
        spt_trial trial = {0};
        assert_ok(spt_trial_open(&trial, device, &task, &(spt_matrix){.type = task.type}));
        spt_vector_call call = *(const spt_vector_call *)trial.problem.workload;
        assert_true(is_right_after(&trial, &call));
        call.shape.length--;
        assert_false(is_right_after(&trial, &call));
        spt_trial_close(&trial);
    }
    spt_device_close(device);
}

static void add_entry(spt_profile *profile, const char *device, const char *length,
                      const char *variant) {
    spt_candidate candidates[2] = {{.name = {"of_a_later_version"}}};
    (void)snprintf(candidates[1].name.text, sizeof candidates[1].name.text, "%s", variant);
    assert_ok(spt_profile_add(profile, &(spt_profile_entry){.device = device,
                                                            .op = "dotc",
                                                            .op_args = length,
                                                            .precision = "f32",
                                                            .matrix = "vector",
                                                            .candidates = candidates,
                                                            .count = 2}));
}

static void a_call_takes_the_block_size_of_the_nearest_tuned_length(void **state) {
    static spt_vector_state tuned;
    const spt_device device = {.kind = SPT_CPU, .model = "this"};
    spt_profile *profile = NULL;
    (void)state;
    assert_ok(spt_profile_create(&profile));
    add_entry(profile, "this", "length=1000", "vector:blocksize=2048");
    add_entry(profile, "this", "length=100000", "vector:blocksize=32768");
    add_entry(profile, "this", "length=1000,count=8", "vector:blocksize=131072");
    add_entry(profile, "another", "length=4000", "vector:blocksize=131072");
    spt_vector_state_tune(&tuned, &device, profile);
    spt_profile_destroy(profile);
#define BLOCK(op, type, length)                                                                    \
    spt_vector_block_for(&tuned, &device,                                                          \
                         &(spt_vector_call){op, .shape = SPT_VECTORS_INIT(type, length)})
    assert_int_equal(BLOCK(SPT_VECTOR_DOTC, SPT_F32, 4000), 2048);
    assert_int_equal(BLOCK(SPT_VECTOR_DOTC, SPT_F32, 30000), 32768);
    assert_int_equal(BLOCK(SPT_VECTOR_PROJECT, SPT_F32, 30000), 32768);
    assert_int_equal(BLOCK(SPT_VECTOR_DOTC, SPT_F32, 100000000), 8192);
    assert_int_equal(BLOCK(SPT_VECTOR_DOTC, SPT_F64, 1000), 8192);
    assert_int_equal(BLOCK(SPT_VECTOR_DOT, SPT_F32, 1000), 8192);
#define BLOCK_OF_FOUR(length)                                                                      \
    spt_vector_block_for(                                                                          \
        &tuned, &device,                                                                           \
        &(spt_vector_call){SPT_VECTOR_DOTC, .shape = {SPT_F32, length, 4, length}})
    assert_int_equal(BLOCK_OF_FOUR(1000), 131072);
    assert_int_equal(BLOCK_OF_FOUR(100000), 32768);
}

int test_vectors(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(a_call_that_misses_the_last_element_is_wrong),
        cmocka_unit_test(a_call_takes_the_block_size_of_the_nearest_tuned_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
