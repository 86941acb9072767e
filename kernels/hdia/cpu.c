/* Packed DIA on a CPU. x is read in whole vectors, never gathered. */
#include "kernels/bcsr/blocks.h"
#include "kernels/common/alike_rows.h"
#include "kernels/common/offers.h"
#include "kernels/common/row_epilogue.h"
#include "kernels/common/values.h"
#include "kernels/hdia/cpu_terms.h"

enum { SERIAL, CODED, PAIRS };
enum {
    GROUP = SPT_GROUP_ROWS,
    SPARE_VALUES = 8, /* a vector's load may start at the last value */
    SAMPLED_GROUPS = 64,
    GROUPS_A_SAMPLE = 8, /* at least, or sampling would cost as much as converting */
    MIN_FILL = 4         /* entries on a diagonal; with fewer, any format with columns is faster */
};

#define SPT_BODY "kernels/hdia/cpu_body.h"
#include "kernels/common/each_isa.h"

/* Neighbouring rows of a group that have the same offsets, as most of a stencil's do. */
typedef struct stretch {
    int32_t row; /* the first */
    int32_t entry;
    int32_t length; /* of each */
    int rows;
    uint32_t mask;
} stretch;

/* A group's stretches, merged by offset. */
typedef struct group_walk {
    int count;
    stretch stretches[GROUP];
    int32_t next[GROUP]; /* the offset of each one's entry; INT32_MAX at its end */
} group_walk;

static inline void move_to(const spt_pattern *p, group_walk *w, int at, int32_t e) {
    stretch *s = &w->stretches[at];
    s->entry = e;
    w->next[at] = e < p->row_ptr[s->row + 1] ? p->col_idx[e] - s->row : INT32_MAX;
}

static void start_walk(const spt_pattern *p, int32_t top, group_walk *w) {
    w->count = 0;
    for (int lane = 0; lane < spt_min(GROUP, p->rows - top); lane++) {
        if (lane == 0 || !spt_follows_above(p, top + lane, 1)) {
            w->stretches[w->count] =
                (stretch){.row = top + lane, .length = spt_row_length(p, top + lane)};
            move_to(p, w, w->count++, p->row_ptr[top + lane]);
        }
        w->stretches[w->count - 1].rows++;
        w->stretches[w->count - 1].mask |= 1U << lane;
    }
}

/* Moves past the stretch's entries on one diagonal. With `slot_of`, its first row's get `slot`, the
 * next row's the next slot, and so on. */
static inline void take_entries(const spt_pattern *p, group_walk *w, int at, int32_t slot,
                                int32_t *slot_of) {
    const stretch *s = &w->stretches[at];
    const int32_t offset = w->next[at];
    const int rows = slot_of != NULL ? s->rows : 0;
    const int64_t length = s->length;
    do {
        const int64_t e = s->entry;
        for (int r = 0; r < rows; r++) {
            slot_of[spt_origin_of(p, e + r * length)] = slot + r;
        }
        move_to(p, w, at, (int32_t)e + 1);
    } while (w->next[at] == offset);
}

/* Gives the group's diagonals and their values. With `slot_of`, it also lists them. */
static int32_t walk_group(const spt_pdia_cpu_layout *a, int32_t group, int32_t *slot_of,
                          int32_t *values) {
    const spt_pattern p = a->pattern;
    const int32_t first_slot = slot_of != NULL ? a->value_ptr[group] : 0;
    group_walk w;
    start_walk(&p, group * GROUP, &w);
    int32_t offset = INT32_MAX;
    for (int at = 0; at < w.count; at++) {
        offset = (int32_t)spt_min(offset, w.next[at]);
    }
    int32_t diagonals = 0;
    int32_t count = 0;
    for (; diagonals <= SPT_HDIA_MAX_DIAGONALS && offset != INT32_MAX; diagonals++) {
        spt_masked_diagonal diagonal = {offset, 0};
        offset = INT32_MAX;
        for (int at = 0; at < w.count; at++) {
            if (w.next[at] == diagonal.offset) {
                take_entries(&p, &w, at, first_slot + count, slot_of);
                diagonal.mask |= w.stretches[at].mask;
                count += w.stretches[at].rows;
            }
            offset = w.next[at] < offset ? w.next[at] : offset;
        }
        if (slot_of != NULL) {
            a->masked[a->group_ptr[group] + diagonals] = diagonal;
        }
    }
    *values = count;
    return diagonals;
}

static spt_status check_sample(const spt_pdia_cpu_layout *a) {
    const int32_t samples =
        (int32_t)spt_min(spt_ceil_div(a->groups, GROUPS_A_SAMPLE), SAMPLED_GROUPS);
    int64_t diagonals = 0;
    int64_t entries = 0;
    for (int32_t i = 0; i < samples; i++) {
        int32_t values = 0;
        diagonals +=
            walk_group(a, spt_even_share(a->groups, 2 * i + 1, 2 * samples), NULL, &values);
        entries += values;
    }
    SPT_CHECK(entries >= MIN_FILL * (diagonals - GROUP), SPT_ERROR_DECLINED,
              "%d neighbouring rows have only %.1f entries on each of their diagonals", GROUP,
              (double)entries / (double)diagonals);
    return SPT_OK;
}

static spt_status count_groups(spt_workspace *memory, spt_pdia_cpu_layout *a, int32_t *diagonals,
                               int32_t *values) {
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->group_ptr, a->groups + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->value_ptr, a->groups + 1));
    int32_t most = 0;
#pragma omp parallel for schedule(static) num_threads(spt_team_size(a->parts)) reduction(max : most)
    for (int32_t group = 0; group < a->groups; group++) {
        a->group_ptr[group] = walk_group(a, group, NULL, &a->value_ptr[group]);
        most = (int32_t)spt_max(most, a->group_ptr[group]);
    }
    SPT_CHECK(most <= SPT_HDIA_MAX_DIAGONALS, SPT_ERROR_DECLINED,
              "%d neighbouring rows have more than %d diagonals", GROUP, SPT_HDIA_MAX_DIAGONALS);
    SPT_TRY(spt_scan(memory, a->group_ptr, a->groups, diagonals));
    return spt_scan(memory, a->value_ptr, a->groups, values);
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_pdia_cpu_layout *a = instance->state;
    spt_workspace *memory = &instance->memory;
    const int *parameters = instance->variant.parameters;
    int32_t diagonals = 0;
    int32_t values = 0;
    a->pattern = spt_pattern_of(matrix);
    a->groups = (int32_t)spt_ceil_div(matrix->rows, GROUP);
    a->streams = spt_matrix_bytes(matrix) > instance->device->cache_bytes;
    SPT_TRY(spt_cpu_threads_unless(instance, parameters[SERIAL] != 0, &a->parts));
    a->is_cached = spt_stays_in_l2(instance, a->parts);
    SPT_TRY(spt_codes_analyse(instance, matrix, parameters[CODED], true, &a->codes));
    SPT_TRY(parameters[PAIRS] ? spt_terms_analyse(instance, matrix, a) : SPT_OK);
    SPT_TRY(spt_pattern_index(memory, &a->pattern));
    SPT_TRY(spt_pattern_sort(memory, &a->pattern));
    SPT_TRY(check_sample(a));
    SPT_TRY(count_groups(memory, a, &diagonals, &values));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->part_ptr, a->parts + 1));
    for (int part = 0; part <= a->parts; part++) {
        a->part_ptr[part] = spt_weighed_share(a->value_ptr, a->groups, part, a->parts);
    }
    SPT_TRY(SPT_RESERVE(memory, parameters[PAIRS] ? spt_for_updates(instance) : SPT_KEPT, a->masked,
                        diagonals));
    return spt_codes_reserve(instance, (int64_t)values + SPARE_VALUES, spt_order_for(&a->pattern),
                             &a->codes);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_pdia_cpu_layout *a = instance->state;
#pragma omp parallel for schedule(static) num_threads(spt_team_size(a->parts))
    for (int part = 0; part < a->parts; part++) {
        for (int32_t group = a->part_ptr[part]; group < a->part_ptr[part + 1]; group++) {
            int32_t values = 0;
            (void)walk_group(a, group, instance->values.slot_of, &values);
        }
    }
    SPT_TRY(spt_codes_prepare(instance, &a->codes));
    return spt_prepare_values(instance, matrix);
}

static spt_status multiply(spt_instance *instance, const spt_operands *operands) {
    const spt_pdia_cpu_layout *a = instance->state;
    spt_run_parts(instance, operands, a->parts, SPT_BEST(multiply, instance));
    return SPT_OK;
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    return spt_codes_run(instance, operands, &((const spt_pdia_cpu_layout *)instance->state)->codes,
                         multiply);
}

/* A group of 32 rows has at least 1/32 of a diagonal for each entry. Diagonals with gaps must be
 * spread out again, which AVX-512 does fast enough to hide behind the wait for memory. In the
 * cache, gaps that come of dense blocks are better left to those. */
static bool suits_pdia(const spt_features *f) {
    const bool is_cached = !spt_streams_from_memory(f);
    const double most = is_cached && spt_best_block_fill(f, 3) >= 0.95 ? 1.1
                        : f->isa != SPT_ISA_AVX512                     ? 1.3
                        : is_cached                                    ? 1.5
                                                                       : 2.1;
    return spt_has_simd(f) && f->group_diagonals <= most / 32;
}

static bool suits_coding(const spt_features *f) {
    return suits_pdia(f) && spt_streams_from_memory(f);
}

/* A term has no values to spread out, so its gaps cost less. */
static bool suits_pairs(const spt_features *f) {
    return spt_has_simd(f) && f->group_diagonals <= 4.0 / 32;
}

static const char *conflict(const int *parameters) {
    return parameters[CODED] && parameters[PAIRS] ? "pairs=1 has no values left to code" : NULL;
}

static bool rests_on_values(const int *parameters) {
    return parameters[CODED] != SPT_UNCODED || parameters[PAIRS] != 0;
}

const spt_kernel spt_pdia_cpu = {
    .name = "pdia",
    .format = "pdia",
    .summary = "diagonals for each 32 rows, with a mask instead of padding",
    .op = SPT_SPMV,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .axes = {SPT_SERIAL_AXIS, SPT_CODED_AXIS, SPT_AXIS("pairs", 0, 0, 1)},
    .conflict = conflict,
    .sweep = SPT_SWEEP("", "serial=1", "coded=2", "pairs=1"),
    .rests_on_values = rests_on_values,
    .offers = SPT_OFFERS({"pairs=1", suits_pairs, .product = 0.25, .conversion = 15},
                         {"coded=1", suits_coding, .product = 0.36, .conversion = 17},
                         {"", suits_pdia, .product = 0.45, .conversion = 12}),
    .state_bytes = sizeof(spt_pdia_cpu_layout),
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_PRODUCT_RUN(run),
};
