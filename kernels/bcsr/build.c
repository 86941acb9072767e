/* BCSR: one column for each dense block, with the block rows laid out as slices.h describes, so
 * that a few long or ragged rows cost only themselves. */
#include "kernels/bcsr/blocks.h"
#include "kernels/codes/gpu_codes.h"
#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/slices/slices.h"

enum { BLOCKSIZE, DEPTH, WINDOW, THREADS, CODED };

typedef struct bcsr_state {
    spt_slices_build slices;
    spt_blocks blocks;
    int32_t *place_of;
    spt_gpu_codes codes;
} bcsr_state;

#if SPT_HAVE_CUDA
static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    bcsr_state *s = instance->state;
    spt_workspace *memory = &instance->memory;
    const int *parameters = instance->variant.parameters;
    SPT_TRY(spt_gpu_codes_analyse(instance, matrix, false, &s->codes));
    SPT_TRY(spt_blocks_analyse(memory, matrix, &s->blocks, parameters[BLOCKSIZE]));
    const int edge = s->blocks.edge;
    s->slices.pattern = s->blocks.blocks;
    s->slices.layout.edge = (int16_t)edge;
    s->slices.layout.shift = (int16_t)s->blocks.shift;
    s->slices.layout.depth = parameters[DEPTH];
    s->slices.layout.threads = parameters[THREADS];
    SPT_TRY(spt_slices_analyse(instance, &s->slices, parameters[WINDOW]));
    SPT_TRY(SPT_RESERVE(memory, SPT_SCRATCH, s->place_of, s->blocks.blocks.nnz));
    SPT_TRY(spt_reserve_values(instance, (int64_t)s->slices.steps * SPT_SLICE_LANES * edge * edge,
                               spt_order_for(&s->blocks.entries)));
    return spt_gpu_codes_reserve(instance, &s->codes);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    bcsr_state *s = instance->state;
    const spt_block_order order = {SPT_SLICE_LANES, 1, s->blocks.edge, s->place_of};
    SPT_TRY(spt_slices_prepare(instance, &s->slices, s->place_of));
    SPT_TRY(spt_blocks_map(instance->device, &s->blocks, order, instance->values.slot_of));
    return spt_prepare_values(instance, matrix);
}
#endif

/* A lane takes whole blocks, so it needs more entries than the others to fill the card. The
 * narrower the values, the more fill is worth the columns that it saves. */
static bool suits_values_of(const spt_features *f, int64_t bytes) {
    return spt_is_large(f) && f->nnz >= 4000000 &&
           spt_best_block_fill(f, 2) >= (bytes <= 4 ? 0.75 : 0.9);
}

static bool suits(const spt_features *f) { return suits_values_of(f, f->value_bytes); }

static bool suits_codes(const spt_features *f) {
    return spt_gains_by_codes(f) && suits_values_of(f, f->value_bytes - f->values.gain_bytes);
}

static bool has_many_small_blocks(const spt_features *f) {
    return spt_best_block_fill(f, 4) < 0.9 && f->row_mean >= 24;
}

static bool suits_deep_lanes(const spt_features *f) {
    return suits(f) && has_many_small_blocks(f) && f->value_bytes >= 8 && f->nnz >= 16000000;
}

static bool has_many_small_coded_blocks(const spt_features *f) {
    return suits_codes(f) && has_many_small_blocks(f);
}

static bool has_other_coded_blocks(const spt_features *f) {
    return suits_codes(f) && !has_many_small_coded_blocks(f);
}

static bool rests_on_values(const int *parameters) { return parameters[CODED] != 0; }

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    return spt_safe_with_blocks(f);
}

const spt_kernel spt_bcsr_cuda = {
    .name = "bcsr",
    .format = "bcsr",
    .summary = "dense blocks in sorted slices; blocksize=0 finds the edge from the matrix",
    .op = SPT_SPMV,
    .device = SPT_CUDA,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .axes = {SPT_AXIS("blocksize", 0, 0, 2, 3, 4, 5, 6, 7, 8),
             SPT_AXIS("depth", 16, 2, 4, 8, 16, 32), SPT_AXIS("window", 4096, 256, 4096),
             SPT_AXIS("threads", 256, 128, 256), SPT_GPU_CODED_AXIS},
    .rests_on_values = rests_on_values,
    .sweep = SPT_SWEEP("", "depth=32", "depth=8", "threads=128", "depth=2,window=256,threads=128",
                       "depth=8,coded=1", "threads=128,coded=1"),
    .offers = SPT_OFFERS(
        {"threads=128", suits_deep_lanes, .product = 0.57, .conversion = 30},
        {"depth=8", suits, .product = 0.58, .conversion = 30},
        {"threads=128,coded=1", has_many_small_coded_blocks, .product = 0.38, .conversion = 35},
        {"depth=8,coded=1", has_other_coded_blocks, .product = 0.38, .conversion = 35}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(bcsr_state), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(spt_bcsr_run_cuda)),
};
