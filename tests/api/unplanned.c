/* Products without a plan, on small whole numbers, whose sums are exact. */
#include <math.h>
#include <sparsetune_unplanned.h>
#include <string.h>

#include "tests/api/fixture.h"

enum { GAP = 8 }; /* which keeps rows aligned for a GPU's vectors, if the width is */

static void store(spt_value_type type, void *values, int64_t at, double number) {
    if (is_half(type)) {
        ((uint16_t *)values)[at] = half_bits(type, number);
    } else if (type == SPT_F32) {
        ((float *)values)[at] = (float)number;
    } else {
        ((double *)values)[at] = number;
    }
}

static double b_at(int64_t row, int64_t col) { return (double)((row * 5 + col * col) % 3 - 1); }

/* Its gaps hold NaN, and so does all of a C. */
static spt_dense dense(fixture *f, spt_value_type type, int64_t rows, int64_t cols, bool is_b) {
    const size_t bytes = (size_t)(rows * (cols + GAP) + 1) * value_size(type);
    void *host = memset(host_buffer(f, bytes), 0xff, bytes);
    for (int64_t at = 0; is_b && at < rows * cols; at++) {
        store(type, host, at / cols * (cols + GAP) + at % cols, b_at(at / cols, at % cols));
    }
    return (spt_dense){rows, cols, cols + GAP, copy_to(f, SPT_DEVICE, host, bytes), SPT_ROW_MAJOR};
}

static int32_t *rows_of(fixture *f, const sample *a) {
    int32_t *rows = host_buffer(f, (size_t)(a->nnz + 1) * sizeof *rows);
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            rows[e] = row;
        }
    }
    return rows;
}

static spt_coo triplets(fixture *f, const sample *a, const spt_csr *m) {
    const void *rows = copy_to(f, SPT_DEVICE, rows_of(f, a), (size_t)(a->nnz + 1) * 4);
    return (spt_coo){m->rows,    m->cols,   m->nnz,        rows,
                     m->col_idx, m->values, m->value_type, .location = SPT_DEVICE};
}

static void *room(fixture *f, int64_t count) {
    const size_t bytes = (size_t)(count + 1) * sizeof(double);
    return copy_to(f, SPT_DEVICE, host_buffer(f, bytes), bytes);
}

static spt_status copy_in_place(fixture *f, spt_csr *m) {
    const spt_csr given = *m;
    int32_t *row_ptr = room(f, m->rows);
    int32_t *col_idx = room(f, m->nnz);
    void *values = room(f, m->nnz);
    *m = (spt_csr){m->rows, m->cols, m->nnz,        row_ptr,
                   col_idx, values,  m->value_type, .location = SPT_DEVICE};
    return spt_csr_copy(f->context, &given, row_ptr, col_idx, values);
}

static void assert_product(fixture *f, const sample *a, spt_value_type type, int64_t width,
                           bool is_csr, spt_transpose op) {
    const bool transposes = op != SPT_NO_TRANSPOSE;
    spt_csr m = spell(f, a, (spelling){type, (spt_index_type)(width % 3), 0, SPT_DEVICE});
    assert_ok(copy_in_place(f, &m));
    const spt_coo coo = triplets(f, a, &m);
    const spt_dense b = dense(f, type, transposes ? a->rows : a->cols, width, true);
    const spt_dense c = dense(f, type, transposes ? a->cols : a->rows, width, false);
    const size_t bytes = (size_t)(c.rows * c.ld + 1) * value_size(type);
    void *wanted = download(f, c.values, bytes);
    assert_ok(is_csr ? spt_csr_spmm(f->context, op, &m, &b, &c)
                     : spt_coo_spmm(f->context, op, &coo, &b, &c));
    double *sums = host_buffer(f, (size_t)(c.rows * width + 1) * sizeof *sums);
    const int32_t *rows = rows_of(f, a);
    for (int64_t e = 0; e < a->nnz; e++) {
        const int64_t to = transposes ? a->col_idx[e] : rows[e];
        for (int64_t j = 0; j < width; j++) {
            sums[to * width + j] += a->values[e][0] * b_at(transposes ? rows[e] : a->col_idx[e], j);
        }
    }
    for (int64_t at = 0; at < c.rows * width; at++) {
        store(type, wanted, at / width * c.ld + at % width, sums[at]);
    }
    assert_memory_equal(download(f, c.values, bytes), wanted, bytes);
}

/* The same entries, of which the first row gets a third and the middle one a tenth. */
static sample skewed(sample a) {
    for (int32_t row = 1; row < a.rows; row++) {
        const int32_t least = row <= a.rows / 2 ? a.nnz / 3 : a.row_ptr[a.rows / 2] + a.nnz / 10;
        a.row_ptr[row] = a.row_ptr[row] > least ? a.row_ptr[row] : least;
    }
    return a;
}

static void every_form_type_and_width_is_exact(void **state) {
    fixture *f = begin(state);
    const sample samples[] = {skewed(random_sample(f, 70, 50, 12)), random_sample(f, 9, 33, 150),
                              random_sample(f, 3, 4, 0), random_sample(f, 0, 4, 0)};
    const spt_value_type types[] = {SPT_F32, SPT_F64, SPT_F16, SPT_BF16};
    const int64_t widths[] = {0, 1, 7, 24, 35, 264};
    for (int at = 0; at < 4 * 6; at++) {
        for (int type = 0; type < (f->on_gpu ? 4 : 2); type++) {
            assert_product(f, &samples[at % 4], types[type], widths[at / 4], true,
                           SPT_NO_TRANSPOSE);
        }
        for (int form = 1; form < 4; form++) {
            assert_product(f, &samples[at % 4], types[(at + form) % 2], widths[at / 4], form < 2,
                           (spt_transpose)(form % 2));
        }
    }
}

/* A GPU gives a longer row more slices of the columns. */
static void neighbouring_rows_of_every_length_are_exact(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 400, 90, 30);
    for (int32_t row = 1; row < a.rows; row++) {
        a.row_ptr[row] = row < 16 ? a.nnz - (a.nnz >> row) : a.nnz;
    }
    assert_true(a.row_ptr[1] > 2048);
    assert_product(f, &a, SPT_F32, 128, true, SPT_NO_TRANSPOSE);
    assert_product(f, &a, SPT_F64, 35, true, SPT_NO_TRANSPOSE);
    assert_product(f, &a, f->on_gpu ? SPT_F16 : SPT_F32, 40, true, SPT_NO_TRANSPOSE);
}

static void a_large_matrix_with_long_rows_is_exact(void **state) {
    fixture *f = begin(state);
    const sample a = skewed(random_sample(f, 1500, 300, 370));
    assert_true(a.nnz > 1 << 18); /* from which a GPU sums chunks first */
    assert_product(f, &a, SPT_F64, 1, true, SPT_NO_TRANSPOSE);
    assert_product(f, &a, f->on_gpu ? SPT_BF16 : SPT_F32, 24, true, SPT_NO_TRANSPOSE);
}

static void assert_is_noticed(fixture *f, spt_status status, const spt_dense *c) {
    assert_int_equal(status, f->on_gpu ? SPT_OK : SPT_ERROR_INVALID);
    const double *found = download(f, c->values, (size_t)(c->rows * c->ld) * sizeof *found);
    bool has_nan = false;
    for (int64_t row = 0; row < c->rows; row++) {
        has_nan |= isnan(found[row * c->ld]) != 0;
    }
    assert_true(has_nan || !f->on_gpu);
}

static void a_bad_index_is_refused_or_gives_nan(void **state) {
    fixture *f = begin(state);
    const int32_t bad[] = {-1, 1 << 20, INT32_MAX, INT32_MIN};
    for (int at = 0; at < 3 * 4; at++) {
        const sample a = banded_sample(f, 5, 1);
        *(at % 3 == 0 ? &a.row_ptr[2] : &a.col_idx[4]) = bad[at / 3];
        const spt_csr m = spell(f, &a, (spelling){SPT_F64, SPT_I32, 0, SPT_DEVICE});
        const spt_dense b = dense(f, SPT_F64, 5, 4, true);
        const spt_dense c = dense(f, SPT_F64, 5, 4, true);
        assert_is_noticed(f, spt_csr_spmm(f->context, (spt_transpose)(at % 3 / 2), &m, &b, &c), &c);
    }
}

static void a_wide_index_is_not_cut_to_a_good_one(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 1, 1);
    spt_csr m = spell(f, &a, (spelling){SPT_F64, SPT_I64, 0, SPT_DEVICE});
    m.col_idx = copy_to(f, SPT_DEVICE, (int64_t[]){(int64_t)1 << 32}, sizeof(int64_t));
    const spt_dense b = dense(f, SPT_F64, 1, 4, true);
    const spt_dense c = dense(f, SPT_F64, 1, 4, true);
    const spt_status status = copy_in_place(f, &m);
    assert_is_noticed(
        f, status != SPT_OK ? status : spt_csr_spmm(f->context, SPT_NO_TRANSPOSE, &m, &b, &c), &c);
}

static void what_needs_a_plan_or_is_wrong_is_named(void **state) {
    fixture *f = begin(state);
    const sample a = banded_sample(f, 5, 1);
    const spt_dense b = dense(f, SPT_F64, 5, 4, true);
    const spt_dense c = dense(f, SPT_F64, 5, 4, false);
    const spt_dense other = dense(f, SPT_F64, 4, 4, false);
    const spelling planned[] = {{.type = SPT_C64},
                                {SPT_F64, .index_type = SPT_I64},
                                {SPT_F64, .base = 1},
                                {.type = SPT_F16}};
    for (int at = 0; at < 4; at++) {
        const spt_csr m = spell(f, &a, planned[at]);
        assert_fails(spt_csr_spmm(f->context, SPT_NO_TRANSPOSE, &m, &b, &c), SPT_ERROR_DECLINED,
                     "a plan");
    }
    const spt_csr m = spell(f, &a, usual);
    assert_fails(spt_csr_spmm(f->context, SPT_TRANSPOSE, &m, &b, &b), SPT_ERROR_INVALID, "overlap");
    assert_fails(spt_csr_spmm(f->context, SPT_TRANSPOSE, &m, &b, &other), SPT_ERROR_INVALID,
                 "sizes");
    assert_fails(spt_coo_spmm(f->context, SPT_TRANSPOSE, NULL, &b, &c), SPT_ERROR_INVALID, "NULL");
    assert_fails(spt_csr_copy(f->context, &m, NULL, NULL, NULL), SPT_ERROR_INVALID,
                 "the copy's row_ptr is NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(every_form_type_and_width_is_exact),
        ON_EACH_DEVICE(neighbouring_rows_of_every_length_are_exact),
        ON_EACH_DEVICE(a_large_matrix_with_long_rows_is_exact),
        ON_EACH_DEVICE(a_bad_index_is_refused_or_gives_nan),
        ON_EACH_DEVICE(a_wide_index_is_not_cut_to_a_good_one),
        ON("cpu", what_needs_a_plan_or_is_wrong_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) > 0;
}
