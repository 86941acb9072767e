/* Equal parts of a matrix, one for each CPU thread.
 *
 *     entries   a b|c d e f g h|i        part 0: row 0, and the open run c d
 *     cuts      ^       ^        ^       part 1: row 1 from e on, and row 2
 *
 * A cut falls inside a row only if the row is long. The part that ends a row writes y. Those before
 * it leave the sums of their open runs as carries, which are added afterwards, in order. */
#ifndef SPT_KERNELS_COMMON_PARTS_H
#define SPT_KERNELS_COMMON_PARTS_H

#include "kernels/common/cpu.h"
#include "kernels/common/pattern.h"

typedef struct spt_part {
    int32_t first_row;
    int32_t end_row; /* also the row of the open run */
    int32_t first_entry;
    int32_t open_entry; /* where the open run starts; end_entry if there is none */
    int32_t end_entry;
} spt_part;

typedef struct spt_parts {
    int count;
    int edge;  /* rows of y for each row of the pattern */
    int shift; /* of those, how many of the first lie above y */
    bool has_carries;
    spt_part *each;
    void *carries; /* `edge` values for each part */
} spt_parts;

/* For `analyse`. */
spt_status spt_parts_cut(spt_instance *instance, const spt_pattern *pattern, int count, int edge,
                         spt_parts *parts);

/* spt_run_parts, and then the carries. */
void spt_parts_multiply(const spt_instance *instance, const spt_operands *operands,
                        const spt_parts *parts, spt_part_product *multiply);

/* Where the part's share of a row starts. */
static inline int32_t spt_part_start(const spt_part *part, const int32_t *row_ptr, int32_t row) {
    return (int32_t)spt_max(row_ptr[row], part->first_entry);
}

#endif
