#include "kernels/dia/build.h"
#include "kernels/codes/sample.h"
#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/dia/cpu.h"

static int64_t possible_diagonals(const spt_instance *instance) {
    return (int64_t)instance->rows + instance->cols - 1;
}

static spt_status begin(spt_instance *instance, const spt_matrix *matrix) {
    dia_build *b = instance->state;
    b->pattern = spt_pattern_of(matrix);
    b->layout.pitch = (int32_t)spt_round_up(matrix->rows, DIA_PITCH_MULTIPLE);
    SPT_TRY(spt_pattern_index(&instance->memory, &b->pattern));
    return spt_take_counters(&instance->memory, &b->rank, possible_diagonals(instance) + 1);
}

static spt_status rank_diagonals(spt_instance *instance) {
    dia_build *b = instance->state;
    return spt_scan(&instance->memory, b->rank, possible_diagonals(instance), &b->layout.diagonals);
}

static spt_status reserve(spt_instance *instance, spt_value_order order) {
    dia_build *b = instance->state;
    const int64_t slots = (int64_t)b->layout.diagonals * b->layout.pitch;
    const spt_status status = spt_reserve_values(instance, slots + b->rest.entries, order);
    SPT_CHECK(status == SPT_OK, status, "%d diagonals: %s", b->layout.diagonals, spt_last_error());
    b->rest.first_slot = (int32_t)slots;
    return SPT_RESERVE(&instance->memory, SPT_KEPT, b->layout.offsets, b->layout.diagonals);
}

spt_status spt_dia_analyse(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(begin(instance, matrix));
    SPT_TRY(dia_mark(instance->device, instance->state, spt_ceil_div(matrix->nnz, DIA_RUN)));
    SPT_TRY(rank_diagonals(instance));
    return reserve(instance, SPT_MAPPED_SHARED);
}

spt_status spt_dia_prepare(spt_instance *instance, const spt_matrix *matrix) {
    dia_build *b = instance->state;
    b->values = instance->values;
    SPT_TRY(spt_prepare_values(instance, matrix));
    SPT_TRY(dia_list_offset(instance->device, b, possible_diagonals(instance)));
    SPT_TRY(dia_place_run(instance->device, b, spt_ceil_div(matrix->nnz, DIA_RUN)));
    return b->rest_ptr != NULL ? spt_coo_close(instance, &b->rest) : SPT_OK;
}

spt_status spt_dia_update_values(spt_instance *instance, const void *values) {
    const dia_build *b = instance->state;
    const dia_update update = {b->layout, instance->types.storage, instance->values, values};
    return dia_place_values(instance->device, &update, instance->rows);
}

spt_status spt_dia_check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    SPT_TRY(spt_safe_with_diagonals(f));
    return spt_safe_by_rows(SPT_CUDA, f);
}

enum { SYMMETRIC }; /* the only axis on a CPU */

/* Lower diagonal d, from its first row on, must mirror the last but d from row 0. */
static bool compress(spt_instance *instance, void *state) {
    spt_dia_cpu_state *s = state;
    const spt_dia_layout *a = &s->build.layout;
    spt_mirrorings mirrorings = SPT_MIRRORS_ANYHOW;
    for (int64_t d = 0; d < a->diagonals / 2; d++) {
        const int64_t upper = a->diagonals - 1 - d;
        const int32_t offset = a->offsets[upper];
        mirrorings = a->offsets[d] == -offset
                         ? spt_slots_mirror(instance, d * a->pitch + offset, upper * a->pitch,
                                            instance->rows - offset, mirrorings)
                         : 0;
    }
    const bool has_odd_one = a->diagonals % 2 == 1 && a->offsets[a->diagonals / 2] != 0;
    return spt_triangle_set(instance, has_odd_one ? 0 : mirrorings, &s->upper);
}

spt_status spt_dia_reserve_upper(spt_instance *instance, spt_triangle_values *upper) {
    const spt_dia_layout *a = instance->state;
    const int64_t lower = a->diagonals / 2;
    return spt_triangle_reserve(instance, lower * a->pitch, (a->diagonals - lower) * a->pitch,
                                upper);
}

static spt_status analyse_on_cpu(spt_instance *instance, const spt_matrix *matrix) {
    spt_dia_cpu_state *s = instance->state;
    s->streams = spt_matrix_bytes(matrix) > instance->device->cache_bytes;
    if (instance->variant.parameters[SYMMETRIC] == 0) {
        return spt_dia_analyse(instance, matrix);
    }
    SPT_TRY(spt_check_symmetric(instance, matrix));
    instance->compression = (spt_compression){compress, .state = s};
    SPT_TRY(spt_dia_analyse(instance, matrix));
    return spt_dia_reserve_upper(instance, &s->upper);
}

static bool suits_mirroring(const spt_features *f) {
    return spt_has_simd(f) && spt_streams_from_memory(f) && f->rows == f->cols &&
           f->diagonal_share >= 0.9 && f->diagonal_fill >= 0.9;
}

static bool rests_on_values(const int *parameters) { return parameters[SYMMETRIC] != 0; }

const spt_kernel spt_dia_cpu = {
    SPT_DIA_KERNEL,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .axes = {SPT_AXIS("symmetric", 0, 0, 1)},
    .sweep = SPT_SWEEP("", "symmetric=1"),
    .rests_on_values = rests_on_values,
    .offers = SPT_OFFERS({"symmetric=1", suits_mirroring, .product = 0.4, .conversion = 25}),
    .state_bytes = sizeof(spt_dia_cpu_state),
    .analyse = analyse_on_cpu,
    .prepare = spt_dia_prepare,
    .run = SPT_PRODUCT_RUN(spt_dia_run_cpu),
};

/* Counting every entry would make all threads add to the same few counters. */
enum { MAX_SAMPLES = 1 << 16 };

#if SPT_HAVE_CUDA
static spt_status analyse_hybrid(spt_instance *instance, const spt_matrix *matrix) {
    dia_build *b = instance->state;
    int32_t rest = 0;
    SPT_TRY(begin(instance, matrix));
    SPT_TRY(spt_pattern_sort(&instance->memory, &b->pattern));
    b->samples = (int32_t)spt_min(matrix->nnz, MAX_SAMPLES);
    b->enough = (int32_t)spt_ceil_div((int64_t)b->samples * matrix->rows, 2 * (int64_t)matrix->nnz);
    SPT_TRY(dia_count_sample(instance->device, b, b->samples));
    SPT_TRY(dia_keep_if_full(instance->device, b, possible_diagonals(instance)));
    SPT_TRY(rank_diagonals(instance));
    SPT_TRY(SPT_TAKE(&instance->memory, SPT_SCRATCH, b->rest_ptr, matrix->nnz + 1));
    SPT_TRY(dia_mark_rest(instance->device, b, matrix->nnz));
    SPT_TRY(spt_scan(&instance->memory, b->rest_ptr, matrix->nnz, &rest));
    SPT_CHECK(rest <= matrix->nnz / 2, SPT_ERROR_DECLINED,
              "only %d of %d entries lie on diagonals that are half full", matrix->nnz - rest,
              matrix->nnz);
    SPT_TRY(spt_coo_reserve(instance, &b->rest, rest));
    const int64_t slots = (int64_t)b->layout.diagonals * b->layout.pitch + rest;
    return reserve(instance, spt_gathered_order_for(&b->pattern, slots));
}

/* Not row by row, since the rest may hold a huge one. */
static spt_status update_hybrid(spt_instance *instance, const void *values) {
    const dia_build *b = instance->state;
    const dia_update update = {b->layout, instance->types.storage, instance->values, values};
    return instance->values.entry_of != NULL
               ? dia_gather_value(instance->device, &update, instance->values.slots)
               : spt_update_values(instance, values);
}

static spt_status run_hybrid(spt_instance *instance, const spt_operands *operands) {
    const dia_build *b = instance->state;
    SPT_TRY(spt_dia_run_cuda(instance, operands));
    return spt_coo_add_cuda(instance, &b->rest, operands);
}
#endif

const spt_kernel spt_hyb_dia_cuda = {
    .op = SPT_SPMV,
    .prepare = spt_dia_prepare,
    .name = "hyb_dia",
    .format = "hyb",
    .summary = "diagonals that are half full in DIA, the rest in COO",
    .device = SPT_CUDA,
    .axes = {SPT_THREADS_AXIS},
    .check_safe = spt_dia_check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(dia_build), .analyse = analyse_hybrid,
                  .update_values = update_hybrid, .run = SPT_PRODUCT_RUN(run_hybrid)),
};
