/* f16 and bf16: converting, dense products, and what refuses them. */
#include <math.h>

#include "runtime/api/context.h"
#include "tests/operators/dense.h"

static void every_number_widens_exactly_and_narrows_to_the_nearest(void **state) {
    (void)state;
    for (spt_value_type type = SPT_F16; type <= SPT_BF16; type++) {
        for (int at = 0; at <= UINT16_MAX; at++) {
            const uint16_t bits = (uint16_t)at;
            const float number = (float)half_value(type, bits);
            if (isnan(number)) {
                assert_true(isnan(spt_half_to_float(type, bits)));
                assert_true(isnan(
                    half_value(type, spt_float_to_half(type, spt_half_to_float(type, bits)))));
                continue;
            }
            assert_int_equal(spt_float_bits(spt_half_to_float(type, bits)), spt_float_bits(number));
            assert_int_equal(spt_float_to_half(type, number), bits);
            if (!isinf(number)) {
                const double next = half_value(type, bits + 1);
                const double step =
                    isinf(next) ? number - half_value(type, bits - 1) : next - number;
                const float tie = (float)(number + step / 2);
                assert_int_equal(spt_float_to_half(type, tie), bits + bits % 2);
                assert_int_equal(spt_float_to_half(type, nextafterf(tie, 0)), bits);
                assert_int_equal(spt_float_to_half(type, nextafterf(tie, 2 * tie)), bits + 1);
            }
        }
    }
}

/* The rows are long enough for a sum in the half type itself to go wrong. */
static void dense_products_round_once_in_every_layout(void **state) {
    enum { TURNS = 24 };
    fixture *f = begin(state);
    const sample a = random_sample(f, 12, 30, 900);
    const int64_t widths[] = {1, 8, 13, 136};
    const char *const on_gpu[][2] = {{NULL, NULL},
                                     {"csr_merge", "csr_binned:pack=8"},
                                     {"csr:lanes=4", "csr_merge:pack=32"},
                                     {"segments:levels=2,slab=128", "segments"}};
    for (int at = 0; at < (f->on_gpu ? 4 : 1) * TURNS; at++) {
        const int turn = at % TURNS;
        const spt_value_type type = SPT_F16 + turn % 2;
        const spt_csr csr = spell(f, &a, (spelling){type, SPT_I32, 0, SPT_HOST});
        const spmm_case how = {.columns = widths[turn / 2 % 4],
                               .b_order = turn / 8 == 1,
                               .c_order = turn % 5 == 4,
                               .gap = turn < 16 ? 0 : 8,
                               .no_alpha = turn % 11 == 10,
                               .no_beta = turn % 7 == 3,
                               .scalars = turn % 3 == 0};
        spt_options options = SPT_OPTIONS_INIT;
        options.dense_cols = turn % 5 == 1 ? 0 : how.columns;
        options.dense_order = how.b_order;
        options.variant =
            on_gpu[at / TURNS][how.b_order == SPT_COL_MAJOR && options.dense_cols > 0];
        options.scalar_location = how.scalars;
        spt_plan *plan = plan_for(f, &csr, &options);
        assert_multiplies_dense(f, plan, &a, type, how);
        spt_plan_destroy(plan);
    }
}

static void other_operations_and_kernels_refuse_them_by_name(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 9, 1);
    const spt_csr csr = spell(f, &a, (spelling){SPT_BF16, SPT_I32, 0, SPT_HOST});
    const product p = product_for(f, &a, SPT_BF16);
    const spt_epilogue epilogue = SPT_EPILOGUE_INIT;
    const spt_vectors vectors = SPT_VECTORS_INIT(SPT_F16, 9);
    spt_options options = SPT_OPTIONS_INIT;
    spt_plan *plan = NULL;
    spt_solver *solver = NULL;
    spt_spgemm *square = NULL;
    options.variant = "sellp";
    assert_fails(spt_plan_create(&plan, f->context, &csr, &options), SPT_ERROR_DECLINED,
                 "it has no bf16");
    assert_fails(spt_plan_create_inverse(&plan, f->context, &csr, NULL, NULL), SPT_ERROR_DECLINED,
                 "a plan for solves cannot be in bf16");
    assert_fails(spt_solver_create(&solver, f->context, &csr, NULL, NULL), SPT_ERROR_DECLINED,
                 "a solver cannot be in bf16");
    assert_fails(spt_spgemm_create(&square, f->context, &csr, &csr, NULL), SPT_ERROR_DECLINED,
                 "cannot be in bf16");
    assert_fails(spt_vec_scal(f->context, &vectors, p.alpha, p.x, p.y), SPT_ERROR_DECLINED,
                 "cannot be in f16");
    plan = plan_for(f, &csr, NULL);
    assert_fails(spt_spmv_fused(plan, p.alpha, p.x, p.beta, p.y, &epilogue), SPT_ERROR_DECLINED,
                 "a fused product cannot be in bf16");
    spt_plan_destroy(plan);
}

int test_halves(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_number_widens_exactly_and_narrows_to_the_nearest),
        ON_EACH_DEVICE(dense_products_round_once_in_every_layout),
        ON_EACH_DEVICE(other_operations_and_kernels_refuse_them_by_name),
    };
    return cmocka_run_group_tests_name("halves", tests, NULL, NULL);
}
