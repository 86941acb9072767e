/* Panels on a CPU: cache blocking for scattered columns.
 *
 * Each thread's part is cut into panels of rows whose sums fit in its own cache. A panel's entries
 * are sorted by column, so it passes over x once, in order, and the random accesses go to the sums.
 * Columns are cut into strips of 65,536, so that an entry's row and column take 16 bits each.
 *
 *     | a . b |     places  (0, 0) (1, 0) (1, 1) (0, 2)
 *     | c d . |     values  a      c      d      b
 *
 * The part's open run is one more row, at the end of its last panel. */
#include <string.h>

#include "kernels/codes/codes.h"
#include "kernels/common/offers.h"
#include "kernels/common/parts.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"

enum { KIB, CODED };
enum {
    STRIP_BITS = 16,
    MAX_ROWS = 1 << 16,
    BATCH = 8,
    LOOKAHEAD = 128, /* entries between asking for x and using it */
    /* The sort is one counting pass, into buckets of neighbouring columns. More buckets would
     * order x more finely, and outgrow the cache while converting. */
    MAX_BUCKETS = 1 << 14,
    MIN_BUCKET_BITS = 3
};

typedef struct panels_state {
    spt_parts parts;
    int32_t strips;
    int32_t *panel_ptr; /* each part's first panel */
    int32_t *sum_ptr;   /* and its room in `sums` */
    int32_t *strip_ptr; /* strips + 1 for each panel */
    uint32_t *places;
    void *sums;
    spt_codes codes;

    /* While converting. */
    int32_t buckets;
    int32_t *counts; /* buckets + 1 for each part */
} panels_state;

static inline int32_t top_of(const panels_state *a, int at, int32_t panel) {
    const spt_part *part = &a->parts.each[at];
    return part->first_row + spt_even_share(part->end_row + 1 - part->first_row,
                                            panel - a->panel_ptr[at],
                                            a->panel_ptr[at + 1] - a->panel_ptr[at]);
}

#define SPT_BODY "kernels/panels/cpu_body.h"
#include "kernels/common/each_type.h"

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    panels_state *a = instance->state;
    spt_workspace *memory = &instance->memory;
    const spt_pattern pattern = spt_pattern_of(matrix);
    const int parts = spt_cpu_threads(instance);
    const int64_t height = spt_min(MAX_ROWS, (int64_t)instance->variant.parameters[KIB] * 1024 /
                                                 spt_value_bytes(instance->types.compute));
    SPT_TRY(
        spt_codes_analyse(instance, matrix, instance->variant.parameters[CODED], true, &a->codes));
    SPT_TRY(spt_parts_cut(instance, &pattern, parts, 1, &a->parts));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->panel_ptr, parts + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->sum_ptr, parts + 1));
    a->panel_ptr[0] = a->sum_ptr[0] = 0;
    for (int at = 0; at < parts; at++) {
        const int32_t rows = a->parts.each[at].end_row + 1 - a->parts.each[at].first_row;
        a->panel_ptr[at + 1] = a->panel_ptr[at] + (int32_t)spt_ceil_div(rows, height);
        a->sum_ptr[at + 1] =
            a->sum_ptr[at] + (int32_t)spt_round_up(spt_min(rows, height), SPT_LINE_BYTES);
    }
    a->strips = (int32_t)spt_ceil_div(matrix->cols, 1 << STRIP_BITS);
    a->buckets = (int32_t)spt_max(a->strips, spt_min(MAX_BUCKETS, matrix->nnz / parts / 2));
    SPT_TRY(SPT_RESERVE(memory, SPT_SCRATCH, a->counts, (int64_t)parts * (a->buckets + 1)));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->strip_ptr,
                        (int64_t)a->panel_ptr[parts] * (a->strips + 1)));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->places, matrix->nnz + LOOKAHEAD));
    SPT_TRY(spt_reserve_sums(instance, &a->sums, a->sum_ptr[parts]));
    return spt_codes_reserve(instance, matrix->nnz, SPT_MAPPED, &a->codes);
}

/* Column c is in bucket (c >> bits) - first. No bucket crosses from one strip to the next. */
typedef struct bucketing {
    int bits;
    int32_t first;
    int32_t count;
} bucketing;

static bucketing fit_buckets(const int32_t *cols, int32_t entries, int32_t max_buckets) {
    int32_t least = entries > 0 ? cols[0] : 0;
    int32_t most = least;
    for (int32_t e = 0; e < entries; e++) {
        least = cols[e] < least ? cols[e] : least;
        most = cols[e] > most ? cols[e] : most;
    }
    int bits = MIN_BUCKET_BITS;
    while ((most >> bits) - (least >> bits) >= max_buckets) {
        bits++;
    }
    return (bucketing){bits, least >> bits, (most >> bits) - (least >> bits) + 1};
}

static void sort_panel(const panels_state *a, const spt_matrix *matrix, int at, int32_t panel,
                       int32_t *slot_of) {
    const spt_part *part = &a->parts.each[at];
    const int32_t *cols = matrix->col_idx;
    const int32_t top = top_of(a, at, panel);
    const int32_t end_row = top_of(a, at, panel + 1);
    const int32_t first = spt_part_start(part, matrix->row_ptr, top);
    const int32_t end = end_row > part->end_row ? part->end_entry : matrix->row_ptr[end_row];
    const bucketing b = fit_buckets(cols + first, end - first, a->buckets);
    int32_t *next = a->counts + (int64_t)at * (a->buckets + 1);
    memset(next, 0, (size_t)(b.count + 1) * sizeof *next);
    next[0] = first;
    for (int32_t e = first; e < end; e++) {
        next[(cols[e] >> b.bits) - b.first + 1]++;
    }
    for (int32_t bucket = 0; bucket < b.count; bucket++) {
        next[bucket + 1] += next[bucket];
    }
    for (int64_t strip = 0; strip <= a->strips; strip++) {
        const int64_t bucket = (strip << (STRIP_BITS - b.bits)) - b.first;
        a->strip_ptr[(int64_t)panel * (a->strips + 1) + strip] =
            next[spt_min(spt_max(bucket, 0), b.count)];
    }
    for (int32_t row = top, e = first; e < end; row++) {
        for (const int64_t last = spt_min(matrix->row_ptr[row + 1], end); e < last; e++) {
            slot_of[e] = next[(cols[e] >> b.bits) - b.first]++;
            a->places[slot_of[e]] = (uint32_t)(row - top) << STRIP_BITS | (uint16_t)cols[e];
        }
    }
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const panels_state *a = instance->state;
#pragma omp parallel for schedule(static) num_threads(spt_team_size(a->parts.count))
    for (int at = 0; at < a->parts.count; at++) {
        for (int32_t panel = a->panel_ptr[at]; panel < a->panel_ptr[at + 1]; panel++) {
            sort_panel(a, matrix, at, panel, instance->values.slot_of);
        }
    }
    SPT_TRY(spt_codes_prepare(instance, &a->codes));
    return SPT_FILL(instance->device, a->places + matrix->nnz, 0, LOOKAHEAD);
}

static spt_status multiply(spt_instance *instance, const spt_operands *operands) {
    const panels_state *a = instance->state;
    spt_parts_multiply(instance, operands, &a->parts, SPT_TYPED_COPY(multiply, instance->types));
    return SPT_OK;
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    return spt_codes_run(instance, operands, &((const panels_state *)instance->state)->codes,
                         multiply);
}

/* Neighbouring rows share few lines of x, and reach over more of it than L2 holds. */
static bool is_scattered(const spt_features *f) {
    return f->nnz >= 2000000 && f->group_lines >= 0.2 && f->group_span_bits >= 18.5;
}

static bool is_scattered_in_memory(const spt_features *f) {
    return is_scattered(f) && spt_streams_from_memory(f);
}

static bool may_be_scattered(const spt_features *f) {
    return f->nnz >= 1000000 && f->group_lines >= 0.2 && f->group_span_bits >= 15;
}

static bool rests_on_values(const int *parameters) { return parameters[CODED] != SPT_UNCODED; }

const spt_kernel spt_panels_cpu = {
    .name = "panels",
    .format = "panels",
    .summary = "row panels sorted by column, with `kib` of sums that stay in the cache",
    .op = SPT_SPMV,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_DETERMINISTIC,
    .axes = {SPT_AXIS("kib", 256, 16, 32, 64, 128, 256, 512), SPT_CODED_AXIS},
    .sweep = SPT_SWEEP("", "kib=16", "kib=512", "kib=512,coded=2"),
    .rests_on_values = rests_on_values,
    .offers =
        SPT_OFFERS({"kib=512,coded=1", is_scattered_in_memory, .product = 0.54, .conversion = 12},
                   {"kib=512", is_scattered, .product = 0.55, .conversion = 8},
                   /* For measuring. */
                   {"", may_be_scattered, .product = 0.7, .conversion = 8, .loses_ties = true}),
    .check_safe = spt_always_safe,
    .state_bytes = sizeof(panels_state),
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_PRODUCT_RUN(run),
};
