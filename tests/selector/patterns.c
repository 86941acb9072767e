/* Fingerprints and features. */
#include <math.h>

#include "runtime/api/context.h"
#include "runtime/api/plan.h"
#include "tests/api/fixture.h"

static const spt_explanation *explain(fixture *f, const sample *a, spelling how) {
    spt_explanation *why = host_buffer(f, sizeof *why);
    const spt_csr csr = spell(f, a, how);
    spt_plan *plan = NULL;
    assert_ok(spt_plan_create_explained(&plan, f->context, &csr, NULL, NULL, why));
    spt_plan_destroy(plan);
    return why;
}

static void assert_near(double got, double wanted, double slack) {
    if (!(fabs(got - wanted) <= slack)) {
        fail_msg("%g is not within %g of %g", got, slack, wanted);
    }
}

/* Stored profiles depend on these. They come from the definition in docs/tuning.md, in Python. */
static void fingerprints_never_change(void **state) {
    fixture *f = begin(state);
    const sample small = banded_sample(f, 3, 1);
    const sample large = banded_sample(f, 100001, 1);
    const spt_fingerprint first = explain(f, &small, usual)->fingerprint;
    const spt_fingerprint second =
        explain(f, &large, (spelling){SPT_C64, SPT_I64, 1, SPT_DEVICE})->fingerprint;
    assert_string_equal(spt_fingerprint_format(first).text, "63b139b26d57417a709e8f9afc2b9fd5");
    assert_string_equal(spt_fingerprint_format(second).text, "3b9ae4b0a92d280499f382f2fe0eae81");
    spt_fingerprint parsed;
    assert_ok(spt_fingerprint_parse(spt_fingerprint_format(second).text, &parsed));
    assert_memory_equal(&parsed, &second, sizeof parsed);
}

static void any_change_of_pattern_changes_the_fingerprint(void **state) {
    fixture *f = begin(state);
    sample a = banded_sample(f, 1000, 1);
    spt_fingerprint seen[5];
    seen[0] = explain(f, &a, usual)->fingerprint;
    a.cols++;
    seen[1] = explain(f, &a, usual)->fingerprint;
    a.col_idx[a.nnz - 1]++;
    seen[2] = explain(f, &a, usual)->fingerprint;
    a.row_ptr[500]++;
    seen[3] = explain(f, &a, usual)->fingerprint;
    a.col_idx[0] = 1;
    a.col_idx[1] = 0;
    seen[4] = explain(f, &a, usual)->fingerprint;
    for (int i = 0; i < SPT_COUNT(seen); i++) {
        for (int j = 0; j < i; j++) {
            assert_false(spt_fingerprints_equal(seen[i], seen[j]));
        }
    }
}

static void row_lengths_are_counted_exactly(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 30011, 500, 6);
    const double mean = (double)a.nnz / a.rows;
    double variance = 0;
    int64_t empty = 0;
    for (int32_t row = 0; row < a.rows; row++) {
        const int32_t length = a.row_ptr[row + 1] - a.row_ptr[row];
        variance += (length - mean) * (length - mean) / a.rows;
        empty += length == 0;
    }
    const spt_features *features = &explain(f, &a, usual)->features;
    assert_near(features->row_mean, mean, 1e-12);
    assert_near(features->row_variance, variance, 1e-9);
    assert_int_equal(features->row_max, 6);
    assert_int_equal(features->empty_rows, empty);
    assert_int_equal(features->bytes, 4 * 30012 + 12 * a.nnz + 8 * (30011 + 500));
}

static void structure_is_told_apart(void **state) {
    fixture *f = begin(state);
    const sample band = banded_sample(f, 20000, 1);
    const sample blocks = banded_sample(f, 5000, 3);
    const sample scattered = random_sample(f, 5000, 2000000, 8);
    const spt_features *of_band = &explain(f, &band, usual)->features;
    assert_near(of_band->diagonal_share, 1, 0);
    assert_near(of_band->diagonal_fill, 1, 0.001);
    assert_near(of_band->block_share, 0, 0);
    assert_near(of_band->scattered_share, 0, 0);
    const spt_features *of_blocks = &explain(f, &blocks, usual)->features;
    assert_near(of_blocks->block_share, 1, 0);
    assert_near(of_blocks->diagonal_fill, 9.0 / 11, 0.001);
    const spt_features *of_scattered = &explain(f, &scattered, usual)->features;
    assert_near(of_scattered->diagonal_share, 0, 0.01);
    assert_near(of_scattered->diagonal_fill, 0, 0);
    assert_near(of_scattered->block_share, 0, 0);
    assert_near(of_scattered->scattered_share, 1, 0.02);
}

/* A band of blocks, less its first `shift` rows and columns. */
static sample shifted_sample(fixture *f, int32_t edge, int32_t shift) {
    sample a = banded_sample(f, 5000, edge);
    int32_t e = a.row_ptr[shift];
    a.rows = a.cols = a.rows - shift;
    a.nnz = 0;
    for (int32_t row = 0; row < a.rows; a.row_ptr[++row] = a.nnz) {
        for (; e < a.row_ptr[row + shift + 1]; e++) {
            if (a.col_idx[e] >= shift) {
                a.col_idx[a.nnz++] = a.col_idx[e] - shift;
            }
        }
    }
    return a;
}

static void blocks_are_seen_on_a_shifted_grid(void **state) {
    fixture *f = begin(state);
    for (int edge = SPT_FIRST_EDGE; edge <= SPT_LAST_EDGE; edge++) {
        for (int shift = 1; shift < edge; shift += 3) {
            const sample a = shifted_sample(f, edge, shift);
            assert_near(explain(f, &a, usual)->features.block_fill[edge - SPT_FIRST_EDGE], 1, 0.01);
        }
    }
}

/* Rows 2i + 1 and 2i + 2 have the same single column, so only a shift puts them in one block. */
static void a_shift_that_leaves_the_blocks_half_empty_is_not_reported(void **state) {
    fixture *f = begin(state);
    sample a = banded_sample(f, 1000, 1);
    a.nnz = a.rows;
    for (int32_t row = 0; row < a.rows; row++) {
        a.row_ptr[row + 1] = row + 1;
        a.col_idx[row] = (row + 1) / 2 * 10 % a.cols;
    }
    assert_near(explain(f, &a, usual)->features.block_fill[0], 0.25, 0);
}

static void features_are_the_same_as_on_the_cpu(void **state) {
    fixture *f = begin(state);
    const sample samples[] = {banded_sample(f, 5000, 3), random_sample(f, 5003, 200000, 40),
                              random_sample(f, 9, 5, 4), shifted_sample(f, 3, 2)};
    for (int at = 0; at < SPT_COUNT(samples); at++) {
        const sample *a = &samples[at];
        const spt_matrix host = {a->rows, a->cols, a->nnz, SPT_F64, a->row_ptr, a->col_idx, NULL};
        spt_device *cpu = NULL;
        spt_features wanted;
        assert_ok(spt_device_open(&cpu, "cpu"));
        assert_ok(spt_features_of(cpu, &host, &wanted));
        spt_device_close(cpu);
        const spt_named_features here = spt_features_by_name(&explain(f, a, usual)->features);
        const spt_named_features there = spt_features_by_name(&wanted);
        for (int i = 0; i < SPT_NAMED_FEATURES; i++) {
            assert_non_null(here.items[i].name);
            assert_near(here.items[i].value, there.items[i].value, 0);
        }
    }
}

int test_patterns(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(fingerprints_never_change),
        ON_EACH_DEVICE(any_change_of_pattern_changes_the_fingerprint),
        ON_EACH_DEVICE(row_lengths_are_counted_exactly),
        ON_EACH_DEVICE(structure_is_told_apart),
        ON_EACH_DEVICE(blocks_are_seen_on_a_shifted_grid),
        ON_EACH_DEVICE(a_shift_that_leaves_the_blocks_half_empty_is_not_reported),
        ON_EACH_DEVICE(features_are_the_same_as_on_the_cpu),
    };
    return cmocka_run_group_tests_name("patterns", tests, NULL, NULL);
}
