#include "runtime/api/arguments.h"

#include <math.h>
#include <string.h>

#include "runtime/solvers/settings.h"

/* No version of the struct will be larger, so such a size was never set. */
enum { MAX_OPTIONS_BYTES = 1024 };

static spt_status refuse_newer_field(void) {
    return SPT_FAIL(SPT_ERROR_INVALID,
                    "the options set a field that is newer than this library, version %s",
                    spt_version());
}

/* Both structs start with their size. */
static spt_status copy_known_part(const void *given, void *options, const char *name,
                                  const char *initialiser) {
    const size_t size = *(const size_t *)given;
    const size_t known = *(const size_t *)options;
    SPT_CHECK(size > 0 && size <= MAX_OPTIONS_BYTES && size % sizeof(size_t) == 0,
              SPT_ERROR_INVALID, "%s.size is %zu; start from %s", name, size, initialiser);
    for (size_t at = known; at < size; at++) {
        if (((const unsigned char *)given)[at] != 0) {
            return refuse_newer_field();
        }
    }
    memcpy(options, given, size < known ? size : known);
    return SPT_OK;
}

spt_status spt_check_transpose(const char *name, spt_transpose transpose) {
    SPT_CHECK(transpose == SPT_NO_TRANSPOSE || transpose == SPT_TRANSPOSE ||
                  transpose == SPT_CONJUGATE_TRANSPOSE,
              SPT_ERROR_INVALID,
              "%s is %d; use SPT_NO_TRANSPOSE, SPT_TRANSPOSE or SPT_CONJUGATE_TRANSPOSE", name,
              (int)transpose);
    return SPT_OK;
}

spt_status spt_check_order(const char *name, spt_order order) {
    SPT_CHECK(order == SPT_ROW_MAJOR || order == SPT_COL_MAJOR, SPT_ERROR_INVALID,
              "%s is %d; use SPT_ROW_MAJOR or SPT_COL_MAJOR", name, (int)order);
    return SPT_OK;
}

static spt_status check_value_options(const spt_options *options) {
    SPT_CHECK((unsigned)options->symmetry <= SPT_HERMITIAN, SPT_ERROR_INVALID,
              "symmetry is %d; use SPT_GENERAL, SPT_SYMMETRIC or SPT_HERMITIAN",
              (int)options->symmetry);
    SPT_CHECK((unsigned)options->triangle <= SPT_UPPER_TRIANGLE, SPT_ERROR_INVALID,
              "triangle is %d; use SPT_BOTH_TRIANGLES, SPT_LOWER_TRIANGLE or SPT_UPPER_TRIANGLE",
              (int)options->triangle);
    SPT_CHECK((unsigned)options->storage <= SPT_STORE_BF16, SPT_ERROR_INVALID,
              "storage is %d; use SPT_STORE_AS_GIVEN, SPT_STORE_F32 or SPT_STORE_BF16",
              (int)options->storage);
    SPT_CHECK(options->symmetry != SPT_GENERAL || options->triangle == SPT_BOTH_TRIANGLES,
              SPT_ERROR_INVALID, "one triangle is given, but no symmetry says what the other is");
    return SPT_OK;
}

static spt_status check_budget(int64_t expected_calls, int64_t memory_limit) {
    SPT_CHECK(expected_calls >= 0, SPT_ERROR_INVALID,
              "expected_calls is %lld; use a count, or 0 for very many", (long long)expected_calls);
    SPT_CHECK(memory_limit >= 0, SPT_ERROR_INVALID,
              "memory_limit is %lld; use a number of bytes, or 0 for no limit",
              (long long)memory_limit);
    return SPT_OK;
}

spt_status spt_options_read(const spt_options *given, spt_options *options) {
    *options = (spt_options)SPT_OPTIONS_INIT;
    if (given != NULL) {
        SPT_TRY(copy_known_part(given, options, "options", "SPT_OPTIONS_INIT"));
    }
    SPT_CHECK(options->effort == SPT_EFFORT_PREDICT || options->effort == SPT_EFFORT_MEASURE,
              SPT_ERROR_INVALID, "effort is %d; use SPT_EFFORT_PREDICT or SPT_EFFORT_MEASURE",
              (int)options->effort);
    SPT_TRY(check_budget(options->expected_calls, options->memory_limit));
    SPT_CHECK(options->scalar_location == SPT_HOST || options->scalar_location == SPT_DEVICE,
              SPT_ERROR_INVALID, "scalar_location is %d; use SPT_HOST or SPT_DEVICE",
              (int)options->scalar_location);
    SPT_TRY(spt_check_transpose("transpose", options->transpose));
    SPT_TRY(spt_check_order("dense_order", options->dense_order));
    SPT_CHECK(options->dense_cols >= 0, SPT_ERROR_INVALID,
              "dense_cols is %lld; use a count, or 0 for vectors", (long long)options->dense_cols);
    SPT_TRY(check_value_options(options));
    return options->reserved == 0 && options->reserved_2 == 0 ? SPT_OK : refuse_newer_field();
}

static spt_status check_solve_enums(const spt_inverse_options *solve) {
    SPT_CHECK((unsigned)solve->kind <= SPT_IC, SPT_ERROR_INVALID,
              "kind is %d; use SPT_TRIANGULAR, SPT_ILU or SPT_IC", (int)solve->kind);
    SPT_CHECK(solve->triangle == SPT_LOWER_TRIANGLE || solve->triangle == SPT_UPPER_TRIANGLE ||
                  (solve->triangle == SPT_BOTH_TRIANGLES && solve->kind == SPT_ILU),
              SPT_ERROR_INVALID, "triangle is %d; use SPT_LOWER_TRIANGLE or SPT_UPPER_TRIANGLE",
              (int)solve->triangle);
    SPT_CHECK((unsigned)solve->method <= SPT_INVERSE_ISAI, SPT_ERROR_INVALID,
              "method is %d; use SPT_INVERSE_EXACT, SPT_INVERSE_JACOBI or SPT_INVERSE_ISAI",
              (int)solve->method);
    SPT_CHECK((unsigned)solve->ordering <= SPT_MULTICOLOUR_ORDER, SPT_ERROR_INVALID,
              "ordering is %d; use SPT_NATURAL_ORDER or SPT_MULTICOLOUR_ORDER",
              (int)solve->ordering);
    return SPT_OK;
}

spt_status spt_inverse_options_read(const spt_inverse_options *given, spt_inverse_options *solve) {
    *solve = (spt_inverse_options)SPT_INVERSE_OPTIONS_INIT;
    SPT_TRY(given != NULL ? copy_known_part(given, solve, "solve", "SPT_INVERSE_OPTIONS_INIT")
                          : SPT_OK);
    SPT_TRY(check_solve_enums(solve));
    SPT_CHECK(solve->steps >= 0 && solve->fill_level >= 0 && solve->sweeps >= 0, SPT_ERROR_INVALID,
              "steps, fill_level and sweeps are %d, %d and %d; none can be negative", solve->steps,
              solve->fill_level, solve->sweeps);
    SPT_CHECK(isfinite(solve->shift), SPT_ERROR_INVALID, "the shift is not finite");
    SPT_CHECK(solve->steps == 0 || solve->method != SPT_INVERSE_EXACT, SPT_ERROR_INVALID,
              "steps is %d, but an exact solve has none; choose a method", solve->steps);
    if (solve->kind != SPT_TRIANGULAR) {
        SPT_CHECK(!solve->unit_diagonal, SPT_ERROR_INVALID,
                  "a factorisation takes no unit_diagonal");
        return SPT_OK;
    }
    SPT_CHECK(solve->fill_level == 0 && solve->sweeps == 0 && solve->shift == 0 &&
                  solve->ordering == SPT_NATURAL_ORDER,
              SPT_ERROR_INVALID,
              "fill_level, sweeps, ordering and shift are only for a factorisation");
    return SPT_OK;
}

spt_status spt_spgemm_options_read(const spt_spgemm_options *given, spt_spgemm_options *options) {
    *options = (spt_spgemm_options)SPT_SPGEMM_OPTIONS_INIT;
    SPT_TRY(given != NULL ? copy_known_part(given, options, "options", "SPT_SPGEMM_OPTIONS_INIT")
                          : SPT_OK);
    SPT_TRY(check_budget(options->expected_calls, options->memory_limit));
    return options->reserved == 0 ? SPT_OK : refuse_newer_field();
}

spt_status spt_epilogue_read(const spt_epilogue *given, spt_epilogue *epilogue) {
    *epilogue = (spt_epilogue)SPT_EPILOGUE_INIT;
    SPT_TRY(given != NULL ? copy_known_part(given, epilogue, "epilogue", "SPT_EPILOGUE_INIT")
                          : SPT_OK);
    SPT_CHECK((epilogue->gamma == NULL) == (epilogue->u == NULL) &&
                  (epilogue->delta == NULL) == (epilogue->v == NULL) &&
                  (epilogue->dot == NULL) == (epilogue->w == NULL),
              SPT_ERROR_INVALID, "gamma and u, delta and v, and dot and w are each set together");
    return SPT_OK;
}

static spt_status check_count(const char *name, int count, int max) {
    SPT_CHECK(count >= 0 && count <= max, SPT_ERROR_INVALID, "%s is %d; use 0 to %d", name, count,
              max);
    return SPT_OK;
}

spt_status spt_check_tolerances(double rtol, double atol, int max_iterations) {
    SPT_CHECK(isfinite(rtol) && isfinite(atol) && atol >= 0, SPT_ERROR_INVALID,
              "rtol is %g and atol %g; both must be finite, and atol cannot be negative", rtol,
              atol);
    return check_count("max_iterations", max_iterations, SPT_MAX_ITERATIONS);
}

spt_status spt_solver_options_read(const spt_solver_options *given, spt_solver_options *options) {
    *options = (spt_solver_options)SPT_SOLVER_OPTIONS_INIT;
    SPT_TRY(given != NULL ? copy_known_part(given, options, "settings", "SPT_SOLVER_OPTIONS_INIT")
                          : SPT_OK);
    SPT_CHECK((unsigned)options->method <= SPT_LOBPCG, SPT_ERROR_INVALID,
              "method is %d; use SPT_CG, SPT_BICGSTAB, SPT_GMRES or SPT_LOBPCG",
              (int)options->method);
    SPT_TRY(spt_check_tolerances(options->rtol, options->atol, options->max_iterations));
    SPT_TRY(check_count("restart", options->restart, SPT_MAX_RESTART));
    SPT_TRY(check_count("check_every", options->check_every, SPT_MAX_CHECK_EVERY));
    SPT_CHECK(options->restart == 0 || options->method == SPT_GMRES, SPT_ERROR_INVALID,
              "restart is %d, but only GMRES has one", options->restart);
    SPT_TRY(check_count("eigenvalues", options->eigenvalues, SPT_MAX_EIGENVALUES));
    SPT_CHECK(options->eigenvalues == 0 || options->method == SPT_LOBPCG, SPT_ERROR_INVALID,
              "eigenvalues is %d, but only LOBPCG finds any", options->eigenvalues);
    SPT_CHECK(options->expected_solves >= 0, SPT_ERROR_INVALID,
              "expected_solves is %lld; use a count, or 0 for very many",
              (long long)options->expected_solves);
    SPT_CHECK(options->precondition == NULL || options->preconditioner == NULL, SPT_ERROR_INVALID,
              "the preconditioner has both a name and a callback; give one");
    return options->reserved == 0 ? SPT_OK : refuse_newer_field();
}
