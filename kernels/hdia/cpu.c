/* Packed DIA on a CPU. x is read in whole vectors, never gathered. */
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

/* A group's rows, merged by offset. */
typedef struct group_walk {
    int32_t top;
    int32_t offset; /* the least that is left; INT32_MAX at the end */
    int32_t entry[GROUP];
    int32_t next[GROUP]; /* that entry's offset */
} group_walk;

static inline void move_to(const spt_pattern *p, group_walk *w, int lane, int32_t e) {
    w->entry[lane] = e;
    w->next[lane] = e < p->row_ptr[w->top + lane + 1] ? p->col_idx[e] - w->top - lane : INT32_MAX;
}

/* Moves on to the next diagonal, and gives its rows; none at the end. */
static inline uint32_t next_diagonal(group_walk *w) {
    int32_t least = INT32_MAX;
    for (int lane = 0; lane < GROUP; lane++) {
        least = w->next[lane] < least ? w->next[lane] : least;
    }
    uint32_t mask = 0;
    for (int lane = 0; lane < GROUP; lane++) {
        mask |= (uint32_t)(w->next[lane] == least) << lane;
    }
    w->offset = least;
    return least == INT32_MAX ? 0 : mask;
}

/* Gives the group's diagonals and their values. With `slot_of`, it also lists them. */
static int32_t walk_group(const spt_pdia_cpu_layout *a, int32_t group, int32_t *slot_of,
                          int32_t *values) {
    const spt_pattern *p = &a->pattern;
    group_walk w = {.top = group * GROUP};
    for (int lane = 0; lane < GROUP; lane++) {
        w.next[lane] = INT32_MAX;
        if (w.top + lane < p->rows) {
            move_to(p, &w, lane, p->row_ptr[w.top + lane]);
        }
    }
    int32_t diagonals = 0;
    int32_t count = 0;
    for (uint32_t mask; diagonals <= SPT_HDIA_MAX_DIAGONALS && (mask = next_diagonal(&w)) != 0;
         diagonals++) {
        if (slot_of != NULL) {
            a->masked[a->group_ptr[group] + diagonals] = (spt_masked_diagonal){w.offset, mask};
        }
        for (; mask != 0; mask &= mask - 1, count++) {
            const int lane = __builtin_ctz(mask);
            do {
                if (slot_of != NULL) {
                    slot_of[spt_origin_of(p, w.entry[lane])] = a->value_ptr[group] + count;
                }
                move_to(p, &w, lane, w.entry[lane] + 1);
            } while (w.next[lane] == w.offset);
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
 * spread out again, which AVX-512 does fast enough to hide behind the wait for memory. */
static bool suits_pdia(const spt_features *f) {
    const double most = f->isa != SPT_ISA_AVX512 ? 1.3 : f->cache_load >= 1 ? 2.1 : 1.5;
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
    .offers = SPT_OFFERS({"pairs=1", suits_pairs, .product = 0.25, .conversion = 35},
                         {"coded=1", suits_coding, .product = 0.36, .conversion = 30},
                         {"", suits_pdia, .product = 0.45, .conversion = 25}),
    .state_bytes = sizeof(spt_pdia_cpu_layout),
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_PRODUCT_RUN(run),
};
