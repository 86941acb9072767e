/* What a plan does for a caller who uses it rightly. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "tests/api/fixture.h"

static void every_spelling_of_a_matrix_multiplies(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 301, 157, 12);
    for (int n = 0; n < 4 * 3 * 2 * 2; n++) {
        const spelling how = {SPT_F32 + n % 4, n / 4 % 3, n / 12 % 2, n / 24};
        const spt_csr csr = spell(f, &a, how);
        spt_plan *plan = plan_for(f, &csr, NULL);
        assert_string_equal(spt_plan_source(plan), "rule");
        assert_multiplies(f, plan, &a, how.type);
        spt_plan_destroy(plan);
    }
}

static void edge_shapes_multiply_at_either_effort(void **state) {
    fixture *f = begin(state);
    const sample samples[] = {
        random_sample(f, 0, 0, 0), random_sample(f, 0, 5, 0),   random_sample(f, 5, 0, 0),
        random_sample(f, 7, 7, 0), random_sample(f, 900, 1, 1), random_sample(f, 1, 900, 200000),
        banded_sample(f, 1, 1),    banded_sample(f, 40000, 1),  banded_sample(f, 2000, 3)};
    for (size_t n = 0; n < 2 * sizeof samples / sizeof *samples; n++) {
        spt_options options = SPT_OPTIONS_INIT;
        options.effort = n % 2 == 0 ? SPT_EFFORT_PREDICT : SPT_EFFORT_MEASURE;
        const spt_csr csr = spell(f, &samples[n / 2], (spelling){SPT_F64, SPT_I64, 1, SPT_DEVICE});
        spt_plan *plan = plan_for(f, &csr, &options);
        assert_multiplies(f, plan, &samples[n / 2], SPT_F64);
        spt_plan_destroy(plan);
    }
}

static void what_is_not_read_may_be_null_or_nan(void **state) {
    fixture *f = begin(state);
    const int32_t row_ptr[] = {0, 0, 0};
    const spt_csr empty = {.rows = 2, .cols = 3, .row_ptr = row_ptr, .value_type = SPT_F64};
    const sample a = banded_sample(f, 2, 1);
    const spt_csr full = spell(f, &a, usual);
    const double zero = 0;
    const double one = 1;
    for (int n = 0; n < 2; n++) {
        spt_plan *plan = plan_for(f, n == 0 ? &empty : &full, NULL);
        void *y = copy_to(f, SPT_DEVICE, (double[]){NAN, NAN}, 2 * sizeof(double));
        assert_ok(spt_spmv(plan, n == 0 ? &one : &zero, NULL, &zero, y));
        const double *result = download(f, y, 2 * sizeof(double));
        assert_true(result[0] == 0 && result[1] == 0);
        spt_plan_destroy(plan);
    }
}

static void a_plan_does_not_depend_on_the_callers_arrays(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 200, 200, 9);
    const spt_csr csr = spell(f, &a, (spelling){SPT_F64, SPT_I32, 0, SPT_DEVICE});
    spt_plan *plan = plan_for(f, &csr, NULL);
    const size_t nnz = (size_t)a.nnz;
    const void *zeros = host_buffer(f, nnz * sizeof(double));
    overwrite(f, SPT_DEVICE, (void *)csr.row_ptr, zeros, 201 * sizeof(int32_t));
    overwrite(f, SPT_DEVICE, (void *)csr.col_idx, zeros, nnz * sizeof(int32_t));
    overwrite(f, SPT_DEVICE, (void *)csr.values, zeros, nnz * sizeof(double));
    assert_multiplies(f, plan, &a, SPT_F64);
    spt_plan_destroy(plan);
}

static void values_update_from_host_and_device(void **state) {
    fixture *f = begin(state);
    const sample samples[] = {random_sample(f, 200, 90, 9), banded_sample(f, 500, 1)};
    for (int n = 0; n < 2; n++) {
        const sample *a = &samples[n];
        const spt_csr first = spell(f, a, (spelling){SPT_C64, SPT_I32, 1, SPT_HOST});
        spt_plan *plan = plan_for(f, &first, NULL);
        for (spt_location from = SPT_HOST; from <= SPT_DEVICE; from++) {
            for (int32_t e = 0; e < a->nnz; e++) {
                a->values[e][e % 2] += e % 5;
            }
            const spt_csr next = spell(f, a, (spelling){SPT_C64, SPT_I32, 1, from});
            assert_ok(spt_plan_update_values(plan, next.values, from));
            assert_multiplies(f, plan, a, SPT_C64);
        }
        spt_plan_destroy(plan);
    }
}

static void one_call_converts_nothing_and_measures_nothing(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 50000, 1);
    const spt_csr csr = spell(f, &a, usual);
    spt_options options = SPT_OPTIONS_INIT;
    options.expected_calls = 1;
    options.effort = SPT_EFFORT_MEASURE;
    spt_plan *plan = plan_for(f, &csr, &options);
    const char *variant = spt_plan_variant(plan);
    assert_true(strcmp(variant, "csr") == 0 || strncmp(variant, "csr:", 4) == 0 ||
                strncmp(variant, "csr_merge", 9) == 0 || strncmp(variant, "cusparse_csr", 12) == 0);
    assert_string_equal(spt_plan_source(plan), "rule");
    assert_multiplies(f, plan, &a, SPT_F64);
    spt_plan_destroy(plan);
}

static void measuring_is_reported_unless_deterministic(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 3000, 3000, 20);
    const spt_csr csr = spell(f, &a, usual);
    spt_options options = SPT_OPTIONS_INIT;
    options.effort = SPT_EFFORT_MEASURE;
    for (; options.deterministic <= 1; options.deterministic++) {
        spt_plan *plan = plan_for(f, &csr, &options);
        assert_string_equal(spt_plan_source(plan), options.deterministic ? "rule" : "measured");
        assert_multiplies(f, plan, &a, SPT_F64);
        spt_plan_destroy(plan);
    }
}

static void deterministic_plans_agree_bitwise(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 300, 5000, 3000);
    for (int32_t e = 0; e < a.nnz; e++) {
        a.values[e][0] /= 3 + e % 1000; /* so that the order of adding shows */
    }
    const spt_csr csr = spell(f, &a, usual);
    spt_options options = SPT_OPTIONS_INIT;
    options.deterministic = 1;
    const void *first = NULL;
    for (int n = 0; n < 4; n++) {
        spt_plan *plan = plan_for(f, &csr, &options);
        const product p = product_for(f, &a, SPT_F64);
        assert_ok(spt_spmv(plan, p.alpha, p.x, p.beta, p.y));
        first = n == 0 ? download(f, p.y, p.y_bytes) : first;
        assert_memory_equal(download(f, p.y, p.y_bytes), first, p.y_bytes);
        spt_plan_destroy(plan);
    }
}

static void the_size_of_the_csr_is_memory_enough(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 1000, 1000, 30);
    const spt_csr csr = spell(f, &a, usual);
    spt_options options = SPT_OPTIONS_INIT;
    options.memory_limit = 4 * (a.rows + 1L) + 12L * a.nnz;
    spt_plan *plan = plan_for(f, &csr, &options);
    assert_in_range(spt_plan_bytes(plan), 8L * a.nnz, options.memory_limit);
    assert_multiplies(f, plan, &a, SPT_F64);
    spt_plan_destroy(plan);
    options.memory_limit = 1000;
    assert_fails(spt_plan_create(&plan, f->context, &csr, &options), SPT_ERROR_MEMORY,
                 "memory limit of 1000");
}

static void options_of_other_versions_work_by_their_size(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 10, 1);
    const spt_csr csr = spell(f, &a, usual);
    struct {
        spt_options known;
        int64_t newer;
    } options = {SPT_OPTIONS_INIT, 0};
    options.known.variant = "csr";
    options.known.size = sizeof options;
    spt_plan *plan = plan_for(f, &csr, &options.known);
    assert_string_equal(spt_plan_source(plan), "forced");
    assert_string_equal(spt_plan_variant(plan), "csr");
    spt_plan_destroy(plan);

    options.newer = 1;
    assert_fails(spt_plan_create(&plan, f->context, &csr, &options.known), SPT_ERROR_INVALID,
                 "newer than this library");

    options.known.size = offsetof(spt_options, variant);
    plan = plan_for(f, &csr, &options.known);
    assert_string_equal(spt_plan_source(plan), "rule");
    spt_plan_destroy(plan);
}

typedef struct job {
    const char *device;
    spt_csr csr;
    product product;
    spt_status status;
    bool kept_own_error;
} job;

static void *run_job(void *argument) {
    job *j = argument;
    const product *p = &j->product;
    spt_options options = SPT_OPTIONS_INIT;
    options.effort = SPT_EFFORT_MEASURE;
    spt_context *context = NULL;
    spt_plan *plan = NULL;
    j->kept_own_error = spt_last_error()[0] == '\0';
    j->status = spt_context_create(&context, j->device);
    if (j->status == SPT_OK) {
        j->status = spt_plan_create(&plan, context, &j->csr, &options);
    }
    if (j->status == SPT_OK) {
        j->status = spt_spmv(plan, p->alpha, p->x, p->beta, p->y);
    }
    spt_plan_destroy(plan);
    spt_context_destroy(context);
    return NULL;
}

static void separate_contexts_work_from_separate_threads(void **state) {
    enum { THREADS = 4 };
    fixture *f = begin(state);
    job jobs[THREADS];
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++) {
        const sample a = random_sample(f, 500 + 100 * t, 700, 10);
        jobs[t] = (job){f->device, spell(f, &a, usual), product_for(f, &a, SPT_F64), SPT_OK, false};
    }
    assert_fails(spt_context_load_profile(f->context, NULL), SPT_ERROR_INVALID, "NULL");
    for (int t = 0; t < THREADS; t++) {
        assert_int_equal(pthread_create(&threads[t], NULL, run_job, &jobs[t]), 0);
    }
    for (int t = 0; t < THREADS; t++) {
        assert_int_equal(pthread_join(threads[t], NULL), 0);
    }
    for (int t = 0; t < THREADS; t++) {
        assert_int_equal(jobs[t].status, SPT_OK);
        assert_true(jobs[t].kept_own_error);
        assert_result(f, &jobs[t].product, SPT_F64);
    }
}

static void a_borrowed_pattern_is_not_copied_but_values_are(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 500, 400, 9);
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = "csr";
    options.borrow = 1;
    for (int base = 0; base <= 1; base++) { /* indices from 1 have to be rewritten */
        const spt_csr csr = spell(f, &a, (spelling){SPT_F64, SPT_I32, base, SPT_DEVICE});
        const size_t value_bytes = sizeof(double) * (size_t)a.nnz;
        spt_plan *plan = plan_for(f, &csr, &options);
        assert_int_equal(spt_plan_bytes(plan),
                         value_bytes + base * sizeof(int32_t) * (size_t)(a.rows + 1 + a.nnz));
        overwrite(f, SPT_DEVICE, (void *)csr.values, host_buffer(f, value_bytes), value_bytes);
        assert_multiplies(f, plan, &a, SPT_F64);
        spt_plan_destroy(plan);
    }
}

static void scalars_may_live_on_the_device(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 500, 400, 9);
    spt_options options = SPT_OPTIONS_INIT;
    options.scalar_location = SPT_DEVICE;
    for (spt_value_type type = SPT_F32; type <= SPT_BF16; type++) {
        const spt_csr csr = spell(f, &a, (spelling){type, SPT_I32, 0, SPT_HOST});
        const product p = product_for(f, &a, type);
        const size_t bytes = value_size(scalar_type(type));
        options.effort = type % 2 == 0 ? SPT_EFFORT_MEASURE : SPT_EFFORT_PREDICT;
        spt_plan *plan = plan_for(f, &csr, &options);
        assert_ok(spt_spmv(plan, copy_to(f, SPT_DEVICE, p.alpha, bytes), p.x,
                           copy_to(f, SPT_DEVICE, p.beta, bytes), p.y));
        assert_result(f, &p, type);
        spt_plan_destroy(plan);
    }
}

static void a_context_names_its_device_and_the_best_is_a_gpu(void **state) {
    const fixture *f = begin(state);
    assert_string_equal(spt_context_device(f->context), f->on_gpu ? "cuda:0" : "cpu");
    spt_context *best = NULL;
    assert_ok(spt_context_create(&best, NULL));
    assert_string_equal(spt_context_device(best), has_gpu() ? "cuda:0" : "cpu");
    spt_context_destroy(best);
}

int test_plans(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(a_context_names_its_device_and_the_best_is_a_gpu),
        ON_EACH_DEVICE(a_borrowed_pattern_is_not_copied_but_values_are),
        ON_EACH_DEVICE(scalars_may_live_on_the_device),
        ON_EACH_DEVICE(every_spelling_of_a_matrix_multiplies),
        ON_EACH_DEVICE(edge_shapes_multiply_at_either_effort),
        ON_EACH_DEVICE(what_is_not_read_may_be_null_or_nan),
        ON_EACH_DEVICE(a_plan_does_not_depend_on_the_callers_arrays),
        ON_EACH_DEVICE(values_update_from_host_and_device),
        ON_EACH_DEVICE(one_call_converts_nothing_and_measures_nothing),
        ON_EACH_DEVICE(measuring_is_reported_unless_deterministic),
        ON_EACH_DEVICE(deterministic_plans_agree_bitwise),
        ON_EACH_DEVICE(the_size_of_the_csr_is_memory_enough),
        ON_EACH_DEVICE(options_of_other_versions_work_by_their_size),
        ON_EACH_DEVICE(separate_contexts_work_from_separate_threads),
    };
    return cmocka_run_group_tests_name("plans", tests, NULL, NULL);
}
