/* The operands of SpMM's suite, made and checked on the device.
 *
 * B(i, j) is x(i) times a factor of column j, all small whole numbers, so that one row's sum gives
 * the exact result in any number of columns. */
#ifndef SPT_HARNESS_CONFORMANCE_DENSE_LOOPS_H
#define SPT_HARNESS_CONFORMANCE_DENSE_LOOPS_H

#include <float.h>
#include <math.h>

#include "core/parallel_loop.h"
#include "harness/conformance/rounding.h"

enum { GAP_VALUE = 77 }; /* around C's elements; around B's there is NaN */

/* A dense matrix inside an array, with gaps before it, between its lines and after it. */
typedef struct placed_dense {
    void *array;
    int64_t size; /* of the array */
    int64_t offset;
    int64_t lines; /* rows, or columns */
    int64_t run;   /* a line's elements */
    int64_t ld;
    bool by_rows;
} placed_dense;

typedef struct dense_place {
    int64_t row;
    int64_t column;
    bool inside;
} dense_place;

SPT_INLINE dense_place place_in(const placed_dense *b, int64_t at) {
    const int64_t line = (at - b->offset) / b->ld;
    const int64_t along = (at - b->offset) % b->ld;
    const dense_place place = {b->by_rows ? line : along, b->by_rows ? along : line,
                               at >= b->offset && line < b->lines && along < b->run};
    return place;
}

/* From -3 to 3 in either part. */
SPT_INLINE spt_number whole_number(spt_value_type type, uint64_t stream, int64_t index) {
    const uint64_t bits = spt_mix((stream << 56) + (uint64_t)index);
    const spt_number number = {(double)((uint32_t)bits % 7) - 3,
                               spt_is_complex(type) ? (double)((uint32_t)(bits >> 32) % 7) - 3 : 0};
    return number;
}

SPT_INLINE spt_number x_of_row(spt_value_type type, int64_t row) {
    return whole_number(type, 1, row);
}

SPT_INLINE spt_number first_c(spt_value_type type, dense_place place) {
    return whole_number(type, 2, (place.row << 24) + place.column);
}

/* From -64 to 64, and never 0. An aligned run of 128 columns has each once. A half type has them
 * over 64, which is as exact, and keeps a long row's sum within f16's range. */
SPT_INLINE double whole_factor(spt_value_type type, int64_t column) {
    const int step = (int)(((uint64_t)column * 49 + spt_mix((uint64_t)column / 128)) % 128);
    return (step < 64 ? step - 64 : step - 63) * (spt_is_half(type) ? 1.0 / 64 : 1);
}

SPT_INLINE bool is_poisoned_row(int64_t row, int64_t rows) {
    return row == 0 || row == rows - 1 || spt_mix((uint64_t)row) % 97 == 0;
}

SPT_INLINE bool is_poisoned_column(int64_t column) { return column % 3 == 0; }

SPT_INLINE spt_number number_product(spt_number a, spt_number b) {
    const spt_number product = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    return product;
}

SPT_INLINE double magnitude_of(spt_number number) { return hypot(number.re, number.im); }

/* What one row of A makes of x, and of its conjugate. */
typedef struct row_sums {
    spt_number plain[2];
    spt_number updated[2];
    double plain_magnitude; /* the sums of the terms' magnitudes */
    double updated_magnitude;
    double bound; /* of `updated`, for rounding */
    bool poisoned;
    bool may_be_spared; /* by a kernel that skips stored zeros: only those meet the poison */
} row_sums;

/* Starts as zeros. */
typedef struct spmm_faults {
    int32_t wrong; /* each is the array's size less the first such place in it, or 0 */
    int32_t written;
    int32_t differs;
} spmm_faults;

typedef struct spmm_product {
    spt_value_type type;
    placed_dense b;
    placed_dense c;
    spt_number alpha;
    spt_number beta;
    bool conjugates;
    bool poisons;
    bool is_updated;  /* the values are no whole numbers any more */
    bool fills;       /* the kernel may skip stored zeros */
    bool may_leak;    /* the kernel does not promise to keep poison from other rows */
    double tolerance; /* that the kernel declares */
    const void *twin; /* NULL, or an array that C's must equal */
    const row_sums *sums;
    spmm_faults *faults;
} spmm_product;

SPT_INLINE bool is_zero_number(spt_number number) { return number.re == 0 && number.im == 0; }

/* What C should hold at a place that no poison reaches. */
SPT_INLINE spt_number wanted_at(const spmm_product *p, const row_sums *sums, dense_place place) {
    const spt_number sum = (p->is_updated ? sums->updated : sums->plain)[p->conjugates ? 1 : 0];
    const spt_number scaled = number_product(p->alpha, sum);
    const spt_number kept = number_product(p->beta, first_c(p->type, place));
    const double factor = whole_factor(p->type, place.column);
    const spt_number wanted = {factor * scaled.re + kept.re, factor * scaled.im + kept.im};
    return wanted;
}

SPT_PARALLEL_LOOP(fill_suite_b, spmm_product, p, at) {
    const dense_place place = place_in(&p->b, at);
    const int64_t rows = p->b.by_rows ? p->b.lines : p->b.run;
    spt_number value = {at % 2 == 0 ? NAN : INFINITY, 0};
    if (place.inside && !is_zero_number(p->alpha) &&
        !(p->poisons && is_poisoned_row(place.row, rows) && is_poisoned_column(place.column))) {
        value = x_of_row(p->type, place.row);
        value.re *= whole_factor(p->type, place.column);
        value.im *= whole_factor(p->type, place.column);
    }
    spt_value_set(p->type, p->b.array, at, value);
}

SPT_PARALLEL_LOOP(fill_suite_c, spmm_product, p, at) {
    const dense_place place = place_in(&p->c, at);
    const spt_number gap = {GAP_VALUE, 0};
    const spt_number unread = {NAN, NAN};
    spt_value_set(p->type, p->c.array, at,
                  !place.inside             ? gap
                  : is_zero_number(p->beta) ? unread
                                            : first_c(p->type, place));
}

/* Whole numbers leave nothing to round, so there only a declared tolerance allows an error. */
SPT_IN_LOOP double bound_at(const spmm_product *p, const row_sums *sums, dense_place place) {
    const double factor = fabs(whole_factor(p->type, place.column));
    if (p->is_updated) {
        return factor * (sums->bound + p->tolerance * sums->updated_magnitude);
    }
    if (p->tolerance == 0) {
        return 0;
    }
    return p->tolerance * (factor * magnitude_of(p->alpha) * sums->plain_magnitude +
                           magnitude_of(number_product(p->beta, first_c(p->type, place))));
}

SPT_IN_LOOP bool is_right_at(const spmm_product *p, dense_place place, spt_number found) {
    const row_sums *sums = &p->sums[place.row];
    const bool poisoned = p->poisons && sums->poisoned && is_poisoned_column(place.column);
    const bool is_finite = fabs(found.re) <= DBL_MAX && fabs(found.im) <= DBL_MAX;
    if (!is_finite && (poisoned || (p->poisons && p->may_leak))) {
        return true;
    }
    return spt_is_close(p->type, found, wanted_at(p, sums, place), bound_at(p, sums, place)) &&
           (!poisoned || (p->fills && sums->may_be_spared));
}

SPT_PARALLEL_LOOP(check_suite_c, spmm_product, p, at) {
    const dense_place place = place_in(&p->c, at);
    const spt_number found = spt_value_get(p->type, p->c.array, at);
    const int32_t from_end = (int32_t)(p->c.size - at);
    if (!place.inside) {
        if (found.re != GAP_VALUE || found.im != 0) {
            spt_atomic_max(&p->faults->written, from_end);
        }
    } else if (!is_right_at(p, place, found)) {
        spt_atomic_max(&p->faults->wrong, from_end);
    } else if (p->twin != NULL) {
        const spt_number other = spt_value_get(p->type, p->twin, at);
        if (found.re != other.re || found.im != other.im) {
            spt_atomic_max(&p->faults->differs, from_end);
        }
    }
}

#endif
