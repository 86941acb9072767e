/* Iterative solvers and preconditioners, through the public calls. tests/python compares them with
 * SciPy. */
#include <math.h>
#include <string.h>

#include "tests/api/fixture.h"

enum { EDGE = 12, N = EDGE * EDGE, MAX_NNZ = 5 * N, BYTES = N * sizeof(double) };

/* A five-point Laplacian with a diagonal that varies, and b = A solution. */
typedef struct poisson {
    int32_t row_ptr[N + 1];
    int32_t col_idx[MAX_NNZ];
    double values[MAX_NNZ];
    double solution[N];
    double b[N];
    spt_csr csr;
} poisson;

static void multiply(const poisson *p, const double *x, double *y) {
    for (int row = 0; row < N; row++) {
        y[row] = 0;
        for (int e = p->row_ptr[row]; e < p->row_ptr[row + 1]; e++) {
            y[row] += p->values[e] * x[p->col_idx[e]];
        }
    }
}

static poisson *make_poisson(fixture *f) {
    poisson *p = host_buffer(f, sizeof *p);
    int nnz = 0;
    for (int row = 0; row < N; p->row_ptr[++row] = nnz) {
        const int cols[] = {row + EDGE, row % EDGE > 0 ? row - 1 : -1, row,
                            (row + 1) % EDGE > 0 ? row + 1 : -1, row - EDGE};
        for (int at = 0; at < 5; at++) {
            if (cols[at] >= 0 && cols[at] < N) {
                p->col_idx[nnz] = cols[at];
                p->values[nnz++] = cols[at] == row ? 4 + row % 3 / 8.0 : -1;
            }
        }
        p->solution[row] = row % 5 - 1.5;
    }
    multiply(p, p->solution, p->b);
    p->csr = (spt_csr){N, N, nnz, p->row_ptr, p->col_idx, p->values, SPT_F64, SPT_I32, 0, SPT_HOST};
    return p;
}

static spt_solver_options using(spt_method method, const char *preconditioner) {
    spt_solver_options settings = SPT_SOLVER_OPTIONS_INIT;
    settings.method = method;
    settings.preconditioner = preconditioner;
    return settings;
}

static spt_solver *solver_for(const fixture *f, const poisson *p, spt_solver_options settings) {
    spt_solver *solver = NULL;
    assert_ok(spt_solver_create(&solver, f->context, &p->csr, &settings, NULL));
    return solver;
}

/* x is to be 2^exponent times the solution. */
static const spt_solver_report *assert_solves(fixture *f, spt_solver *solver, const poisson *p,
                                              const double *guess, int exponent) {
    void *x = copy_to(f, SPT_DEVICE, guess != NULL ? guess : p->b, BYTES);
    assert_ok(
        spt_solver_solve(solver, copy_to(f, SPT_DEVICE, p->b, BYTES), guess != NULL ? x : NULL, x));
    const double *found = download(f, x, BYTES);
    for (int row = 0; row < N; row++) {
        assert_true(fabs(ldexp(found[row], -exponent) - p->solution[row]) < 1e-5);
    }
    const spt_solver_report *report = spt_solver_last_report(solver);
    assert_int_equal(report->outcome, SPT_SOLVE_CONVERGED);
    assert_true(report->true_residual <= report->tolerance);
    return report;
}

static void scale_values(poisson *p, int exponent) {
    for (int e = 0; e < p->csr.nnz; e++) {
        p->values[e] = ldexp(p->values[e], exponent);
    }
}

static const char *const names[] = {"none",
                                    "jacobi",
                                    "block-jacobi:block_size=5",
                                    "block-jacobi:f32=1",
                                    "chebyshev",
                                    "chebyshev:degree=6,f32=1",
                                    "sgs",
                                    "sgs:multicolour=1",
                                    "ilu0",
                                    "ilu0:fill=1,f32=1",
                                    "ic0",
                                    "ic0:steps=3,sweeps=3",
                                    "isai",
                                    "isai:power=2,f32=1"};
enum { NAMES = sizeof names / sizeof *names };

static void every_method_and_preconditioner_solves_in_any_units(void **state) {
    fixture *f = begin(state);
    for (int way = 0; way < 3 * NAMES; way++) {
        poisson *p = make_poisson(f);
        spt_solver *solver = solver_for(f, p, using((spt_method)(way % 3), names[way / 3]));
        const spt_solver_report *report = assert_solves(f, solver, p, NULL, 0);
        const int64_t iterations = report->iterations;
        assert_string_equal(report->preconditioner, names[way / 3]);
        for (int exponent = -1019; exponent <= 1019; exponent += 2 * 1019) {
            p = make_poisson(f);
            scale_values(p, exponent);
            assert_ok(spt_solver_update_values(solver, p->values, SPT_HOST));
            assert_in_range(assert_solves(f, solver, p, NULL, -exponent)->iterations,
                            iterations - 2, iterations + 2);
            multiply(p, p->solution, p->b);
            (void)assert_solves(f, solver, p, NULL, 0);
        }
        spt_solver_destroy(solver);
    }
}

static void stronger_preconditioners_take_fewer_iterations(void **state) {
    fixture *f = begin(state);
    static const char *const stronger[] = {"jacobi", "chebyshev:degree=2", "ic0", "ic0:fill=2"};
    const poisson *p = make_poisson(f);
    int64_t before = N;
    for (int at = 0; at < 4; at++) {
        spt_solver *solver = solver_for(f, p, using(SPT_CG, stronger[at]));
        const int64_t iterations = assert_solves(f, solver, p, NULL, 0)->iterations;
        assert_true(iterations < before);
        before = iterations;
        spt_solver_destroy(solver);
    }
}

static void a_guess_saves_iterations_and_the_report_has_each_residual(void **state) {
    fixture *f = begin(state);
    const poisson *p = make_poisson(f);
    spt_solver *solver = solver_for(f, p, using(SPT_CG, NULL));
    const spt_solver_report *report = assert_solves(f, solver, p, NULL, 0);
    const int64_t from_zero = report->iterations;
    double squares = 0;
    double guess[N];
    for (int row = 0; row < N; row++) {
        squares += p->b[row] * p->b[row];
        guess[row] = p->solution[row] * (1 + 1e-5);
    }
    assert_int_equal(report->products, from_zero);
    assert_true(fabs(report->residuals[0] / sqrt(squares) - 1) < 1e-14);
    assert_true(report->residuals[from_zero] <= 1e-8 * report->rhs_norm);
    assert_true(report->residuals[from_zero - 1] > 1e-8 * report->rhs_norm);

    report = assert_solves(f, solver, p, guess, 0);
    assert_in_range(report->iterations, 1, from_zero / 2);
    assert_true(fabs(report->residuals[0] / sqrt(squares) - 1e-5) < 1e-12);
    assert_int_equal(assert_solves(f, solver, p, p->solution, 0)->iterations, 0);
    spt_solver_destroy(solver);
}

typedef struct listener {
    int64_t heard;
    int64_t stop_at;
} listener;

static int hear(void *user, int64_t iteration, double residual) {
    listener *l = user;
    assert_int_equal(iteration, l->heard++);
    assert_true(residual > 0);
    return iteration == l->stop_at;
}

static void falling_short_is_an_error_that_leaves_the_last_iterate(void **state) {
    fixture *f = begin(state);
    const poisson *p = make_poisson(f);
    void *b = copy_to(f, SPT_DEVICE, p->b, BYTES);
    void *x = copy_to(f, SPT_DEVICE, p->b, BYTES);
    for (spt_method method = SPT_CG; method <= SPT_GMRES; method++) {
        listener l = {0, 3};
        spt_solver_options settings = using(method, "none");
        settings.monitor = hear;
        settings.monitor_user = &l;
        settings.check_every = 1;
        spt_solver *solver = solver_for(f, p, settings);
        assert_fails(spt_solver_solve(solver, b, NULL, x), SPT_ERROR_NOT_CONVERGED, "the monitor");
        const void *stopped = download(f, x, BYTES);
        assert_int_equal(spt_solver_last_report(solver)->iterations, 3);

        l = (listener){0, -1};
        assert_ok(spt_solver_set_tolerances(solver, -1, 0, 3));
        assert_fails(spt_solver_solve(solver, b, NULL, x), SPT_ERROR_NOT_CONVERGED, "limit of 3");
        assert_memory_equal(download(f, x, BYTES), stopped, BYTES);

        l.heard = 0;
        assert_ok(spt_solver_set_tolerances(solver, 0, 0, 3));
        assert_ok(spt_solver_solve(solver, b, NULL, x));
        assert_int_equal(l.heard, 4);
        spt_solver_destroy(solver);
    }
}

static int apply_matrix(void *user, const void *x, void *y) {
    multiply(user, x, y);
    return 0;
}

/* Counts its calls down, and fails at 0. */
static int apply_quarter(void *user, const void *x, void *y) {
    for (int row = 0; row < N; row++) {
        ((double *)y)[row] = ((const double *)x)[row] / 4;
    }
    return --*(int *)user == 0 ? 7 : 0;
}

static void callbacks_stand_in_for_the_matrix_and_the_preconditioner(void **state) {
    fixture *f = begin(state);
    poisson *p = make_poisson(f);
    int calls_left = 1000;
    spt_solver_options settings = using(SPT_CG, NULL);
    settings.precondition = apply_quarter;
    settings.precondition_user = &calls_left;
    spt_solver *solver = NULL;
    assert_ok(
        spt_solver_create_matrix_free(&solver, f->context, N, SPT_F64, apply_matrix, p, &settings));
    const spt_solver_report *report = assert_solves(f, solver, p, NULL, 0);
    assert_string_equal(report->preconditioner, "callback");
    assert_true(1000 - calls_left > report->iterations);

    double x[N] = {5};
    calls_left = 4;
    assert_fails(spt_solver_solve(solver, p->b, x, x), SPT_ERROR_INVALID,
                 "the preconditioner's callback returned 7");
    assert_true(x[0] == 5 && x[1] == 0);
    assert_fails(spt_solver_update_values(solver, p->values, SPT_HOST), SPT_ERROR_DECLINED,
                 "callback");
    spt_solver_destroy(solver);

    settings = using(SPT_CG, "jacobi");
    assert_fails(
        spt_solver_create_matrix_free(&solver, f->context, N, SPT_F64, apply_matrix, p, &settings),
        SPT_ERROR_INVALID, "needs a matrix");
}

static void auto_falls_back_while_the_factors_break_down(void **state) {
    fixture *f = begin(state);
    /* Regular, with a second pivot of 0; and then with a zero on the diagonal. */
    static const int32_t row_ptr[] = {0, 2, 5, 7};
    static const int32_t col_idx[] = {0, 1, 0, 1, 2, 1, 2};
    static const double values[][7] = {
        {2, 1, 1, 2, 1, 1, 2}, {1, 1, 1, 1, 1, 1, 2}, {0, 1, 1, 2, 1, 1, 2}, {2, 1, 1, 2, 1, 1, 2}};
    static const char *const used[] = {"ilu0", "jacobi", "none", "ilu0"};
    const spt_solver_options settings = using(SPT_GMRES, "auto");
    spt_options options = SPT_OPTIONS_INIT;
    options.deterministic = 1; /* so that a GPU does not try Jacobi first */
    spt_csr csr = {3, 3, 7, row_ptr, col_idx, values[0], SPT_F64, SPT_I32, 0, SPT_HOST};
    spt_solver *updated = NULL;
    assert_ok(spt_solver_create(&updated, f->context, &csr, &settings, &options));
    for (int at = 0; at < 4; at++) {
        spt_solver *solvers[] = {updated, NULL};
        csr.values = values[at];
        assert_ok(spt_solver_update_values(updated, values[at], SPT_HOST));
        assert_ok(spt_solver_create(&solvers[1], f->context, &csr, &settings, &options));
        for (int which = 0; which < 2; which++) {
            const double *v = values[at];
            double x[] = {v[0] + v[1], v[2] + v[3] + v[4], v[5] + v[6]};
            void *there = copy_to(f, SPT_DEVICE, x, sizeof x);
            assert_ok(spt_solver_solve(solvers[which], there, NULL, there));
            memcpy(x, download(f, there, sizeof x), sizeof x);
            assert_true(fabs(x[0] - 1) + fabs(x[1] - 1) + fabs(x[2] - 1) < 1e-7);
            const spt_solver_report *report = spt_solver_last_report(solvers[which]);
            assert_string_equal(report->preconditioner, used[at]);
            assert_int_equal(strstr(report->fallback, "ilu0: ") != NULL, at % 3 != 0);
        }
        spt_solver_destroy(solvers[1]);
    }
    spt_solver_destroy(updated);
}

static void factors_that_auto_makes_later_are_kept_and_updated(void **state) {
    fixture *f = begin(state);
    poisson *p = make_poisson(f);
    spt_solver_options settings = using(SPT_GMRES, "auto");
    settings.restart = 2; /* too short for Jacobi */
    spt_solver *solver = solver_for(f, p, settings);
    assert_string_equal(spt_solver_last_report(solver)->preconditioner, "jacobi");
    const int64_t first = assert_solves(f, solver, p, NULL, 0)->iterations;
    scale_values(p, 3);
    assert_ok(spt_solver_update_values(solver, p->values, SPT_HOST));
    const spt_solver_report *report = assert_solves(f, solver, p, NULL, -3);
    assert_string_equal(report->preconditioner, "ilu0");
    assert_true(report->iterations <= first);
    spt_solver_destroy(solver);
}

/* x grows until A x rounds to b, although no x solves it. */
static void an_unsolvable_system_never_converges(void **state) {
    fixture *f = begin(state);
    const spt_csr csr = {4,
                         4,
                         10,
                         (const int32_t[]){0, 2, 5, 8, 10},
                         (const int32_t[]){0, 1, 0, 1, 2, 1, 2, 3, 2, 3},
                         (const double[]){1, -1, -1, 2, -1, -1, 2, -1, -1, 1},
                         SPT_F64,
                         SPT_I32,
                         0,
                         SPT_HOST};
    const double b[] = {1, 2, 3, 4};
    for (int way = 0; way < 6; way++) {
        const spt_solver_options settings = using((spt_method)(way % 3), way < 3 ? "none" : "auto");
        spt_solver *solver = NULL;
        assert_ok(spt_solver_create(&solver, f->context, &csr, &settings, NULL));
        assert_fails(spt_solver_solve(solver, copy_to(f, SPT_DEVICE, b, sizeof b), NULL,
                                      copy_to(f, SPT_DEVICE, b, sizeof b)),
                     SPT_ERROR_NOT_CONVERGED, "");
        spt_solver_destroy(solver);
    }
}

static void a_preconditioner_alone_smooths_and_outlives_a_refused_update(void **state) {
    fixture *f = begin(state);
    static const double zeros[MAX_NNZ];
    const poisson *p = make_poisson(f);
    const double damping = 0.7;
    for (int at = 1; at < NAMES; at++) {
        spt_plan *m = NULL;
        assert_ok(spt_plan_create_preconditioner(&m, f->context, &p->csr, names[at], NULL));
        assert_string_equal(spt_plan_variant(m), names[at]);
        assert_fails(spt_plan_update_values(m, zeros, SPT_HOST), SPT_ERROR_INVALID, "from 0");
        double error[N];
        double residual[N];
        for (int row = 0; row < N; row++) {
            error[row] = (row + row / EDGE) % 2 == 0 ? 1 : -1;
        }
        for (int sweep = 0; sweep < 15; sweep++) {
            multiply(p, error, residual);
            void *z = copy_to(f, SPT_DEVICE, residual, BYTES);
            assert_ok(spt_plan_solve(m, &damping, z, z));
            const double *step = download(f, z, BYTES);
            for (int row = 0; row < N; row++) {
                error[row] -= step[row];
                assert_true(sweep < 14 || fabs(residual[row]) < 0.4); /* it started near 8 */
            }
        }
        spt_plan_destroy(m);
    }
}

/* The matrix is lent, and given as it is, transposed, or as one triangle. */
static void the_plans_options_hold_for_the_preconditioner_too(void **state) {
    fixture *f = begin(state);
    for (int way = 0; way < 3 * NAMES; way++) {
        poisson *p = make_poisson(f);
        poisson *given = make_poisson(f);
        spt_options options = SPT_OPTIONS_INIT;
        options.borrow = 1;
        options.transpose = way % 3 == 1 ? SPT_TRANSPOSE : SPT_NO_TRANSPOSE;
        options.symmetry = way % 3 == 2 ? SPT_SYMMETRIC : SPT_GENERAL;
        options.triangle = way % 3 == 2 ? SPT_UPPER_TRIANGLE : SPT_BOTH_TRIANGLES;
        for (int row = 0; row < N && way % 3 == 2; row++) {
            for (int e = p->row_ptr[row]; e < p->row_ptr[row + 1]; e++) {
                given->values[e] = p->col_idx[e] < row ? NAN : p->values[e];
            }
        }
        const spt_solver_options settings = using(SPT_CG, names[way / 3]);
        spt_solver *plain = solver_for(f, p, settings);
        const int64_t iterations = assert_solves(f, plain, p, NULL, 0)->iterations;
        spt_solver *solver = NULL;
        assert_ok(spt_solver_create(&solver, f->context, &given->csr, &settings, &options));
        scale_values(given, 2);
        assert_ok(spt_solver_update_values(solver, given->values, SPT_HOST));
        assert_in_range(assert_solves(f, solver, p, NULL, -2)->iterations, iterations - 1,
                        iterations + 1);
        spt_solver_destroy(solver);
        spt_solver_destroy(plain);
    }
}

static void nothing_to_solve_is_solved(void **state) {
    fixture *f = begin(state);
    const spt_csr empty = {0,       0, 0,       (const int32_t[]){0}, NULL, NULL, SPT_C64,
                           SPT_I32, 0, SPT_HOST};
    const poisson *p = make_poisson(f);
    static const double zeros[N];
    for (int at = 0; at < NAMES; at++) {
        const spt_solver_options settings = using((spt_method)(at % 3), names[at]);
        spt_solver *solver = NULL;
        assert_ok(spt_solver_create(&solver, f->context, &empty, &settings, NULL));
        assert_ok(spt_solver_solve(solver, NULL, NULL, NULL));
        spt_solver_destroy(solver);
    }
    spt_solver *solver = solver_for(f, p, using(SPT_CG, NULL));
    void *x = copy_to(f, SPT_DEVICE, p->b, BYTES);
    assert_ok(spt_solver_solve(solver, copy_to(f, SPT_DEVICE, zeros, BYTES), x, x));
    assert_memory_equal(download(f, x, BYTES), zeros, BYTES);
    spt_solver_destroy(solver);
}

static void assert_refused(const fixture *f, const spt_csr *a, spt_solver_options settings,
                           const char *words) {
    spt_solver *solver = NULL;
    assert_fails(spt_solver_create(&solver, f->context, a, &settings, NULL), SPT_ERROR_INVALID,
                 words);
    assert_null(solver);
}

static void bad_arguments_are_refused_by_name(void **state) {
    fixture *f = begin(state);
    poisson *p = make_poisson(f);
    spt_csr wide = p->csr;
    spt_solver_options settings = using(SPT_CG, NULL);
    wide.cols++;
    assert_refused(f, &wide, settings, "144 x 145");
    assert_refused(f, &p->csr, using(SPT_CG, "jacobo"), "jacobi");
    assert_refused(f, &p->csr, using(SPT_CG, "chebyshev:degree=99"), "degree cannot be '99'");
    settings.restart = 5;
    assert_refused(f, &p->csr, settings, "only GMRES");
    settings.atol = NAN;
    assert_refused(f, &p->csr, settings, "atol nan");

    spt_solver *solver = solver_for(f, p, using(SPT_CG, NULL));
    p->b[7] = INFINITY;
    void *b = copy_to(f, SPT_DEVICE, p->b, BYTES);
    assert_fails(spt_solver_solve(solver, b, NULL, b), SPT_ERROR_INVALID,
                 "b has a value that is not");
    assert_fails(spt_solver_solve(solver, b, NULL, NULL), SPT_ERROR_INVALID, "x is NULL");
    assert_true(spt_solver_bytes(solver) > 6 * (int64_t)BYTES);
    spt_solver_destroy(solver);
}

int test_solvers(void) {
    const struct CMUnitTest tests[] = {
        ON_EACH_DEVICE(every_method_and_preconditioner_solves_in_any_units),
        ON("cpu", stronger_preconditioners_take_fewer_iterations),
        ON_EACH_DEVICE(a_guess_saves_iterations_and_the_report_has_each_residual),
        ON_EACH_DEVICE(falling_short_is_an_error_that_leaves_the_last_iterate),
        ON("cpu", callbacks_stand_in_for_the_matrix_and_the_preconditioner),
        ON_EACH_DEVICE(auto_falls_back_while_the_factors_break_down),
        ON("cuda", factors_that_auto_makes_later_are_kept_and_updated),
        ON_EACH_DEVICE(an_unsolvable_system_never_converges),
        ON_EACH_DEVICE(a_preconditioner_alone_smooths_and_outlives_a_refused_update),
        ON_EACH_DEVICE(the_plans_options_hold_for_the_preconditioner_too),
        ON_EACH_DEVICE(nothing_to_solve_is_solved),
        ON_EACH_DEVICE(bad_arguments_are_refused_by_name),
    };
    return cmocka_run_group_tests_name("solvers", tests, NULL, NULL);
}
