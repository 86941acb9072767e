#include "kernels/bcsr/spmm.h"

#include "kernels/bcsr/blocks.h"
#include "kernels/common/dense.h"
#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"

enum { BLOCKSIZE, LANES, THREADS };

typedef struct bcsr_state {
    spt_bcsr_layout layout;
    spt_blocks found;
} bcsr_state;

#if SPT_HAVE_CUDA
static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    bcsr_state *s = instance->state;
    spt_bcsr_layout *a = &s->layout;
    spt_workspace *memory = &instance->memory;
    const int *parameters = instance->variant.parameters;
    SPT_TRY(spt_spmm_analyse(instance));
    SPT_TRY(spt_blocks_analyse(memory, matrix, &s->found, parameters[BLOCKSIZE]));
    a->edge = s->found.edge;
    a->shift = s->found.shift;
    a->lanes = parameters[LANES];
    a->threads = parameters[THREADS];
    const spt_pattern *blocks = &s->found.blocks;
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->blocks.row_ptr, blocks->rows + 1));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->blocks.col_idx, blocks->nnz));
    return spt_reserve_values(instance, (int64_t)blocks->nnz * a->edge * a->edge,
                              spt_order_for(&s->found.entries));
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const bcsr_state *s = instance->state;
    const spt_pattern *blocks = &s->found.blocks;
    const spt_block_order order = {1, 1, s->layout.edge, NULL};
    spt_device *device = instance->device;
    SPT_TRY(SPT_COPY(device, s->layout.blocks.row_ptr, blocks->row_ptr, blocks->rows + 1));
    SPT_TRY(SPT_COPY(device, s->layout.blocks.col_idx, blocks->col_idx, blocks->nnz));
    SPT_TRY(spt_blocks_map(device, &s->found, order, instance->values.slot_of));
    return spt_prepare_values(instance, matrix);
}
#endif

static bool suits(const spt_features *f) {
    return spt_best_block_fill(f, 3) >= 0.9 && spt_products(f) >= 20000000 &&
           !spt_has_huge_rows(f) && f->row_max * 7000 <= f->nnz;
}

static bool suits_by_columns(const spt_features *f) { return spt_is_by_columns(f) && suits(f); }

/* A group takes several rows together, and no long row is shared out. */
static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    enum { ROWS_IN_A_BLOCK = 4 };
    SPT_TRY(spt_safe_with_blocks(f));
    return spt_safe_with_groups(f, variant->parameters[LANES], ROWS_IN_A_BLOCK);
}

const spt_kernel spt_bcsr_spmm_cuda = {
    .name = "bcsr",
    .format = "bcsr",
    .summary = "dense blocks, whose rows share their reads of B; blocksize=0 finds the edge",
    .op = SPT_SPMM,
    .device = SPT_CUDA,
    .flags = SPT_KERNEL_DETERMINISTIC,
    .axes = {SPT_AXIS("blocksize", 0, 0, 2, 3, 4, 5, 6, 7, 8), SPT_AXIS("lanes", 1, 1, 2, 8),
             SPT_AXIS("threads", 128, 128, 256), SPT_SPMM_AXES},
    .sweep = SPT_SWEEP("", "lanes=2", "lanes=2,vectors=2", "lanes=8", "lanes=2,vectors=2,pack=32"),
    .offers = SPT_OFFERS(
        {"lanes=2,vectors=2,pack=32", suits_by_columns, .product = 0.6, .conversion = 30},
        {"lanes=2,vectors=2", suits, .product = 0.65, .conversion = 30}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(bcsr_state), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(spt_bcsr_spmm_run_cuda)),
};
