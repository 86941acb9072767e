#include "kernels/codes/sample.h"
#include "kernels/common/cpu.h"
#include "kernels/common/offers.h"
#include "kernels/common/values.h"
#include "kernels/sbcsr/sbcsr.h"

enum { BLOCKSIZE };

typedef enum block_kind { SINGLE, PAIR, MIRROR } block_kind;

static block_kind kind_of(const spt_sbcsr *a, int part, int32_t row, int32_t col) {
    if (col == row || col < a->part_ptr[part] || col >= a->part_ptr[part + 1]) {
        return SINGLE;
    }
    return col > row ? PAIR : MIRROR;
}

/* Where block (i, j) is in a sorted list, or -1. */
static int32_t find_block(const int32_t *row_ptr, const int32_t *col_idx, int32_t i, int32_t j) {
    const int32_t k = spt_lower_bound(col_idx, row_ptr[i], row_ptr[i + 1], j);
    return k < row_ptr[i + 1] && col_idx[k] == j ? k : -1;
}

/* How many of a block row's rows, or a block column's columns, are inside the matrix. */
static int64_t extent_of(const spt_sbcsr *a, int32_t index) {
    const int32_t first = index * a->edge - a->shift;
    return spt_min(first + a->edge, a->blocks.entries.rows) - spt_max(first, 0);
}

/* Into the lists' row_ptr. Gives how many rows down a pair reaches, or INT32_MAX if some mirror has
 * no pair. A pair without a mirror does no harm, as fill stands in for that. Adds the
 * slots that lie inside the matrix to `inside`. */
static int32_t count_part(const spt_sbcsr *a, int part, int64_t *inside) {
    const spt_pattern *blocks = &a->blocks.blocks;
    int32_t reach = 0;
    for (int32_t row = a->part_ptr[part]; row < a->part_ptr[part + 1]; row++) {
        int32_t counts[MIRROR + 1] = {0};
        int64_t columns = 0;
        for (int32_t k = blocks->row_ptr[row]; k < blocks->row_ptr[row + 1]; k++) {
            const int32_t col = blocks->col_idx[k];
            const block_kind kind = kind_of(a, part, row, col);
            if (kind == MIRROR && find_block(blocks->row_ptr, blocks->col_idx, col, row) < 0) {
                return INT32_MAX;
            }
            reach = kind == PAIR ? (int32_t)spt_max(reach, col - row) : reach;
            counts[kind]++;
            columns += kind == MIRROR ? 0 : extent_of(a, col) * (kind == PAIR ? 2 : 1);
        }
        *inside += extent_of(a, row) * columns;
        a->singles.row_ptr[row] = counts[SINGLE];
        a->pairs.row_ptr[row] = counts[PAIR];
    }
    return reach;
}

static spt_status count_blocks(spt_workspace *memory, spt_sbcsr *a) {
    const spt_pattern *blocks = &a->blocks.blocks;
    SPT_TRY(SPT_TAKE(memory, SPT_RECORD, a->part_ptr, a->parts + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->singles.row_ptr, blocks->rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->pairs.row_ptr, blocks->rows + 1));
    for (int part = 0; part <= a->parts; part++) {
        a->part_ptr[part] = spt_weighed_share(blocks->row_ptr, blocks->rows, part, a->parts);
    }
    int32_t reach = 0;
    int64_t inside = 0;
#pragma omp parallel for schedule(static) num_threads(spt_team_size(a->parts))                     \
    reduction(max : reach) reduction(+ : inside)
    for (int part = 0; part < a->parts; part++) {
        reach = (int32_t)spt_max(reach, count_part(a, part, &inside));
    }
    SPT_CHECK(reach < INT32_MAX, SPT_ERROR_DECLINED, "the pattern of the blocks is not symmetric");
    a->has_fill = a->blocks.entries.repeats || inside > a->blocks.entries.nnz;
    a->ring_rows = 1 << spt_ceil_log2(reach + 1);
    SPT_TRY(spt_scan(memory, a->singles.row_ptr, blocks->rows, &a->singles.count));
    return spt_scan(memory, a->pairs.row_ptr, blocks->rows, &a->pairs.count);
}

static spt_status reserve_rings(spt_instance *instance, spt_sbcsr *a) {
    const int64_t bytes = spt_value_bytes(instance->types.compute);
    enum { AVX2_BYTES = 32 };
    const bool fits_avx2 = a->edge * bytes <= AVX2_BYTES;
    a->isa =
        fits_avx2 && instance->device->isa == SPT_ISA_AVX512 ? SPT_ISA_AVX2 : instance->device->isa;
    const int64_t pitch = spt_round_up(a->edge, spt_lanes_of(a->isa, instance->types.compute));
    a->ring_bytes = (int64_t)a->parts * a->ring_rows * pitch * bytes;
    return spt_reserve_bytes(&instance->memory, SPT_KEPT, (void *)&a->rings, a->ring_bytes);
}

static bool compress(spt_instance *instance, void *state) {
    spt_sbcsr *a = state;
    const int64_t area = (int64_t)a->edge * a->edge;
    return spt_triangle_set(instance,
                            spt_slots_mirror(instance, a->singles.count * area, a->triangle.count,
                                             a->pairs.count * area, SPT_MIRRORS_ANYHOW),
                            &a->triangle);
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_sbcsr *a = instance->state;
    spt_workspace *memory = &instance->memory;
    SPT_TRY(spt_check_symmetric(instance, matrix));
    SPT_TRY(
        spt_blocks_analyse(memory, matrix, &a->blocks, instance->variant.parameters[BLOCKSIZE]));
    a->edge = a->blocks.edge;
    a->shift = a->blocks.shift;
    a->parts = spt_cpu_threads(instance);
    SPT_TRY(count_blocks(memory, a));
    SPT_CHECK(2 * (int64_t)a->pairs.count + a->blocks.blocks.rows >= a->singles.count,
              SPT_ERROR_DECLINED, "most blocks have their mirror image in another thread's rows");
    const int64_t area = (int64_t)a->edge * a->edge;
    const int64_t pair_slots = a->pairs.count * area + SPT_SBCSR_SPARE_SLOTS;
    const int64_t triangle = a->singles.count * area + pair_slots;
    instance->compression = (spt_compression){compress, .state = a};
    SPT_TRY(spt_reserve_values(instance, triangle + pair_slots, spt_order_for(&a->blocks.entries)));
    SPT_TRY(spt_triangle_reserve(instance, 0, triangle, &a->triangle));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->singles.col_idx, a->singles.count));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->pairs.col_idx, a->pairs.count));
    return reserve_rings(instance, a);
}

/* Notes the slots of one block's entries, which start at `next` in each of its rows. */
static void map_block(const spt_sbcsr *a, int32_t row, int32_t col, int64_t first_slot,
                      bool transposes, int32_t *next, int32_t *slot_of) {
    const spt_pattern entries = a->blocks.entries; /* a copy, which a slot cannot alias */
    const int edge = a->edge;
    const int step = transposes ? edge : 1;
    const int32_t top = row * edge - a->shift;
    const int32_t right = (col + 1) * edge - a->shift;
    /* A mirror's columns are its pair's rows, which keep their places on the grid. */
    const int32_t left = transposes ? right - edge : spt_block_left(col, edge, a->shift);
    for (int r = (int)spt_max(-top, 0); r < spt_min(edge, entries.rows - top); r++) {
        const int32_t end = entries.row_ptr[top + r + 1];
        const int32_t start = (int32_t)first_slot + (transposes ? r : r * edge);
        int32_t e = next[r];
        for (; e < end && entries.col_idx[e] < right; e++) {
            slot_of[spt_origin_of(&entries, e)] = start + (entries.col_idx[e] - left) * step;
        }
        next[r] = e;
    }
}

/* A mirror's pair is in an earlier row of the same part, so it is listed by then. */
static void list_row(const spt_sbcsr *a, int part, int32_t row, int32_t *slot_of) {
    const spt_pattern *blocks = &a->blocks.blocks;
    const spt_pattern *entries = &a->blocks.entries;
    const int64_t area = (int64_t)a->edge * a->edge;
    int32_t single = a->singles.row_ptr[row];
    int32_t pair = a->pairs.row_ptr[row];
    int32_t next[SPT_LARGEST_EDGE] = {0};
    const int32_t top = row * a->edge - a->shift;
    for (int r = (int)spt_max(-top, 0); r < spt_min(a->edge, entries->rows - top); r++) {
        next[r] = entries->row_ptr[top + r];
    }
    for (int32_t k = blocks->row_ptr[row]; k < blocks->row_ptr[row + 1]; k++) {
        const int32_t col = blocks->col_idx[k];
        const block_kind kind = kind_of(a, part, row, col);
        int64_t slot = 0;
        if (kind == SINGLE) {
            slot = single * area;
            a->singles.col_idx[single++] = col;
        } else if (kind == PAIR) {
            slot = ((int64_t)a->singles.count + pair) * area;
            a->pairs.col_idx[pair++] = col;
        } else {
            slot =
                a->triangle.count + find_block(a->pairs.row_ptr, a->pairs.col_idx, col, row) * area;
        }
        map_block(a, row, col, slot, kind == MIRROR, next, slot_of);
    }
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_sbcsr *a = instance->state;
#pragma omp parallel for schedule(static) num_threads(spt_team_size(a->parts))
    for (int part = 0; part < a->parts; part++) {
        for (int32_t row = a->part_ptr[part]; row < a->part_ptr[part + 1]; row++) {
            list_row(a, part, row, instance->values.slot_of);
        }
    }
    SPT_TRY(spt_device_fill(instance->device, a->rings, 0, a->ring_bytes));
    return spt_prepare_values(instance, matrix);
}

static bool has_blocks(const spt_features *f, int edge) {
    return f->block_fill[edge - SPT_FIRST_EDGE] >= 0.95;
}

/* It is slower than bcsr with complex values or an edge of 7, and in the cache unless the rows are
 * long and the blocks large. No thread may get a huge row. */
static bool suits(const spt_features *f) {
    const bool has_large = has_blocks(f, 5) || has_blocks(f, 6) || has_blocks(f, 8);
    const bool pays = spt_streams_from_memory(f) ? has_large || has_blocks(f, 3) || has_blocks(f, 4)
                                                 : has_large && f->row_mean >= 60;
    return pays && spt_has_simd(f) && !f->is_complex && f->rows == f->cols &&
           (double)f->row_max <= 20 * f->row_mean;
}

static bool rests_on_values(const int *parameters) {
    (void)parameters;
    return true;
}

const spt_kernel spt_sbcsr_cpu = {
    .name = "sbcsr",
    .format = "bcsr",
    .summary = "dense blocks of a symmetric or Hermitian matrix, each pair read once",
    .op = SPT_SPMV,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_DETERMINISTIC,
    .axes = {SPT_AXIS("blocksize", 0, 0, 2, 3, 4, 5, 6, 7, 8)},
    .rests_on_values = rests_on_values,
    .offers = SPT_OFFERS({"", suits, .product = 0.35, .conversion = 20}),
    .state_bytes = sizeof(spt_sbcsr),
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_PRODUCT_RUN(spt_sbcsr_run),
};
