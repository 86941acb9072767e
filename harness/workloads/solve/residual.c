#include "harness/workloads/solve/residual.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "harness/parallel.h"

/* A row is summed again, exactly, if rounding may be more than this share of it. */
static const long double MAX_ERROR = 1e-4L;

/* Any product of two doubles is a whole multiple of 2^LOWEST, and fits in PRODUCT_DIGITS. */
enum {
    DIGIT_BITS = 16,
    PRODUCT_DIGITS = 8,
    LOWEST = 2 * (DBL_MIN_EXP - 2 * DBL_MANT_DIG),
    DIGITS = (2 * DBL_MAX_EXP - LOWEST) / DIGIT_BITS + PRODUCT_DIGITS
};

/* A sum in fixed point, after Kulisch. Its digits are signed, and have room for their carries. */
typedef struct exact_sum {
    int64_t digits[DIGITS];
} exact_sum;

/* Both are finite. */
static void add_product(exact_sum *sum, double a, double b) {
    int a_exponent = 0;
    int b_exponent = 0;
    const uint64_t a_bits = (uint64_t)ldexp(frexp(fabs(a), &a_exponent), DBL_MANT_DIG);
    const uint64_t b_bits = (uint64_t)ldexp(frexp(fabs(b), &b_exponent), DBL_MANT_DIG);
    const int shift = a_exponent + b_exponent - 2 * DBL_MANT_DIG - LOWEST;
    const int64_t sign = (a < 0) == (b < 0) ? 1 : -1;
    __uint128_t bits = (__uint128_t)a_bits * b_bits << shift % DIGIT_BITS;
    for (int at = shift / DIGIT_BITS; bits != 0; at++, bits >>= DIGIT_BITS) {
        sum->digits[at] += sign * (uint16_t)bits;
    }
}

/* From the top down, nothing is rounded until later digits no longer matter. */
static long double value_of(const exact_sum *sum) {
    long double value = 0;
    for (int at = DIGITS - 1; at >= 0; at--) {
        value = value * (1 << DIGIT_BITS) + (long double)sum->digits[at];
    }
    return ldexpl(value, LOWEST);
}

static long double exact_square(const spt_system *system, spt_value_type type, const void *x,
                                int32_t row) {
    const spt_matrix *a = system->a;
    exact_sum re = {{0}};
    exact_sum im = {{0}};
    add_product(&re, system->b[row].re, 1);
    add_product(&im, system->b[row].im, 1);
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        const spt_number entry = spt_value_get(a->type, a->values, e);
        const spt_number value = spt_value_get(type, x, a->col_idx[e]);
        add_product(&re, -entry.re, value.re);
        add_product(&re, entry.im, value.im);
        add_product(&im, -entry.re, value.im);
        add_product(&im, -entry.im, value.re);
    }
    const long double size = hypotl(value_of(&re), value_of(&im));
    return size * size;
}

/* Of one row's residual. */
static long double square_of(const spt_system *system, spt_value_type type, const void *x,
                             int32_t row) {
    const spt_matrix *a = system->a;
    long double re = system->b[row].re;
    long double im = system->b[row].im;
    long double roundings = 0; /* the sizes of all that was rounded */
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        const spt_number entry = spt_value_get(a->type, a->values, e);
        const spt_number value = spt_value_get(type, x, a->col_idx[e]);
        re -= (long double)entry.re * value.re - (long double)entry.im * value.im;
        im -= (long double)entry.re * value.im + (long double)entry.im * value.re;
        roundings += fabsl(re) + fabsl(im) +
                     (fabsl(entry.re) + fabsl(entry.im)) * (fabsl(value.re) + fabsl(value.im));
    }
    return roundings * LDBL_EPSILON > MAX_ERROR * (fabsl(re) + fabsl(im))
               ? exact_square(system, type, x, row)
               : re * re + im * im;
}

double spt_system_residual(const spt_system *system, spt_value_type type, const void *x) {
    const spt_matrix *a = system->a;
    long double squares = 0;
#pragma omp parallel for schedule(static) reduction(+ : squares) if (a->nnz > SPT_MAX_SERIAL_WORK)
    for (int32_t row = 0; row < a->rows; row++) {
        squares += square_of(system, type, x, row);
    }
    return (double)sqrtl(squares);
}

double spt_system_residual_rounding(const spt_system *system, spt_value_type type, const void *x) {
    enum { MORE_ROUNDINGS = 4 }; /* of an entry, of b, and in a complex product */
    const spt_matrix *a = system->a;
    long double squares = 0;
    for (int32_t row = 0; row < a->rows; row++) {
        long double size = hypot(system->b[row].re, system->b[row].im);
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const spt_number entry = spt_value_get(a->type, a->values, e);
            const spt_number value = spt_value_get(type, x, a->col_idx[e]);
            size += hypotl(entry.re, entry.im) * hypotl(value.re, value.im);
        }
        size *= a->row_ptr[row + 1] - a->row_ptr[row] + MORE_ROUNDINGS;
        squares += size * size;
    }
    return (double)(spt_unit_roundoff(type) * sqrtl(squares));
}

spt_status spt_eigenpairs_residual(const spt_matrix *a, spt_value_type type,
                                   const double *eigenvalues, const void *x, int count,
                                   double *largest) {
    const spt_system system = {.a = a, .b = calloc((size_t)a->rows, sizeof(spt_number))};
    SPT_CHECK(system.b != NULL, SPT_ERROR_MEMORY, "out of host memory for the residuals");
    *largest = 0;
    for (int at = 0; at < count && !isnan(*largest); at++) {
        const char *vector = (const char *)x + (int64_t)at * a->rows * spt_value_bytes(type);
        long double squares = 0;
        for (int32_t row = 0; row < a->rows; row++) {
            const spt_number value = spt_value_get(type, vector, row);
            system.b[row] = (spt_number){eigenvalues[at] * value.re, eigenvalues[at] * value.im};
            squares += (long double)value.re * value.re + (long double)value.im * value.im;
        }
        const double norm = spt_system_residual(&system, type, vector) / (double)sqrtl(squares);
        *largest = norm <= *largest ? *largest : norm;
    }
    free(system.b);
    return SPT_OK;
}
