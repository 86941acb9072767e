/* Transposes and dense matrices through the public calls, with the matrix whole and in parts. */
#include <string.h>

#include "kernels/instance.h"
#include "kernels/registry.h"
#include "runtime/api/context.h"
#include "tests/operators/dense.h"

static const spt_order row = SPT_ROW_MAJOR;
static const spt_order col = SPT_COL_MAJOR;

static spt_plan *plan_of(fixture *f, const sample *a, spt_value_type type, spt_options options) {
    const spt_csr csr = spell(f, a, (spelling){type, SPT_I32, 0, SPT_DEVICE});
    return plan_for(f, &csr, &options);
}

/* Whether the kernel took the matrix. `turn` varies the type, the spelling and the rest. */
static bool serves(fixture *f, const spt_kernel *kernel, const sample *a, int turn) {
    const bool has_only_halves = !spt_kernel_has_types(kernel, spt_types_of(SPT_F64));
    const spelling how = {has_only_halves ? SPT_F16 + turn % 2 : SPT_F32 + (turn + 2) % 4,
                          turn / 2 % 3, turn % 2, turn / 2 % 2};
    const spt_csr csr = spell(f, a, how);
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = kernel->name;
    options.dense_cols = kernel->op == SPT_SPMM ? 5 : 0;
    options.transpose = 2 - turn % 3;
    options.readable = turn / 3 % 2;
    set_part_entries(f, turn >= 6 ? a->nnz / 3 : 0);
    spt_plan *plan = NULL;
    const spt_status status = spt_plan_create(&plan, f->context, &csr, &options);
    if (status == SPT_ERROR_DECLINED) {
        return false;
    }
    assert_ok(status);
    const sample next = revalued(f, a);
    const sample before = op_of(f, a, options.transpose);
    const sample after = op_of(f, &next, options.transpose);
    assert_multiplies(f, plan, &before, how.type);
    if (options.readable) {
        assert_reads_back(f, plan, &before, how);
    }
    assert_ok(spt_plan_update_values(plan, spell(f, &next, how).values, how.location));
    assert_multiplies_dense(f, plan, &after, how.type,
                            (spmm_case){3, turn % 2, turn / 2 % 2, turn % 3, .gap = 2});
    if (options.readable) {
        assert_reads_back(f, plan, &after, how);
    }
    spt_plan_destroy(plan);
    return true;
}

/* For the kernels that take no other. */
static sample symmetric_band(fixture *f) {
    const sample a = banded_sample(f, 40, 2);
    for (int32_t i = 0; i < a.rows; i++) {
        for (int32_t e = a.row_ptr[i]; e < a.row_ptr[i + 1]; e++) {
            a.values[e][0] = (i + a.col_idx[e]) % 7 - 3;
            a.values[e][1] = (i * a.col_idx[e]) % 5 - 2;
        }
    }
    return a;
}

static void every_kernel_transposes_updates_does_spmm_and_reads_back(void **state) {
    fixture *f = begin(state);
    const sample band = banded_sample(f, 40, 2);
    const sample untidy = random_sample(f, 70, 45, 9);
    const sample symmetric = symmetric_band(f);
    for (const spt_kernel *const *kernel = spt_kernels; *kernel != NULL; kernel++) {
        if ((*kernel)->device != f->context->device->kind ||
            ((*kernel)->op != SPT_SPMV && (*kernel)->op != SPT_SPMM) ||
            ((*kernel)->flags & SPT_KERNEL_TIMED_ONLY) != 0) {
            continue;
        }
        int taken = 0;
        print_message("%s for %s\n", (*kernel)->name, (*kernel)->op->name);
        for (int turn = 0; turn < 12; turn++) {
            taken += serves(f, *kernel, turn % 5 < 3 ? &band : &untidy, turn);
        }
        for (int turn = 0, others = taken; others == 0 && turn < 12; turn++) {
            taken += serves(f, *kernel, &symmetric, turn);
        }
        assert_true(taken > 0 || strstr(spt_last_error(), "lacks the tensor cores") != NULL);
    }
}

static void assert_takes_every_layout(fixture *f, const sample *a, spt_options options) {
    static const int64_t columns[] = {1, 3, 33};
    const spt_value_type type = options.scalar_location == SPT_DEVICE ? SPT_C64 : SPT_C128;
    const sample op_a = op_of(f, a, options.transpose);
    spt_plan *plan = plan_of(f, a, type, options);
    for (int n = 0; n < 2 * 2 * 3 * 3; n++) {
        assert_multiplies_dense(f, plan, &op_a, type,
                                (spmm_case){columns[n / 12], n % 2, n / 2 % 2, n / 4 % 3,
                                            .gap = n % 5 < 2 ? 0 : 3, .no_alpha = n % 11 == 10,
                                            .no_beta = n % 7 < 2, options.scalar_location});
    }
    spt_plan_destroy(plan);
}

static void dense_matrices_come_in_any_order_width_and_pitch(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 37, 53, 9);
    const char *const variants[] = {NULL, "csr", "csr5", "csr_scatter"};
    for (int n = 0; n < 4 * 2 * 2; n++) {
        spt_options options = SPT_OPTIONS_INIT;
        options.variant = variants[n % 4];
        options.transpose = n % 4 == 3 || n % 5 == 0 ? SPT_CONJUGATE_TRANSPOSE : SPT_NO_TRANSPOSE;
        options.dense_cols = n % 8 < 4 ? 0 : 8;
        options.scalar_location = n / 8;
        set_part_entries(f, n % 3 == 0 ? 100 : 0);
        assert_takes_every_layout(f, &a, options);
    }
}

static void thin_and_empty_matrices_do_spmm(void **state) {
    fixture *f = begin(state);
    const sample thin[] = {random_sample(f, 1, 20, 9), random_sample(f, 20, 1, 1),
                           random_sample(f, 4, 6, 0), random_sample(f, 0, 3, 0)};
    for (int n = 0; n < 2 * SPT_COUNT(thin); n++) {
        spt_options options = SPT_OPTIONS_INIT;
        options.transpose = n % 2;
        options.readable = 1;
        assert_takes_every_layout(f, &thin[n / 2], options);
        spt_plan *plan = plan_of(f, &thin[n / 2], SPT_F64, options);
        const sample op_a = op_of(f, &thin[n / 2], options.transpose);
        assert_reads_back(f, plan, &op_a, (spelling){SPT_F64, SPT_I64, 1, SPT_HOST});
        spt_plan_destroy(plan);
    }
}

static void b_may_have_over_a_million_columns(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 2, 1);
    for (int n = 0; n < 2; n++) {
        spt_options options = SPT_OPTIONS_INIT;
        options.transpose = n;
        options.dense_cols = n == 0 ? 1100000 : 0;
        options.expected_calls = n;
        spt_plan *plan = plan_of(f, &a, SPT_F32, options);
        const sample op_a = op_of(f, &a, options.transpose);
        assert_multiplies_dense(f, plan, &op_a, SPT_F32, (spmm_case){1100000, row, n, .gap = 1});
        spt_plan_destroy(plan);
    }
}

static void bad_dense_matrices_are_named_and_leave_c_alone(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 4, 3, 3);
    spt_plan *plan = plan_of(f, &a, SPT_F64, (spt_options)SPT_OPTIONS_INIT);
    const double one = 1;
    const double before[32] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18};
    double *v = copy_to(f, SPT_DEVICE, before, sizeof before);
    const spt_dense b = {3, 2, 4, v, row};
    const spt_dense c = {4, 2, 4, v + 2, row}; /* the other two columns of B's array */
    const struct {
        spt_dense b;
        spt_dense c;
        const char *words;
    } cases[] = {{{4, 2, 4, v, row}, c, "op(A) is 4 x 3, op(B) is 4 x 2 and C is 4 x 2"},
                 {b, {3, 2, 4, v + 2, row}, "sizes do not match"},
                 {b, {4, 1, 4, v + 2, row}, "sizes do not match"},
                 {{3, -2, 4, v, row}, c, "B is 3 x -2"},
                 {{3, 2, 1, v, row}, c, "B's ld is 1, less than its 2 columns"},
                 {b, {4, 2, 3, v + 2, col}, "C's ld is 3, less than its 4 rows"},
                 {b, {4, 2, INT64_MAX, v + 2, row}, "no memory holds"},
                 // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): under test
                 {{3, 2, 4, v, col + 1}, c, "B's order is 2"},
                 {{3, 2, 4, NULL, row}, c, "B's values is NULL"},
                 {b, {4, 2, 4, (char *)v + 20, row}, "C's values is not aligned"},
                 {b, {4, 2, 4, v + 1, row}, "overlap"},
                 {b, {4, 2, 4, v + 3, row}, "overlap"},
                 {b, {4, 2, 2, v + 9, row}, "overlap"}};
    for (int at = 0; at < SPT_COUNT(cases); at++) {
        assert_fails(spt_spmm(plan, &one, SPT_NO_TRANSPOSE, &cases[at].b, &one, &cases[at].c),
                     SPT_ERROR_INVALID, cases[at].words);
    }
    assert_fails(spt_spmm(plan, &one, SPT_TRANSPOSE, &b, &one, &c), SPT_ERROR_INVALID, "2 x 3");
    assert_fails(spt_spmm(plan, &one, SPT_TRANSPOSE, NULL, &one, &c), SPT_ERROR_INVALID,
                 "B is NULL");
    assert_memory_equal(download(f, v, sizeof before), before, sizeof before);
    assert_ok(spt_spmm(plan, &one, SPT_NO_TRANSPOSE, &b, &one, &c));
    assert_ok(spt_spmm(plan, &one, SPT_NO_TRANSPOSE, &(spt_dense){3, 0, 0, NULL, row}, &one,
                       &(spt_dense){4, 0, 0, NULL, row}));
    spt_plan_destroy(plan);
}

/* Checks the product too. */
static bool scatters(fixture *f, const sample *a, spt_options options, int64_t *bytes) {
    spt_plan *plan = plan_of(f, a, SPT_C128, options);
    const sample op_a = op_of(f, a, options.transpose);
    const bool found = strcmp(spt_plan_variant(plan), "csr_scatter") == 0;
    assert_multiplies(f, plan, &op_a, SPT_C128);
    *bytes = spt_plan_bytes(plan);
    spt_plan_destroy(plan);
    return found;
}

static void few_calls_or_little_memory_scatter_and_many_calls_copy(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 3000, 2000, 20);
    for (int n = 0; n < 2; n++) {
        int64_t least = 0;
        int64_t bytes = 0;
        spt_options options = SPT_OPTIONS_INIT;
        options.transpose = SPT_CONJUGATE_TRANSPOSE;
        options.dense_cols = n == 0 ? 0 : 4;
        assert_false(scatters(f, &a, options, &bytes));
        options.expected_calls = 2;
        assert_true(scatters(f, &a, options, &least));
        options.deterministic = 1;
        assert_false(scatters(f, &a, options, &bytes));
        options.deterministic = 0;
        options.expected_calls = 10000;
        options.effort = SPT_EFFORT_MEASURE;
        assert_false(scatters(f, &a, options, &bytes));
        options.memory_limit = least;
        assert_true(scatters(f, &a, options, &bytes));
        assert_int_equal(bytes, least);
    }
}

static void a_profile_serves_its_own_transpose_and_the_nearest_width(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 300, 200, 20);
    const struct {
        struct asked {
            spt_transpose transpose;
            int64_t dense_cols;
            spt_order order;
        } asked;
        const char *source;
    } cases[] = {{{.transpose = SPT_TRANSPOSE, .dense_cols = 8, .order = row}, "profile"},
                 {{.transpose = SPT_TRANSPOSE, .dense_cols = 100, .order = row}, "profile"},
                 {{.transpose = SPT_TRANSPOSE, .dense_cols = 8, .order = col}, "measured"},
                 {{.transpose = SPT_TRANSPOSE, .dense_cols = 0, .order = row}, "measured"},
                 {{.transpose = SPT_NO_TRANSPOSE, .dense_cols = 8, .order = row}, "measured"}};
    for (int at = -1; at < SPT_COUNT(cases); at++) {
        const struct asked *asked = &cases[at < 0 ? 0 : at].asked;
        spt_options options = SPT_OPTIONS_INIT;
        options.effort = SPT_EFFORT_MEASURE;
        options.transpose = asked->transpose;
        options.dense_cols = asked->dense_cols;
        options.dense_order = asked->order;
        spt_plan *plan = plan_of(f, &a, SPT_F64, options);
        const sample op_a = op_of(f, &a, options.transpose);
        assert_multiplies(f, plan, &op_a, SPT_F64);
        if (at < 0) {
            assert_ok(spt_plan_save_profile(plan, f->path));
            assert_ok(spt_context_load_profile(f->context, f->path));
        } else {
            assert_string_equal(spt_plan_source(plan), cases[at].source);
        }
        spt_plan_destroy(plan);
    }
}

static void a_plan_for_spmm_has_the_kernel_for_vectors_too(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 300, 200, 20);
    const sample b = revalued(f, &a);
    for (int n = 0; n < 8; n++) {
        spt_options options = SPT_OPTIONS_INIT;
        options.transpose = n % 2;
        options.deterministic = n / 2 % 2;
        set_part_entries(f, n < 4 ? 0 : 1000);
        spt_plan *vectors = plan_of(f, &a, SPT_F64, options);
        options.dense_cols = 16;
        spt_plan *both = plan_of(f, &a, SPT_F64, options);
        options.blocks_only = 1;
        spt_plan *spmm_plan = plan_of(f, &a, SPT_F64, options);
        assert_string_equal(spt_plan_variant(both), spt_plan_variant(spmm_plan));
        assert_string_equal(spt_plan_vector_variant(both), spt_plan_variant(vectors));
        assert_string_equal(spt_plan_vector_variant(spmm_plan), spt_plan_variant(spmm_plan));
        assert_in_range(spt_plan_bytes(both), spt_plan_bytes(spmm_plan) + 1,
                        spt_plan_bytes(spmm_plan) + spt_plan_bytes(vectors));
        assert_ok(spt_plan_update_values(both, spell(f, &b, usual).values, SPT_HOST));
        const sample op_b = op_of(f, &b, options.transpose);
        assert_multiplies(f, both, &op_b, SPT_F64);
        assert_multiplies_dense(f, both, &op_b, SPT_F64, (spmm_case){.columns = 16});
        assert_multiplies_dense(f, both, &op_b, SPT_F64, (spmm_case){.columns = 1});
        spt_plan_destroy(vectors);
        spt_plan_destroy(both);
        spt_plan_destroy(spmm_plan);
    }
}

static void the_kernel_for_vectors_gets_the_memory_that_is_left(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 300, 200, 20);
    spt_options options = SPT_OPTIONS_INIT;
    options.dense_cols = 16;
    options.blocks_only = 1;
    spt_plan *spmm_plan = plan_of(f, &a, SPT_F64, options);
    const int64_t bytes = spt_plan_bytes(spmm_plan);
    options.blocks_only = 0;
    for (int n = 0; n < 4; n++) {
        options.memory_limit = n % 2 == 0 ? bytes : 10 * bytes;
        options.deterministic = n / 2;
        spt_plan *plan = plan_of(f, &a, SPT_F64, options);
        assert_in_range(spt_plan_bytes(plan), bytes, options.memory_limit);
        assert_int_equal(spt_plan_bytes(plan) > bytes, n == 1);
        assert_multiplies(f, plan, &a, SPT_F64);
        spt_plan_destroy(plan);
    }
    spt_plan_destroy(spmm_plan);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(every_kernel_transposes_updates_does_spmm_and_reads_back),
        ON_EACH_DEVICE(dense_matrices_come_in_any_order_width_and_pitch),
        ON_EACH_DEVICE(thin_and_empty_matrices_do_spmm),
        ON_EACH_DEVICE(b_may_have_over_a_million_columns),
        ON_EACH_DEVICE(bad_dense_matrices_are_named_and_leave_c_alone),
        ON_EACH_DEVICE(few_calls_or_little_memory_scatter_and_many_calls_copy),
        ON_EACH_DEVICE(a_profile_serves_its_own_transpose_and_the_nearest_width),
        ON_EACH_DEVICE(a_plan_for_spmm_has_the_kernel_for_vectors_too),
        ON_EACH_DEVICE(the_kernel_for_vectors_gets_the_memory_that_is_left),
    };
    if (argc > 1) {
        cmocka_set_test_filter(argv[1]);
    }
    return cmocka_run_group_tests_name("products", tests, NULL, NULL) + test_forms() +
               test_halves() + test_scratch() + test_values() >
           0;
}
