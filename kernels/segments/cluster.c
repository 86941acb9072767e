/* Hierarchical clustering by min-hashing. Columns get random labels, and a segment takes the least
 * among its own. At each further level the clusters' labels are shuffled, and each takes the least
 * among the clusters with which it shares a column. A stable sort after every level keeps the
 * smaller clusters together within the larger. On a mesh they grow about fivefold a level.
 *
 * Hubs, the columns that many rows have, are left out: they stay in L2 in any order, and would join
 * rows that have nothing else in common. */
#include "kernels/segments/cluster_loops.h"

/* A hub has more than this many times the mean column's entries. */
enum { HUB_FACTOR = 8 };

static spt_status label_by_columns(spt_device *device, const spt_matrix *matrix,
                                   const clustering *c, int32_t count) {
    SPT_TRY(cluster_count_use(device, c, matrix->nnz));
    SPT_TRY(cluster_label_column(device, c, matrix->cols));
    return cluster_start(device, c, count);
}

static spt_status label_by_neighbours(spt_device *device, const spt_matrix *matrix,
                                      const clustering *c, int32_t count) {
    SPT_TRY(cluster_clear_column(device, c, matrix->cols));
    SPT_TRY(cluster_claim_columns(device, c, count));
    SPT_TRY(cluster_find_neighbour(device, c, count));
    return cluster_merge(device, c, count);
}

spt_status spt_cluster_segments(spt_workspace *memory, const spt_matrix *matrix,
                                const spt_segment *list, int32_t count, int levels,
                                int32_t **order) {
    const int64_t hub_uses = HUB_FACTOR * spt_ceil_div(matrix->nnz, matrix->cols);
    clustering c = {.list = list,
                    .col_idx = matrix->col_idx,
                    .bits = spt_ceil_log2(matrix->cols),
                    .hub_uses = (int32_t)spt_min(hub_uses, INT32_MAX)};
    /* The limit goes by the entries, but a wide matrix may have far more columns than those. */
    const int64_t labels = matrix->cols + ((int64_t)1 << c.bits);
    memory->limit += memory->limit > 0 ? labels * (int64_t)sizeof *c.merged : 0;
    SPT_TRY(spt_take_counters(memory, &c.col_labels, matrix->cols));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, c.merged, (int64_t)1 << c.bits));
    SPT_TRY(spt_take_pairs(memory, &c.members, count));
    for (; c.level < levels; c.level++) {
        SPT_TRY(c.level == 0 ? label_by_columns(memory->device, matrix, &c, count)
                             : label_by_neighbours(memory->device, matrix, &c, count));
        SPT_TRY(spt_sort(memory, &c.members, count, c.bits));
    }
    spt_give_back(memory, c.col_labels);
    spt_give_back(memory, c.merged);
    spt_give_back(memory, c.members.keys);
    *order = c.members.items;
    return SPT_OK;
}
