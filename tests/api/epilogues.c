/* Products with an epilogue. All numbers are small integers, so every order of sums is exact. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "tests/api/fixture.h"

typedef double complex number;

static number pair_of(double re, double im) { return re + im * I; }

enum { X, B, DIAGONAL, U, V, W, VECTORS };
enum { ALPHA, BETA, GAMMA, DELTA, DOT, SCALARS };

/* Each term is there if its bit is set. */
enum { B_IS_Y = 1 << VECTORS, W_IS_Y = 2 << VECTORS, ALL = (1 << VECTORS) - 1 };

static const unsigned forms[] = {0,
                                 1 << B,
                                 1 << W,
                                 1 << DIAGONAL,
                                 1 << U,
                                 1 << B | 1 << DIAGONAL | 1 << U,
                                 1 << B | 1 << W | W_IS_Y,
                                 ALL,
                                 ALL | B_IS_Y};

static void *in_type(fixture *f, spt_value_type type, const number *numbers, int count,
                     spt_location location) {
    const int parts = is_complex(type) ? 2 : 1;
    void *array = host_buffer(f, (size_t)count * value_size(type));
    for (int at = 0; at < count * parts; at++) {
        const double part =
            at % parts == 0 ? creal(numbers[at / parts]) : cimag(numbers[at / parts]);
        if (is_single(type)) {
            ((float *)array)[at] = (float)part;
        } else {
            ((double *)array)[at] = part;
        }
    }
    return copy_to(f, location, array, (size_t)count * value_size(type));
}

static number element(spt_value_type type, const void *array, int at) {
    const int re = is_complex(type) ? 2 * at : at;
    const int im = is_complex(type) ? re + 1 : re;
    const number both = is_single(type)
                            ? pair_of(((const float *)array)[re], ((const float *)array)[im])
                            : pair_of(((const double *)array)[re], ((const double *)array)[im]);
    return is_complex(type) ? both : creal(both);
}

typedef struct problem {
    const sample *a;
    spt_value_type type;
    spt_location scalars_at;
    number scalars[SCALARS];
    number *vectors[VECTORS];
} problem;

static problem pose(fixture *f, const sample *a, spt_value_type type, spt_location scalars_at) {
    const number i = is_complex(type) ? I : 0;
    problem p = {a, type, scalars_at, {-1 + i, 2, 1 - i, -2, NAN}, {NULL}};
    for (int at = 0; at < VECTORS; at++) {
        p.vectors[at] = host_buffer(f, (size_t)a->rows * sizeof(number));
        for (int row = 0; row < a->rows; row++) {
            p.vectors[at][row] = (row * (at + 2) + at) % 7 % 3 - 1 + i * ((row + at) % 2);
        }
    }
    return p;
}

static number right_row(const problem *p, unsigned form, int row) {
    number y = p->scalars[BETA] * p->vectors[B][row]; /* without a b, y starts as that */
    for (int e = p->a->row_ptr[row]; e < p->a->row_ptr[row + 1]; e++) {
        const number value =
            pair_of(p->a->values[e][0], is_complex(p->type) ? p->a->values[e][1] : 0);
        y += p->scalars[ALPHA] * value * p->vectors[X][p->a->col_idx[e]];
    }
    y *= form & 1 << DIAGONAL ? p->vectors[DIAGONAL][row] : 1;
    y += form & 1 << U ? p->scalars[GAMMA] * p->vectors[U][row] : 0;
    return y + (form & 1 << V ? p->scalars[DELTA] * p->vectors[V][row] : 0);
}

static void assert_form(fixture *f, spt_plan *plan, const problem *p, void *const *on_device,
                        unsigned form) {
    const int rows = p->a->rows;
    const size_t size = value_size(p->type);
    char *scalars = in_type(f, p->type, p->scalars, SCALARS, p->scalars_at);
    const bool has_own_b = (form & 1 << B) != 0 && (form & B_IS_Y) == 0;
    void *y = in_type(f, p->type, p->vectors[has_own_b ? W : B], rows, SPT_DEVICE);
    spt_epilogue e = SPT_EPILOGUE_INIT;
    e.b = has_own_b ? on_device[B] : form & B_IS_Y ? y : NULL;
    e.diagonal = form & 1 << DIAGONAL ? on_device[DIAGONAL] : NULL;
    e.u = form & 1 << U ? on_device[U] : NULL;
    e.v = form & 1 << V ? on_device[V] : NULL;
    e.w = form & W_IS_Y ? y : form & 1 << W ? on_device[W] : NULL;
    e.gamma = e.u != NULL ? scalars + GAMMA * size : NULL;
    e.delta = e.v != NULL ? scalars + DELTA * size : NULL;
    e.dot = e.w != NULL ? scalars + DOT * size : NULL;
    assert_ok(spt_spmv_fused(plan, scalars, on_device[X], scalars + BETA * size, y, &e));
    const void *found = download(f, y, (size_t)rows * size);
    number dot = 0;
    for (int row = 0; row < rows; row++) {
        const number right = right_row(p, form, row);
        if (element(p->type, found, row) != right) {
            fail_msg("%s, form %u: row %d is wrong", spt_plan_variant(plan), form, row);
        }
        dot += conj(form & W_IS_Y ? right : p->vectors[W][row]) * right;
    }
    if (e.dot != NULL) {
        const void *result = p->scalars_at == SPT_DEVICE ? download(f, e.dot, size) : e.dot;
        assert_true(cabs(element(p->type, result, 0) - dot) <=
                    (is_single(p->type) ? 1e-5 : 0) * cabs(dot));
    }
}

static void assert_forms(fixture *f, const problem *p, const char *variant) {
    const spt_csr csr = spell(f, p->a, (spelling){p->type, SPT_I32, 0, SPT_HOST});
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = variant;
    options.scalar_location = p->scalars_at;
    spt_plan *plan = plan_for(f, &csr, &options);
    void *on_device[VECTORS];
    for (int at = 0; at < VECTORS; at++) {
        on_device[at] = in_type(f, p->type, p->vectors[at], p->a->rows, SPT_DEVICE);
    }
    for (size_t at = 0; at < sizeof forms / sizeof *forms; at++) {
        assert_form(f, plan, p, on_device, forms[at]);
    }
    spt_plan_destroy(plan);
}

static void every_form_is_right_in_every_type(void **state) {
    fixture *f = begin(state);
    const sample a = random_sample(f, 1500, 1500, 6);
    for (spt_value_type type = SPT_F32; type <= SPT_C128; type++) {
        for (spt_location at = SPT_HOST; at <= SPT_DEVICE; at++) {
            problem p = pose(f, &a, type, at);
            assert_forms(f, &p, NULL);
            p.scalars[ALPHA] = 0;
            assert_forms(f, &p, NULL);
        }
    }
}

static void kernels_that_fuse_and_those_that_do_not_agree_on_any_threads(void **state) {
    fixture *f = begin(state);
    static const char *const variants[] = {
        "slices", "slices:window=4096", "bcsr", "pdia", "dia", "csr", "coo"};
    const sample banded = banded_sample(f, 1237, 3);
    for (int threads = 1; threads <= 3; threads += 2) {
        assert_ok(spt_context_set_threads(f->context, threads));
        for (size_t at = 0; at < sizeof variants / sizeof *variants; at++) {
            const problem p = pose(f, &banded, at % 2 == 0 ? SPT_F64 : SPT_C64, SPT_HOST);
            assert_forms(f, &p, variants[at]);
        }
    }
}

static void every_way_in_which_a_gpu_writes_y_takes_the_epilogue(void **state) {
    fixture *f = begin(state);
    static const char *const variants[] = {"slices",
                                           "slices:coded=1",
                                           "flat_slices",
                                           "bcsr",
                                           "pdia",
                                           "pdia:pairs=1",
                                           "dia",
                                           "dia:rows=1",
                                           "dia:symmetric=1",
                                           "hdia",
                                           "csr",
                                           "csr:lanes=1",
                                           "sellp",
                                           "sellp:blocksize=64,alignment=4",
                                           "ell",
                                           "hyb_sell",
                                           "panels",
                                           "coo_atomic"};
    const sample banded = banded_sample(f, 237, 3);
    for (int row = 0; row < banded.rows; row++) {
        for (int e = banded.row_ptr[row]; e < banded.row_ptr[row + 1]; e++) {
            banded.values[e][0] = 1 + abs(banded.col_idx[e] - row) % 3;
            banded.values[e][1] = 0;
        }
    }
    for (size_t at = 0; at < 2 * sizeof variants / sizeof *variants; at++) {
        const problem p = pose(f, &banded, at / 2 % 3 == 0 ? SPT_C64 : SPT_F64,
                               at % 2 == 0 ? SPT_HOST : SPT_DEVICE);
        assert_forms(f, &p, variants[at / 2]);
    }
}

static void a_row_that_threads_share_gets_its_epilogue_once_it_is_whole(void **state) {
    fixture *f = begin(state);
    enum { ROWS = 7000, LONG = 30000 };
    sample a = {ROWS,
                ROWS,
                LONG,
                host_buffer(f, (ROWS + 1) * sizeof(int32_t)),
                host_buffer(f, LONG * sizeof(int32_t)),
                host_buffer(f, LONG * sizeof *a.values)};
    for (int row = 600; row <= ROWS; row++) {
        a.row_ptr[row] = LONG;
    }
    for (int e = 0; e < LONG; e++) {
        a.col_idx[e] = e % ROWS;
        a.values[e][0] = 1 + e % 2;
    }
    assert_ok(spt_context_set_threads(f->context, 3));
    const problem p = pose(f, &a, SPT_F64, SPT_HOST);
    assert_forms(f, &p, "slices");
    assert_forms(f, &p, f->on_gpu ? "flat_slices" : "csr");
}

static void a_vector_whose_scalar_is_zero_is_not_read(void **state) {
    fixture *f = begin(state);
    static const double one = 1;
    static const double zero = 0;
    static const double nans[] = {NAN, NAN};
    const spt_csr csr = {2,
                         2,
                         2,
                         (const int32_t[]){0, 1, 2},
                         (const int32_t[]){1, 0},
                         (const double[]){2, 3},
                         SPT_F64,
                         SPT_I32,
                         0,
                         SPT_HOST};
    spt_plan *plan = plan_for(f, &csr, NULL);
    void *x = copy_to(f, SPT_DEVICE, (const double[]){5, 7}, sizeof nans);
    void *y = copy_to(f, SPT_DEVICE, nans, sizeof nans);
    spt_epilogue e = SPT_EPILOGUE_INIT;
    e.b = e.u = e.v = copy_to(f, SPT_DEVICE, nans, sizeof nans);
    e.gamma = e.delta = &zero;
    assert_ok(spt_spmv_fused(plan, &one, x, &zero, y, &e));
    assert_memory_equal(download(f, y, sizeof nans), ((const double[]){14, 15}), sizeof nans);

    e.v = y;
    assert_fails(spt_spmv_fused(plan, &one, x, &zero, y, &e), SPT_ERROR_INVALID, "v and y overlap");
    e.v = NULL;
    assert_fails(spt_spmv_fused(plan, &one, x, &zero, y, &e), SPT_ERROR_INVALID, "set together");
    e.size = 0;
    assert_fails(spt_spmv_fused(plan, &one, x, &zero, y, &e), SPT_ERROR_INVALID,
                 "SPT_EPILOGUE_INIT");
    spt_plan_destroy(plan);
}

int test_epilogues(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(every_form_is_right_in_every_type),
        ON("cpu", kernels_that_fuse_and_those_that_do_not_agree_on_any_threads),
        ON("cuda", every_way_in_which_a_gpu_writes_y_takes_the_epilogue),
        ON_EACH_DEVICE(a_row_that_threads_share_gets_its_epilogue_once_it_is_whole),
        ON_EACH_DEVICE(a_vector_whose_scalar_is_zero_is_not_read),
    };
    return cmocka_run_group_tests_name("epilogues", tests, NULL, NULL);
}
