/* The GPU's SpMM kernels on CSR. */
#include "kernels/common/dense.h"
#include "kernels/common/offers.h"
#include "kernels/common/rows.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/csr/tiles_loops.h"

#define CSR_KERNEL                                                                                 \
    .format = "csr", .op = SPT_SPMM, .device = SPT_CUDA, .types = SPT_TYPE_LIST(SPT_ALL_TYPES)

#if SPT_HAVE_CUDA
static spt_status analyse_rows(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_spmm_analyse(instance));
    return spt_csr_analyse(instance, matrix);
}

static spt_status run_rows(spt_instance *instance, const spt_operands *operands) {
    const spt_csr_layout *csr = instance->state;
    const int *parameters = instance->variant.parameters;
    const spt_rows_layout layout = {.slice_ptr = csr->row_ptr, .col_idx = csr->col_idx};
    const spt_rows_plan plan =
        spt_even_rows(instance, layout, parameters[SPT_CSR_LANES], parameters[SPT_CSR_THREADS]);
    return spt_multiply_rows(instance, &plan, operands);
}
#endif

static bool packs_whole_rows(const spt_features *f) {
    return spt_suits_packing(f) && spt_is_wide(f) && spt_fills_the_card(f) &&
           !spt_has_huge_rows(f) && f->row_max * 3000 <= f->nnz;
}

static bool is_tiny_by_columns(const spt_features *f) {
    return spt_is_by_columns(f) && f->row_max <= 32 && f->rows * f->width <= 50000;
}

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    return spt_safe_with_groups(f, variant->parameters[SPT_CSR_LANES], 1);
}

const spt_kernel spt_csr_spmm_cuda = {
    CSR_KERNEL,
    .name = "csr",
    .summary = "row-split: `lanes` groups for each row, each across the dense columns",
    .axes = {SPT_AXIS("lanes", 1, 1, 2, 4, 8, 16, 32), SPT_AXIS("threads", 128, 64, 128, 256),
             SPT_SPMM_AXES},
    .sweep = SPT_SWEEP("", "vectors=2", "lanes=2", "lanes=4", "lanes=4,vectors=2", "lanes=8",
                       "vectors=2,pack=32"),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN,
    .offers = SPT_OFFERS(
        {"vectors=2,pack=32", packs_whole_rows, .product = 0.7, .conversion = 6},
        {"lanes=8", is_tiny_by_columns, .product = 0.85, .conversion = 5},
        /* Slow on long rows. Only a memory limit that rules out all else gets this far. */
        {"", .product = 20, .conversion = 5}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_csr_layout), .analyse = analyse_rows,
                  .prepare = spt_csr_prepare, .run = SPT_PRODUCT_RUN(run_rows)),
};

enum { TILE, THREADS };

enum {
    /* Sharing a row between blocks costs a microsecond, and a longer snap leaves tiles emptier. */
    MAX_SNAP = 128,
    /* No tile of columns is narrower. */
    MIN_TILE_COLUMNS = 4,
    /* A larger tile of c128 would pass the 48 KiB of shared memory that every block may have. */
    MAX_C128_TILE = 1024
};

#if SPT_HAVE_CUDA
static int64_t arrival_count(const spt_instance *instance) {
    const spt_tiles_layout *a = instance->state;
    return (int64_t)a->tiles * (spt_spmm_state_of(instance)->sum_columns / MIN_TILE_COLUMNS);
}

static spt_status analyse_tiles(spt_instance *instance, const spt_matrix *matrix) {
    spt_tiles_layout *a = instance->state;
    const spt_pattern pattern = spt_pattern_of(matrix);
    int32_t longest = 0;
    SPT_TRY(spt_spmm_analyse(instance));
    a->rows = matrix->rows;
    a->threads = instance->variant.parameters[THREADS];
    a->capacity = instance->variant.parameters[TILE];
    if (spt_value_bytes(instance->types.compute) > 8) {
        a->capacity = (int32_t)spt_min(a->capacity, MAX_C128_TILE);
    }
    a->snap = (int32_t)spt_min(a->capacity / 2, MAX_SNAP);
    a->tiles = (int32_t)spt_ceil_div((int64_t)matrix->nnz + matrix->rows, spt_tile_stride(a));
    SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, a->cuts, a->tiles + 1));
    SPT_TRY(spt_longest_row(&instance->memory, &pattern, &longest));
    if (longest > a->snap) {
        SPT_TRY(spt_reserve_spmm_sums(instance, &a->parts, 2 * (int64_t)a->tiles));
        SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, a->arrivals, arrival_count(instance)));
    }
    return spt_csr_analyse(instance, matrix);
}

static spt_status prepare_tiles(spt_instance *instance, const spt_matrix *matrix) {
    const spt_tiles_layout *a = instance->state;
    SPT_TRY(spt_csr_prepare(instance, matrix));
    SPT_TRY(SPT_FILL(instance->device, a->arrivals, 0, arrival_count(instance)));
    return tiles_find_cut(instance->device, a, a->tiles + 1);
}
#endif

static bool packs_huge_rows(const spt_features *f) {
    return spt_suits_packing(f) && spt_has_huge_rows(f);
}

const spt_kernel spt_csr_merge_spmm_cuda = {
    CSR_KERNEL,
    .name = "csr_merge",
    .summary = "load-balanced: equal shares of entries for each group of lanes, in one launch",
    .axes = {SPT_AXIS("tile", 1024, 256, 512, 1024, 2048), SPT_AXIS("threads", 256, 128, 256),
             SPT_SPMM_AXES},
    .sweep = SPT_SWEEP("", "tile=2048", "tile=512,threads=128", "pack=32",
                       "tile=256,threads=128,pack=32"),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR,
    .offers = SPT_OFFERS({"pack=32", packs_huge_rows, .product = 1.2, .conversion = 11},
                         {"tile=2048", spt_has_huge_rows, .product = 1.6, .conversion = 10},
                         {"", .product = 1.8, .conversion = 10}),
    .check_safe = spt_always_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_tiles_layout), .analyse = analyse_tiles,
                  .prepare = prepare_tiles, .run = SPT_PRODUCT_RUN(spt_tiles_run_cuda)),
};
