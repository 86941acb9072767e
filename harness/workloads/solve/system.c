#include "harness/workloads/solve/system.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "core/file.h"

/* Of a row's largest entry. Assembly and printing leave mirrored entries this far apart. */
static const double MAX_ASYMMETRY = 1e-6;

static spt_status read_rhs(spt_system *system, const char *path, spt_warnings warnings) {
    spt_matrix m;
    SPT_TRY(spt_read_vector(path, warnings, &m));
    const int64_t count = (int64_t)m.rows * m.cols;
    system->is_complex = system->is_complex || spt_is_complex(m.type);
    for (int32_t row = 0; count == system->a->rows && row < m.rows; row++) {
        for (int32_t e = m.row_ptr[row]; e < m.row_ptr[row + 1]; e++) {
            system->b[row + m.col_idx[e]] = spt_value_get(m.type, m.values, e);
        }
    }
    spt_matrix_free(&m);
    SPT_CHECK(count == system->a->rows, SPT_ERROR_INVALID,
              "%s: %lld values, but the matrix has %d rows", path, (long long)count,
              system->a->rows);
    (void)snprintf(system->rhs_name, sizeof system->rhs_name, "%016llx",
                   (unsigned long long)XXH3_64bits(system->b, (size_t)count * sizeof *system->b));
    return SPT_OK;
}

spt_status spt_system_make(spt_system *system, const spt_matrix *a, const char *path,
                           spt_warnings warnings) {
    *system =
        (spt_system){.a = a, .is_complex = spt_is_complex(a->type), .rhs_name = SPT_DEFAULT_RHS};
    SPT_CHECK(a->rows == a->cols && a->rows > 0, SPT_ERROR_INVALID,
              "the matrix is %d x %d, and a solve needs a square one with rows", a->rows, a->cols);
    system->b = calloc((size_t)a->rows, sizeof *system->b);
    SPT_CHECK(system->b != NULL, SPT_ERROR_MEMORY, "out of host memory for the right-hand side");
    SPT_TRY(path != NULL ? read_rhs(system, path, warnings) : SPT_OK);
    long double squares = 0;
    for (int32_t row = 0; row < a->rows; row++) {
        const spt_number b = system->b[row] = path != NULL ? system->b[row] : (spt_number){1, 0};
        SPT_CHECK(isfinite(b.re) && isfinite(b.im), SPT_ERROR_INVALID, "%s: value %d is not finite",
                  path, row + 1);
        squares += (long double)b.re * b.re + (long double)b.im * b.im;
    }
    system->b_norm = (double)sqrtl(squares);
    return SPT_OK;
}

static spt_status check_largest(const char *name, spt_value_type from, const void *values,
                                int64_t count, spt_value_type to) {
    const spt_type_traits traits = spt_traits_of(to);
    double most = 0;
    for (int64_t at = 0; at < count; at++) {
        const spt_number value = spt_value_get(from, values, at);
        most = fmax(most, fmax(fabs(value.re), fabs(value.im)));
    }
    SPT_CHECK(most == 0 || isinf(most) || (most >= traits.smallest && most <= traits.largest),
              SPT_ERROR_INVALID,
              "the largest value of %s, %g, is outside the range of %s; use other units or another "
              "--precision",
              name, most, spt_value_type_name(to));
    return SPT_OK;
}

spt_status spt_system_check_range(const spt_system *system, spt_value_type type) {
    const spt_matrix *a = system->a;
    SPT_TRY(check_largest("the matrix", a->type, a->values, a->nnz, type));
    return check_largest("b", SPT_C128, system->b, a->rows, type);
}

static int by_index(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static spt_number entry_at(const spt_matrix *a, int32_t row, int32_t col) {
    const int32_t *found =
        bsearch(&col, a->col_idx + a->row_ptr[row], (size_t)(a->row_ptr[row + 1] - a->row_ptr[row]),
                sizeof col, by_index);
    return found != NULL ? spt_value_get(a->type, a->values, found - a->col_idx)
                         : (spt_number){0, 0};
}

static spt_status check_mirrored(const spt_matrix *a, int32_t row) {
    double largest = 0;
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        const spt_number value = spt_value_get(a->type, a->values, e);
        largest = fmax(largest, fabs(value.re) + fabs(value.im));
    }
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        const spt_number value = spt_value_get(a->type, a->values, e);
        const spt_number image = entry_at(a, a->col_idx[e], row);
        SPT_CHECK(fabs(value.re - image.re) + fabs(value.im + image.im) <= MAX_ASYMMETRY * largest,
                  SPT_ERROR_DECLINED,
                  "the matrix is not Hermitian in row %d and column %d (counting from 0); use "
                  "bicgstab or gmres",
                  row, a->col_idx[e]);
    }
    return SPT_OK;
}

spt_status spt_system_check_definite(const spt_system *system) {
    const spt_matrix *a = system->a;
    const double sign = a->nnz > 0 ? copysign(1, entry_at(a, 0, 0).re) : 0;
    for (int32_t row = 0; row < a->rows; row++) {
        SPT_TRY(check_mirrored(a, row));
        SPT_CHECK(
            sign != 0 && sign * entry_at(a, row, row).re > 0, SPT_ERROR_DECLINED,
            "the matrix is not definite, since its diagonal is zero or changes sign in row %d "
            "(counting from 0); use bicgstab or gmres",
            row);
    }
    return SPT_OK;
}

typedef struct array {
    spt_value_type type;
    const void *values;
    int32_t rows;
    int columns;
} array;

static bool put_array(FILE *file, const void *content) {
    const array *x = content;
    const bool is_pair = spt_is_complex(x->type);
    bool ok = fprintf(file, "%%%%MatrixMarket matrix array %s general\n%d %d\n",
                      is_pair ? "complex" : "real", x->rows, x->columns) > 0;
    for (int64_t at = 0; ok && at < (int64_t)x->rows * x->columns; at++) {
        const spt_number value = spt_value_get(x->type, x->values, at);
        ok = (is_pair ? fprintf(file, "%.17g %.17g\n", value.re, value.im)
                      : fprintf(file, "%.17g\n", value.re)) > 0;
    }
    return ok;
}

spt_status spt_write_solution(const char *path, spt_value_type type, const void *x, int32_t rows,
                              int columns) {
    return spt_write_file(path, put_array, &(array){type, x, rows, columns});
}
