/* Profiles, and how options filter and rank their candidates. */
#include <locale.h>
#include <stdlib.h>

#include "runtime/api/context.h"
#include "runtime/api/plan.h"
#include "tests/api/fixture.h"

/* The pattern of banded_sample(f, 3, 1). */
#define FINGERPRINT "63b139b26d57417a709e8f9afc2b9fd5"

static void load_entry_for(fixture *f, const char *fingerprint, const char *device,
                           const spt_candidate *candidates, int count) {
    spt_profile_entry entry = {.device = device,
                               .op = "spmv",
                               .precision = "f64",
                               .matrix = "caf\xe9 \"3\"",
                               .candidates = candidates,
                               .count = count};
    spt_profile *profile = NULL;
    assert_ok(spt_fingerprint_parse(fingerprint, &entry.fingerprint));
    assert_ok(spt_profile_create(&profile));
    assert_ok(spt_profile_add(profile, &entry));
    assert_ok(spt_profile_write(profile, f->path, &(int){0}));
    spt_profile_destroy(profile);
    assert_ok(spt_context_load_profile(f->context, f->path));
}

static void load_entry(fixture *f, const char *device, const spt_candidate *candidates, int count) {
    load_entry_for(f, FINGERPRINT, device, candidates, count);
}

/* `variant` may be NULL for any. */
static const spt_explanation *assert_chooses(fixture *f, spelling how, const spt_options *options,
                                             const char *source, const char *variant) {
    const sample a = banded_sample(f, 3, 1);
    const spt_csr csr = spell(f, &a, how);
    spt_explanation *why = host_buffer(f, sizeof *why);
    spt_plan *plan = NULL;
    assert_ok(spt_plan_create_explained(&plan, f->context, &csr, NULL, options, why));
    assert_string_equal(spt_plan_source(plan), source);
    if (variant != NULL) {
        assert_string_equal(spt_plan_variant(plan), variant);
    }
    assert_multiplies(f, plan, &a, how.type);
    spt_plan_destroy(plan);
    return why;
}

static const spt_candidate only_csr = {{"csr"}, 1.5, 20, 100, 0};

static void an_entry_is_for_one_device_and_precision_in_any_spelling(void **state) {
    fixture *f = begin(state);
    load_entry(f, f->context->device->model, &only_csr, 1);
    assert_chooses(f, usual, NULL, "profile", "csr");
    assert_chooses(f, (spelling){SPT_F64, SPT_I64, 1, SPT_DEVICE}, NULL, "profile", "csr");
    const spt_explanation *why =
        assert_chooses(f, (spelling){SPT_F32, SPT_I32, 0, SPT_HOST}, NULL, "rule", NULL);
    assert_non_null(strstr(why->profile_unused, "another precision"));
    load_entry(f, "Abacus 9000", &only_csr, 1);
    why = assert_chooses(f, usual, NULL, "rule", NULL);
    assert_non_null(strstr(why->profile_unused, "Abacus 9000"));
}

static void an_unknown_variant_is_passed_over_visibly(void **state) {
    fixture *f = begin(state);
    const spt_candidate candidates[] = {{{"tomorrow:warp=9"}, 1, 1, 1, 0}, only_csr};
    load_entry(f, f->context->device->model, candidates, 2);
    const spt_explanation *why = assert_chooses(f, usual, NULL, "profile", "csr");
    assert_true(why->candidates[0].stale);
    assert_string_equal(why->candidates[0].candidate.name.text, "tomorrow:warp=9");
    load_entry(f, f->context->device->model, candidates, 1);
    assert_chooses(f, usual, NULL, "rule", NULL);
}

static void options_rank_and_filter_an_entry(void **state) {
    fixture *f = begin(state);
    /* dia repays its conversion against coo after 900 calls, and coo against csr after 10. */
    const spt_candidate candidates[] = {
        {{"csr"}, 12, 0, 0, 0}, {{"dia"}, 1, 1000, 0, 0}, {{"coo"}, 2, 100, 0, 0}};
    load_entry(f, f->context->device->model, candidates, 3);
    spt_options options = SPT_OPTIONS_INIT;
    options.effort = SPT_EFFORT_MEASURE;
    const int64_t calls[] = {0, 901, 899, 11, 9};
    const char *const wanted[] = {"dia", "dia", "coo", "coo", "csr"};
    for (int n = 0; n < SPT_COUNT(calls); n++) {
        options.expected_calls = calls[n];
        assert_chooses(f, usual, &options, "profile", wanted[n]);
    }
    options.expected_calls = 0;
    options.memory_limit = 4 * 4 + 7 * 12;
    assert_chooses(f, usual, &options, "profile", "csr");
    options.memory_limit = 0;
    options.deterministic = 1;
    assert_chooses(f, usual, &options, "rule", NULL);
}

static void one_call_takes_plain_csr_however_cheap_another_is(void **state) {
    fixture *f = begin(state);
    const spt_candidate candidates[] = {{{"dia"}, 1, 0, 0, 0}, only_csr};
    load_entry(f, f->context->device->model, candidates, 2);
    spt_options options = SPT_OPTIONS_INIT;
    options.expected_calls = 1;
    assert_chooses(f, usual, &options, "profile", "csr");
}

static void the_vendor_is_a_candidate_unless_excluded(void **state) {
    fixture *f = begin(state);
    const spt_candidate candidates[] = {{{"cusparse_csr_alg1"}, 1, 0, 0, 0}, only_csr};
    load_entry(f, f->context->device->model, candidates, 2);
    spt_options options = SPT_OPTIONS_INIT;
    assert_chooses(f, usual, &options, "profile", "cusparse_csr_alg1");
    options.exclude_vendor = 1;
    assert_chooses(f, usual, &options, "profile", "csr");
}

/* The pattern as a reader gives it, by way of a dense row. */
static sample sorted_pattern_of(fixture *f, const sample *a) {
    sample sorted = *a;
    sorted.row_ptr = host_buffer(f, ((size_t)a->rows + 1) * sizeof *a->row_ptr);
    sorted.col_idx = host_buffer(f, (size_t)a->nnz * sizeof *a->col_idx);
    int32_t *seen_before = host_buffer(f, (size_t)a->cols * sizeof *seen_before);
    sorted.nnz = 0;
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            seen_before[a->col_idx[e]] = row + 1;
        }
        for (int32_t col = 0; col < a->cols; col++) {
            if (seen_before[col] == row + 1) {
                sorted.col_idx[sorted.nnz++] = col;
            }
        }
        sorted.row_ptr[row + 1] = sorted.nnz;
    }
    return sorted;
}

/* Plans for `a` with a profile that has only `stored`, whose best variant is cuSPARSE's. */
static void assert_found_as(fixture *f, const sample *a, const sample *stored, bool repeats) {
    const spt_candidate candidates[] = {{{"cusparse_csr_alg1"}, 1, 0, 0, 0}, only_csr};
    spt_explanation *why = host_buffer(f, sizeof *why);
    spt_plan *plan = NULL;
    spt_csr csr = spell(f, stored, usual);
    assert_ok(spt_plan_create_explained(&plan, f->context, &csr, NULL, NULL, why));
    spt_plan_destroy(plan);
    load_entry_for(f, spt_fingerprint_format(why->fingerprint).text, f->context->device->model,
                   candidates, 2);
    csr = spell(f, a, usual);
    plan = plan_for(f, &csr, NULL);
    assert_string_equal(spt_plan_source(plan), "profile");
    assert_string_equal(spt_plan_variant(plan), repeats || f->context->device->kind == SPT_CPU
                                                    ? "csr"
                                                    : "cusparse_csr_alg1");
    assert_multiplies(f, plan, a, SPT_F64);
    spt_plan_destroy(plan);
}

static void unsorted_rows_and_repeats_find_the_entry_of_the_sorted_matrix(void **state) {
    fixture *f = begin(state);
    const sample swapped = banded_sample(f, 3, 1);
    swapped.col_idx[0] = 1;
    swapped.col_idx[1] = 0;
    const sample samples[] = {swapped, random_sample(f, 5000, 90, 20), random_sample(f, 40, 1, 5)};
    for (int at = 0; at < SPT_COUNT(samples); at++) {
        const sample sorted = sorted_pattern_of(f, &samples[at]);
        assert_int_equal(sorted.nnz < samples[at].nnz, at > 0);
        assert_found_as(f, &samples[at], &sorted, at > 0);
        assert_found_as(f, &samples[at], &samples[at], at > 0); /* as a program saves it */
    }
}

#define HEAD "{\"format\": \"sparsetune-profile\", \"version\": "
#define ENTRY(fingerprint, candidates)                                                             \
    HEAD "1, \"entries\": [{\"device\": \"d\", \"op\": \"spmv\", \"precision\": \"f64\", "         \
         "\"fingerprint\": \"" fingerprint "\", \"candidates\": " candidates "}]}"

static void a_bad_profile_is_named_and_the_old_one_stays(void **state) {
    fixture *f = begin(state);
    static const char *const cases[][2] = {
        {"", "not valid JSON"},
        {HEAD "1,\n\"entries\": [", ":2: damaged profile"},
        {"[1, 2]", "not a profile"},
        {HEAD "3, \"other\": 1}", "version 3, newer"},
        {HEAD "\"1\", \"entries\": []}", "\"version\" is not"},
        {HEAD "1}", "\"entries\" is not a list"},
        {HEAD "1, \"entries\": [3]}", "entry 1"},
        {ENTRY("12", "[]"), "fingerprint '12'"},
        {ENTRY(FINGERPRINT, "{}"), "\"candidates\" is not a list"},
        {ENTRY(FINGERPRINT, "[{\"variant\": \"csr\"}]"), "warm_us"},
        {ENTRY(FINGERPRINT,
               "[{\"variant\": \"csr\", \"warm_us\": -1, \"convert_us\": 1, \"bytes\": 1}]"),
         "candidate 1: a time or size is negative"},
    };
    load_entry(f, f->context->device->model, &only_csr, 1);
    for (int n = 0; n < SPT_COUNT(cases); n++) {
        write_file(f->path, cases[n][0]);
        assert_fails(spt_context_load_profile(f->context, f->path), SPT_ERROR_INVALID, cases[n][1]);
        assert_non_null(strstr(spt_last_error(), f->path));
    }
    assert_fails(spt_context_load_profile(f->context, "."), SPT_ERROR_INVALID, "directory");
    assert_fails(spt_context_load_profile(f->context, "no/such.json"), SPT_ERROR_INVALID,
                 "no/such");
    assert_chooses(f, usual, NULL, "profile", "csr");

    write_file(f->path, "\xef\xbb\xbf" HEAD "1, \"entries\": [], \"added_later\": {}}");
    assert_ok(spt_context_load_profile(f->context, f->path));
    assert_chooses(f, usual, NULL, "rule", NULL);
}

static void the_environment_names_a_new_contexts_profile(void **state) {
    fixture *f = begin(state);
    load_entry(f, f->context->device->model, &only_csr, 1);
    spt_context_destroy(f->context);
    assert_int_equal(setenv("SPARSETUNE_PROFILE", f->path, 1), 0);
    assert_ok(spt_context_create(&f->context, f->device));
    const spt_explanation *why = assert_chooses(f, usual, NULL, "profile", "csr");
    assert_true(why->candidates[0].candidate.product_us == 1.5);
}

static void a_decimal_comma_changes_nothing(void **state) {
    fixture *f = begin(state);
    if (setlocale(LC_NUMERIC, "de_DE.UTF-8") == NULL) {
        skip();
    }
    load_entry(f, f->context->device->model, &only_csr, 1);
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_non_null(setlocale(LC_NUMERIC, "C"));
    const spt_explanation *why = assert_chooses(f, usual, NULL, "profile", "csr");
    assert_true(why->candidates[0].candidate.product_us == 1.5);
}

int test_profiles(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(an_entry_is_for_one_device_and_precision_in_any_spelling),
        ON_EACH_DEVICE(an_unknown_variant_is_passed_over_visibly),
        ON_EACH_DEVICE(options_rank_and_filter_an_entry),
        ON_EACH_DEVICE(one_call_takes_plain_csr_however_cheap_another_is),
        ON_EACH_DEVICE(unsorted_rows_and_repeats_find_the_entry_of_the_sorted_matrix),
        ON("cuda", the_vendor_is_a_candidate_unless_excluded),
        ON("cpu", a_bad_profile_is_named_and_the_old_one_stays),
        ON("cpu", the_environment_names_a_new_contexts_profile),
        ON("cpu", a_decimal_comma_changes_nothing),
    };
    return cmocka_run_group_tests_name("profiles", tests, NULL, NULL);
}
