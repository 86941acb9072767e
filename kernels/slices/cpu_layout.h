/* Slices on a CPU: eight lanes, which hold eight rows of similar length or one long row.
 *
 * Each thread's part is cut into windows, whose rows are sorted by falling length, unless they
 * are short and nearly all of one length. With two lanes:
 *
 *     | a . . . . |     slice   rows    steps   columns          masks     values
 *     | b c d e f |     LONG    1       3       0 1, 2 3, 4 0    11 11 01  b c, d e, f 0
 *     | . g . h . |     ROWS    2 0     2       1 0, 3 0         11 01     g a, h 0
 *
 * A mask has the lanes that hold an entry in that step. Columns take 16 bits and count from the
 * slice's base if they all can. Otherwise the slice is wide, and they count from 0. In BCSR, rows
 * and entries are blocks, a column is a block's first, a step has edge^2 vectors of values, by
 * columns, and zeros stand in for the masks. */
#ifndef SPT_KERNELS_SLICES_CPU_LAYOUT_H
#define SPT_KERNELS_SLICES_CPU_LAYOUT_H

#include "kernels/codes/codes.h"
#include "kernels/common/parts.h"

enum { SPT_CPU_LANES = 8 };

typedef enum spt_cpu_slice_kind {
    SPT_SLICE_ROWS,
    SPT_SLICE_STRAIGHT, /* eight rows that follow one another, so y is a vector too */
    SPT_SLICE_LONG,
    SPT_SLICE_OPEN /* a part's open run, laid out as a long row */
} spt_cpu_slice_kind;

typedef struct spt_cpu_slice {
    int32_t near_steps; /* see cpu_near.h */
    int32_t steps;      /* the others */
    union {
        int32_t base;        /* of a narrow slice */
        int32_t based_steps; /* of a wide one: see cpu_based.h. In BCSR it is 0, like their base. */
    };
    int32_t first_row;
    int32_t ahead; /* a column just past all so far, which a band will reach soon */
    uint8_t kind;
    uint8_t row_count;
    /* A plain slice has eight rows, and neither near nor based steps. This counts such slices from
     * here on, within the window, while they are all narrow or all wide. It is 0 in a matrix that
     * comes from memory, whose slices all need prefetching. */
    uint8_t plain_count;
    bool is_wide : 1;
    bool overhangs : 1;           /* a block reaches past the end of x */
    uint16_t rows[SPT_CPU_LANES]; /* from first_row */
} spt_cpu_slice;

enum { SPT_NEAR_COLUMNS = 16 };

/* What a near step has in `columns`, in the room of eight narrow ones. */
typedef struct spt_near_step {
    uint8_t offsets[SPT_CPU_LANES];
    int32_t start;
    int32_t unused;
} spt_near_step;

/* What a based step has there. */
typedef struct spt_based_step {
    uint16_t offsets[SPT_CPU_LANES];
    int32_t base;
} spt_based_step;

enum { SPT_BASED_WORDS = sizeof(spt_based_step) / sizeof(uint16_t) };

static inline int32_t spt_based_steps(const spt_cpu_slice *slice) {
    return slice->is_wide ? slice->based_steps : 0;
}

static inline int64_t spt_slice_steps(const spt_cpu_slice *slice) {
    return (int64_t)slice->near_steps + spt_based_steps(slice) + slice->steps;
}

static inline int64_t spt_slice_words(const spt_cpu_slice *slice) {
    return (slice->near_steps + ((int64_t)slice->steps << slice->is_wide)) * SPT_CPU_LANES +
           (int64_t)spt_based_steps(slice) * SPT_BASED_WORDS;
}

/* A row's entries in a slice, while converting. */
typedef struct spt_entry_run {
    int32_t first;
    int32_t length;
} spt_entry_run;

/* How much lies before some slice. */
typedef struct spt_slice_place {
    int64_t slices;
    int64_t steps;
    int64_t words; /* of 16 bits, in `columns` */
} spt_slice_place;

typedef struct spt_cpu_slices {
    spt_parts parts;
    spt_slice_place *starts; /* of each part, and the end */
    spt_cpu_slice *slices;
    uint16_t *columns;
    uint8_t *masks;
    spt_codes codes;
    int window;
    int pace; /* columns that a band passes for each row, which a wide matrix has several of */
    bool gather;
    bool seeks_near;
    bool is_cached; /* in L2 */
    bool streams;   /* from memory */

    /* While converting. */
    spt_pattern pattern;
    int32_t cols; /* of the matrix */
    bool rows_ascend;
} spt_cpu_slices;

enum { SPT_MAX_CPU_WINDOW = 4096 };
#define SPT_CPU_WINDOW_AXIS SPT_AXIS("window", 256, 32, 256, SPT_MAX_CPU_WINDOW)

#endif
