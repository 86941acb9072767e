/* The steps of making a list of terms. */
#ifndef SPT_KERNELS_SPGEMM_BINNED_LIST_LOOPS_H
#define SPT_KERNELS_SPGEMM_BINNED_LIST_LOOPS_H

#include "core/parallel_loop.h"
#include "core/primitives.h"
#include "kernels/common/pattern.h"
#include "kernels/spgemm/binned/list.h"

enum { MAX_LIST_PIECES = 128, MAX_SCANNED_ENTRIES = 1024 };

/* Where a row starts. */
typedef struct list_cut {
    int32_t row;
    int32_t a_entry;
    int32_t c_entry;
    int32_t term;
} list_cut;

/* The most of any tile. */
typedef struct list_spans {
    int32_t a_entries;
    int32_t b_entries;
    int32_t terms; /* from the start of its stretch */
} list_spans;

typedef struct list_findings {
    int32_t longest; /* of B's rows */
    list_spans spans;
    list_cut cuts[MAX_LIST_PIECES + 1];
} list_findings;

typedef struct list_job {
    spt_spgemm_step m;
    spt_term_list list;
    int64_t piece_terms;
    list_findings *found;
    int32_t *a_terms; /* the first term of each entry of A, in Gustavson's order */
    int32_t *c_terms; /* and of each entry of C, in the list */
    list_cut from;    /* the piece in hand */
    list_cut to;
    spt_pairs pairs; /* its terms' entries of C, and their codes; or if wide, their numbers */
} list_job;

SPT_PARALLEL_LOOP(note_row_of_b, list_job, j, e) {
    const int32_t *ends = j->m.b.row_ptr + j->m.a.col_idx[e];
    j->list.b_first[e] = ends[0];
    j->a_terms[e] = ends[1] - ends[0];
    spt_atomic_max(&j->found->longest, ends[1] - ends[0]);
}

SPT_PARALLEL_LOOP(cut_list_piece, list_job, j, at) {
    const spt_matrix *a = &j->m.a;
    const int32_t row = spt_lower_bound(
        a->row_ptr, 0, a->rows, spt_lower_bound(j->a_terms, 0, a->nnz, at * j->piece_terms));
    const list_cut cut = {row, a->row_ptr[row], j->m.c.row_ptr[row], j->a_terms[a->row_ptr[row]]};
    j->found->cuts[at] = cut;
}

SPT_IN_LOOP int32_t a_entry_of(const list_job *j, int32_t term) {
    return spt_lower_bound(j->a_terms, j->from.a_entry, j->to.a_entry, term + 1) - 1;
}

SPT_PARALLEL_LOOP(expand_term, list_job, j, i) {
    const int32_t term = j->from.term + (int32_t)i;
    const int32_t e = a_entry_of(j, term);
    const int32_t row = spt_lower_bound(j->m.a.row_ptr, j->from.row, j->to.row, e + 1) - 1;
    const int32_t place = term - j->a_terms[e];
    const int32_t entry =
        spt_lower_bound(j->m.c.col_idx, j->m.c.row_ptr[row], j->m.c.row_ptr[row + 1],
                        j->m.b.col_idx[j->list.b_first[e] + place]);
    j->pairs.keys[i] = (uint32_t)(entry - j->from.c_entry);
    j->pairs.items[i] = j->list.a_entries != NULL
                            ? term
                            : (int32_t)((uint32_t)e << j->list.b_bits | (uint32_t)place);
}

SPT_PARALLEL_LOOP(place_sorted_term, list_job, j, i) {
    const int32_t term = j->from.term + (int32_t)i;
    int32_t code = j->pairs.items[i];
    if (j->list.a_entries != NULL) {
        const int32_t e = a_entry_of(j, code);
        j->list.a_entries[term] = (uint32_t)e;
        code -= j->a_terms[e];
    }
    j->list.codes[term] = (uint32_t)code;
    if (term + 1 == j->to.term || j->pairs.keys[i + 1] != j->pairs.keys[i]) {
        j->c_terms[j->from.c_entry + (int32_t)j->pairs.keys[i] + 1] = term + 1;
        spt_atomic_add((int32_t *)j->list.ends + term / 32, (int32_t)(1U << term % 32));
    }
}

/* Sets b_least, and gives how many of B's entries from there on hold all that the tile reads. */
SPT_IN_LOOP int32_t span_in_b(const list_job *j, spt_list_tile *tile, int32_t a_end) {
    if (a_end - tile->a_first > MAX_SCANNED_ENTRIES) {
        return j->m.b.nnz;
    }
    int32_t least = INT32_MAX;
    int32_t end = 0;
    for (int32_t e = tile->a_first; e < a_end; e++) {
        const int32_t first = j->list.b_first[e];
        const int32_t stop = first + (j->a_terms[e + 1] - j->a_terms[e]);
        least = first < least ? first : least;
        end = stop > end ? stop : end;
    }
    tile->b_least = least;
    return end - least;
}

SPT_PARALLEL_LOOP(cut_list_tile, list_job, j, at) {
    const spt_matrix *c = &j->m.c;
    const int32_t stretch = j->list.stretch;
    const int32_t entry = spt_lower_bound(j->c_terms, 0, c->nnz, at * stretch);
    const int32_t end = spt_lower_bound(
        j->c_terms, entry, (int32_t)spt_min(entry + stretch, c->nnz), (at + 1) * stretch);
    spt_list_tile tile = {j->c_terms[entry], j->c_terms[end], entry,
                          j->m.a.row_ptr[spt_range_of(c->row_ptr, c->rows, entry)], 0};
    if (end > entry) {
        const int32_t a_end = j->m.a.row_ptr[spt_range_of(c->row_ptr, c->rows, end - 1) + 1];
        spt_atomic_max(&j->found->spans.a_entries, a_end - tile.a_first);
        spt_atomic_max(&j->found->spans.b_entries, span_in_b(j, &tile, a_end));
        spt_atomic_max(&j->found->spans.terms, tile.end - (int32_t)at * stretch);
    }
    j->list.tiles[at] = tile;
}

#endif
