/* Sparse times sparse, as users call it. The values are small integers, so products are exact. */
#include <complex.h>
#include <stdlib.h>
#include <string.h>

#include "tests/api/fixture.h"

static const char *const variants[] = {NULL, "csr", "adaptive", "adaptive:dense=0"};
enum { VARIANTS = sizeof variants / sizeof *variants };

typedef struct dense {
    int64_t rows;
    int64_t cols;
    double complex *values;
    bool *has;
} dense;

static dense zeros(fixture *f, int64_t rows, int64_t cols) {
    const size_t count = (size_t)(rows * cols);
    return (dense){rows, cols, host_buffer(f, count * sizeof(double complex)),
                   host_buffer(f, count)};
}

static int64_t index_at(const void *indices, bool is_wide, int64_t at) {
    return is_wide ? ((const int64_t *)indices)[at] : ((const int32_t *)indices)[at];
}

static double part_at(const spt_csr *m, int64_t at) {
    return is_single(m->value_type) ? ((const float *)m->values)[at]
                                    : ((const double *)m->values)[at];
}

static dense expand(fixture *f, const spt_csr *m, bool is_adjoint, bool must_ascend) {
    const dense d = is_adjoint ? zeros(f, m->cols, m->rows) : zeros(f, m->rows, m->cols);
    assert_int_equal(index_at(m->row_ptr, m->index_type != SPT_I32, 0), m->index_base);
    for (int64_t row = 0, e = 0; row < m->rows; row++) {
        const int64_t end = index_at(m->row_ptr, m->index_type != SPT_I32, row + 1) - m->index_base;
        for (int64_t last = -1; e < end; e++) {
            const int64_t col = index_at(m->col_idx, m->index_type == SPT_I64, e) - m->index_base;
            const double complex x = is_complex(m->value_type)
                                         ? part_at(m, 2 * e) + part_at(m, 2 * e + 1) * I
                                         : part_at(m, e);
            const int64_t at = is_adjoint ? col * m->rows + row : row * m->cols + col;
            assert_true(col > (must_ascend ? last : -1) && col < m->cols);
            d.values[at] += is_adjoint ? conj(x) : x;
            d.has[at] = true;
            last = col;
        }
    }
    return d;
}

static dense times(fixture *f, dense a, dense b) {
    const dense c = zeros(f, a.rows, b.cols);
    for (int64_t at = 0; at < a.rows * a.cols; at++) {
        for (int64_t col = 0; a.has[at] && col < b.cols; col++) {
            c.values[at / a.cols * b.cols + col] +=
                a.values[at] * b.values[at % a.cols * b.cols + col];
            c.has[at / a.cols * b.cols + col] |= b.has[at % a.cols * b.cols + col];
        }
    }
    return c;
}

static void assert_gives(fixture *f, spt_spgemm *p, const spt_csr *a, const spt_csr *b,
                         bool is_galerkin) {
    spt_csr c = *a;
    assert_ok(spt_spgemm_size(p, &c.rows, &c.cols, &c.nnz));
    c.row_ptr = host_buffer(f, (size_t)(c.rows + 1) * (c.index_type == SPT_I32 ? 4 : 8));
    c.col_idx = host_buffer(f, (size_t)c.nnz * (c.index_type == SPT_I64 ? 8 : 4));
    const size_t bytes = (size_t)c.nnz * value_size(c.value_type);
    c.values = memset(host_buffer(f, bytes), 0xff, bytes);
    assert_ok(spt_spgemm_read_pattern(p, (void *)c.row_ptr, (void *)c.col_idx, c.index_type,
                                      c.index_base, SPT_HOST));
    assert_ok(spt_spgemm_compute(p, a->values, b->values, (void *)c.values));
    dense right = times(f, expand(f, a, false, false), expand(f, b, false, false));
    right = is_galerkin ? times(f, expand(f, b, true, false), right) : right;
    const dense found = expand(f, &c, false, true);
    assert_true(found.rows == right.rows && found.cols == right.cols);
    for (int64_t at = 0; at < c.rows * c.cols; at++) {
        assert_true(found.has[at] == right.has[at] && found.values[at] == right.values[at]);
    }
}

static spt_status create(spt_spgemm **p, const fixture *f, const spt_csr *a, const spt_csr *b,
                         bool is_galerkin, const spt_spgemm_options *options) {
    return (is_galerkin ? spt_spgemm_create_galerkin : spt_spgemm_create)(p, f->context, a, b,
                                                                          options);
}

static void any_spelling_gives_sorted_csr_and_needs_no_values_at_first(void **state) {
    fixture *f = begin(state);
    const sample left = random_sample(f, 40, 40, 6);
    const sample right = random_sample(f, 40, 33, 4);
    for (int n = 0; n < 4 * 3 * 2 * 2; n++) {
        const spt_value_type type = (spt_value_type)(SPT_F32 + n % 4);
        const spt_csr a =
            spell(f, &left, (spelling){type, (spt_index_type)(n % 3), n / 12 % 2, SPT_HOST});
        const spt_csr b =
            spell(f, &right, (spelling){type, (spt_index_type)(n / 4 % 3), n / 6 % 2, SPT_HOST});
        spt_csr bare[2] = {a, b};
        spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
        spt_spgemm *p = NULL;
        bare[0].values = bare[1].values = NULL;
        options.variant = variants[n / 3 % VARIANTS];
        options.borrow = n % 5 < 2;
        assert_ok(create(&p, f, &bare[0], &bare[1], n >= 24, &options));
        assert_gives(f, p, &a, &b, n >= 24);
        spt_spgemm_destroy(p);
    }
}

static void it_keeps_its_own_patterns_unless_it_may_borrow(void **state) {
    fixture *f = begin(state);
    const sample blocks = banded_sample(f, 20, 3);
    const spt_csr a = spell(f, &blocks, usual);
    const spt_csr lost = spell(f, &blocks, usual);
    spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
    spt_spgemm *p[2];
    assert_ok(create(&p[0], f, &lost, &lost, false, &options));
    options.borrow = 1;
    assert_ok(create(&p[1], f, &a, &a, false, &options));
    memset((void *)lost.row_ptr, 0, (size_t)(lost.rows + 1) * 4);
    memset((void *)lost.col_idx, 0, (size_t)lost.nnz * 4);
    assert_int_equal(spt_spgemm_bytes(p[0]) - spt_spgemm_bytes(p[1]), 4 * (a.rows + 1 + a.nnz));
    for (int at = 0; at < 2; at++) {
        assert_gives(f, p[at], &a, &a, false);
        assert_fails(spt_context_set_threads(f->context, 1), SPT_ERROR_INVALID, "has plans");
        spt_spgemm_destroy(p[at]);
    }
    assert_ok(spt_context_set_threads(f->context, 1));
}

typedef struct budget {
    int allocations; /* that may still succeed */
    int held;
    size_t largest;
} budget;

static void *allocate(void *user, size_t bytes, void *stream) {
    budget *b = user;
    (void)stream;
    b->largest = bytes > b->largest ? bytes : b->largest;
    b->held += b->allocations > 0;
    return b->allocations-- > 0 ? aligned_alloc(256, bytes) : NULL;
}

static void release(void *user, void *memory, void *stream) {
    (void)stream;
    ((budget *)user)->held--;
    free(memory);
}

static budget *count_allocations(fixture *f) {
    budget *b = host_buffer(f, sizeof *b);
    b->allocations = INT32_MAX;
    assert_ok(spt_context_set_allocator(f->context, allocate, release, b));
    return b;
}

static void no_failed_allocation_leaks_and_new_values_take_none(void **state) {
    fixture *f = begin(state);
    budget *b = count_allocations(f);
    const sample square = random_sample(f, 50, 50, 5);
    const spt_csr a = spell(f, &square, usual);
    for (int n = 0; n < 2 * VARIANTS; n++) {
        spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
        spt_spgemm *p = NULL;
        options.variant = variants[n / 2];
        for (int allowed = 0; p == NULL; allowed++) {
            assert_int_equal(b->held, 0);
            b->allocations = allowed;
            const spt_status status = create(&p, f, &a, &a, n % 2 != 0, &options);
            assert_int_equal(status, p != NULL ? SPT_OK : SPT_ERROR_MEMORY);
        }
        b->allocations = 0;
        for (int call = 0; call < 2; call++) {
            ((double *)a.values)[n + call] += 1;
            assert_gives(f, p, &a, &a, n % 2 != 0);
        }
        assert_int_equal(b->allocations, 0);
        spt_spgemm_destroy(p);
    }
}

/* A column of `size` ones, and that as a row. */
static void pose_outer_product(fixture *f, int32_t size, spt_csr *column, spt_csr *row) {
    int32_t *counting = host_buffer(f, (size_t)(size + 1) * sizeof *counting);
    for (int32_t at = 0; at <= size; at++) {
        counting[at] = at;
    }
    *column =
        (spt_csr){size, 1, size, counting, host_buffer(f, (size_t)size * 4), .value_type = SPT_F64};
    *row = (spt_csr){1,        size,
                     size,     copy_to(f, SPT_HOST, (int32_t[]){0, size}, 8),
                     counting, .value_type = SPT_F64};
}

static void too_large_a_result_is_refused_with_its_size_before_it_is_allocated(void **state) {
    static const struct {
        int32_t size;
        int64_t memory_limit;
        const char *variant;
        const char *words;
    } cases[] = {{400000, 0, NULL, "about 160000000000 entries"},
                 {46341, 0, NULL, " 2147488281 entries"},
                 {46341, 0, NULL, "32-bit positions"},
                 {3000, 130 << 20, NULL, "have 9000000 entries (137.3 MiB)"},
                 {3000, 1 << 20, NULL, "the limit is memory_limit"},
                 {3000, 1 << 20, "csr", "at least"}};
    fixture *f = begin(state);
    budget *b = count_allocations(f);
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
        spt_csr column;
        spt_csr row;
        spt_spgemm *p = NULL;
        pose_outer_product(f, cases[at].size, &column, &row);
        options.memory_limit = cases[at].memory_limit;
        options.variant = cases[at].variant;
        assert_fails(create(&p, f, &column, &row, false, &options), SPT_ERROR_MEMORY,
                     cases[at].words);
        assert_true(p == NULL && b->held == 0 && b->largest < 16 << 20);
    }
}

static void a_memory_limit_gives_up_speed_before_it_refuses(void **state) {
    fixture *f = begin(state);
    const sample square = random_sample(f, 200, 200, 12);
    const spt_csr a = spell(f, &square, usual);
    spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
    spt_spgemm *p = NULL;
    int64_t nnz = 0;
    int64_t sizes[2] = {0, 0};
    for (options.memory_limit = 1 << 20; create(&p, f, &a, &a, false, &options) == SPT_OK;
         options.memory_limit -= options.memory_limit / 8) {
        assert_ok(spt_spgemm_size(p, NULL, NULL, &nnz));
        sizes[sizes[0] != 0] = spt_spgemm_bytes(p);
        assert_true(spt_spgemm_bytes(p) + 12 * nnz <= options.memory_limit);
        assert_gives(f, p, &a, &a, false);
        spt_spgemm_destroy(p);
    }
    assert_in_range(sizes[1], 1, sizes[0] - 1);
    assert_fails(create(&p, f, &a, &a, false, &options), SPT_ERROR_MEMORY, "MiB");
    const spt_csr wide = spell(f, &square, (spelling){SPT_F64, SPT_I64, 0, SPT_HOST});
    options.memory_limit = 100; /* too little even to narrow the indices */
    assert_fails(create(&p, f, &wide, &wide, false, &options), SPT_ERROR_MEMORY,
                 "memory_limit of 100 bytes");
}

static void bad_arguments_are_named(void **state) {
    fixture *f = begin(state);
    const sample square = random_sample(f, 9, 9, 4);
    const sample wide = random_sample(f, 9, 12, 4);
    const spt_csr a = spell(f, &square, usual);
    const spt_csr b = spell(f, &wide, usual);
    spt_csr other = b;
    spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
    spt_spgemm *p = NULL;
    assert_fails(create(&p, f, &b, &a, false, NULL), SPT_ERROR_INVALID, "B needs 12 rows");
    assert_fails(create(&p, f, &b, &a, true, NULL), SPT_ERROR_INVALID, "must be square");
    assert_fails(create(&p, f, &a, NULL, true, NULL), SPT_ERROR_INVALID, "NULL");
    other.value_type = SPT_F32;
    assert_fails(create(&p, f, &a, &other, false, NULL), SPT_ERROR_INVALID, "B holds f32");
    other.cols = 2;
    assert_fails(create(&p, f, &a, &other, true, NULL), SPT_ERROR_INVALID, "P: column out of");
    options.variant = "sellp";
    assert_fails(create(&p, f, &a, &b, false, &options), SPT_ERROR_INVALID, "adaptive");
    options.size = 0;
    assert_fails(create(&p, f, &a, &b, false, &options), SPT_ERROR_INVALID, "SPGEMM_OPTIONS_INIT");
    assert_ok(create(&p, f, &a, &b, false, NULL));
    void *c = host_buffer(f, sizeof(double) * 9 * 12);
    assert_fails(spt_spgemm_compute(p, a.values, NULL, c), SPT_ERROR_INVALID, "b_values is NULL");
    assert_fails(spt_spgemm_compute(p, c, b.values, c), SPT_ERROR_INVALID, "overlaps");
    assert_fails(spt_spgemm_read_pattern(p, c, NULL, SPT_I32, 0, SPT_HOST), SPT_ERROR_INVALID,
                 "col_idx is NULL");
    assert_fails(spt_spgemm_compute(NULL, c, c, c), SPT_ERROR_INVALID, "NULL");
    spt_spgemm_destroy(p);
}

static void a_gpu_declines(void **state) {
    fixture *f = begin(state);
    const sample square = random_sample(f, 9, 9, 4);
    const spt_csr a = spell(f, &square, usual);
    spt_spgemm *p = NULL;
    assert_fails(create(&p, f, &a, &a, false, NULL), SPT_ERROR_DECLINED, "unsupported on a GPU");
    assert_fails(create(&p, f, &a, &a, true, NULL), SPT_ERROR_DECLINED, "use a CPU context");
    assert_null(p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON("cpu", any_spelling_gives_sorted_csr_and_needs_no_values_at_first),
        ON("cpu", it_keeps_its_own_patterns_unless_it_may_borrow),
        ON("cpu", no_failed_allocation_leaks_and_new_values_take_none),
        ON("cpu", too_large_a_result_is_refused_with_its_size_before_it_is_allocated),
        ON("cpu", a_memory_limit_gives_up_speed_before_it_refuses),
        ON("cpu", bad_arguments_are_named),
        ON("cuda", a_gpu_declines),
    };
    return cmocka_run_group_tests_name("spgemm", tests, NULL, NULL);
}
