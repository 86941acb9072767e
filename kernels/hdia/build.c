#include "kernels/codes/gpu_codes.h"
#include "kernels/codes/sample.h"
#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/hdia/hdia.h"

/* With fewer entries on each listed diagonal, 16-bit columns are smaller and far less work. */
enum { PACKED_HACK = 32, MIN_PER_DIAGONAL = 4 };

typedef struct hdia_state {
    spt_hdia_layout layout;
    spt_pattern pattern;
    bool has_pairs;
    spt_gpu_codes codes;
} hdia_state;

enum { HDIA_CODED = SPT_HDIA_HACK + 1 };
enum { PDIA_PAIRS = SPT_DIA_THREADS + 1 };

#if SPT_HAVE_CUDA
static spt_status count_diagonals(spt_instance *instance, const spt_matrix *matrix, int hack) {
    hdia_state *s = instance->state;
    spt_hdia_layout *a = &s->layout;
    spt_workspace *memory = &instance->memory;
    s->pattern = spt_pattern_of(matrix);
    a->dia.pitch = hack;
    SPT_TRY(spt_pattern_index(memory, &s->pattern));
    SPT_TRY(spt_pattern_sort(memory, &s->pattern));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->dia.group_ptr, a->groups + 1));
    SPT_TRY(
        spt_hdia_walk_cuda(instance->device, a, &s->pattern, s->has_pairs ? matrix : NULL, NULL));
    SPT_TRY(spt_scan(memory, a->dia.group_ptr, a->groups, &a->dia.diagonals));
    SPT_CHECK(a->dia.diagonals < INT32_MAX, SPT_ERROR_DECLINED,
              "a group of %d rows has more than %d diagonals", hack, SPT_HDIA_MAX_DIAGONALS);
    return SPT_OK;
}

static spt_status analyse_hdia(spt_instance *instance, const spt_matrix *matrix) {
    hdia_state *s = instance->state;
    spt_dia_layout *a = &s->layout.dia;
    const int hack = instance->variant.parameters[SPT_HDIA_HACK];
    s->layout.groups = (int32_t)spt_ceil_div(matrix->rows, hack);
    SPT_TRY(spt_gpu_codes_analyse(instance, matrix, false, &s->codes));
    SPT_TRY(count_diagonals(instance, matrix, hack));
    const int64_t slots = (int64_t)a->diagonals * hack;
    SPT_TRY(spt_reserve_values(instance, slots, spt_gathered_order_for(&s->pattern, slots)));
    SPT_TRY(spt_gpu_codes_reserve(instance, &s->codes));
    return SPT_RESERVE(&instance->memory, SPT_KEPT, a->offsets, a->diagonals);
}

static spt_status analyse_packed(spt_instance *instance, const spt_matrix *matrix) {
    hdia_state *s = instance->state;
    spt_hdia_layout *a = &s->layout;
    int32_t slots = 0;
    a->groups = (int32_t)spt_ceil_div(matrix->rows, PACKED_HACK);
    s->has_pairs = instance->variant.parameters[PDIA_PAIRS] != 0;
    if (s->has_pairs) {
        SPT_TRY(spt_check_repeats(instance, matrix));
        SPT_TRY(spt_compress_on_gpu(instance, spt_pdia_take_terms_cuda, a));
    }
    SPT_TRY(SPT_TAKE(&instance->memory, SPT_KEPT, a->value_ptr, a->groups + 1));
    SPT_TRY(count_diagonals(instance, matrix, PACKED_HACK));
    SPT_CHECK(a->dia.diagonals <= spt_max(matrix->nnz / MIN_PER_DIAGONAL, PACKED_HACK),
              SPT_ERROR_DECLINED, "32 rows share only %.1f entries on each of their %s",
              (double)matrix->nnz / a->dia.diagonals,
              s->has_pairs ? "pairs of a diagonal and a value" : "diagonals");
    SPT_TRY(spt_scan(&instance->memory, a->value_ptr, a->groups, &slots));
    SPT_TRY(spt_reserve_values(instance, slots, spt_gathered_order_for(&s->pattern, slots)));
    if (s->has_pairs) {
        SPT_TRY(spt_reserve_bytes(&instance->memory, SPT_KEPT, (void *)&a->term_values,
                                  a->dia.diagonals * spt_value_bytes(matrix->type)));
    }
    return SPT_RESERVE(&instance->memory, SPT_KEPT, a->masked, a->dia.diagonals);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const hdia_state *s = instance->state;
    SPT_TRY(spt_prepare_values(instance, matrix));
    return spt_hdia_walk_cuda(instance->device, &s->layout, &s->pattern,
                              s->has_pairs ? matrix : NULL, &instance->values);
}

static spt_status run_packed(spt_instance *instance, const spt_operands *operands) {
    const hdia_state *s = instance->state;
    return s->has_pairs ? spt_pdia_run_pairs_cuda(instance, operands)
                        : spt_pdia_run_cuda(instance, operands);
}
#endif

static bool hdia_rests_on_values(const int *parameters) { return parameters[HDIA_CODED] != 0; }

static bool pdia_rests_on_values(const int *parameters) { return parameters[PDIA_PAIRS] != 0; }

/* A group of 32 rows has at least 1/32 of a diagonal for each entry. */
static bool suits_hdia(const spt_features *f) {
    return spt_is_large(f) && spt_has_threads_enough(f) && f->group_diagonals <= 1.12 / 32;
}

/* Sparser diagonals pay only where the steps of a slice would read many lines of x. */
static bool suits_pdia(const spt_features *f) {
    return f->nnz >= 8000000 && f->value_bytes <= 8 && spt_is_large(f) &&
           spt_has_threads_enough(f) &&
           32 * f->group_diagonals <= fmin(1 + 4 * f->group_step_lines, 2.5);
}

static bool suits_coded_hdia(const spt_features *f) {
    return suits_hdia(f) && spt_gains_by_codes(f);
}

/* For 32 entries, at most. Time is nearly in proportion to that. */
static double pairs_of(const spt_features *f) {
    return 32 * (f->group_diagonals + 1 - f->values.repeat_share);
}

/* A pair takes a value and a mask, so it pays on diagonals that are too sparse for plain values.
 * But one value for all is often a placeholder, which an update will replace with plain ones. */
static bool suits_pairs(const spt_features *f) {
    const bool has_one_value = f->values.gain_bytes == f->value_bytes;
    return pairs_of(f) <= 5 && spt_has_threads_enough(f) &&
           (has_one_value ? suits_pdia(f) : f->group_diagonals <= 3.0 / 32);
}

static bool has_few_pairs(const spt_features *f) { return suits_pairs(f) && pairs_of(f) <= 2; }

static bool has_more_pairs(const spt_features *f) { return suits_pairs(f) && !has_few_pairs(f); }

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    SPT_TRY(spt_safe_with_diagonals(f));
    SPT_TRY(spt_safe_with_row_groups(f));
    return spt_safe_with_lanes(f, 1);
}

#define GROUPED_DIAGONALS                                                                          \
    .op = SPT_SPMV, .device = SPT_CUDA, .state_bytes = sizeof(hdia_state), .check_safe = check_safe

const spt_kernel spt_hdia_cuda = {
    GROUPED_DIAGONALS,
    .name = "hdia",
    .format = "hdia",
    .summary = "DIA with a list of diagonals for each group of `hack` rows",
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .axes = {SPT_THREADS_AXIS, SPT_AXIS("hack", 32, 32, 64, SPT_HDIA_MAX_HACK), SPT_GPU_CODED_AXIS},
    .rests_on_values = hdia_rests_on_values,
    .sweep = SPT_SWEEP("", "hack=128", "threads=128,hack=128,coded=1"),
    .offers = SPT_OFFERS(
        {"hack=128", suits_hdia, .product = 0.56, .conversion = 25},
        {"threads=128,hack=128,coded=1", suits_coded_hdia, .product = 0.39, .conversion = 30}),
    SPT_WITH_CUDA(.prepare = prepare, .analyse = analyse_hdia,
                  .run = SPT_PRODUCT_RUN(spt_dia_run_cuda)),
};

const spt_kernel spt_pdia_cuda = {
    GROUPED_DIAGONALS,
    .name = "pdia",
    .format = "pdia",
    .summary = "packed diagonals: a mask for each diagonal of 32 rows, and no padding",
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .axes = {SPT_THREADS_AXIS, SPT_AXIS("pairs", 0, 0, 1)},
    .rests_on_values = pdia_rests_on_values,
    .sweep = SPT_SWEEP("", "threads=64", "threads=128,pairs=1"),
    .offers =
        SPT_OFFERS({"", suits_pdia, .product = 0.6, .conversion = 25},
                   {"threads=128,pairs=1", has_few_pairs, .product = 0.25, .conversion = 30},
                   {"threads=128,pairs=1", has_more_pairs, .product = 0.45, .conversion = 30}),
    SPT_WITH_CUDA(.prepare = prepare, .analyse = analyse_packed,
                  .run = SPT_PRODUCT_RUN(run_packed)),
};
