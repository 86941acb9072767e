/* All of a step's terms, in the order of C's entries. The numeric phase is then one segmented sum,
 * whose warps have equal work whatever the rows are like, and whose bits repeat.
 *
 * A thread block sums a tile: the entries that start in its stretch of the list. In a round, each
 * of its warps takes a window of terms. A round is longer than a stretch, so one mostly does.
 *
 *     stretch  |-------------------------|
 *     tile        |-------------------------|
 *     windows  |-------|-------|-------|-------| */
#ifndef SPT_KERNELS_SPGEMM_BINNED_LIST_H
#define SPT_KERNELS_SPGEMM_BINNED_LIST_H

#include "kernels/operations/spgemm.h"

SPT_BEGIN_C

enum {
    SPT_LIST_WINDOW = 224,
    SPT_LIST_WARPS = 4,
    SPT_LIST_ROUND = SPT_LIST_WARPS * SPT_LIST_WINDOW,
    SPT_LIST_SLOT_BITS = 8
};

typedef struct __attribute__((aligned(16))) spt_list_tile {
    int32_t first; /* of its terms */
    int32_t end;
    int32_t entry;   /* the first of C's */
    int32_t a_first; /* no term has an earlier entry of A */
    int32_t b_least; /* or of B */
} spt_list_tile;

/* A term's code has its entry of B in `b_bits`, and above them its entry of A, both from the tile's
 * least. If the bits are too few for that, it has its place in its row of B, and there is
 * `b_first`. With `slot_bits`, a window's codes are sorted, so that neighbouring lanes read
 * neighbouring values, and end in their former place. A wide list, for rows too long for any such
 * codes, has the entries of A apart. Any round can be read: there is padding. */
typedef struct spt_term_list {
    int32_t terms;
    int32_t stretch;
    int b_bits;
    int slot_bits;
    uint32_t *codes;
    uint32_t *a_entries; /* NULL unless it is wide */
    uint32_t *ends;      /* a bit for each term: whether it is its entry's last */
    int32_t *b_first;    /* NULL, or for each entry of A, where its row of B starts */
    spt_list_tile *tiles;
} spt_term_list;

int64_t spt_list_bytes(const spt_spgemm_step *m, int64_t terms, bool is_wide);

/* Makes the list in `room`, of that many bytes. Declines if it would have to be wide. Its scratch
 * arrays are left in `memory`. */
spt_status spt_list_build(spt_workspace *memory, const spt_spgemm_step *m, int32_t terms,
                          bool is_wide, void *room, spt_term_list *list);

/* A draft's codes have all the low bits of A's entry that fit, and the place in B's row. */
spt_status spt_list_recode(spt_device *device, const spt_term_list *draft,
                           const spt_term_list *list);
spt_status spt_list_multiply(spt_device *device, const spt_spgemm_step *m,
                             const spt_term_list *list);

SPT_END_C

#endif
