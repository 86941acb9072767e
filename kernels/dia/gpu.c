#include "kernels/dia/gpu.h"

#include "kernels/codes/sample.h"
#include "kernels/common/dense.h"
#include "kernels/common/offers.h"
#include "kernels/dia/build.h"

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

enum { SYMMETRIC = SPT_DIA_THREADS + 1, ROWS, CODED };

typedef struct gpu_state {
    dia_build build;
    spt_triangle_values upper;
    spt_dia_row_codes rows;
    spt_gpu_codes codes;
} gpu_state;

#if SPT_HAVE_CUDA
/* Neighbouring rows are mostly of a few kinds, so L1 holds what they need of a larger table. */
static spt_status analyse_row_codes(spt_instance *instance, const spt_matrix *matrix) {
    enum { MIN_PLACES = 1024, MAX_PLACES = 1 << 15, ROWS_A_PLACE = 64 };
    const spt_dia_layout *a = instance->state;
    spt_dia_row_codes *c = &((gpu_state *)instance->state)->rows;
    spt_workspace *memory = &instance->memory;
    SPT_TRY(spt_check_repeats(instance, matrix));
    SPT_TRY(spt_compress_on_gpu(instance, spt_dia_code_rows_cuda, c));
    SPT_TRY(spt_dia_analyse(instance, matrix));
    SPT_CHECK(a->diagonals <= SPT_DIA_MAX_CODED_DIAGONALS, SPT_ERROR_DECLINED,
              "%d diagonals are more than the %d of a coded row", a->diagonals,
              SPT_DIA_MAX_CODED_DIAGONALS);
    c->places =
        1 << spt_ceil_log2(spt_min(spt_max(instance->rows / ROWS_A_PLACE, MIN_PLACES), MAX_PLACES));
    c->width = (int32_t)spt_round_up(a->diagonals, SPT_DIA_ROW_MULTIPLE);
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, c->codes, instance->rows));
    SPT_TRY(SPT_RESERVE(memory, spt_for_updates(instance), c->first_row, c->places + 1));
    return spt_reserve_bytes(memory, SPT_KEPT, (void *)&c->table,
                             (int64_t)c->places * c->width *
                                 spt_value_bytes(instance->types.storage));
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    gpu_state *s = instance->state;
    const int *parameters = instance->variant.parameters;
    if (parameters[SYMMETRIC] != 0) {
        SPT_TRY(spt_check_symmetric(instance, matrix));
        SPT_TRY(spt_compress_on_gpu(instance, spt_dia_check_symmetry_cuda, &s->upper));
        SPT_TRY(spt_dia_analyse(instance, matrix));
        return spt_dia_reserve_upper(instance, &s->upper);
    }
    if (parameters[ROWS] != 0) {
        return analyse_row_codes(instance, matrix);
    }
    SPT_TRY(spt_gpu_codes_analyse(instance, matrix, false, &s->codes));
    SPT_TRY(spt_dia_analyse(instance, matrix));
    return spt_gpu_codes_reserve(instance, &s->codes);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    gpu_state *s = instance->state;
    const spt_dia_layout *a = &s->build.layout;
    SPT_TRY(spt_dia_prepare(instance, matrix));
    return s->rows.places > 0 ? spt_device_read(instance->device, s->rows.offsets, a->offsets,
                                                a->diagonals * (int64_t)sizeof *a->offsets)
                              : SPT_OK;
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    const int *parameters = instance->variant.parameters;
    return parameters[SYMMETRIC] != 0 ? spt_dia_run_symmetric_cuda(instance, operands)
           : parameters[ROWS] != 0    ? spt_dia_run_row_codes_cuda(instance, operands)
                                      : spt_dia_run_cuda(instance, operands);
}
#endif

static int paths(const int *parameters) {
    return parameters[SYMMETRIC] + parameters[ROWS] + parameters[CODED];
}

static const char *conflict(const int *parameters) {
    return paths(parameters) > 1 ? "symmetric, rows and coded exclude each other" : NULL;
}

static bool rests_on_values(const int *parameters) { return paths(parameters) > 0; }

const spt_kernel spt_dia_cuda = {
    SPT_DIA_KERNEL,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .device = SPT_CUDA,
    .axes = {SPT_THREADS_AXIS, SPT_AXIS("symmetric", 0, 0, 1), SPT_AXIS("rows", 0, 0, 1),
             SPT_GPU_CODED_AXIS},
    .sweep = SPT_SWEEP("", "threads=128", "threads=512", "symmetric=1", "threads=128,rows=1",
                       "threads=128,coded=1"),
    .conflict = conflict,
    .rests_on_values = rests_on_values,
    .offers =
        SPT_OFFERS({"", has_full_diagonals, .product = 0.5, .conversion = 15},
                   {"symmetric=1", has_mirrored_diagonals, .product = 0.36, .conversion = 18},
                   {"threads=128,coded=1", has_coded_diagonals, .product = 0.33, .conversion = 20},
                   {"threads=128,rows=1", has_repeated_rows, .product = 0.2, .conversion = 20}),
    .check_safe = spt_dia_check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(gpu_state), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(run)),
};

enum { SPMM_PACK = 2, SPMM_ROWS };

#if SPT_HAVE_CUDA
static spt_status analyse_for_spmm(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_spmm_analyse(instance));
    return instance->variant.parameters[SPMM_ROWS] != 0 ? analyse_row_codes(instance, matrix)
                                                        : spt_dia_analyse(instance, matrix);
}
#endif

static bool has_row_codes(const int *parameters) { return parameters[SPMM_ROWS] != 0; }

static const char *spmm_conflict(const int *parameters) {
    return has_row_codes(parameters) && parameters[SPMM_PACK] != 0
               ? "rows and pack exclude each other"
               : NULL;
}

/* With more columns, the values are too small a share of the bytes. So they are in f32, unless B is
 * read 16 bytes at a time. */
static bool suits_row_codes(const spt_features *f) {
    return has_repeated_rows(f) && spt_fills_the_card(f) && f->width <= 16 &&
           (f->value_bytes > 4 || (!spt_is_by_columns(f) && f->width % 4 == 0));
}

static bool has_short_coded_rows(const spt_features *f) {
    return suits_row_codes(f) && f->row_max <= 9;
}

static bool has_long_coded_rows(const spt_features *f) {
    return suits_row_codes(f) && f->row_max > 9;
}

const spt_kernel spt_dia_spmm_cuda = {
    .name = "dia",
    .format = "dia",
    .summary = "whole diagonals, with a group for each row across the dense columns",
    .op = SPT_SPMM,
    .device = SPT_CUDA,
    .flags = SPT_KERNEL_DETERMINISTIC,
    .axes = {SPT_AXIS("threads", 128, 128, 256), SPT_SPMM_AXES, SPT_AXIS("rows", 0, 0, 1)},
    .sweep = SPT_SWEEP("", "vectors=2", "rows=1", "vectors=2,rows=1"),
    .conflict = spmm_conflict,
    .rests_on_values = has_row_codes,
    .offers =
        SPT_OFFERS({"vectors=2,rows=1", has_short_coded_rows, .product = 0.6, .conversion = 20},
                   {"rows=1", has_long_coded_rows, .product = 0.6, .conversion = 20}),
    .check_safe = spt_dia_check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(gpu_state), .analyse = analyse_for_spmm,
                  .prepare = spt_dia_prepare, .update_values = spt_dia_update_values,
                  .run = SPT_PRODUCT_RUN(spt_dia_spmm_run_cuda)),
};
