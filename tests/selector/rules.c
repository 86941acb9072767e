/* What the rule and the built-in models offer, and what is unsafe. */
#include <math.h>
#include <stdlib.h>

#include "kernels/codes/coding.h"
#include "kernels/operations/sddmm.h"
#include "kernels/registry.h"
#include "runtime/api/plan.h"
#include "runtime/selector/model.h"
#include "runtime/selector/options.h"
#include "runtime/selector/rule.h"
#include "tests/api/fixture.h"

#define SPMV .op = SPT_SPMV, .width = 1

static void offers_are_selectable_variants_by_their_canonical_names(void **state) {
    (void)state;
    for (int n = 0; n < 8; n++) {
        spt_offer_walk walk = {.device = n & 1 ? SPT_CUDA : SPT_CPU,
                               .op = n & 2 ? SPT_SPMM : SPT_SPMV,
                               .scatters = n & 4};
        bool suits_all = false;
        while (spt_next_offer(&walk)) {
            spt_variant variant;
            assert_true(
                spt_variant_describe(spt_offer_name(walk).text, walk.device, walk.op, &variant));
            assert_string_equal(spt_variant_format(&variant).text, spt_offer_name(walk).text);
            assert_false(variant.kernel->flags & SPT_KERNEL_TIMED_ONLY);
            suits_all |= walk.offer->suits == NULL && (walk.kernel->flags & SPT_KERNEL_KEEPS_CSR);
        }
        assert_true(suits_all);
    }
}

static void a_build_without_cuda_describes_gpu_kernels_but_cannot_name_them(void **state) {
    (void)state;
    spt_variant variant;
    assert_true(spt_variant_describe("hdia:hack=64", SPT_CUDA, SPT_SPMV, &variant));
    assert_int_equal(variant.kernel->run != NULL, SPT_HAVE_CUDA);
    assert_int_equal(spt_variant_parse("hdia", SPT_CUDA, SPT_SPMV, &variant) == SPT_OK,
                     SPT_HAVE_CUDA);
}

static void the_kernels_that_keep_csr_say_so(void **state) {
    (void)state;
    for (const spt_kernel *const *kernel = spt_described_kernels; *kernel != NULL; kernel++) {
        assert_int_equal(((*kernel)->flags & SPT_KERNEL_KEEPS_CSR) != 0,
                         strcmp((*kernel)->format, "csr") == 0);
    }
}

static void set_dense(spt_features *f, int64_t dense_cols, spt_order order) {
    const spt_arguments arguments = spt_product_arguments(dense_cols, order, SPT_NO_TRANSPOSE);
    f->op = SPT_SPMM;
    f->op->add_features(&arguments, f);
}

static spt_variant_name favourite_of(const spt_features *f) {
    return spt_offer_name(spt_rule_favourite(SPT_CUDA, f, false));
}

static void built_in_models_name_only_selectable_variants(void **state) {
    (void)state;
    for (int n = 0; n < spt_builtin_models.count; n++) {
        const spt_model *model = &spt_builtin_models.items[n];
        for (int at = 0; at < model->variant_count; at++) {
            spt_variant variant;
            const spt_operation *op = SPT_SPMV;
            assert_ok(spt_operation_parse(model->op, &op));
            assert_true(spt_variant_describe(model->variants[at], SPT_CUDA, op, &variant));
            assert_false(variant.kernel->flags & SPT_KERNEL_TIMED_ONLY);
        }
    }
}

/* The variant with the least predicted product among the safe ones. */
static spt_candidate built_in_pick(spt_value_type type, const spt_features *features) {
    spt_device h100 = {.model = "NVIDIA H100 80GB HBM3"};
    const spt_problem problem = {.op = features->op, .device = &h100, .matrix.type = type};
    const spt_model *model = spt_model_find(spt_builtin_models, &problem);
    assert_non_null(model);
    h100.model[strlen("NVIDIA H")] = '2';
    assert_null(spt_model_find(spt_builtin_models, &problem)); /* other cards get the rule */
    spt_candidate *candidates = calloc((size_t)model->variant_count, sizeof *candidates);
    spt_candidate best = {.product_us = INFINITY};
    assert_ok(spt_model_predict(model, features, favourite_of(features).text, candidates));
    for (int at = 0; at < model->variant_count; at++) {
        if (candidates[at].product_us < best.product_us &&
            spt_check_safe(SPT_CUDA, candidates[at].name.text, features) == SPT_OK) {
            best = candidates[at];
        }
    }
    free(candidates);
    return best;
}

static void the_built_in_model_knows_a_band_and_passes_over_an_empty_matrix(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 3000, 1);
    const spt_csr csr = spell(f, &a, usual);
    spt_explanation *why = host_buffer(f, sizeof *why);
    spt_plan *plan = NULL;
    assert_ok(spt_plan_create_explained(&plan, f->context, &csr, NULL, NULL, why));
    spt_plan_destroy(plan);
    spt_features large = why->features;
    large.rows = large.cols = 3000000;
    large.nnz *= 1000;
    large.cache_load = 3;
    const spt_candidate pick = built_in_pick(SPT_F64, &large);
    assert_non_null(strstr(pick.name.text, "dia"));
    assert_true(pick.product_us > 20 && pick.product_us < 80); /* 120 MB at 3 TB/s */
    assert_fails(spt_model_predict(spt_builtin_models.items, &large, "tomorrow", NULL),
                 SPT_ERROR_DECLINED, "trained without tomorrow");
    set_dense(&why->features, 8, SPT_ROW_MAJOR);
    const spt_candidate for_spmm = built_in_pick(SPT_F64, &why->features);
    assert_null(strstr(for_spmm.name.text, "pack=")); /* B is row-major */
    assert_true(for_spmm.product_us > 0.5 && for_spmm.product_us < 5);

    assert_fails(spt_model_predict(spt_builtin_models.items, &(spt_features){0}, "", NULL),
                 SPT_ERROR_DECLINED, "this has 0");
}

/* Formats that give a row to a thread or a warp take milliseconds on such a matrix. */
static void the_gpu_rule_offers_only_balanced_kernels_for_huge_rows(void **state) {
    (void)state;
    const spt_device gpu = {.kind = SPT_CUDA};
    const spt_features arrow = {SPMV,
                                .rows = 4000000,
                                .cols = 4000000,
                                .nnz = 28000000,
                                .bytes = 400000000,
                                .cache_load = 8,
                                .row_mean = 7,
                                .row_max = 470000,
                                .diagonal_share = 0.95,
                                .block_share = 0.95};
    spt_candidate candidates[SPT_MAX_CANDIDATES];
    const int count = spt_rule_candidates(&gpu, &arrow, candidates);
    assert_true(count > 1);
    assert_string_equal(candidates[count - 1].name.text, "csr"); /* for want of memory only */
    for (int at = 0; at < count - 1; at++) {
        const char *name = candidates[at].name.text;
        assert_true(strncmp(name, "slices", 6) == 0 || strncmp(name, "csr_merge", 9) == 0 ||
                    strncmp(name, "csr5", 4) == 0 || strncmp(name, "coo", 3) == 0 ||
                    strncmp(name, "cusparse_c", 10) == 0);
        assert_true(2 * candidates[at].product_us < candidates[count - 1].product_us);
    }
}

static void assert_gpu_rule_picks(const spt_features *f, const char *name) {
    const spt_device gpu = {.kind = SPT_CUDA};
    spt_candidate candidates[2 * SPT_MAX_CANDIDATES];
    const int count =
        spt_add_value_offers(&gpu, f, candidates, spt_rule_candidates(&gpu, f, candidates));
    const spt_candidate *best = candidates;
    for (int at = 1; at < count; at++) {
        best = candidates[at].product_us < best->product_us ? &candidates[at] : best;
    }
    assert_string_equal(best->name.text, name);
}

static void the_gpu_rule_reads_as_few_values_as_it_can(void **state) {
    (void)state;
    const spt_features mesh = {SPMV,
                               .rows = 1000000,
                               .cols = 1000000,
                               .nnz = 27000000,
                               .value_bytes = 8,
                               .cache_load = 7,
                               .row_mean = 27,
                               .row_max = 27,
                               .group_diagonals = 0.3,
                               .group_lines = 0.03};
    const spt_value_features few = {.coding = SPT_CODES_8, .gain_bytes = 5};
    spt_features f = mesh;
    f.values.is_symmetric = true;
    assert_gpu_rule_picks(&f, "slices");
    f.block_fill[3 - SPT_FIRST_EDGE] = 1;
    assert_gpu_rule_picks(&f, "sbcsr");
    f.group_lines = 0.125; /* the nodes are in no order */
    assert_gpu_rule_picks(&f, "bcsr:threads=128");

    f = mesh;
    f.values = few;
    assert_gpu_rule_picks(&f, "slices:window=256,coded=1");
    f.group_sectors = 1;
    f.group_span_bits = 20;
    assert_gpu_rule_picks(&f, "panels:coded=1");
    f.values.gain_bytes = 2;
    assert_gpu_rule_picks(&f, "panels");

    f = mesh;
    f.diagonal_share = f.diagonal_fill = 1;
    f.group_diagonals = 1.0 / 32;
    assert_gpu_rule_picks(&f, "dia");
    f.values.is_symmetric = true;
    assert_gpu_rule_picks(&f, "dia:symmetric=1");
    f.values = few;
    assert_gpu_rule_picks(&f, "dia:threads=128,coded=1");
    f.values.repeat_share = 0.97;
    assert_gpu_rule_picks(&f, "dia:threads=128,rows=1");
    f.diagonal_fill = 0.1;
    assert_gpu_rule_picks(&f, "pdia:threads=128,pairs=1");
    f.values.repeat_share = 0.8;
    assert_gpu_rule_picks(&f, "hdia:threads=128,hack=128,coded=1");
}

static void a_small_matrix_gets_flat_slices_whose_blocks_hold_its_longest_row(void **state) {
    (void)state;
    spt_features f = {SPMV,         .rows = 9000,  .cols = 9000,
                      .nnz = 54000, .row_mean = 6, .row_max = 1024};
    assert_gpu_rule_picks(&f, "flat_slices");
    f.row_max = 1025;
    assert_gpu_rule_picks(&f, "flat_slices:threads=512");
    f.row_max = 2049;
    assert_gpu_rule_picks(&f, "flat_slices:depth=8,threads=512");
}

static void assert_favours(const spt_features *f, const char *kernel, bool packs) {
    const spt_variant_name name = favourite_of(f);
    const char *favourite = name.text;
    assert_int_equal(strcspn(favourite, ":"), strlen(kernel));
    assert_memory_equal(favourite, kernel, strlen(kernel));
    assert_int_equal(strstr(favourite, "pack=") != NULL, packs);
    assert_ok(spt_check_safe(SPT_CUDA, favourite, f));
}

static void the_spmm_rule_goes_by_rows_blocks_and_order(void **state) {
    (void)state;
    spt_features f = {.rows = 1000000, .cols = 1000000};
    set_dense(&f, 8, SPT_ROW_MAJOR);
    f.nnz = 27000000;
    f.row_max = 27;
    f.group_lines = 0.9;
    assert_favours(&f, "sellp", false);
    set_dense(&f, 8, SPT_COL_MAJOR);
    assert_favours(&f, "csr_binned", true);
    f.row_max = 500000;
    assert_favours(&f, "csr_merge", true);
    f.group_lines = 0.05;
    assert_favours(&f, "csr_merge", false);
    set_dense(&f, 8, SPT_ROW_MAJOR);
    f.block_fill[3 - SPT_FIRST_EDGE] = 1;
    assert_favours(&f, "csr_merge", false);
    f.row_max = 27;
    assert_favours(&f, "bcsr", false);
    f.rows = f.cols = 1000;
    f.nnz = 27000;
    assert_favours(&f, "csr_binned", false);
}

static void assert_repays(const spt_features *f, int64_t calls, const char *name) {
    const spt_options options = {.expected_calls = calls};
    spt_candidate candidates[SPT_MAX_CANDIDATES];
    const int count = spt_rule_candidates(&(spt_device){.kind = SPT_CUDA}, f, candidates);
    const spt_candidate *best = candidates;
    for (const spt_candidate *c = candidates; c < candidates + count; c++) {
        best = spt_options_cost(&options, c) < spt_options_cost(&options, best) ? c : best;
    }
    assert_string_equal(best->name.text, name);
}

static void large_graphs_are_clustered_if_calls_repay_it_and_dense_tiles_get_mma(void **state) {
    (void)state;
    spt_features f = {.rows = 1000000,
                      .cols = 1000000,
                      .nnz = 15000000,
                      .type = SPT_F16,
                      .value_bytes = 2,
                      .bytes = 600000000,
                      .cache_load = 12,
                      .row_mean = 15,
                      .row_max = 40,
                      .group_sectors = 1,
                      .group_span_bits = 20};
    set_dense(&f, 128, SPT_ROW_MAJOR);
    spt_features skewed = f;
    skewed.long_share = 0.3;
    skewed.row_max = 90000;
    assert_repays(&f, 20, "segments:levels=6,vectors=2");
    assert_repays(&f, 4, "csr_merge");
    assert_repays(&skewed, 0, "segments:levels=6,slab=256,vectors=2");
    assert_repays(&skewed, 20, "segments:slab=128");
    spt_features other = f;
    other.type = SPT_F32;
    other.value_bytes = 4;
    set_dense(&other, 32, SPT_ROW_MAJOR);
    assert_repays(&other, 0, "segments:levels=6");
    other.type = SPT_F64; /* which the built-in model decides */
    other.value_bytes = 8;
    assert_favours(&other, "sellp", false);
    f.op = skewed.op = SPT_SDDMM;
    assert_repays(&f, 0, "mma:levels=6");
    assert_repays(&f, 4, "csr");
    assert_repays(&skewed, 0, "csr:sort=1");
    skewed.width = 256;
    assert_repays(&skewed, 0, "csr:length=8");
    f.group_sectors = 0.1;
    assert_repays(&f, 0, "mma");
    f.op = SPT_SPMM;
    assert_repays(&f, 0, "mma");
    f.type = SPT_F32;
    assert_favours(&f, "sellp", false);
}

static void the_spmm_rule_is_deterministic_and_ends_in_plain_csr(void **state) {
    (void)state;
    spt_offer_walk walk = {.device = SPT_CUDA, .op = SPT_SPMM};
    while (spt_next_offer(&walk)) {
        assert_true(walk.kernel->flags & SPT_KERNEL_DETERMINISTIC);
    }
    spt_features f = {.rows = 1000, .cols = 1000, .nnz = 9000, .row_max = 9};
    spt_candidate candidates[SPT_MAX_CANDIDATES];
    set_dense(&f, 8, SPT_ROW_MAJOR);
    const int count = spt_rule_candidates(&(spt_device){.kind = SPT_CUDA}, &f, candidates);
    assert_string_equal(candidates[count - 1].name.text, "csr");
}

static void lanes_for_rows_are_unsafe_on_skewed_matrices(void **state) {
    (void)state;
    const spt_features even = {SPMV, .rows = 1000000, .nnz = 27000000, .row_max = 27,
                               .group_slots = 1};
    const spt_features skewed = {SPMV, .rows = 1000000, .nnz = 9000000, .row_max = 90000};
    const spt_features few_long = {SPMV, .rows = 500, .nnz = 400000, .row_max = 800};
    const spt_features thin = {SPMV, .rows = 9000000, .nnz = 9000000, .row_max = 9,
                               .group_slots = 5};
    const char *const by_rows[] = {"csr",        "csr:lanes=32", "sellp",   "ell",
                                   "dia",        "pdia",         "hyb_dia", "cusparse_sell",
                                   "coo_atomic", "unheard_of"};
    const char *const shared_out[] = {"slices:depth=8", "csr_merge", "csr5", "cusparse_csr_alg1"};
    for (int at = 0; at < SPT_COUNT(by_rows); at++) {
        assert_ok(spt_check_safe(SPT_CUDA, by_rows[at], &even));
        assert_fails(spt_check_safe(SPT_CUDA, by_rows[at], &skewed), SPT_ERROR_DECLINED, "90000");
    }
    for (int at = 0; at < SPT_COUNT(shared_out); at++) {
        assert_ok(spt_check_safe(SPT_CUDA, shared_out[at], &skewed));
    }
    assert_ok(spt_check_safe(SPT_CUDA, "sellp:blocksize=1,alignment=32", &few_long));
    assert_fails(spt_check_safe(SPT_CUDA, "sellp", &few_long), SPT_ERROR_DECLINED, "1 lane");
    assert_fails(spt_check_safe(SPT_CUDA, "csr:lanes=32", &thin), SPT_ERROR_DECLINED, "idle");
    assert_fails(spt_check_safe(SPT_CUDA, "cusparse_sell", &thin), SPT_ERROR_DECLINED, "padding");
}

static void structured_formats_are_safe_only_on_large_structured_matrices(void **state) {
    (void)state;
    spt_features f = {SPMV, .rows = 1000000, .nnz = 9000000, .row_max = 9, .group_diagonals = 0.5};
    assert_fails(spt_check_safe(SPT_CUDA, "bcsr:depth=8", &f), SPT_ERROR_DECLINED, "blocks");
    assert_fails(spt_check_safe(SPT_CUDA, "pdia", &f), SPT_ERROR_DECLINED, "diagonals");
    f.block_fill[1] = 1;
    f.group_diagonals = 1.0 / 32;
    assert_ok(spt_check_safe(SPT_CUDA, "bcsr:depth=8", &f));
    assert_ok(spt_check_safe(SPT_CUDA, "pdia", &f));
    f.rows = 10000;
    f.nnz = 90000;
    assert_fails(spt_check_safe(SPT_CUDA, "pdia", &f), SPT_ERROR_DECLINED, "too small");
    assert_ok(spt_check_safe(SPT_CUDA, "dia", &f));
}

static void spmm_may_give_a_warp_a_long_row_but_not_a_huge_one(void **state) {
    (void)state;
    spt_features f = {.rows = 100000, .nnz = 900000, .row_max = 500};
    set_dense(&f, 32, SPT_ROW_MAJOR);
    assert_ok(spt_check_safe(SPT_CUDA, "sellp", &f));
    f.block_fill[0] = 1;
    assert_fails(spt_check_safe(SPT_CUDA, "bcsr", &f), SPT_ERROR_DECLINED, "500");
    f.row_max = 5000;
    assert_ok(spt_check_safe(SPT_CUDA, "csr:lanes=8", &f));
    assert_fails(spt_check_safe(SPT_CUDA, "bcsr", &f), SPT_ERROR_DECLINED, "5000");
    f.row_max = 90000;
    assert_fails(spt_check_safe(SPT_CUDA, "csr", &f), SPT_ERROR_DECLINED, "90000");
    assert_ok(spt_check_safe(SPT_CUDA, "csr_merge", &f));
    assert_ok(spt_check_safe(SPT_CUDA, "cusparse_csr_alg3", &f));
}

int test_rules(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offers_are_selectable_variants_by_their_canonical_names),
        cmocka_unit_test(a_build_without_cuda_describes_gpu_kernels_but_cannot_name_them),
        cmocka_unit_test(the_kernels_that_keep_csr_say_so),
        cmocka_unit_test(built_in_models_name_only_selectable_variants),
        ON("cpu", the_built_in_model_knows_a_band_and_passes_over_an_empty_matrix),
        cmocka_unit_test(the_gpu_rule_offers_only_balanced_kernels_for_huge_rows),
        cmocka_unit_test(the_gpu_rule_reads_as_few_values_as_it_can),
        cmocka_unit_test(a_small_matrix_gets_flat_slices_whose_blocks_hold_its_longest_row),
        cmocka_unit_test(the_spmm_rule_goes_by_rows_blocks_and_order),
        cmocka_unit_test(large_graphs_are_clustered_if_calls_repay_it_and_dense_tiles_get_mma),
        cmocka_unit_test(the_spmm_rule_is_deterministic_and_ends_in_plain_csr),
        cmocka_unit_test(lanes_for_rows_are_unsafe_on_skewed_matrices),
        cmocka_unit_test(structured_formats_are_safe_only_on_large_structured_matrices),
        cmocka_unit_test(spmm_may_give_a_warp_a_long_row_but_not_a_huge_one),
    };
    return cmocka_run_group_tests_name("rules", tests, NULL, NULL);
}
