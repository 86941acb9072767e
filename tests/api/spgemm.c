/* Sparse times sparse, as users call it. The values are small integers, so products are exact. */
#include <complex.h>
#include <stdlib.h>
#include <string.h>

#include "tests/api/fixture.h"

#if SPT_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { VARIANTS = 4, BUDGET_BLOCKS = 256 };

static const char *variant_at(const fixture *f, int at) {
    static const char *const variants[2][VARIANTS] = {
        {NULL, "csr", "adaptive", "adaptive:dense=0"},
        {NULL, "binned", "binned:places=1", "binned:terms=256,ordered=1"}};
    return variants[f->on_gpu][at % VARIANTS];
}

/* Where a product may borrow the pattern. */
static const spelling resident = {SPT_F64, SPT_I32, 0, SPT_DEVICE};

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

static const void *on_device(fixture *f, const spt_csr *m) {
    return copy_to(f, SPT_DEVICE, m->values, (size_t)m->nnz * value_size(m->value_type));
}

/* a and b are on the host. */
static spt_csr product_of(fixture *f, spt_spgemm *p, const spt_csr *a, const spt_csr *b,
                          spt_location location) {
    spt_csr c = *a;
    assert_ok(spt_spgemm_size(p, &c.rows, &c.cols, &c.nnz));
    const size_t bytes[] = {(size_t)(c.rows + 1) * (c.index_type == SPT_I32 ? 4 : 8),
                            (size_t)c.nnz * (c.index_type == SPT_I64 ? 8 : 4),
                            (size_t)c.nnz * value_size(c.value_type)};
    void *arrays[3];
    for (int at = 0; at < 3; at++) {
        const void *spoilt = memset(host_buffer(f, bytes[at]), 0xff, bytes[at]);
        arrays[at] = copy_to(f, at < 2 ? location : SPT_DEVICE, spoilt, bytes[at]);
    }
    assert_ok(
        spt_spgemm_read_pattern(p, arrays[0], arrays[1], c.index_type, c.index_base, location));
    assert_ok(spt_spgemm_compute(p, on_device(f, a), on_device(f, b), arrays[2]));
    c.row_ptr = download(f, arrays[0], bytes[0]);
    c.col_idx = download(f, arrays[1], bytes[1]);
    c.values = download(f, arrays[2], bytes[2]);
    return c;
}

static void assert_is_product(fixture *f, spt_csr c, const spt_csr *a, const spt_csr *b,
                              bool is_galerkin) {
    dense right = times(f, expand(f, a, false, false), expand(f, b, false, false));
    right = is_galerkin ? times(f, expand(f, b, true, false), right) : right;
    const dense found = expand(f, &c, false, true);
    assert_true(found.rows == right.rows && found.cols == right.cols);
    for (int64_t at = 0; at < c.rows * c.cols; at++) {
        assert_true(found.has[at] == right.has[at] && found.values[at] == right.values[at]);
    }
}

static void assert_gives(fixture *f, spt_spgemm *p, const spt_csr *a, const spt_csr *b,
                         bool is_galerkin) {
    assert_is_product(f, product_of(f, p, a, b, SPT_HOST), a, b, is_galerkin);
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
        options.variant = variant_at(f, n / 3);
        options.borrow = n % 5 < 2;
        assert_ok(create(&p, f, &bare[0], &bare[1], n >= 24, &options));
        assert_is_product(f, product_of(f, p, &a, &b, n % 7 < 3 ? SPT_DEVICE : SPT_HOST), &a, &b,
                          n >= 24);
        spt_spgemm_destroy(p);
    }
}

static void it_keeps_its_own_patterns_unless_it_may_borrow(void **state) {
    fixture *f = begin(state);
    const sample blocks = banded_sample(f, 20, 3);
    const spt_csr a = spell(f, &blocks, usual);
    const spt_csr lost = spell(f, &blocks, resident);
    const spt_csr lent = spell(f, &blocks, resident);
    const void *nothing = host_buffer(f, (size_t)a.nnz * 4);
    spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
    spt_spgemm *p[2];
    assert_ok(create(&p[0], f, &lost, &lost, false, &options));
    options.borrow = 1;
    assert_ok(create(&p[1], f, &lent, &lent, false, &options));
    overwrite(f, SPT_DEVICE, (void *)lost.row_ptr, nothing, (size_t)(lost.rows + 1) * 4);
    overwrite(f, SPT_DEVICE, (void *)lost.col_idx, nothing, (size_t)lost.nnz * 4);
    assert_int_equal(spt_spgemm_bytes(p[0]) - spt_spgemm_bytes(p[1]), 4 * (a.rows + 1 + a.nnz));
    for (int at = 0; at < 2; at++) {
        assert_gives(f, p[at], &a, &a, false);
        assert_fails(spt_context_set_allocator(f->context, NULL, NULL, NULL), SPT_ERROR_INVALID,
                     "plans");
        spt_spgemm_destroy(p[at]);
    }
    assert_ok(spt_context_set_allocator(f->context, NULL, NULL, NULL));
}

typedef struct budget {
    int allocations; /* that may still succeed */
    int held;
    size_t largest;
    bool on_gpu;
    size_t bytes; /* that are held */
    size_t peak;
    struct {
        void *memory;
        size_t bytes;
    } blocks[BUDGET_BLOCKS];
} budget;

static int block_of(const budget *b, const void *memory) {
    int at = 0;
    while (b->blocks[at].memory != memory) {
        assert_true(++at < BUDGET_BLOCKS);
    }
    return at;
}

static void *allocate(void *user, size_t bytes, void *stream) {
    budget *b = user;
    (void)stream;
    b->largest = bytes > b->largest ? bytes : b->largest;
    b->held += b->allocations > 0;
    if (b->allocations-- <= 0) {
        return NULL;
    }
    const int at = block_of(b, NULL);
    b->blocks[at].bytes = bytes;
    b->bytes += bytes;
    b->peak = b->bytes > b->peak ? b->bytes : b->peak;
    return b->blocks[at].memory = b->on_gpu ? gpu_alloc(bytes) : aligned_alloc(256, bytes);
}

static void release(void *user, void *memory, void *stream) {
    budget *b = user;
    const int at = block_of(b, memory);
    (void)stream;
    b->held--;
    b->bytes -= b->blocks[at].bytes;
    b->blocks[at].memory = NULL;
    (b->on_gpu ? gpu_free : free)(memory);
}

static budget *count_allocations(fixture *f) {
    budget *b = host_buffer(f, sizeof *b);
    *b = (budget){.allocations = INT32_MAX, .on_gpu = f->on_gpu};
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
        options.variant = variant_at(f, n / 2);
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
        if ((f->on_gpu && cases[at].variant != NULL) ||
            (cases[at].size > 3000 && getenv("SPARSETUNE_TEST_SMALL") != NULL)) {
            continue;
        }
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
    enum { PADDING = 8192 }; /* of all the allocations */
    budget *b = count_allocations(f);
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
        assert_true((int64_t)b->peak <= options.memory_limit + PADDING);
        b->peak = 0;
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
    assert_fails(create(&p, f, &a, &b, false, &options), SPT_ERROR_INVALID,
                 f->on_gpu ? "binned" : "adaptive");
    options.size = 0;
    assert_fails(create(&p, f, &a, &b, false, &options), SPT_ERROR_INVALID, "SPGEMM_OPTIONS_INIT");
    assert_ok(create(&p, f, &a, &b, false, NULL));
    const size_t bytes = sizeof(double) * 9 * 12;
    void *c = copy_to(f, SPT_DEVICE, host_buffer(f, bytes), bytes);
    assert_fails(spt_spgemm_compute(p, on_device(f, &a), NULL, c), SPT_ERROR_INVALID,
                 "b_values is NULL");
    assert_fails(spt_spgemm_compute(p, c, on_device(f, &b), c), SPT_ERROR_INVALID, "overlaps");
    if (f->on_gpu) {
        assert_fails(spt_spgemm_compute(p, a.values, c, c), SPT_ERROR_INVALID,
                     "a_values is not memory of cuda");
    }
    assert_fails(spt_spgemm_read_pattern(p, c, NULL, SPT_I32, 0, SPT_DEVICE), SPT_ERROR_INVALID,
                 "col_idx is NULL");
    assert_fails(spt_spgemm_compute(NULL, c, c, c), SPT_ERROR_INVALID, "NULL");
    spt_spgemm_destroy(p);
}

static void wrong_indices_on_the_device_are_named(void **state) {
    static const struct {
        bool is_in_row_ptr;
        int at;
        int32_t index;
        const char *words;
    } cases[] = {{true, 0, -1, "row_ptr[0] is -1"},
                 {true, 4, 1000, "row_ptr falls"},
                 {true, 9, 1000, "row_ptr ends at 1000"},
                 {false, 3, 9, "col_idx[3] is 9"},
                 {false, 0, -1, "col_idx[0] is -1"}};
    fixture *f = begin(state);
    const sample square = random_sample(f, 9, 9, 4);
    const spt_csr right = spell(f, &square, resident);
    for (size_t n = 0; n < 2 * sizeof cases / sizeof *cases; n++) {
        const spt_csr wrong = spell(f, &square, resident);
        int32_t *array = (int32_t *)(cases[n / 2].is_in_row_ptr ? wrong.row_ptr : wrong.col_idx);
        spt_spgemm *p = NULL;
        overwrite(f, SPT_DEVICE, array + cases[n / 2].at, &cases[n / 2].index, sizeof *array);
        assert_fails(
            create(&p, f, n % 2 == 0 ? &wrong : &right, n % 2 == 0 ? &right : &wrong, false, NULL),
            SPT_ERROR_INVALID, cases[n / 2].words);
    }
}

/* Every entry becomes a dense block. */
static sample in_blocks(fixture *f, sample m, int32_t edge) {
    const size_t nnz = (size_t)m.nnz * (size_t)(edge * edge);
    const sample s = {m.rows * edge,
                      m.cols * edge,
                      (int32_t)nnz,
                      host_buffer(f, 4 * (size_t)(m.rows * edge + 1)),
                      host_buffer(f, 4 * nnz),
                      host_buffer(f, sizeof *m.values * nnz)};
    for (int32_t row = 0, at = 0; row < s.rows; s.row_ptr[++row] = at) {
        for (int32_t e = m.row_ptr[row / edge] * edge; e < m.row_ptr[row / edge + 1] * edge;
             e++, at++) {
            s.col_idx[at] = m.col_idx[e / edge] * edge + e % edge;
            memcpy(s.values[at], m.values[at % m.row_ptr[m.rows]], sizeof *m.values);
        }
    }
    return s;
}

/* The first and the last row get `length` entries. */
static sample lengthened(fixture *f, sample m, int32_t length) {
    const size_t room = (size_t)m.nnz + 2 * (size_t)length;
    sample s = {m.rows,
                m.cols,
                0,
                host_buffer(f, 4 * (size_t)(m.rows + 1)),
                host_buffer(f, 4 * room),
                host_buffer(f, sizeof *m.values * room)};
    for (int32_t row = 0; row < s.rows; s.row_ptr[++row] = s.nnz) {
        const bool is_long = row == 0 || row == s.rows - 1;
        for (int32_t at = 0; at < (is_long ? length : m.row_ptr[row + 1] - m.row_ptr[row]); at++) {
            s.col_idx[s.nnz] = is_long ? (at * 7 + row) % m.cols : m.col_idx[m.row_ptr[row] + at];
            memcpy(s.values[s.nnz++], m.values[at % m.nnz], sizeof *m.values);
        }
    }
    return s;
}

/* The columns go to `stride` times theirs, and come back in the product. */
static void assert_spread_product(fixture *f, const char *variant, spt_value_type type,
                                  const sample *left, const sample *right, int32_t stride) {
    const spt_csr a = spell(f, left, (spelling){type, SPT_I32, 0, SPT_HOST});
    const spt_csr b = spell(f, right, (spelling){type, SPT_I32, 0, SPT_HOST});
    spt_csr spread = spell(f, right, (spelling){type, SPT_I32, 0, SPT_HOST});
    spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
    spt_spgemm *p = NULL;
    spread.cols *= stride;
    for (int32_t e = 0; e < b.nnz; e++) {
        ((int32_t *)spread.col_idx)[e] *= stride;
    }
    options.variant = variant;
    assert_ok(create(&p, f, &a, &spread, false, &options));
    spt_csr c = product_of(f, p, &a, &b, SPT_DEVICE);
    c.cols /= stride;
    for (int32_t e = 0; e < c.nnz; e++) {
        assert_int_equal(((const int32_t *)c.col_idx)[e] % stride, 0);
        ((int32_t *)c.col_idx)[e] /= stride;
    }
    assert_is_product(f, c, &a, &b, false);
    spt_spgemm_destroy(p);
}

static void every_bin_gives_the_product_with_and_without_lists(void **state) {
    static const char *const variants[] = {
        "binned:blocks=1", "binned:list=1", "binned:capacity=128,places=1,threads=64",
        "binned:terms=256,blocks=1,ordered=1", "binned:capacity=256,terms=256,blocks=1"};
    fixture *f = begin(state);
    const struct {
        sample a;
        sample b;
        int32_t stride;
    } cases[] = {
        {random_sample(f, 700, 90, 3), random_sample(f, 90, 200, 3), 1},       /* long runs */
        {random_sample(f, 90, 90, 3), random_sample(f, 90, 200, 3), 10000000}, /* wide keys */
        {random_sample(f, 20, 40, 40), random_sample(f, 40, 900, 60), 1},      /* both bins */
        {random_sample(f, 5, 9, 9), random_sample(f, 9, 1500, 900), 1500},     /* several windows */
        {random_sample(f, 4, 300, 2500), random_sample(f, 300, 3, 3), 1},      /* long sums */
        {random_sample(f, 3, 9, 900), random_sample(f, 9, 5, 0), 1},           /* no terms */
        {random_sample(f, 2500, 9, 2), random_sample(f, 9, 9, 2), 1},          /* many rows */
        {lengthened(f, random_sample(f, 6, 200, 90), 9000), random_sample(f, 200, 99, 2),
         3}, /* huge rows */
        {in_blocks(f, lengthened(f, random_sample(f, 3, 9, 9), 8200), 2),
         in_blocks(f, random_sample(f, 9, 40, 1), 2), 1},
        {lengthened(f, random_sample(f, 2, 200, 9), 8200), random_sample(f, 200, 4000, 20), 1},
        /* More rows meet a very long row of B than there are bitmaps for. */
        {random_sample(f, 6, 3, 2), lengthened(f, random_sample(f, 3, 33000, 5), 32768), 30},
        {lengthened(f, random_sample(f, 2, 4, 9), 8200), random_sample(f, 4, 9, 0), 1},
        {in_blocks(f, random_sample(f, 30, 30, 30), 2),
         in_blocks(f, random_sample(f, 30, 99, 20), 2), 1},
        {in_blocks(f, random_sample(f, 20, 20, 20), 3),
         in_blocks(f, random_sample(f, 20, 70, 20), 3), 1},
        {in_blocks(f, random_sample(f, 12, 9, 16), 4), in_blocks(f, random_sample(f, 9, 50, 12), 4),
         1}};
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        for (size_t v = 0; v < sizeof variants / sizeof *variants; v++) {
            assert_spread_product(f, variants[v], (spt_value_type)(SPT_F32 + (at + v) % 4),
                                  &cases[at].a, &cases[at].b, cases[at].stride);
        }
    }
}

#if SPT_HAVE_CUDA
static void new_values_can_be_captured_and_a_capture_survives_destroying(void **state) {
    fixture *f = begin(state);
    const sample square = random_sample(f, 50, 50, 30);
    const spt_csr a = spell(f, &square, usual);
    void *values = (void *)on_device(f, &a);
    cudaStream_t stream = NULL;
    assert_cuda(cudaStreamCreate(&stream));
    assert_ok(spt_context_set_stream(f->context, stream));
    for (int n = 0; n < VARIANTS; n++) {
        spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
        spt_spgemm *p[2];
        cudaGraph_t graph = NULL;
        cudaGraphExec_t ready = NULL;
        options.variant = variant_at(f, n);
        assert_ok(create(&p[0], f, &a, &a, true, &options));
        assert_ok(create(&p[1], f, &a, &a, false, &options));
        spt_csr c = product_of(f, p[0], &a, &a, SPT_HOST);
        void *out = (void *)on_device(f, &c);
        assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        assert_ok(spt_spgemm_compute(p[0], values, values, out));
        spt_spgemm_destroy(p[1]);
        assert_cuda(cudaStreamEndCapture(stream, &graph));
        assert_cuda(cudaGraphInstantiate(&ready, graph, 0));
        ((double *)a.values)[n] += 1;
        overwrite(f, SPT_DEVICE, values, a.values, (size_t)a.nnz * sizeof(double));
        assert_cuda(cudaGraphLaunch(ready, stream));
        c.values = download(f, out, (size_t)c.nnz * sizeof(double));
        assert_is_product(f, c, &a, &a, true);
        assert_cuda(cudaGraphExecDestroy(ready));
        assert_cuda(cudaGraphDestroy(graph));
        spt_spgemm_destroy(p[0]);
    }
    assert_cuda(cudaStreamDestroy(stream));
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(any_spelling_gives_sorted_csr_and_needs_no_values_at_first),
        ON_EACH_DEVICE(it_keeps_its_own_patterns_unless_it_may_borrow),
        ON_EACH_DEVICE(no_failed_allocation_leaks_and_new_values_take_none),
        ON_EACH_DEVICE(too_large_a_result_is_refused_with_its_size_before_it_is_allocated),
        ON_EACH_DEVICE(a_memory_limit_gives_up_speed_before_it_refuses),
        ON_EACH_DEVICE(bad_arguments_are_named),
        ON_EACH_DEVICE(wrong_indices_on_the_device_are_named),
        ON("cuda", every_bin_gives_the_product_with_and_without_lists),
#if SPT_HAVE_CUDA
        ON("cuda", new_values_can_be_captured_and_a_capture_survives_destroying),
#endif
    };
    return cmocka_run_group_tests_name("spgemm", tests, NULL, NULL);
}
