#include "harness/conformance/sptrsv_fixture.h"

#include <stdlib.h>
#include <string.h>

#include "harness/conformance/shapes.h"
#include "harness/conformance/square.h"

/* For a reciprocal and a product with it. Each rounding then counts four times: for complex
 * products, and for the residual's own. */
enum { SPARE_ROUNDINGS = 4, ROUNDING_MULTIPLE = 4 };

enum { WHOLE_STREAM = 1, ROUNDED_STREAM, DIAGONAL_STREAM, X_STREAM, B_STREAM, POISON_STREAM };

static const char out_of_memory[] = "out of host memory for the conformance suite";

static bool is_transposed(const spt_solve_system *s) {
    return spt_transpose_of(&s->arguments) != SPT_NO_TRANSPOSE;
}

static bool is_read(const spt_solve_system *s, int32_t row, int32_t col) {
    return row == col ? !spt_is_unit(&s->arguments)
                      : spt_is_strictly_in(spt_is_upper(&s->arguments), row, col);
}

/* sums = op(T) x, and sizes = |op(T)| |x| */
static void multiply(const spt_solve_fixture *t, const spt_solve_system *s, const void *values,
                     const void *x) {
    const spt_matrix *a = &s->whole;
    const bool conjugates = spt_transpose_of(&s->arguments) == SPT_CONJUGATE_TRANSPOSE;
    for (int32_t row = 0; row < a->rows; row++) {
        t->sums[row] = spt_is_unit(&s->arguments) ? spt_widened(a->type, x, row) : 0;
        t->sizes[row] = spt_size_of(t->sums[row]);
    }
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const int32_t col = a->col_idx[e];
            if (is_read(s, row, col)) {
                const double complex value = spt_widened(a->type, values, e);
                const double complex term = (conjugates ? conj(value) : value) *
                                            spt_widened(a->type, x, is_transposed(s) ? row : col);
                t->sums[is_transposed(s) ? col : row] += term;
                t->sizes[is_transposed(s) ? col : row] += spt_size_of(term);
            }
        }
    }
}

int32_t spt_first_unsolved_row(const spt_solve_fixture *t, const spt_solve_system *s, const void *y,
                               double *error) {
    const spt_value_type type = s->whole.type;
    const double rounding = ROUNDING_MULTIPLE * spt_unit_roundoff(type);
    multiply(t, s, s->rounded, y);
    for (int32_t row = 0; row < s->whole.rows; row++) {
        const double complex b = spt_widened(type, t->rounded_b, row);
        *error = spt_size_of(b - t->sums[row]) / (t->sizes[row] + spt_size_of(b));
        if (!(*error <= (s->terms[row] + SPARE_ROUNDINGS) * rounding)) {
            return row;
        }
    }
    return -1;
}

static void count_terms(const spt_solve_system *s) {
    const spt_matrix *a = &s->whole;
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            s->terms[is_transposed(s) ? a->col_idx[e] : row] += is_read(s, row, a->col_idx[e]);
        }
    }
}

static void draw_row(const spt_solve_system *s, int32_t row) {
    const spt_matrix *a = &s->whole;
    const double complex power = spt_draw_power(a->type, DIAGONAL_STREAM, row);
    double complex rest = power; /* of the diagonal, for its last repeat */
    int32_t last = -1;
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        const int32_t col = a->col_idx[e];
        double complex whole = __builtin_complex((double)NAN, (double)NAN);
        double complex rounded = whole;
        if (is_read(s, row, col)) {
            whole = spt_draw_whole(a->type, WHOLE_STREAM, e, 3);
            rounded = spt_draw_fraction(a->type, ROUNDED_STREAM, e) / 2;
            rounded = col == row ? power * (1.5 + rounded)
                                 : rounded / s->terms[is_transposed(s) ? col : row];
            rest -= col == row ? whole : 0;
            last = col == row ? e : last;
        }
        spt_narrow(a->type, a->values, e, whole);
        spt_narrow(a->type, s->rounded, e, rounded);
    }
    if (last >= 0) {
        spt_narrow(a->type, a->values, last, spt_widened(a->type, a->values, last) + rest);
    }
}

/* Infinities, and the NaNs that a kernel might take to mean "not yet solved": all ones, CUDA's, the
 * usual quiet ones and signalling ones. */
static void poison(spt_value_type type, void *vector, int64_t i, int kind) {
    static const uint32_t narrow[] = {0xffffffff, 0x7f800000, 0x7fffffff, 0x7fc00000,
                                      0xffc00000, 0x7f800001, 0xff800000, 0xffbfffff};
    static const uint64_t wide[] = {0xffffffffffffffff, 0x7ff0000000000000, 0x7fffffffffffffff,
                                    0x7ff8000000000000, 0xfff8000000000000, 0x7ff0000000000001,
                                    0xfff0000000000000, 0xfff7ffffffffffff};
    const spt_type_traits traits = spt_traits_of(type);
    const int at = kind % SPT_COUNT(wide);
    for (int part = 0; part < traits.parts; part++) {
        memcpy((char *)vector + (i * traits.parts + part) * traits.part_bytes,
               traits.part_bytes == sizeof *wide ? (const void *)&wide[at] : &narrow[at],
               (size_t)traits.part_bytes);
    }
}

/* The unknowns that substitution finds first stay clean, or a connected matrix would have none. */
static void spread_poison(const spt_solve_system *s) {
    const spt_matrix *a = &s->whole;
    const bool goes_up = spt_is_upper(&s->arguments) != is_transposed(s);
    for (int32_t place = 0, kind = 0; place < a->rows; place++) {
        const int32_t row = goes_up ? a->rows - 1 - place : place;
        if (place == a->rows / 2 ||
            (place > a->rows / 2 && spt_draw(POISON_STREAM, row, 29) == 0)) {
            poison(a->type, s->poisoned_b, row, kind++);
            s->is_poisoned[row] = true;
        }
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const int32_t col = a->col_idx[e];
            if (is_read(s, row, col) && s->is_poisoned[is_transposed(s) ? row : col]) {
                s->is_poisoned[is_transposed(s) ? col : row] = true;
            }
        }
    }
}

static spt_status make_system(const spt_solve_fixture *t, spt_arguments arguments,
                              spt_solve_system *s) {
    const spt_value_type type = t->vectors.type;
    const size_t bytes = (size_t)spt_value_bytes(type);
    const size_t rows = (size_t)t->vectors.count;
    s->arguments = arguments;
    s->whole = t->patterns[spt_is_unit(&arguments)];
    s->whole.type = type;
    s->whole.values = calloc((size_t)s->whole.nnz + 1, bytes);
    s->rounded = calloc((size_t)s->whole.nnz + 1, bytes);
    s->b = calloc(rows + 1, bytes);
    s->poisoned_b = calloc(rows + 1, bytes);
    s->is_poisoned = calloc(rows + 1, sizeof *s->is_poisoned);
    s->terms = calloc(rows + 1, sizeof *s->terms);
    SPT_CHECK(s->whole.values != NULL && s->rounded != NULL && s->b != NULL &&
                  s->poisoned_b != NULL && s->is_poisoned != NULL && s->terms != NULL,
              SPT_ERROR_MEMORY, "%s", out_of_memory);
    count_terms(s);
    for (int32_t row = 0; row < s->whole.rows; row++) {
        draw_row(s, row);
    }
    multiply(t, s, s->whole.values, t->x);
    for (int32_t row = 0; row < s->whole.rows; row++) {
        spt_narrow(type, s->b, row, t->sums[row]);
    }
    memcpy(s->poisoned_b, s->b, rows * bytes);
    spread_poison(s);
    return SPT_OK;
}

static spt_status take_room(spt_solve_fixture *t, spt_device *device, spt_value_type type) {
    const int64_t bytes = spt_value_bytes(type);
    const size_t rows = (size_t)t->patterns[0].rows;
    t->x = calloc(rows + 1, (size_t)bytes);
    t->rounded_b = calloc(rows + 1, (size_t)bytes);
    t->spare_vector = calloc(rows + 1, (size_t)bytes);
    t->spare_values = calloc((size_t)t->patterns[0].nnz + 1, (size_t)bytes);
    t->sums = calloc(rows + 1, sizeof *t->sums);
    t->sizes = calloc(rows + 1, sizeof *t->sizes);
    SPT_CHECK(t->x != NULL && t->rounded_b != NULL && t->spare_vector != NULL &&
                  t->spare_values != NULL && t->sums != NULL && t->sizes != NULL,
              SPT_ERROR_MEMORY, "%s", out_of_memory);
    SPT_TRY(spt_guarded_open(&t->vectors, device, type, t->patterns[0].rows));
    SPT_TRY(spt_device_alloc(device, &t->device_scalars, 2 * sizeof(spt_scalar)));
    return spt_device_alloc(device, &t->device_values, (t->patterns[0].nnz + 1) * bytes);
}

spt_status spt_solve_fixture_open(void **fixture, spt_device *device, const spt_matrix *pattern,
                                  spt_value_type type) {
    const spt_arguments posed[SPT_SOLVE_SYSTEMS] = {
        spt_sptrsv_arguments(false, false, SPT_NO_TRANSPOSE),
        spt_sptrsv_arguments(true, false, SPT_NO_TRANSPOSE),
        spt_sptrsv_arguments(false, true, SPT_NO_TRANSPOSE),
        spt_sptrsv_arguments(true, true, SPT_NO_TRANSPOSE),
        spt_sptrsv_arguments(false, true, SPT_TRANSPOSE),
        spt_sptrsv_arguments(true, false, SPT_CONJUGATE_TRANSPOSE)};
    spt_solve_fixture *t = *fixture = calloc(1, sizeof *t);
    SPT_CHECK(t != NULL, SPT_ERROR_MEMORY, "%s", out_of_memory);
    SPT_TRY(spt_make_square(pattern, true, &t->patterns[0]));
    SPT_TRY(spt_make_square(pattern, false, &t->patterns[1]));
    SPT_TRY(take_room(t, device, type));
    for (int32_t row = 0; row < t->patterns[0].rows; row++) {
        spt_narrow(type, t->x, row, spt_draw_whole(type, X_STREAM, row, 3));
        spt_narrow(type, t->rounded_b, row, 2 + spt_draw_fraction(type, B_STREAM, row));
    }
    for (int at = 0; at < SPT_SOLVE_SYSTEMS; at++) {
        SPT_TRY(make_system(t, posed[at], &t->systems[at]));
    }
    return SPT_OK;
}

void spt_solve_fixture_close(void *fixture) {
    spt_solve_fixture *t = fixture;
    if (t == NULL) {
        return;
    }
    for (const spt_solve_system *s = t->systems; s < t->systems + SPT_SOLVE_SYSTEMS; s++) {
        free(s->whole.values);
        free(s->rounded);
        free(s->b);
        free(s->poisoned_b);
        free(s->is_poisoned);
        free(s->terms);
    }
    if (t->vectors.device != NULL) {
        spt_device_free(t->vectors.device, t->device_scalars);
        spt_device_free(t->vectors.device, t->device_values);
    }
    spt_guarded_close(&t->vectors);
    spt_matrix_free(&t->patterns[0]);
    spt_matrix_free(&t->patterns[1]);
    free(t->x);
    free(t->rounded_b);
    free(t->spare_vector);
    free(t->spare_values);
    free(t->sums);
    free(t->sizes);
    free(t);
}
