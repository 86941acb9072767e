/* SpGEMM on a GPU. A term is the product of an entry of A and an entry of B.
 *
 * Rows are in two bins. A light row has few enough terms and entries for one warp, which takes a
 * run of such rows at a time, in its own shared memory. A heavy row gets a thread block.
 *
 *            the pattern (pattern.cu)          the values (values.cu)
 *   light    a hash table, and a sort          a search in C's columns, or a kept place for each
 * term heavy    a bitmap, a window at a time      ranks in a bitmap, and atomic sums in C itself
 *
 * A list (list.cu) replaces the right column: it has all terms, in the order of C's entries. */
#ifndef SPT_KERNELS_SPGEMM_BINNED_BINNED_H
#define SPT_KERNELS_SPGEMM_BINNED_BINNED_H

#include "kernels/operations/spgemm.h"

SPT_BEGIN_C

enum { SPT_MAX_BLOCK_EDGE = 4, SPT_TALLY_LINES = 8 };

typedef struct spt_tally_line {
    uint64_t entries;
    uint64_t terms;
    char to_next_line[112];
} spt_tally_line;

/* What counting finds. Atomics on one cache line take turns, so light rows use several. */
typedef struct spt_row_tally {
    spt_tally_line light[SPT_TALLY_LINES];
    spt_tally_line heavy;
    int32_t heavy_count;
    int32_t heavy_taken;
    int32_t longest_light; /* in entries */
    int32_t heaviest;      /* in terms, up to INT32_MAX */
    int32_t is_estimate;   /* C is far too large, so only a sample of its last rows was counted */
} spt_row_tally;

/* One step. With an edge above 1, A is made of aligned dense blocks and B's rows come in that many
 * twins. Then m.a has the first entry of each block, and m.c the first of each group of rows; the
 * values stay where the whole matrices have them. */
typedef struct spt_bins {
    spt_spgemm_step m;
    int edge;
    int32_t capacity;  /* a light row's most entries */
    int32_t max_terms; /* and terms */
    int warp_rows;     /* how many rows a warp looks at */
    int col_bits;      /* in a key, which has the row's lane above them */
    int threads;       /* for a heavy row */
    bool is_ordered;   /* terms are added in a fixed order, without atomics */

    spt_row_tally *tally;
    int32_t *terms; /* of each light row, and 0 for a heavy one; with places, their prefix sums */
    int32_t *heavy_rows;
    int32_t heavy_count;
    int32_t run_entries; /* the most that a warp sums at a time */
    uint16_t *places;    /* NULL, or for each term of the light rows */
} spt_bins;

/* A warp sums the entries that start in its stretch of the list. It reads a window of terms at a
 * time, which is longer, so that one mostly does. */
enum { SPT_LIST_STRETCH = 192, SPT_LIST_WINDOW = 224 };

typedef struct __attribute__((aligned(16))) spt_list_tile {
    int32_t first; /* of its terms */
    int32_t end;
    int32_t entry;   /* the first of C's */
    int32_t a_first; /* no term has an earlier entry of A */
} spt_list_tile;

/* A term's code has, in its low `b_bits`, its place in its row of B, and above them the low bits of
 * its entry of A. Codes and ends are padded, so that any window can be read. */
typedef struct spt_term_list {
    int32_t terms;
    int b_bits;
    uint32_t *codes;
    uint32_t *ends;   /* a bit for each term: whether it is its entry's last */
    int32_t *b_first; /* for each entry of A, where its row of B starts */
    spt_list_tile *tiles;
    int32_t *term_ptr; /* scratch, for each entry of C */
} spt_term_list;

/* Sorts the rows into bins, leaves their lengths in m.c.row_ptr, and adds to the tally. */
spt_status spt_bins_count(spt_device *device, const spt_bins *bins);
spt_status spt_bins_write_columns(spt_device *device, const spt_bins *bins);
spt_status spt_bins_write_places(spt_device *device, const spt_bins *bins);
spt_status spt_bins_multiply(spt_device *device, const spt_bins *bins);

/* The first adds each entry's terms to term_ptr. The second wants offsets there, and moves each to
 * its entry's end. */
spt_status spt_list_count(spt_device *device, const spt_spgemm_step *m, const spt_term_list *list);
spt_status spt_list_write(spt_device *device, const spt_spgemm_step *m, const spt_term_list *list);
spt_status spt_list_multiply(spt_device *device, const spt_spgemm_step *m,
                             const spt_term_list *list);

SPT_END_C

#endif
