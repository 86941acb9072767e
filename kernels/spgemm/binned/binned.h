/* SpGEMM on a GPU. A term is the product of an entry of A and an entry of B.
 *
 * Rows are in three bins. A light row has few enough terms and entries for one warp, which takes a
 * run of such rows at a time, in its own shared memory. A heavy row gets a thread block, and a huge
 * one, which has a good share of all A's entries or meets a very long row of B, gets many.
 *
 * The pattern (pattern.cu) comes from a hash table and a sort for light rows, and from a bitmap for
 * the others. For the values (values.cu), a term finds its entry by a search in C's columns or a
 * kept place, and by its rank in the bitmap. A list (list.h) does without all that. */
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
    int32_t huge_count;
    int32_t long_meetings; /* rows that meet a very long row of B */
    int32_t longest_light; /* in entries */
    int32_t is_estimate;   /* C is far too large, so only a sample of its last rows was counted */
} spt_row_tally;

/* Their bitmaps follow each other in global memory. */
typedef struct spt_huge_rows {
    int32_t min_length; /* in A */
    int32_t most;       /* for each of the two reasons */
    int32_t count;
    int32_t words; /* of each */
    int32_t *rows;
    uint32_t *bits;
    int32_t *ranks; /* how many bits are in the words before */
} spt_huge_rows;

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
    int32_t *lengths; /* of C's rows; may be m.c.row_ptr, before its prefix sum */
    int32_t *terms;   /* of each light row, and 0 for a heavy one; with places, their prefix sums */
    int32_t *heavy_rows;
    int32_t heavy_count;
    spt_huge_rows huge;
    int32_t run_entries; /* the most that a warp sums at a time */
    uint16_t *places;    /* NULL, or for each term of the light rows */
} spt_bins;

/* Sorts the rows into bins, finds their lengths but for huge ones, and adds to the tally. */
spt_status spt_bins_count(spt_device *device, const spt_bins *bins);
spt_status spt_bins_mark_huge_rows(spt_device *device, const spt_bins *bins);
/* A prefix sum of the lengths in one launch, whose work grows as the square of the rows. */
spt_status spt_bins_place_rows(spt_device *device, const spt_bins *bins);
spt_status spt_bins_write_columns(spt_device *device, const spt_bins *bins);
spt_status spt_bins_write_places(spt_device *device, const spt_bins *bins);
spt_status spt_bins_multiply(spt_device *device, const spt_bins *bins);

SPT_END_C

#endif
