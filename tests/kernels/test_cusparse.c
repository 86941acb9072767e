/* The cuSPARSE baselines with each version of the library, on a mock of it. */
#include <stdlib.h>
#include <string.h>

#include "harness/conformance/shapes.h"
#include "harness/conformance/suite.h"
#include "tests/kernels/cusparse_mock.h"
#include "tests/kernels/suite.h"

static const char unsorted[] = "unsorted without repeats";

static void use(int major, int minor, int patch) {
    mock_cusparse(device_of_kind(SPT_CPU), major, minor, patch);
}

/* Holds a baseline to every promise, with its arrays on the host. */
static spt_status hold(const spt_operation *op, const char *name, const char *shape,
                       spt_value_type type) {
    spt_variant variant;
    assert_ok(spt_variant_parse(name, SPT_CUDA, op, &variant));
    spt_kernel on_host = *variant.kernel;
    on_host.device = SPT_CPU;
    variant.kernel = &on_host;
    const spt_suite *suite = spt_suite_of(op);
    spt_matrix pattern = spt_shape_matrix(shape_named(shape));
    void *fixture = NULL;
    assert_ok(suite->open(&fixture, device_of_kind(SPT_CPU), &pattern, type));
    const spt_status status = hold_to_suite(suite, fixture, &variant, false);
    suite->close(fixture);
    spt_matrix_free(&pattern);
    assert_int_equal(mock_seen.objects, 0);
    return status;
}

static void assert_multiplies(const char *name, spt_value_type type) {
    mock_seen.products = 0;
    assert_ok(hold(SPT_SPMV, name, unsorted, type));
    assert_true(mock_seen.products > 0);
}

static void assert_skipped(const spt_operation *op, const char *name, spt_value_type type,
                           const char *reason) {
    assert_int_equal(hold(op, name, unsorted, type), SPT_ERROR_DECLINED);
    assert_string_equal(spt_last_error(), reason);
}

static void the_oldest_library_multiplies_and_names_what_it_lacks(void **state) {
    (void)state;
    use(12, 0, 0);
    assert_multiplies("cusparse_csr_alg1", SPT_F64);
    assert_skipped(SPT_SPMV, "cusparse_sell", SPT_F64,
                   "cuSPARSE 12.0.0 lacks cusparseCreateSlicedEll");
    assert_skipped(SPT_SPMV, "cusparse_bsr", SPT_F64, "cuSPARSE 12.0.0 lacks cusparseSpMV on BSR");
    assert_skipped(SPT_SPMM, "cusparse_bsr", SPT_F64,
                   "cuSPARSE 12.0.0 lacks CUSPARSE_SPMM_BSR_ALG1");
}

static void spmv_op_is_called_as_each_version_declares_it(void **state) {
    (void)state;
    use(12, 7, 2);
    assert_multiplies("cusparse_op_alg2", SPT_F64);
    use(12, 7, 10);
    assert_multiplies("cusparse_op_alg2", SPT_F64);
    use(12, 9, 8);
    assert_multiplies("cusparse_op_alg1", SPT_F32);
    assert_int_equal(mock_seen.algorithm, 1);
    assert_multiplies("cusparse_op_alg2", SPT_F64);
    assert_int_equal(mock_seen.algorithm, 2);
}

static void spmv_op_is_skipped_where_it_cannot_be_called(void **state) {
    (void)state;
    const char *name = "cusparse_op_alg2";
    use(12, 6, 3);
    assert_skipped(SPT_SPMV, name, SPT_F64, "cuSPARSE 12.6.3 lacks cusparseSpMVOp");
    use(12, 7, 3);
    assert_skipped(SPT_SPMV, name, SPT_F32, "cuSPARSE 12.7.3 lacks cusparseSpMVOp in f32");
    assert_skipped(SPT_SPMV, "cusparse_op_alg1", SPT_F64,
                   "cuSPARSE 12.7.3 lacks CUSPARSE_SPMVOP_ALG1");
    use(12, 8, 1);
    assert_skipped(SPT_SPMV, name, SPT_C128,
                   "cuSPARSE 12.8.1 lacks cusparseSpMVOp for complex values");
    use(12, 10, 0);
    assert_int_equal(hold(SPT_SPMV, name, unsorted, SPT_F64), SPT_ERROR_DECLINED);
}

/* The mock has no other format than CSR, so it would crash on being given one. */
static void no_product_is_given_repeated_columns(void **state) {
    (void)state;
    int refusals = 0;
    use(12, 9, 8);
    spt_cusparse *library = device_of_kind(SPT_CPU)->vendor;
    library->CreateSlicedEll = (spt_create_sell *)(void (*)(void))abort;
    for (const spt_kernel *const *k = spt_kernels; *k != NULL; k++) {
        if (strncmp((*k)->name, "cusparse", strlen("cusparse")) == 0 && is_product(*k)) {
            assert_int_equal(hold((*k)->op, (*k)->name, "unsorted with repeats", SPT_F64),
                             SPT_ERROR_DECLINED);
            assert_non_null(strstr(spt_last_error(), "repeated column"));
            refusals++;
        }
    }
    assert_true(refusals > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_library_multiplies_and_names_what_it_lacks),
        cmocka_unit_test(spmv_op_is_called_as_each_version_declares_it),
        cmocka_unit_test(spmv_op_is_skipped_where_it_cannot_be_called),
        cmocka_unit_test(no_product_is_given_repeated_columns),
    };
    return cmocka_run_group_tests(tests, NULL, close_devices);
}
