/* LOBPCG through the public calls, on matrices whose eigenvalues have closed forms. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/api/fixture.h"

enum { N = 75, MAX_ROWS = 1500, MAX_K = 24 };

static const double PI = 3.14159265358979323846;
static const spt_value_type types[] = {SPT_F32, SPT_F64, SPT_C64, SPT_C128};

/* Hermitian and tridiagonal, but that the last row's `above` wraps round to the first column. */
typedef struct model {
    spt_value_type type;
    int rows;
    double diagonal[MAX_ROWS];
    double complex above[MAX_ROWS];
    double eigenvalues[MAX_ROWS];
} model;

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A cycle's Laplacian plus `shift`. Its eigenvalues come in pairs, which a complex type's magnetic
 * flux turns into clusters. */
static model *ring(fixture *f, spt_value_type type, int rows, double shift) {
    model *m = host_buffer(f, sizeof *m);
    const double flux = is_complex(type) ? 1e-4 : 0;
    m->type = type;
    m->rows = rows;
    for (int row = 0; row < rows; row++) {
        m->diagonal[row] = 2 + shift;
        m->above[row] = -cexp(I * flux);
        m->eigenvalues[row] = 2 + shift - 2 * cos(2 * PI * row / rows + flux);
    }
    qsort(m->eigenvalues, (size_t)rows, sizeof(double), ascending);
    return m;
}

/* A spin along a tilted axis, whose eigenvalues are lowest, lowest + 1, and so on. */
static model *spin(fixture *f, spt_value_type type, int rows, double lowest) {
    model *m = host_buffer(f, sizeof *m);
    const double middle = (rows - 1) / 2.0;
    m->type = type;
    m->rows = rows;
    for (int row = 0; row < rows; row++) {
        m->diagonal[row] = lowest + middle + 0.8 * (row - middle);
        m->above[row] = 0.3 * sqrt((row + 1.0) * (rows - 1 - row)) *
                        (is_complex(type) ? cexp(I * (double)row) : 1);
        m->eigenvalues[row] = lowest + row;
    }
    return m;
}

static double complex get(spt_value_type type, const void *values, int64_t at) {
    const int64_t re = is_complex(type) ? 2 * at : at;
    const int64_t im = is_complex(type) ? re + 1 : re;
    const double complex unit = is_complex(type) ? I : 0;
    return is_single(type) ? ((const float *)values)[re] + unit * ((const float *)values)[im]
                           : ((const double *)values)[re] + unit * ((const double *)values)[im];
}

static double complex apply_row(const model *m, int row, const void *x, int64_t first,
                                int64_t stride) {
    const int before = (row + m->rows - 1) % m->rows;
    return conj(m->above[before]) * get(m->type, x, first + before * stride) +
           m->diagonal[row] * get(m->type, x, first + row * stride) +
           m->above[row] * get(m->type, x, first + (row + 1) % m->rows * stride);
}

/* Of 2^exponent times the model. */
static spt_csr csr_of(fixture *f, const model *m, int exponent) {
    const size_t nnz = 3 * (size_t)m->rows;
    const sample a = {m->rows,
                      m->rows,
                      (int32_t)nnz,
                      host_buffer(f, (nnz + 1) * sizeof(int32_t)),
                      host_buffer(f, nnz * sizeof(int32_t)),
                      host_buffer(f, nnz * sizeof *a.values)};
    for (int row = 0, e = 0; row < m->rows; a.row_ptr[++row] = e) {
        const int before = (row + m->rows - 1) % m->rows;
        const double complex values[] = {conj(m->above[before]), m->diagonal[row], m->above[row]};
        for (int at = 0; at < 3; at++, e++) {
            a.col_idx[e] = (before + at) % m->rows;
            a.values[e][0] = ldexp(creal(values[at]), exponent);
            a.values[e][1] = ldexp(cimag(values[at]), exponent);
        }
    }
    return spell(f, &a, (spelling){m->type, SPT_I32, 0, SPT_HOST});
}

static spt_solver_options lowest(int k, const char *preconditioner) {
    spt_solver_options settings = SPT_SOLVER_OPTIONS_INIT;
    settings.method = SPT_LOBPCG;
    settings.eigenvalues = k;
    settings.preconditioner = preconditioner;
    return settings;
}

static spt_solver *solver_for(fixture *f, const model *m, spt_solver_options settings) {
    const spt_csr csr = csr_of(f, m, 0);
    spt_solver *solver = NULL;
    assert_ok(spt_solver_create(&solver, f->context, &csr, &settings, NULL));
    return solver;
}

/* Zeros, with gaps. The order depends on the columns, so that both are tried. */
static spt_dense vectors_for(fixture *f, const model *m, int k) {
    void *values = host_buffer(f, (size_t)(m->rows + 1) * (size_t)(k + 1) * value_size(m->type));
    return k % 2 == 0 ? (spt_dense){m->rows, k, k + 1, values, SPT_ROW_MAJOR}
                      : (spt_dense){m->rows, k, m->rows + 1, values, SPT_COL_MAJOR};
}

/* Checks that the vectors are orthonormal, and gives the largest |A x - lambda x|. */
static double worst_residual(const model *m, const double *values, const spt_dense *x) {
    const int64_t down = x->order == SPT_ROW_MAJOR ? x->ld : 1;
    const int64_t across = x->order == SPT_ROW_MAJOR ? 1 : x->ld;
    double worst = 0;
    for (int j = 0; j < x->cols; j++) {
        double complex dots[MAX_K] = {0};
        double residual = 0;
        for (int row = 0; row < m->rows; row++) {
            const double complex element = get(m->type, x->values, row * down + j * across);
            residual = hypot(residual, cabs(apply_row(m, row, x->values, j * across, down) -
                                            values[j] * element));
            for (int i = 0; i <= j; i++) {
                dots[i] += conj(get(m->type, x->values, row * down + i * across)) * element;
            }
        }
        for (int i = 0; i <= j; i++) {
            assert_true(cabs(dots[i] - (i == j)) < (is_single(m->type) ? 1e-5 : 1e-13));
        }
        worst = fmax(worst, residual);
    }
    return worst;
}

/* At the default tolerance, as the header defines it. */
static const spt_solver_report *assert_finds(fixture *f, spt_solver *solver, const model *m, int k,
                                             const spt_dense *x0) {
    spt_dense x = vectors_for(f, m, k);
    const double norm = fmax(-m->eigenvalues[0], m->eigenvalues[m->rows - 1]);
    const double largest = fmax(-m->eigenvalues[0], m->eigenvalues[k - 1]);
    const double rounding = (is_single(m->type) ? 0x1p-24 : 0x1p-53) * norm;
    const double tolerance = fmax((is_single(m->type) ? 1e-5 : 1e-8) * largest, 32 * rounding);
    double values[MAX_K];
    const size_t bytes = (size_t)(m->rows + 1) * (size_t)(k + 1) * value_size(m->type);
    x.values = copy_to(f, SPT_DEVICE, x.values, bytes);
    assert_ok(spt_solver_eigenpairs(solver, x0, values, &x));
    x.values = download(f, x.values, bytes);
    const spt_solver_report *report = spt_solver_last_report(solver);
    assert_int_equal(report->outcome, SPT_SOLVE_CONVERGED);
    assert_true(report->true_residual <= report->tolerance);
    assert_true(report->tolerance <= 1.01 * tolerance);
    assert_true(report->residuals[report->iterations] == report->true_residual);
    assert_true(fabs(worst_residual(m, values, &x) - report->true_residual) <= 4 * rounding);
    for (int j = 0; j < k; j++) {
        assert_true(fabs(values[j] - m->eigenvalues[j]) <= tolerance);
        assert_true(j == 0 || values[j - 1] <= values[j]);
    }
    return report;
}

static int64_t iterations_for(fixture *f, const model *m, int k, const char *preconditioner) {
    const spt_csr csr = csr_of(f, m, 0);
    const spt_solver_options settings = lowest(k, preconditioner);
    spt_options options = SPT_OPTIONS_INIT;
    spt_solver *solver = NULL;
    options.constant_values = 1; /* so the plan has no room for products that were not hinted */
    assert_ok(spt_solver_create(&solver, f->context, &csr, &settings, &options));
    const int64_t iterations = assert_finds(f, solver, m, k, NULL)->iterations;
    spt_solver_destroy(solver);
    return iterations;
}

static void definite_singular_and_indefinite_matrices_converge_in_every_type(void **state) {
    fixture *f = begin(state);
    static const double shifts[] = {0.5, 0, -0.01, -2, -40};
    static const int counts[] = {1, 2, 4, 9};
    for (int way = 0; way < 4 * 5 * 4; way++) {
        const spt_value_type type = types[way % 4];
        const double shift = shifts[way / 4 % 5];
        assert_true(iterations_for(f, ring(f, type, N, shift), counts[way / 20], NULL) < 200);
        assert_true(iterations_for(f, spin(f, type, N, shift), counts[way / 20], NULL) < 200);
    }
}

static void a_matrix_may_have_as_few_rows_as_eigenvalues(void **state) {
    fixture *f = begin(state);
    for (int rows = 1; rows <= MAX_K; rows += 1 + rows / 6) {
        for (int k = rows; k > 0; k -= 1 + rows / 4) {
            (void)iterations_for(f, spin(f, types[(rows + k) % 4], rows, -1), k, NULL);
            (void)iterations_for(f, ring(f, types[k % 4], rows + 2, 0), k, "none");
        }
    }
}

static void a_multiple_of_the_identity_needs_no_iteration(void **state) {
    fixture *f = begin(state);
    for (int multiple = -1; multiple <= 1; multiple++) {
        model *m = ring(f, SPT_F64, N, multiple - 2);
        for (int row = 0; row < N; row++) {
            m->above[row] = 0;
            m->eigenvalues[row] = multiple;
        }
        assert_int_equal(iterations_for(f, m, 5, NULL), 0);
    }
}

static void every_preconditioner_saves_iterations(void **state) {
    fixture *f = begin(state);
    static const char *const names[] = {"block-jacobi", "chebyshev", "sgs:multicolour=1",
                                        "ilu0",         "ic0:f32=1", "isai"};
    const model *m = spin(f, SPT_C128, 2 * N, 1);
    const int64_t plain = iterations_for(f, m, 3, "none");
    for (size_t at = 0; at < sizeof names / sizeof *names; at++) {
        assert_true(iterations_for(f, m, 3, names[at]) < plain);
    }
    m = spin(f, SPT_F64, N, -20.3);
    assert_true(iterations_for(f, m, 3, "jacobi") < iterations_for(f, m, 3, "none"));
}

static void threads_share_a_long_matrix(void **state) {
    fixture *f = begin(state);
    assert_ok(spt_context_set_threads(f->context, 3));
    (void)iterations_for(f, ring(f, SPT_F64, MAX_ROWS, 1e-4), 5, "ic0");
}

/* IC(0) drops the fill that would show this matrix to be indefinite. */
static void auto_leaves_factors_once_an_eigenvalue_is_negative(void **state) {
    fixture *f = begin(state);
    spt_solver *solver = solver_for(f, ring(f, SPT_F64, N, 0.5), lowest(3, NULL));
    const model *m = ring(f, SPT_F64, N, -1e-3);
    assert_string_equal(spt_solver_last_report(solver)->preconditioner, "ic0");
    assert_ok(spt_solver_update_values(solver, csr_of(f, m, 0).values, SPT_HOST));
    const spt_solver_report *report = assert_finds(f, solver, m, 3, NULL);
    assert_string_equal(report->preconditioner, "jacobi");
    assert_non_null(strstr(report->fallback, "does not suit"));
    spt_solver_destroy(solver);
}

static void scaling_by_a_power_of_two_changes_only_the_units(void **state) {
    fixture *f = begin(state);
    for (int way = 0; way < 8; way++) {
        const model *m = spin(f, types[way % 4], N, -3.5);
        const int limit = is_single(m->type) ? 110 : 1000;
        spt_solver *solver = solver_for(f, m, lowest(4, way < 4 ? "jacobi" : "none"));
        double values[2][4];
        assert_ok(spt_solver_eigenpairs(solver, NULL, values[0], NULL));
        const int64_t iterations = spt_solver_last_report(solver)->iterations;
        for (int exponent = -limit; exponent <= limit; exponent += limit / 2 - 1) {
            assert_ok(spt_solver_update_values(solver, csr_of(f, m, exponent).values, SPT_HOST));
            assert_ok(spt_solver_eigenpairs(solver, NULL, values[1], NULL));
            assert_int_equal(spt_solver_last_report(solver)->iterations, iterations);
            for (int j = 0; j < 4; j++) {
                assert_true(values[1][j] == ldexp(values[0][j], exponent));
            }
        }
        spt_solver_destroy(solver);
    }
}

static void a_guess_may_be_the_answer_or_of_any_rank(void **state) {
    fixture *f = begin(state);
    const model *m = spin(f, SPT_F64, N, 1);
    spt_solver *solver = solver_for(f, m, lowest(4, "jacobi"));
    spt_dense x = vectors_for(f, m, 4);
    double *elements = x.values;
    double values[4];
    assert_ok(spt_solver_eigenpairs(solver, &x, values, &x)); /* from zeros */
    assert_int_equal(assert_finds(f, solver, m, 4, &x)->iterations, 0);
    for (int64_t row = 0; row < N; row++) {
        const double columns[] = {1e300, 1, 0, 1e-300 * (double)row};
        memcpy(&elements[row * x.ld], columns, sizeof columns);
    }
    (void)assert_finds(f, solver, m, 4, &x);
    x.cols = 2;
    (void)assert_finds(f, solver, m, 4, &x);
    elements[1] = NAN;
    assert_fails(spt_solver_eigenpairs(solver, &x, values, NULL), SPT_ERROR_INVALID, "x0 has a");
    spt_solver_destroy(solver);
}

static int multiply(void *user, const void *x, void *y) {
    const model *m = user;
    for (int row = 0; row < m->rows; row++) {
        ((double *)y)[row] = creal(apply_row(m, row, x, 0, 1));
    }
    return 0;
}

static int weigh(void *user, const void *x, void *y) {
    for (int row = 0; row < N; row++) {
        ((double *)y)[row] = *(const double *)user * ((const double *)x)[row];
    }
    return 0;
}

static void callbacks_serve_as_operator_and_preconditioner(void **state) {
    fixture *f = begin(state);
    model *m = spin(f, SPT_F64, N, -2);
    spt_solver_options settings = lowest(5, NULL);
    spt_solver *solver = NULL;
    double weight = 1e-200;
    double values[5];
    settings.precondition = weigh;
    settings.precondition_user = &weight;
    assert_ok(
        spt_solver_create_matrix_free(&solver, f->context, N, SPT_F64, multiply, m, &settings));
    for (int at = 0; at < 2; at++) {
        weight = at == 0 ? 0 : NAN;
        assert_fails(spt_solver_eigenpairs(solver, NULL, values, NULL), SPT_ERROR_NOT_CONVERGED,
                     at == 0 ? "no new direction" : "not a number");
        assert_int_equal(spt_solver_last_report(solver)->outcome, SPT_SOLVE_BREAKDOWN);
    }
    weight = 1e-200;
    assert_string_equal(assert_finds(f, solver, m, 5, NULL)->preconditioner, "callback");
    spt_solver_destroy(solver);
}

static int stop_at(void *user, int64_t iteration, double residual) {
    return residual > 0 && iteration == *(const int64_t *)user;
}

static void falling_short_is_an_error_that_leaves_the_last_pairs(void **state) {
    fixture *f = begin(state);
    const model *m = spin(f, SPT_F64, N, 1);
    const spt_dense x = vectors_for(f, m, 3);
    spt_solver_options settings = lowest(3, "none");
    int64_t last = 4;
    double values[3];
    settings.monitor = stop_at;
    settings.monitor_user = &last;
    spt_solver *solver = solver_for(f, m, settings);
    const spt_solver_report *report = spt_solver_last_report(solver);
    assert_fails(spt_solver_eigenpairs(solver, NULL, values, &x), SPT_ERROR_NOT_CONVERGED,
                 "the monitor");
    assert_int_equal(report->iterations, 4);
    assert_int_equal(report->products, 4 * 3);
    assert_true(fabs(worst_residual(m, values, &x) / report->true_residual - 1) < 1e-9);

    last = -1;
    assert_ok(spt_solver_set_tolerances(solver, -1, 0, 7));
    assert_fails(spt_solver_eigenpairs(solver, NULL, values, &x), SPT_ERROR_NOT_CONVERGED,
                 "limit of 7");
    assert_ok(spt_solver_set_tolerances(solver, 1e-20, 0, 10000));
    assert_fails(spt_solver_eigenpairs(solver, NULL, values, &x), SPT_ERROR_NOT_CONVERGED,
                 "f64 cannot reach it");
    assert_int_equal(report->outcome, SPT_SOLVE_INACCURATE);
    assert_ok(spt_solver_set_tolerances(solver, 0, 1e-3, 10000));
    assert_ok(spt_solver_eigenpairs(solver, NULL, values, &x));
    assert_true(report->tolerance == 1e-3 && worst_residual(m, values, &x) <= 1e-3);
    assert_ok(spt_solver_set_tolerances(solver, 0, 0, 400));
    assert_ok(spt_solver_eigenpairs(solver, NULL, values, &x));
    assert_int_equal(report->iterations, 400);
    assert_true(worst_residual(m, values, &x) < 1e-12);
    spt_solver_destroy(solver);
}

static void a_matrix_that_is_not_hermitian_or_not_finite_never_converges(void **state) {
    fixture *f = begin(state);
    static const double changes[] = {1, INFINITY, 1e-4};
    static const char *const causes[] = {"not Hermitian", "not finite", "not quite Hermitian"};
    for (int way = 0; way < 6; way++) {
        const model *m = ring(f, way < 3 ? SPT_F64 : SPT_C128, N, 1);
        spt_solver *solver = solver_for(f, m, lowest(3, "none"));
        double *entries = (double *)csr_of(f, m, 0).values;
        double values[3] = {0};
        entries[3] += changes[way % 3]; /* beside the diagonal, or the imaginary part on it */
        assert_ok(spt_solver_update_values(solver, entries, SPT_HOST));
        assert_ok(spt_solver_set_tolerances(solver, -1, 0, 200));
        assert_fails(spt_solver_eigenpairs(solver, NULL, values, NULL),
                     way % 3 < 2 ? SPT_ERROR_INVALID : SPT_ERROR_NOT_CONVERGED, causes[way % 3]);
        assert_true((values[0] == 0) == (way % 3 < 2));
        spt_solver_destroy(solver);
    }
}

static void bad_arguments_are_refused_by_name(void **state) {
    fixture *f = begin(state);
    const model *m = spin(f, SPT_F64, N, 1);
    const spt_csr csr = csr_of(f, m, 0);
    spt_dense x = vectors_for(f, m, 2);
    spt_solver_options settings = lowest(N + 1, NULL);
    spt_solver *solver = NULL;
    double values[2];
    assert_fails(spt_solver_create(&solver, f->context, &csr, &settings, NULL), SPT_ERROR_INVALID,
                 "only 75 rows");
    settings.eigenvalues = SPT_MAX_EIGENVALUES + 1;
    assert_fails(spt_solver_create(&solver, f->context, &csr, &settings, NULL), SPT_ERROR_INVALID,
                 "eigenvalues is 257");
    settings.eigenvalues = 2;
    settings.method = SPT_CG;
    assert_fails(spt_solver_create(&solver, f->context, &csr, &settings, NULL), SPT_ERROR_INVALID,
                 "only LOBPCG");
    settings.eigenvalues = 0;
    solver = solver_for(f, m, settings);
    assert_fails(spt_solver_eigenpairs(solver, NULL, values, NULL), SPT_ERROR_INVALID,
                 "SPT_LOBPCG");
    spt_solver_destroy(solver);

    solver = solver_for(f, m, lowest(0, NULL));
    assert_fails(spt_solver_solve(solver, x.values, NULL, x.values), SPT_ERROR_INVALID,
                 "spt_solver_eigenpairs");
    assert_fails(spt_solver_eigenpairs(solver, NULL, NULL, NULL), SPT_ERROR_INVALID, "is NULL");
    assert_fails(spt_solver_eigenpairs(solver, NULL, values, &x), SPT_ERROR_INVALID, "75 x 1");
    assert_fails(spt_solver_eigenpairs(solver, &x, values, NULL), SPT_ERROR_INVALID, "x0 is 75");
    x.ld = 1;
    assert_fails(spt_solver_eigenpairs(solver, NULL, values, &x), SPT_ERROR_INVALID, "x's ld");
    spt_solver_destroy(solver);
}

int test_eigenpairs(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(definite_singular_and_indefinite_matrices_converge_in_every_type),
        ON_EACH_DEVICE(a_matrix_may_have_as_few_rows_as_eigenvalues),
        ON_EACH_DEVICE(a_multiple_of_the_identity_needs_no_iteration),
        ON_EACH_DEVICE(every_preconditioner_saves_iterations),
        ON("cpu", threads_share_a_long_matrix),
        ON("cpu", auto_leaves_factors_once_an_eigenvalue_is_negative),
        ON_EACH_DEVICE(scaling_by_a_power_of_two_changes_only_the_units),
        ON("cpu", a_guess_may_be_the_answer_or_of_any_rank),
        ON("cpu", callbacks_serve_as_operator_and_preconditioner),
        ON("cpu", falling_short_is_an_error_that_leaves_the_last_pairs),
        ON("cpu", a_matrix_that_is_not_hermitian_or_not_finite_never_converges),
        ON("cpu", bad_arguments_are_refused_by_name),
    };
    return cmocka_run_group_tests_name("eigenpairs", tests, NULL, NULL);
}
