/* Triangular solves and factorisations, through the public calls. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/api/fixture.h"

#if SPT_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

enum { N = 4 };

/* A = L U, where L has 1 on its diagonal and -1/2 below, and U has 2 and -1. Row 1 is unsorted, and
 * row 2 has its diagonal in two parts. */
static const int32_t row_ptr[] = {0, 2, 5, 9, 11};
static const int32_t col_idx[] = {0, 1, 2, 0, 1, 1, 2, 2, 3, 2, 3};
static const double values[] = {2, -1, -1, -1, 2.5, -1, 2, 0.5, -1, -1, 2.5};
static const double solution[N] = {1, -2, 3, 4};
static const double one = 1;

static const spt_csr matrix = {.rows = N,
                               .cols = N,
                               .nnz = 11,
                               .row_ptr = row_ptr,
                               .col_idx = col_idx,
                               .values = values,
                               .value_type = SPT_F64};

static spt_inverse_options solving(spt_inverse_kind kind, spt_inverse_method method, int steps) {
    spt_inverse_options solve = SPT_INVERSE_OPTIONS_INIT;
    solve.kind = kind;
    solve.method = method;
    solve.steps = steps;
    return solve;
}

/* Each of them is exact for a tridiagonal matrix of four rows. */
static spt_inverse_options nth_way(int n) {
    const spt_inverse_method method = (spt_inverse_method)(n % 3);
    spt_inverse_options solve =
        solving((spt_inverse_kind)(n / 3 % 3), method, method == SPT_INVERSE_EXACT ? 0 : N);
    if (n >= 9) {
        solve.kind = n % 2 == 0 ? SPT_ILU : SPT_IC;
        solve.ordering = SPT_MULTICOLOUR_ORDER;
        solve.fill_level = N;
        solve.sweeps = n % 3 == 0 ? 2 * N : 0;
    }
    return solve;
}

enum { WAYS = 15 };

/* b = scale M solution */
static void right_side(const spt_inverse_options *solve, double scale, double *b) {
    for (int row = 0; row < N; row++) {
        b[row] = 0;
        for (int e = row_ptr[row]; e < row_ptr[row + 1]; e++) {
            const bool is_read = solve->kind != SPT_TRIANGULAR || col_idx[e] <= row;
            b[row] += is_read ? scale * values[e] * solution[col_idx[e]] : 0;
        }
    }
}

static void assert_near(double found, double right) {
    if (!(fabs(found - right) <= 1e-13 * fabs(right))) {
        fail_msg("%.17g is not %.17g", found, right);
    }
}

/* x = alpha M^-1 b, for arrays on the host, which may be the same. */
static void solve_there(fixture *f, spt_plan *plan, double alpha, const double *b, double *x) {
    const size_t bytes = N * sizeof *b;
    void *from = copy_to(f, SPT_DEVICE, b, bytes);
    void *to = x == b ? from : copy_to(f, SPT_DEVICE, x, bytes);
    assert_ok(spt_plan_solve(plan, &alpha, from, to));
    memcpy(x, download(f, to, bytes), bytes);
}

static void assert_solves(fixture *f, spt_plan *plan, const spt_inverse_options *solve,
                          double scale) {
    const double alpha = -3;
    double b[N];
    double x[N] = {NAN, NAN, NAN, NAN};
    right_side(solve, scale, b);
    solve_there(f, plan, alpha, b, x);
    solve_there(f, plan, 1, b, b);
    for (int i = 0; i < N; i++) {
        assert_near(x[i], alpha * solution[i]);
        assert_near(b[i], solution[i]);
    }
}

static spt_plan *solver_for(const fixture *f, const spt_csr *a, const spt_inverse_options *solve,
                            const spt_options *options) {
    spt_plan *plan = NULL;
    assert_ok(spt_plan_create_inverse(&plan, f->context, a, solve, options));
    return plan;
}

static void every_way_solves_at_any_scale_and_outlives_a_refused_update(void **state) {
    fixture *f = begin(state);
    static const double scales[] = {0x1p-1000, 0x1p1000, 4};
    const double zeros[11] = {0};
    double scaled[11];
    for (int n = 0; n < WAYS; n++) {
        const spt_inverse_options solve = nth_way(n);
        spt_plan *plan = solver_for(f, &matrix, &solve, NULL);
        assert_solves(f, plan, &solve, 1);
        for (int at = 0; at < 3; at++) {
            for (int e = 0; e < matrix.nnz; e++) {
                scaled[e] = scales[at] * values[e];
            }
            assert_ok(spt_plan_update_values(plan, scaled, SPT_HOST));
            assert_solves(f, plan, &solve, scales[at]);
        }
        assert_fails(spt_plan_update_values(plan, zeros, SPT_HOST), SPT_ERROR_INVALID, "row 0");
        assert_solves(f, plan, &solve, 4);
        spt_plan_destroy(plan);
    }
}

static void a_diagonal_whose_reciprocal_overflows_still_divides(void **state) {
    const fixture *f = begin(state);
    static const float cases[][6] = {{0x1p-140F, 0, 0x3p-140F, 0x1p-140F, 3, 1},
                                     {0x1p126F, 0x1p126F, 0x1p127F, 0, 1, -1}}; /* d, b and x */
    const float alpha[] = {1, 0};
    for (int at = 0; at < 2; at++) {
        const spt_csr a = {1, 1, 1, (int32_t[]){0, 1}, col_idx, cases[at], .value_type = SPT_C64};
        float x[2];
        spt_plan *plan = solver_for(f, &a, NULL, NULL);
        assert_ok(spt_plan_solve(plan, alpha, cases[at] + 2, x));
        assert_memory_equal(x, cases[at] + 4, sizeof x);
        spt_plan_destroy(plan);
    }
}

static void an_approximate_ic_is_symmetric(void **state) {
    const fixture *f = begin(state);
    for (int method = SPT_INVERSE_JACOBI; method <= SPT_INVERSE_ISAI; method++) {
        const spt_inverse_options solve =
            solving(SPT_IC, (spt_inverse_method)method, method == SPT_INVERSE_JACOBI ? 2 : 1);
        /* Row 3 reaches column 0 through rows 1 and 2, which a left and a right inverse see apart.
         */
        const spt_csr a = {N,
                           N,
                           9,
                           (int32_t[]){0, 1, 3, 5, 9},
                           (int32_t[]){0, 0, 1, 1, 2, 0, 1, 2, 3},
                           (double[]){4, 2, 10, 3, 26, 1, 2, 3, 30},
                           .value_type = SPT_F64};
        double inverse[N][N] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}};
        const spt_dense block = {N, N, N, inverse, SPT_COL_MAJOR};
        spt_plan *plan = solver_for(f, &a, &solve, NULL);
        assert_ok(spt_plan_solve_dense(plan, &one, &block, &block));
        assert_true(inverse[3][0] != 0);
        for (int i = 0; i < N * N; i++) {
            assert_near(inverse[i / N][i % N], inverse[i % N][i / N]);
        }
        spt_plan_destroy(plan);
    }
}

static int64_t place_in(const spt_dense *m, int64_t i, int64_t j) {
    return m->order == SPT_ROW_MAJOR ? i * m->ld + j : j * m->ld + i;
}

static void several_right_sides_are_solved_in_any_order_and_in_place(void **state) {
    fixture *f = begin(state);
    enum { COLUMNS = 3, LD = 5, GAP = 77 };
    spt_options options = SPT_OPTIONS_INIT;
    for (int n = 0; n < WAYS * 6; n++) {
        const spt_inverse_options solve = nth_way(n / 6);
        double room[2][N * LD];
        double column[N];
        const spt_dense b = {N, COLUMNS, LD, room[0], (spt_order)(n % 2)};
        const spt_dense x =
            n % 6 < 4 ? (spt_dense){N, COLUMNS, LD, room[1], (spt_order)(n / 2 % 2)} : b;
        for (int i = 0; i < N * LD; i++) {
            room[0][i] = room[1][i] = GAP;
        }
        for (int i = 0; i < N * COLUMNS; i++) {
            const int j = i / N;
            right_side(&solve, j + 1, column);
            room[0][place_in(&b, i % N, j)] = column[i % N];
        }
        options.constant_values = n % 5 == 0;
        spt_plan *plan = solver_for(f, &matrix, &solve, &options);
        double *there = copy_to(f, SPT_DEVICE, room, sizeof room);
        const ptrdiff_t offset = x.values == b.values ? 0 : N * LD;
        assert_ok(spt_plan_solve_dense(plan, &one, &(spt_dense){N, COLUMNS, LD, there, b.order},
                                       &(spt_dense){N, COLUMNS, LD, there + offset, x.order}));
        double *found = download(f, there + offset, sizeof room[0]);
        for (int i = 0; i < N * COLUMNS; i++) {
            const int j = i / N;
            assert_near(found[place_in(&x, i % N, j)], (j + 1) * solution[i % N]);
            found[place_in(&x, i % N, j)] = GAP;
        }
        for (int i = 0; i < N * LD; i++) {
            assert_true(found[i] == GAP);
        }
        spt_plan_destroy(plan);
    }
}

/* A band in order, with fractions that f32 does not hold. */
enum { BAND_ROWS = 200, HALF_BAND = 20, BAND_ROOM = BAND_ROWS * (2 * HALF_BAND + 1) };

static spt_csr band(fixture *f) {
    int32_t *pointers = host_buffer(f, (BAND_ROWS + 1) * sizeof *pointers);
    int32_t *columns = host_buffer(f, BAND_ROOM * sizeof *columns);
    double *numbers = host_buffer(f, BAND_ROOM * sizeof *numbers);
    spt_csr a = {BAND_ROWS, BAND_ROWS, 0, pointers, columns, numbers, .value_type = SPT_F64};
    for (int32_t row = 0; row < BAND_ROWS; pointers[++row] = (int32_t)a.nnz) {
        for (int32_t col = 0; col < BAND_ROWS; col++) {
            if (abs(col - row) <= HALF_BAND) {
                columns[a.nnz] = col;
                numbers[a.nnz++] = col == row ? 64 : 1 / (3.0 + (row + col) % 7);
            }
        }
    }
    return a;
}

/* The plan inverts the lower triangle with these values, where f32 can hold them rounded. */
static void assert_solves_rounded(fixture *f, spt_plan *plan, const spt_csr *a,
                                  const double *numbers) {
    const int32_t *pointers = a->row_ptr;
    const int32_t *columns = a->col_idx;
    double x[BAND_ROWS] = {0};
    for (int row = 0; row < BAND_ROWS; row++) {
        for (int e = pointers[row]; e < pointers[row + 1] && columns[e] <= row; e++) {
            x[row] += isnormal((float)numbers[e]) ? (float)numbers[e] : numbers[e];
        }
    }
    void *there = copy_to(f, SPT_DEVICE, x, sizeof x);
    assert_ok(spt_plan_solve(plan, &one, there, there));
    memcpy(x, download(f, there, sizeof x), sizeof x);
    for (int row = 0; row < BAND_ROWS; row++) {
        assert_near(x[row], 1);
    }
}

static void a_rounded_triangle_takes_values_beyond_f32_and_back(void **state) {
    const spt_csr a = band(begin(state));
    double *other =
        memcpy(host_buffer(*state, BAND_ROOM * sizeof *other), a.values, BAND_ROOM * sizeof *other);
    for (int e = ((const int32_t *)a.row_ptr)[BAND_ROWS - 1]; e < a.nnz; e++) {
        other[e] *= 1e100;
    }
    spt_csr beyond = a;
    beyond.values = other;
    spt_options options = SPT_OPTIONS_INIT;
    options.storage = SPT_STORE_F32;
    spt_plan *plan = solver_for(*state, &a, NULL, &options);
    assert_solves_rounded(*state, plan, &a, a.values);
    for (int turn = 0; turn < 2; turn++) {
        assert_ok(spt_plan_update_values(plan, turn == 0 ? other : a.values, SPT_HOST));
        assert_solves_rounded(*state, plan, &a, turn == 0 ? other : a.values);
    }
    spt_plan_destroy(plan);
    options.constant_values = 1;
    for (int turn = 0; turn < 2; turn++) {
        plan = solver_for(*state, turn == 0 ? &beyond : &a, NULL, &options);
        assert_solves_rounded(*state, plan, &a, turn == 0 ? other : a.values);
        spt_plan_destroy(plan);
    }
}

/* A band has no fill, so its factors are exact but for the rounding. */
static void rounded_factors_keep_four_bytes_a_value_and_follow_updates(void **state) {
    const spt_csr a = band(begin(state));
    for (int n = 0; n < 4; n++) {
        const spt_inverse_options solve = solving(n < 2 ? SPT_ILU : SPT_IC, SPT_INVERSE_EXACT, 0);
        spt_options options = SPT_OPTIONS_INIT;
        options.constant_values = n % 2;
        spt_plan *wide = solver_for(*state, &a, &solve, &options);
        options.storage = SPT_STORE_F32;
        spt_plan *narrow = solver_for(*state, &a, &solve, &options);
        assert_int_equal(spt_plan_bytes(wide) - spt_plan_bytes(narrow),
                         options.constant_values ? 4 * (a.nnz - BAND_ROWS) : 0);
        assert_ok(options.constant_values ? SPT_OK
                                          : spt_plan_update_values(narrow, a.values, SPT_HOST));
        double x[BAND_ROWS] = {0};
        double error = 0;
        for (int row = 0, e = 0; row < BAND_ROWS; row++) {
            for (; e < ((const int32_t *)a.row_ptr)[row + 1]; e++) {
                x[row] += ((const double *)a.values)[e];
            }
        }
        assert_ok(spt_plan_solve(narrow, &one, x, x));
        for (int row = 0; row < BAND_ROWS; row++) {
            error += fabs(x[row] - 1) / BAND_ROWS;
        }
        assert_true(error > 1e-10 && error < 1e-7);
        spt_plan_destroy(wide);
        spt_plan_destroy(narrow);
    }
}

static void the_factors_are_read_back_sorted_in_one_matrix(void **state) {
    const fixture *f = begin(state);
    const spt_inverse_options solve = solving(SPT_ILU, SPT_INVERSE_EXACT, 0);
    int32_t pointers[N + 1];
    int32_t columns[10];
    double factors[10];
    int64_t order[N];
    int64_t nnz = 0;
    spt_plan *plan = solver_for(f, &matrix, &solve, NULL);
    assert_ok(spt_plan_size(plan, NULL, NULL, &nnz));
    assert_int_equal(nnz, 10);
    assert_ok(spt_plan_read_csr(plan, pointers, columns, factors, SPT_I32, 1, SPT_HOST));
    assert_ok(spt_plan_read_order(plan, order));
    assert_memory_equal(pointers, ((int32_t[]){1, 3, 6, 9, 11}), sizeof pointers);
    assert_memory_equal(columns, ((int32_t[]){1, 2, 1, 2, 3, 2, 3, 4, 3, 4}), sizeof columns);
    assert_memory_equal(factors, ((double[]){2, -1, -0.5, 2, -1, -0.5, 2, -1, -0.5, 2}),
                        sizeof factors);
    assert_memory_equal(order, ((int64_t[]){0, 1, 2, 3}), sizeof order);
    spt_plan_destroy(plan);
}

static void matrices_without_rows_or_entries_work_where_they_can(void **state) {
    fixture *f = begin(state);
    const int32_t zeros[N + 1] = {0};
    spt_csr a = {.row_ptr = zeros, .value_type = SPT_F64};
    spt_plan *plan = NULL;
    for (int n = 0; n < WAYS; n++) {
        spt_inverse_options solve = nth_way(n);
        double x[N] = {1, 2, 3, 4};
        a.rows = a.cols = 0;
        plan = solver_for(f, &a, &solve, NULL);
        assert_ok(spt_plan_solve(plan, &one, NULL, NULL));
        spt_plan_destroy(plan);
        a.rows = a.cols = N;
        assert_fails(spt_plan_create_inverse(&plan, f->context, &a, &solve, NULL),
                     SPT_ERROR_INVALID, "row 0 (counting from 0) has no entry");
        solve.unit_diagonal = solve.kind == SPT_TRIANGULAR;
        solve.shift = solve.kind == SPT_TRIANGULAR ? 0 : 4;
        plan = solver_for(f, &a, &solve, NULL);
        assert_ok(spt_plan_update_values(plan, NULL, SPT_HOST));
        solve_there(f, plan, solve.unit_diagonal ? 2 : 8, x, x);
        assert_memory_equal(x, ((double[]){2, 4, 6, 8}), sizeof x);
        spt_plan_destroy(plan);
    }
}

static void bad_matrices_are_refused_with_the_row_or_the_cause(void **state) {
    const fixture *f = begin(state);
    spt_plan *plan = NULL;
    spt_options transposed = SPT_OPTIONS_INIT;
    for (int n = 0; n < 2 * WAYS; n++) {
        const spt_inverse_options solve = nth_way(n / 2);
        spt_csr a = matrix;
        transposed.transpose = (spt_transpose)(n % 2);
        a.cols = N + 1;
        assert_fails(spt_plan_create_inverse(&plan, f->context, &a, &solve, &transposed),
                     SPT_ERROR_INVALID, "is 4 x 5, but must be square");
        a = matrix;
        a.col_idx = (int32_t[]){0, 1, 2, 0, 1, 1, 1, 3, 3, 2, 3};
        assert_fails(spt_plan_create_inverse(&plan, f->context, &a, &solve, &transposed),
                     SPT_ERROR_INVALID, "row 2 (counting from 0) has no entry");
        a = matrix;
        a.values = (double[]){2, -1, 0, -1, 2.5, 0, 2, -2, 0, 0, 2.5};
        assert_fails(spt_plan_create_inverse(&plan, f->context, &a, &solve, &transposed),
                     SPT_ERROR_INVALID, "row 2 (counting from 0)");
        assert_null(plan);
    }
}

static void ic_takes_either_triangle_but_not_the_wrong_one(void **state) {
    fixture *f = begin(state);
    const spt_csr upper = {N,
                           N,
                           7,
                           (int32_t[]){0, 2, 4, 6, 7},
                           (int32_t[]){0, 1, 1, 2, 2, 3, 3},
                           (double[]){2, -1, 2.5, -1, 2.5, -1, 2.5},
                           .value_type = SPT_F64};
    spt_inverse_options solve = solving(SPT_IC, SPT_INVERSE_EXACT, 0);
    spt_plan *plan = NULL;
    assert_fails(spt_plan_create_inverse(&plan, f->context, &upper, &solve, NULL),
                 SPT_ERROR_INVALID, "that IC does not read");
    solve.triangle = SPT_UPPER_TRIANGLE;
    plan = solver_for(f, &upper, &solve, NULL);
    assert_solves(f, plan, &solve, 1);
    spt_plan_destroy(plan);
}

static void assert_refused(const fixture *f, const spt_inverse_options *solve, const char *words) {
    spt_plan *plan = NULL;
    assert_fails(spt_plan_create_inverse(&plan, f->context, &matrix, solve, NULL),
                 SPT_ERROR_INVALID, words);
}

static void bad_options_and_calls_are_refused(void **state) {
    fixture *f = begin(state);
    const spt_inverse_options defaults = SPT_INVERSE_OPTIONS_INIT;
    spt_inverse_options s[] = {defaults, defaults, defaults, defaults, defaults, defaults};
    s[0].size = 0;
    s[1].triangle = SPT_BOTH_TRIANGLES;
    s[2].steps = 2;
    s[3].shift = 1;
    s[4].sweeps = -1;
    s[5].kind = SPT_ILU;
    s[5].unit_diagonal = 1;
    const char *const words[] = {"SPT_INVERSE_OPTIONS_INIT", "triangle is 0", "exact solve",
                                 "only for a factorisation", "negative",      "unit_diagonal"};
    for (int at = 0; at < 6; at++) {
        assert_refused(f, &s[at], words[at]);
    }
    double x[2 * N] = {0};
    spt_plan *solver = solver_for(f, &matrix, NULL, NULL);
    spt_plan *multiplier = plan_for(f, &matrix, NULL);
    assert_fails(spt_spmv(solver, &one, x, &one, x + N), SPT_ERROR_INVALID, "call spt_plan_solve");
    assert_fails(spt_plan_solve(multiplier, &one, x, x), SPT_ERROR_INVALID, "for products");
    assert_fails(spt_plan_solve(solver, &one, x, x + 1), SPT_ERROR_INVALID, "b (4 values) and x");
    assert_fails(spt_plan_read_order(solver, (int64_t[N]){0}), SPT_ERROR_DECLINED, "no factors");
    spt_plan_destroy(solver);
    spt_plan_destroy(multiplier);
    for (int n = 0; n < 3; n++) {
        const spt_inverse_options triangle = nth_way(n);
        solver = solver_for(f, &matrix, &triangle, NULL);
        assert_fails(spt_plan_read_csr(solver, (int32_t[N + 1]){0}, (int32_t[11]){0},
                                       (double[11]){0}, SPT_I32, 0, SPT_HOST),
                     SPT_ERROR_DECLINED, "cannot be read back");
        spt_plan_destroy(solver);
    }
}

static void a_measured_solve_is_saved_for_its_triangle_alone(void **state) {
    fixture *f = begin(state);
    spt_inverse_options solve = SPT_INVERSE_OPTIONS_INIT;
    spt_options options = SPT_OPTIONS_INIT;
    options.effort = SPT_EFFORT_MEASURE;
    spt_plan *plan = solver_for(f, &matrix, &solve, &options);
    assert_string_equal(spt_plan_source(plan), "measured");
    assert_solves(f, plan, &solve, 1);
    assert_ok(spt_plan_save_profile(plan, f->path));
    spt_plan_destroy(plan);
    assert_ok(spt_context_load_profile(f->context, f->path));
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        solve.triangle = is_upper ? SPT_UPPER_TRIANGLE : SPT_LOWER_TRIANGLE;
        plan = solver_for(f, &matrix, &solve, NULL);
        assert_string_equal(spt_plan_source(plan), is_upper ? "rule" : "profile");
        spt_plan_destroy(plan);
    }
}

typedef struct budget {
    int allocations; /* that may still succeed */
    int held;
    bool on_gpu;
} budget;

static void *allocate(void *user, size_t bytes, void *stream) {
    budget *b = user;
    (void)stream;
    if (b->allocations == 0) {
        return NULL;
    }
    b->allocations--;
    b->held++;
#if SPT_HAVE_CUDA
    void *memory = NULL;
    if (b->on_gpu) {
        return cudaMallocAsync(&memory, bytes, stream) == cudaSuccess ? memory : NULL;
    }
#endif
    return aligned_alloc(256, bytes);
}

static void release(void *user, void *memory, void *stream) {
    (void)stream;
    ((budget *)user)->held--;
#if SPT_HAVE_CUDA
    if (((budget *)user)->on_gpu) {
        assert_cuda(cudaFreeAsync(memory, stream));
        return;
    }
#endif
    free(memory);
}

static void no_failed_allocation_leaks_and_a_solve_makes_none(void **state) {
    fixture *f = begin(state);
    budget *b = host_buffer(*state, sizeof *b);
    assert_ok(spt_context_set_allocator(f->context, allocate, release, b));
    b->on_gpu = f->on_gpu;
    const void *again = copy_to(f, SPT_DEVICE, values, sizeof values);
    for (int n = 0; n < WAYS; n += f->on_gpu ? 5 : 1) {
        const spt_inverse_options solve = nth_way(n);
        spt_plan *plan = NULL;
        for (int allowed = 0; plan == NULL; allowed++) {
            b->allocations = allowed;
            const spt_status status =
                spt_plan_create_inverse(&plan, f->context, &matrix, &solve, NULL);
            assert_true(status == SPT_OK || (status == SPT_ERROR_MEMORY && b->held == 0));
        }
        b->allocations = 0;
        assert_ok(spt_plan_update_values(plan, again, SPT_DEVICE));
        assert_solves(f, plan, &solve, 1);
        spt_plan_destroy(plan);
        assert_int_equal(b->held, 0);
    }
}

static void too_much_fill_is_refused(void **state) {
    fixture *f = begin(state);
    enum { ROWS = 3000 }; /* an arrow whose first row and column are full */
    int32_t *pointers = host_buffer(f, (ROWS + 1) * sizeof *pointers);
    int32_t *columns = host_buffer(f, (size_t)3 * ROWS * sizeof *columns);
    spt_csr a = {ROWS,
                 ROWS,
                 0,
                 pointers,
                 columns,
                 host_buffer(f, (size_t)3 * ROWS * sizeof(double)),
                 .value_type = SPT_F64};
    for (int32_t row = 0; row < ROWS; pointers[++row] = (int32_t)a.nnz) {
        for (int32_t col = 0; col < (row == 0 ? ROWS : 2); col++) {
            columns[a.nnz++] = row == 0 ? col : col * row;
        }
    }
    spt_inverse_options solve = solving(SPT_ILU, SPT_INVERSE_EXACT, 0);
    spt_plan *plan = NULL;
    solve.fill_level = 1;
    assert_fails(spt_plan_create_inverse(&plan, f->context, &a, &solve, NULL), SPT_ERROR_DECLINED,
                 "the fill passes the limit");
}

int test_triangular(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(every_way_solves_at_any_scale_and_outlives_a_refused_update),
        ON("cpu", a_diagonal_whose_reciprocal_overflows_still_divides),
        ON("cpu", an_approximate_ic_is_symmetric),
        ON_EACH_DEVICE(several_right_sides_are_solved_in_any_order_and_in_place),
        ON_EACH_DEVICE(a_rounded_triangle_takes_values_beyond_f32_and_back),
        ON("cpu", rounded_factors_keep_four_bytes_a_value_and_follow_updates),
        ON_EACH_DEVICE(the_factors_are_read_back_sorted_in_one_matrix),
        ON_EACH_DEVICE(matrices_without_rows_or_entries_work_where_they_can),
        ON_EACH_DEVICE(bad_matrices_are_refused_with_the_row_or_the_cause),
        ON_EACH_DEVICE(ic_takes_either_triangle_but_not_the_wrong_one),
        ON("cpu", bad_options_and_calls_are_refused),
        ON_EACH_DEVICE(a_measured_solve_is_saved_for_its_triangle_alone),
        ON_EACH_DEVICE(no_failed_allocation_leaks_and_a_solve_makes_none),
        ON_EACH_DEVICE(too_much_fill_is_refused),
    };
    return cmocka_run_group_tests_name("solves", tests, NULL, NULL);
}
