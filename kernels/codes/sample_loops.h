#ifndef SPT_KERNELS_CODES_SAMPLE_LOOPS_H
#define SPT_KERNELS_CODES_SAMPLE_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/codes/encode.h"
#include "kernels/common/pattern.h"
#include "kernels/common/symmetry.h"

/* Starts zeroed. Those that start with `has` are flags. */
typedef struct value_tally {
    spt_learned_coding learned;
    int32_t has_uneven_row;
    int32_t has_uneven_column;
    int32_t has_even_column;
    int32_t has_unequal_image;
    int32_t has_unconjugate_image;
    int32_t has_nonzero_image;
    int32_t followed; /* by another entry on their diagonal */
    int32_t repeats;
} value_tally;

typedef struct value_sampling {
    spt_pattern pattern;
    spt_value_type type;
    const void *values;
    bool asks_symmetry;
    bool asks_repeats;
    int32_t samples;
    int32_t stretch;    /* entries in each of the stretches that are searched for shared columns */
    int32_t table_size; /* a power of two */
    int32_t *last;      /* for each hash of a column, 1 + its last entry there */
    value_tally *tally;
} value_sampling;

enum { SAMPLE_STRETCHES = 8, SAMPLE_SCANNED_ENTRIES = 128 };

SPT_IN_LOOP bool sample_are_equal(const value_sampling *s, int64_t e, int64_t other) {
    const int64_t bytes = spt_value_bytes(s->type);
    return spt_same_bits(spt_bits_at(s->values, e, bytes), spt_bits_at(s->values, other, bytes));
}

/* Adds the entries at (row, col) to `sum`, and gives the last, or -1. A long row is taken to be
 * sorted, so that a sample costs little whatever the matrix. */
SPT_IN_LOOP int32_t sample_element(const value_sampling *s, int32_t row, int32_t col,
                                   spt_number *sum) {
    int32_t first = s->pattern.row_ptr[row];
    int32_t end = s->pattern.row_ptr[row + 1];
    if (end - first > SAMPLE_SCANNED_ENTRIES) {
        first = spt_lower_bound(s->pattern.col_idx, first, end, col);
        end = spt_lower_bound(s->pattern.col_idx, first, end, (int64_t)col + 1);
        end = (int32_t)spt_min(end, (int64_t)first + SAMPLE_SCANNED_ENTRIES);
    }
    int32_t found = -1;
    for (int32_t e = first; e < end; e++) {
        if (s->pattern.col_idx[e] == col) {
            const spt_number entry = spt_value_get(s->type, s->values, e);
            sum->re += entry.re;
            sum->im += entry.im;
            found = e;
        }
    }
    return found;
}

SPT_IN_LOOP void sample_image(const value_sampling *s, int32_t i, int32_t j) {
    spt_number here = {0, 0};
    spt_number there = {0, 0};
    const bool is_found = sample_element(s, i, j, &here) >= 0;
    const bool has_image = sample_element(s, j, i, &there) >= 0;
    const spt_mirrorings ways = has_image ? spt_mirrorings_of(here, there) : 0;
    if (is_found && (has_image || spt_row_length(&s->pattern, j) <= SAMPLE_SCANNED_ENTRIES)) {
        spt_atomic_max(&s->tally->has_unequal_image, (ways & SPT_MIRRORS_EQUAL) == 0);
        spt_atomic_max(&s->tally->has_unconjugate_image, (ways & SPT_MIRRORS_CONJUGATE) == 0);
        spt_atomic_max(&s->tally->has_nonzero_image, here.re != 0 || here.im != 0);
    }
}

SPT_PARALLEL_LOOP(sample_value, value_sampling, s, i) {
    const spt_pattern *p = &s->pattern;
    const int64_t e = spt_sampled_entry(p, i, s->samples);
    const int32_t row = spt_range_of(p->row_ptr, p->rows, e);
    const int32_t col = p->col_idx[e];
    spt_atomic_max(&s->tally->has_uneven_row, !sample_are_equal(s, e, p->row_ptr[row]));
    if (s->asks_symmetry && row != col) {
        sample_image(s, row, col);
    }
    if (s->asks_repeats && row + 1 < p->rows) {
        spt_number unused = {0, 0};
        const int32_t below = sample_element(s, row + 1, col + 1, &unused);
        if (below >= 0) {
            spt_atomic_add(&s->tally->followed, 1);
            spt_atomic_add(&s->tally->repeats, sample_are_equal(s, e, below));
        }
    }
}

/* A CSR does not list a column's entries. But those of a few long stretches share columns: within a
 * stretch in a band, and by chance in a scattered matrix. */
SPT_IN_LOOP int32_t sample_stretch_entry(const value_sampling *s, int64_t i) {
    return (int32_t)(i / s->stretch * (s->pattern.nnz / SAMPLE_STRETCHES) + i % s->stretch);
}

SPT_IN_LOOP int32_t *sample_last_of(const value_sampling *s, int32_t e) {
    return &s->last[spt_mix((uint64_t)s->pattern.col_idx[e]) & (uint64_t)(s->table_size - 1)];
}

SPT_PARALLEL_LOOP(sample_note_column, value_sampling, s, i) {
    const int32_t e = sample_stretch_entry(s, i);
    spt_atomic_max(sample_last_of(s, e), e + 1);
}

SPT_PARALLEL_LOOP(sample_match_column, value_sampling, s, i) {
    const int32_t e = sample_stretch_entry(s, i);
    const int32_t other = *sample_last_of(s, e) - 1;
    if (other != e && s->pattern.col_idx[other] == s->pattern.col_idx[e]) {
        spt_atomic_max(sample_are_equal(s, e, other) ? &s->tally->has_even_column
                                                     : &s->tally->has_uneven_column,
                       1);
    }
}

#endif
