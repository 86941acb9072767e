/* csr_binned for SpMM: each row gets as many groups, a power of two, as keep a group's work within
 * `depth` entries. Rows are sorted by that number and otherwise stay in order. A row that wants
 * more groups than a block of threads holds gets narrower ones, in several blocks that share out
 * the dense columns. Its entries are never shared between blocks, so a huge row is csr_merge's. */
#include "kernels/common/dense.h"
#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/csr/binned_loops.h"

enum { DEPTH, THREADS };

#if SPT_HAVE_CUDA
static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    binned_state *s = instance->state;
    spt_workspace *memory = &instance->memory;
    s->rows = matrix->rows;
    s->depth = instance->variant.parameters[DEPTH];
    SPT_TRY(spt_spmm_analyse(instance));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, s->row_at, s->rows));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, s->extents, 2 * (int64_t)s->rows));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, s->starts, SPT_ROW_BINS + 1));
    SPT_TRY(spt_take_pairs(memory, &s->order, s->rows));
    s->csr.row_ptr = matrix->row_ptr;
    SPT_TRY(binned_key_row(instance->device, s, s->rows));
    SPT_TRY(spt_sort(memory, &s->order, s->rows, spt_ceil_log2(SPT_ROW_BINS)));
    return spt_csr_analyse(instance, matrix);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    binned_state *s = instance->state;
    const int *parameters = instance->variant.parameters;
    int32_t starts[SPT_ROW_BINS + 1];
    SPT_TRY(spt_csr_prepare(instance, matrix));
    SPT_TRY(binned_place_row(instance->device, s, s->rows));
    SPT_TRY(binned_find_start(instance->device, s, SPT_COUNT(starts)));
    SPT_TRY(spt_device_read(instance->device, starts, s->starts, sizeof starts));
    s->plan = (spt_rows_plan){.layout = {.ptr_bits = 1,
                                         .slice_ptr = s->extents,
                                         .col_idx = s->csr.col_idx,
                                         .row_at = s->row_at},
                              .threads = parameters[THREADS],
                              .max_span = SPT_MAX_SPAN,
                              .depth = s->depth};
    for (int key = 0; key < SPT_ROW_BINS; key++) {
        s->plan.bins[SPT_ROW_BINS - 1 - key] = starts[key + 1] - starts[key];
    }
    return SPT_OK;
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    const binned_state *s = instance->state;
    return spt_multiply_rows(instance, &s->plan, operands);
}
#endif

static bool suits_bins(const spt_features *f) { return !spt_has_huge_rows(f); }

/* The card would wait for such a row, unless that has the largest block. */
static bool has_long_rows(const spt_features *f) {
    return f->row_max > 1024 && f->row_max * 2250 > spt_products(f) && !spt_has_huge_rows(f);
}

/* Every row then has a block of threads. Few rows fill the card only with the largest blocks, and
 * many do best with the smallest. */
static bool has_only_long_rows(const spt_features *f) {
    return f->row_mean > 1024 && !spt_is_by_columns(f) && !spt_has_huge_rows(f);
}

static bool suits_largest_blocks(const spt_features *f) {
    return has_only_long_rows(f) ? f->rows < 500 : has_long_rows(f);
}

static bool packs_long_rows(const spt_features *f) {
    return spt_suits_packing(f) && has_long_rows(f);
}

static bool packs_bins(const spt_features *f) { return spt_suits_packing(f) && suits_bins(f); }

static bool packs_wide_bins(const spt_features *f) { return packs_bins(f) && spt_is_wide(f); }

/* Below this, the latency of one group's work decides, so each should take few entries. */
static bool is_small(const spt_features *f) {
    return spt_products(f) <= (spt_is_by_columns(f) ? 4000000 : 2000000) && suits_bins(f);
}

static bool suits_smallest_blocks(const spt_features *f) {
    return has_only_long_rows(f) ||
           (is_small(f) && f->row_max <= (spt_is_by_columns(f) ? 2048 : 96));
}

/* Two loads a lane then halve the threads. A narrow B gains only if its rows are very short. */
static bool is_small_with_many_rows(const spt_features *f) {
    return is_small(f) && f->rows * f->width > 225000 && f->row_max <= 256 &&
           (spt_is_wide(f) || f->row_mean <= 4);
}

static bool suits_wide_bins(const spt_features *f) { return spt_is_wide(f) && suits_bins(f); }

static bool suits_deep_bins(const spt_features *f) {
    return !spt_is_by_columns(f) && spt_is_wide(f) && spt_products(f) > 10000000 &&
           f->row_max <= 2500;
}

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    enum { GROUPS_IN_A_BLOCK = 128 }; /* the most that the default block gives a row */
    return spt_safe_with_groups(f, GROUPS_IN_A_BLOCK, 1);
}

const spt_kernel spt_csr_binned_spmm_cuda = {
    .name = "csr_binned",
    .format = "csr",
    .summary = "as many groups for each row as keep their work within `depth` entries",
    .op = SPT_SPMM,
    .device = SPT_CUDA,
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR,
    .axes = {SPT_AXIS("depth", 16, 8, 16, 32, 64), SPT_AXIS("threads", 256, 128, 256, 512),
             SPT_SPMM_AXES},
    .sweep = SPT_SWEEP("", "vectors=2", "depth=8", "depth=8,vectors=2", "depth=8,threads=128",
                       "depth=8,threads=128,vectors=2", "depth=8,threads=512",
                       "depth=32,threads=128,vectors=2", "threads=512", "threads=512,vectors=2",
                       "pack=32", "vectors=2,pack=32", "threads=512,vectors=2,pack=32"),
    .offers = SPT_OFFERS(
        {"threads=512,vectors=2,pack=32", packs_long_rows, .product = 0.72, .conversion = 16},
        {"vectors=2,pack=32", packs_wide_bins, .product = 0.75, .conversion = 16},
        {"pack=32", packs_bins, .product = 0.8, .conversion = 16},
        {"depth=8,threads=512", suits_largest_blocks, .product = 0.87, .conversion = 15},
        {"depth=8,threads=128,vectors=2", is_small_with_many_rows, .product = 0.88,
         .conversion = 15},
        {"depth=8,threads=128", suits_smallest_blocks, .product = 0.9, .conversion = 15},
        {"depth=8", is_small, .product = 0.93, .conversion = 15},
        {"depth=32,threads=128,vectors=2", suits_deep_bins, .product = 0.95, .conversion = 15},
        {"vectors=2", suits_wide_bins, .product = 1.05, .conversion = 15},
        {"", suits_bins, .product = 1.15, .conversion = 15}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(binned_state), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(run)),
};
