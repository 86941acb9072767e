/* BCSR on a CPU: the block rows are laid out as slices/cpu_layout.h describes. */
#include "kernels/bcsr/blocks.h"
#include "kernels/common/offers.h"
#include "kernels/common/row_epilogue.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/slices/cpu_build.h"

#define SPT_BODY "kernels/bcsr/cpu_body.h"
#include "kernels/common/each_isa.h"

enum { BLOCKSIZE, WINDOW, GATHER, CODED };

typedef struct bcsr_cpu_state {
    spt_cpu_slices slices;
    spt_blocks blocks;
    int32_t *place_of;
} bcsr_cpu_state;

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    bcsr_cpu_state *s = instance->state;
    const int *parameters = instance->variant.parameters;
    int64_t slots = 0;
    SPT_TRY(spt_codes_analyse(instance, matrix, parameters[CODED], false, &s->slices.codes));
    SPT_TRY(spt_blocks_analyse(&instance->memory, matrix, &s->blocks, parameters[BLOCKSIZE]));
    s->slices.pattern = s->blocks.blocks;
    s->slices.window = parameters[WINDOW];
    s->slices.gather = parameters[GATHER] != 0;
    SPT_TRY(spt_cpu_slices_analyse(instance, &s->slices, spt_cpu_threads(instance), s->blocks.edge,
                                   s->blocks.shift, &slots));
    SPT_TRY(SPT_RESERVE(&instance->memory, SPT_SCRATCH, s->place_of, s->blocks.blocks.nnz));
    return spt_codes_reserve(instance, slots, spt_order_for(&s->blocks.entries), &s->slices.codes);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const bcsr_cpu_state *s = instance->state;
    const spt_block_order order = {SPT_CPU_LANES, 1, s->blocks.edge, s->place_of};
    spt_cpu_slices_prepare(&s->slices, s->place_of);
    SPT_TRY(spt_blocks_map(instance->device, &s->blocks, order, instance->values.slot_of));
    return spt_prepare_values(instance, matrix);
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    const spt_cpu_slices *a = instance->state;
    spt_parts_multiply(instance, operands, &a->parts, SPT_BEST(multiply, instance));
    return SPT_OK;
}

/* Blocks of 2 x 2 save too little. Large ones save enough loads of x to repay some fill. */
static bool suits(const spt_features *f) {
    return spt_has_simd(f) && (spt_best_block_fill(f, 3) >= 0.95 ||
                               (spt_best_block_fill(f, 5) >= 0.8 && !spt_streams_from_memory(f)));
}

static bool suits_coding(const spt_features *f) { return suits(f) && spt_streams_from_memory(f); }

static bool rests_on_values(const int *parameters) { return parameters[CODED] != SPT_UNCODED; }

const spt_kernel spt_bcsr_cpu = {
    .name = "bcsr",
    .format = "bcsr",
    .summary = "dense blocks in sorted slices; blocksize=0 finds the edge from the matrix",
    .op = SPT_SPMV,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .axes = {SPT_AXIS("blocksize", 0, 0, 2, 3, 4, 5, 6, 7, 8),
             SPT_AXIS("window", 256, 256, SPT_MAX_CPU_WINDOW), SPT_GATHER_AXIS, SPT_CODED_AXIS},
    .sweep = SPT_SWEEP("", "coded=2"),
    .rests_on_values = rests_on_values,
    .offers = SPT_OFFERS({"coded=1", suits_coding, .product = 0.42, .conversion = 20},
                         {"", suits, .product = 0.5, .conversion = 15}),
    .check_safe = spt_always_safe,
    .state_bytes = sizeof(bcsr_cpu_state),
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_PRODUCT_RUN(run),
};
