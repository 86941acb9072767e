/* The references of SpMM and of transposed products, against dense loops over the operands. */
#include <complex.h>
#include <stdio.h>

#include "harness/trial.h"
#include "tests/harness/harness.h"

enum { ROWS = 7, COLS = 5, WIDEST = 4096, MAX_ELEMENTS = ROWS * WIDEST };

static struct {
    spt_device *device;
    spt_trial trial;
    spt_matrix a;
    spt_dense_shape dense;
    int32_t outputs; /* rows of C */
    spt_scalar b[MAX_ELEMENTS];
    spt_scalar c[MAX_ELEMENTS];
} t;

static double complex get(const void *values, int64_t i) {
    const spt_number number = spt_value_get(t.trial.task.type, values, i);
    return number.re + number.im * I;
}

static double complex entry(int row, int col) {
    const spt_number number = spt_value_get(t.a.type, t.a.values, (int64_t)row * COLS + col);
    return number.re + number.im * I;
}

static int64_t place_of(int row, int column) {
    return row * t.dense.y.row + column * t.dense.y.col;
}

static void put(int row, int column, double complex value) {
    spt_value_set(t.trial.task.type, t.c, place_of(row, column),
                  (spt_number){creal(value), cimag(value)});
}

/* A dense matrix of different whole numbers. */
static void begin(void **state, spt_value_type type) {
    t.device = open_or_skip(*state);
    assert_ok(spt_matrix_alloc(&t.a, ROWS, COLS, (int64_t)ROWS * COLS, type));
    for (int e = 0; e < t.a.nnz; e++) {
        t.a.row_ptr[e / COLS + 1] = e + 1;
        t.a.col_idx[e] = e % COLS;
        const double unit = type == SPT_F16 ? 1.0 / 8 : 1; /* which the trial leaves unscaled */
        spt_value_set(type, t.a.values, e, (spt_number){unit * (e * e % 37 + 1), e % 3 + 1});
    }
    t.a.row_ptr[0] = 0;
}

static void end(void) {
    spt_trial_close(&t.trial);
    spt_matrix_free(&t.a);
    spt_device_close(t.device);
}

/* Poses the problem, and works out op(A) B, where `as` may differ from the problem's own op. */
static void multiply(spt_arguments arguments, spt_transpose as) {
    const spt_operation *op = spt_dense_cols_of(&arguments) > 0 ? SPT_SPMM : SPT_SPMV;
    assert_ok(spt_trial_open(&t.trial, t.device, &(spt_task){op, arguments, t.a.type}, &t.a));
    t.outputs = as == SPT_NO_TRANSPOSE ? ROWS : COLS;
    const int inputs = ROWS + COLS - t.outputs;
    const int64_t columns = spt_max(spt_dense_cols_of(&arguments), 1);
    t.dense =
        (spt_dense_shape){columns, spt_packed_strides(spt_order_of(&arguments), inputs, columns),
                          spt_packed_strides(spt_order_of(&arguments), t.outputs, columns), false};
    assert_ok(spt_device_read(t.device, t.b, t.trial.input,
                              inputs * t.dense.columns * spt_value_bytes(t.a.type)));
    for (int at = 0; at < t.outputs * t.dense.columns; at++) {
        const int row = at % t.outputs;
        const int column = at / t.outputs;
        double complex sum = 0;
        for (int k = 0; k < inputs; k++) {
            const double complex a = as == SPT_NO_TRANSPOSE ? entry(row, k) : entry(k, row);
            sum += (as == SPT_CONJUGATE_TRANSPOSE ? conj(a) : a) *
                   get(t.b, k * t.dense.x.row + column * t.dense.x.col);
        }
        put(row, column, sum);
    }
}

static spt_verdict verdict(void) {
    spt_verdict found;
    assert_ok(spt_device_copy(t.device, t.trial.output, t.c,
                              t.outputs * t.dense.columns * spt_value_bytes(t.a.type)));
    assert_ok(spt_trial_check(&t.trial, &found));
    return found;
}

static void a_dense_product_is_right_in_every_arrangement(void **state) {
    static const int64_t widths[] = {0, 1, 3, 33};
    for (int type = SPT_F32; type <= SPT_BF16; type++) {
        begin(state, (spt_value_type)type);
        for (int at = 0; at < 3 * 2 * SPT_COUNT(widths); at++) {
            const int64_t width = widths[at / 2 % SPT_COUNT(widths)];
            const spt_arguments arguments =
                spt_product_arguments(width, (spt_order)(width > 0 && at % 2 == 1),
                                      (spt_transpose)(at / 2 / SPT_COUNT(widths)));
            multiply(arguments, spt_transpose_of(&arguments));
            assert_true(verdict().right);
        }
        end();
    }
}

static void a_transpose_does_not_pass_for_its_conjugate(void **state) {
    begin(state, SPT_C64);
    multiply(spt_product_arguments(0, SPT_ROW_MAJOR, SPT_CONJUGATE_TRANSPOSE), SPT_TRANSPOSE);
    assert_false(verdict().right);
    multiply(spt_product_arguments(2, SPT_ROW_MAJOR, SPT_TRANSPOSE), SPT_CONJUGATE_TRANSPOSE);
    assert_false(verdict().right);
    end();
}

static void any_one_wrong_element_is_found_and_named(void **state) {
    enum { WIDTH = 19 };
    begin(state, SPT_F32);
    for (int at = 0; at < 2 * ROWS * WIDTH; at++) {
        const int row = at / WIDTH % ROWS;
        const int column = at % WIDTH;
        char place[32];
        multiply(spt_product_arguments(WIDTH, (spt_order)(at / WIDTH / ROWS), SPT_NO_TRANSPOSE),
                 SPT_NO_TRANSPOSE);
        put(row, column, get(t.c, place_of(row, column)) + 0.01);
        (void)snprintf(place, sizeof place, "C[%d, %d] is ", row, column);
        const spt_verdict found = verdict();
        assert_contains(found.fault, place);
        assert_contains(found.fault, "(1 of 133 wrong)");
    }
    end();
}

static void a_column_or_a_row_in_the_place_of_others_is_wrong_in_each(void **state) {
    begin(state, SPT_F32);
    multiply(spt_product_arguments(WIDEST, SPT_ROW_MAJOR, SPT_NO_TRANSPOSE), SPT_NO_TRANSPOSE);
    for (int at = 0; at < MAX_ELEMENTS; at++) {
        put(at % ROWS, at / ROWS, get(t.c, place_of(at % ROWS, 1234)));
    }
    assert_contains(verdict().fault, "(28665 of 28672 wrong)");
    multiply(spt_product_arguments(WIDEST, SPT_ROW_MAJOR, SPT_NO_TRANSPOSE), SPT_NO_TRANSPOSE);
    for (int at = 0; at < MAX_ELEMENTS; at++) {
        put(at % ROWS, at / ROWS, get(t.c, place_of(3, at / ROWS)));
    }
    assert_contains(verdict().fault, "(24576 of 28672 wrong)");
    end();
}

static void dense_matrices_larger_than_the_device_are_declined(void **state) {
    begin(state, SPT_C128);
    t.device->memory_bytes = 1 << 30;
    const spt_task task = {SPT_SPMM, {{[SPT_DENSE_COLS_ARGUMENT] = 10000000}}, SPT_C128};
    assert_int_equal(spt_trial_open(&t.trial, t.device, &task, &t.a), SPT_ERROR_DECLINED);
    assert_contains(spt_last_error(), "B and C would take 1.9 GB");
    end();
}

int test_products(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(a_dense_product_is_right_in_every_arrangement),
        ON_EACH_DEVICE(a_transpose_does_not_pass_for_its_conjugate),
        ON_EACH_DEVICE(any_one_wrong_element_is_found_and_named),
        ON_EACH_DEVICE(a_column_or_a_row_in_the_place_of_others_is_wrong_in_each),
        ON_EACH_DEVICE(dense_matrices_larger_than_the_device_are_declined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
