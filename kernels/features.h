/* What a problem is like, in the terms that decide between kernels. The selector computes them. */
#ifndef SPT_KERNELS_FEATURES_H
#define SPT_KERNELS_FEATURES_H

#include "core/isa.h"
#include "kernels/operations/operation.h"

/* The edges of the blocks that are looked for. */
enum { SPT_FIRST_EDGE = 2, SPT_LAST_EDGE = 8, SPT_EDGES = SPT_LAST_EDGE - SPT_FIRST_EDGE + 1 };

/* What a sample of the values suggests. */
typedef struct spt_value_features {
    int32_t coding;       /* the spt_coding that a GPU would take; 0 if none suits */
    int32_t gain_bytes;   /* that it saves of a value, less its decoding counted as bytes */
    bool has_row_factors; /* one value for each row, and rows long enough to gain by it */
    bool has_column_factors;
    bool is_symmetric;   /* or Hermitian, with more than zeros beside the diagonal */
    double repeat_share; /* of the entries with a next on their diagonal, those that equal it */
} spt_value_features;

/* The same for one matrix every time. Shares run from 0 to 1. */
typedef struct spt_features {
    int64_t rows;
    int64_t cols;
    int64_t nnz;

    /* Of what is asked of the matrix. */
    const spt_operation *op;
    int64_t of_operation[SPT_MAX_ARGUMENTS]; /* op->features names them */
    int64_t width;                           /* how many vectors each entry is applied to */
    spt_isa isa;                             /* of a CPU */
    int threads;                             /* likewise; 0 if unknown */
    spt_value_type type;                     /* 0 if unknown */
    bool is_complex;
    int64_t value_bytes;
    int64_t bytes;     /* of the CSR and the vectors */
    double cache_load; /* those bytes over the device's last-level cache */

    /* Of all rows' lengths. */
    double row_mean;
    double row_variance;
    int64_t row_max;
    int64_t empty_rows;

    /* Of a fixed sample of entries. Unsorted rows seem to have less structure than they do. */
    double diagonal_share;  /* entries whose diagonal goes on in the row above or below */
    double diagonal_fill;   /* nnz over rows times the diagonals seen: 1 if they are full */
    double block_share;     /* entries whose row and the one above or below start and end alike */
    double scattered_share; /* entries far from the main diagonal, with no neighbour close in x */
    int64_t diagonals_seen; /* up to about 1,300, which means "all different" */
    double long_share;      /* entries in rows of over four times the mean length */
    double unsorted_share;  /* entries whose column is not above the one before */
    double length_bits;     /* the mean log2, rounded up, of the length of an entry's row */
    double distance_bits;   /* and of its distance from the main diagonal */
    double block_fill[SPT_EDGES]; /* entries for each slot of the blocks, on their best grid */

    /* Of the aligned groups of 32 rows that those entries are in, for each entry. */
    double group_slots;      /* with all rows padded to the group's longest: 1 to 32 */
    double group_diagonals;  /* distinct diagonals: 1/32 to 1 */
    double group_sectors;    /* distinct runs of 4 columns */
    double group_lines;      /* distinct runs of 16 columns */
    double group_step_lines; /* the same among the rows' kth entries, which a warp loads at once */
    double group_range_bits; /* roughly the mean log2 of a group's distinct runs of 8,192 columns */
    double group_span_bits;  /* the mean log2 of its columns from first to last */

    /* Only for the offers on a GPU, and only on a large matrix. A CPU's kernels sample the
     * values themselves, which there takes no launches and no waits. */
    spt_value_features values;
} spt_features;

#endif
