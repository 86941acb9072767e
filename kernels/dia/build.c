#include "kernels/codes/sample.h"
#include "kernels/common/dense.h"
#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/dia/cpu.h"
#include "kernels/dia/gpu.h"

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

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(begin(instance, matrix));
    SPT_TRY(dia_mark(instance->device, instance->state, spt_ceil_div(matrix->nnz, DIA_RUN)));
    SPT_TRY(rank_diagonals(instance));
    return reserve(instance, SPT_MAPPED_SHARED);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    dia_build *b = instance->state;
    b->values = instance->values;
    SPT_TRY(spt_prepare_values(instance, matrix));
    SPT_TRY(dia_list_offset(instance->device, b, possible_diagonals(instance)));
    SPT_TRY(dia_place_run(instance->device, b, spt_ceil_div(matrix->nnz, DIA_RUN)));
    return b->rest_ptr != NULL ? spt_coo_close(instance, &b->rest) : SPT_OK;
}

static spt_status update_values(spt_instance *instance, const void *values) {
    const dia_build *b = instance->state;
    const dia_update update = {b->layout, instance->types.storage, instance->values, values};
    return dia_place_values(instance->device, &update, instance->rows);
}

#define DIA_KERNEL                                                                                 \
    .op = SPT_SPMV, .name = "dia", .format = "dia", .summary = "whole diagonals, with no columns", \
    .flags = SPT_KERNEL_DETERMINISTIC, .update_values = update_values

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

static spt_status reserve_upper(spt_instance *instance, spt_triangle_values *upper) {
    const spt_dia_layout *a = instance->state;
    const int64_t lower = a->diagonals / 2;
    return spt_triangle_reserve(instance, lower * a->pitch, (a->diagonals - lower) * a->pitch,
                                upper);
}

static spt_status analyse_on_cpu(spt_instance *instance, const spt_matrix *matrix) {
    spt_dia_cpu_state *s = instance->state;
    s->streams = spt_matrix_bytes(matrix) > instance->device->cache_bytes;
    if (instance->variant.parameters[SYMMETRIC] == 0) {
        return analyse(instance, matrix);
    }
    SPT_TRY(spt_check_symmetric(instance, matrix));
    instance->compression = (spt_compression){compress, .state = s};
    SPT_TRY(analyse(instance, matrix));
    return reserve_upper(instance, &s->upper);
}

static bool suits_mirroring(const spt_features *f) {
    return spt_has_simd(f) && spt_streams_from_memory(f) && f->rows == f->cols &&
           f->diagonal_share >= 0.9 && f->diagonal_fill >= 0.9;
}

static bool rests_on_values(const int *parameters) { return parameters[SYMMETRIC] != 0; }

const spt_kernel spt_dia_cpu = {
    DIA_KERNEL,
    .device = SPT_CPU,
    .axes = {SPT_AXIS("symmetric", 0, 0, 1)},
    .sweep = SPT_SWEEP("", "symmetric=1"),
    .rests_on_values = rests_on_values,
    .offers = SPT_OFFERS({"symmetric=1", suits_mirroring, .product = 0.4, .conversion = 25}),
    .state_bytes = sizeof(spt_dia_cpu_state),
    .analyse = analyse_on_cpu,
    .prepare = prepare,
    .run = SPT_PRODUCT_RUN(spt_dia_run_cpu),
};

static bool has_full_diagonals(const spt_features *f) {
    return f->diagonal_share >= 0.9 && f->diagonal_fill >= 0.9 && spt_has_threads_enough(f);
}

/* Rows of several materials, in any order, would have too many kinds. */
static bool has_repeated_rows(const spt_features *f) {
    return has_full_diagonals(f) && f->values.repeat_share >= 0.9 &&
           f->diagonals_seen <= SPT_DIA_MAX_CODED_DIAGONALS;
}

static bool has_coded_diagonals(const spt_features *f) {
    return has_full_diagonals(f) && spt_gains_by_codes(f);
}

static bool has_mirrored_diagonals(const spt_features *f) {
    return has_full_diagonals(f) && f->values.is_symmetric;
}

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    SPT_TRY(spt_safe_with_diagonals(f));
    return spt_safe_by_rows(SPT_CUDA, f);
}

enum { GPU_SYMMETRIC = SPT_DIA_THREADS + 1, GPU_ROWS, GPU_CODED };

typedef struct gpu_state {
    dia_build build;
    spt_triangle_values upper;
    spt_dia_row_codes rows;
    spt_gpu_codes codes;
} gpu_state;

#if SPT_HAVE_CUDA
/* A table of more rows would not stay in L1. */
static spt_status reserve_row_codes(spt_instance *instance, spt_dia_row_codes *c) {
    enum { MIN_PLACES = 32, MAX_PLACES = 1024, ROWS_A_PLACE = 4 };
    const spt_dia_layout *a = instance->state;
    spt_workspace *memory = &instance->memory;
    SPT_CHECK(a->diagonals <= SPT_DIA_MAX_CODED_DIAGONALS, SPT_ERROR_DECLINED,
              "%d diagonals are more than the %d of a coded row", a->diagonals,
              SPT_DIA_MAX_CODED_DIAGONALS);
    c->places =
        1 << spt_ceil_log2(spt_min(spt_max(instance->rows / ROWS_A_PLACE, MIN_PLACES), MAX_PLACES));
    c->width = (int32_t)spt_round_up(a->diagonals, SPT_DIA_ROW_MULTIPLE);
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, c->codes, instance->rows));
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), c->first_row, c->places));
    return spt_reserve_bytes(memory, SPT_KEPT, (void *)&c->table,
                             (int64_t)c->places * c->width *
                                 spt_value_bytes(instance->types.storage));
}

static spt_status analyse_on_gpu(spt_instance *instance, const spt_matrix *matrix) {
    gpu_state *s = instance->state;
    const int *parameters = instance->variant.parameters;
    if (parameters[GPU_SYMMETRIC] != 0) {
        SPT_TRY(spt_check_symmetric(instance, matrix));
        SPT_TRY(spt_compress_on_gpu(instance, spt_dia_check_symmetry_cuda, &s->upper));
        SPT_TRY(analyse(instance, matrix));
        return reserve_upper(instance, &s->upper);
    }
    if (parameters[GPU_ROWS] != 0) {
        SPT_TRY(spt_check_repeats(instance, matrix));
        SPT_TRY(spt_compress_on_gpu(instance, spt_dia_code_rows_cuda, &s->rows));
        SPT_TRY(analyse(instance, matrix));
        return reserve_row_codes(instance, &s->rows);
    }
    SPT_TRY(spt_gpu_codes_analyse(instance, matrix, false, &s->codes));
    SPT_TRY(analyse(instance, matrix));
    return spt_gpu_codes_reserve(instance, &s->codes);
}

static spt_status prepare_on_gpu(spt_instance *instance, const spt_matrix *matrix) {
    gpu_state *s = instance->state;
    const spt_dia_layout *a = &s->build.layout;
    SPT_TRY(prepare(instance, matrix));
    return s->rows.places > 0 ? spt_device_read(instance->device, s->rows.offsets, a->offsets,
                                                a->diagonals * (int64_t)sizeof *a->offsets)
                              : SPT_OK;
}

static spt_status run_on_gpu(spt_instance *instance, const spt_operands *operands) {
    const int *parameters = instance->variant.parameters;
    return parameters[GPU_SYMMETRIC] != 0 ? spt_dia_run_symmetric_cuda(instance, operands)
           : parameters[GPU_ROWS] != 0    ? spt_dia_run_row_codes_cuda(instance, operands)
                                          : spt_dia_run_cuda(instance, operands);
}
#endif

static int paths_on_gpu(const int *parameters) {
    return parameters[GPU_SYMMETRIC] + parameters[GPU_ROWS] + parameters[GPU_CODED];
}

static const char *conflict_on_gpu(const int *parameters) {
    return paths_on_gpu(parameters) > 1 ? "symmetric, rows and coded exclude each other" : NULL;
}

static bool rests_on_values_on_gpu(const int *parameters) { return paths_on_gpu(parameters) > 0; }

const spt_kernel spt_dia_cuda = {
    DIA_KERNEL,
    .device = SPT_CUDA,
    .axes = {SPT_THREADS_AXIS, SPT_AXIS("symmetric", 0, 0, 1), SPT_AXIS("rows", 0, 0, 1),
             SPT_GPU_CODED_AXIS},
    .sweep = SPT_SWEEP("", "threads=128", "threads=512", "symmetric=1", "threads=128,rows=1",
                       "threads=128,coded=1"),
    .conflict = conflict_on_gpu,
    .rests_on_values = rests_on_values_on_gpu,
    .offers =
        SPT_OFFERS({"", has_full_diagonals, .product = 0.5, .conversion = 15},
                   {"symmetric=1", has_mirrored_diagonals, .product = 0.36, .conversion = 18},
                   {"threads=128,coded=1", has_coded_diagonals, .product = 0.33, .conversion = 20},
                   {"threads=128,rows=1", has_repeated_rows, .product = 0.2, .conversion = 20}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(gpu_state), .analyse = analyse_on_gpu,
                  .prepare = prepare_on_gpu, .run = SPT_PRODUCT_RUN(run_on_gpu)),
};

#if SPT_HAVE_CUDA
static spt_status analyse_for_spmm(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_spmm_analyse(instance));
    return analyse(instance, matrix);
}
#endif

const spt_kernel spt_dia_spmm_cuda = {
    .name = "dia",
    .format = "dia",
    .summary = "whole diagonals, with a group for each row across the dense columns",
    .op = SPT_SPMM,
    .device = SPT_CUDA,
    .flags = SPT_KERNEL_DETERMINISTIC,
    .axes = {SPT_AXIS("threads", 128, 128, 256), SPT_SPMM_AXES},
    .sweep = SPT_SWEEP("", "vectors=2"),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(dia_build), .analyse = analyse_for_spmm, .prepare = prepare,
                  .update_values = update_values, .run = SPT_PRODUCT_RUN(spt_dia_spmm_run_cuda)),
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
    .prepare = prepare,
    .name = "hyb_dia",
    .format = "hyb",
    .summary = "diagonals that are half full in DIA, the rest in COO",
    .device = SPT_CUDA,
    .axes = {SPT_THREADS_AXIS},
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(dia_build), .analyse = analyse_hybrid,
                  .update_values = update_hybrid, .run = SPT_PRODUCT_RUN(run_hybrid)),
};
