#include "kernels/common/dense.h"

#include "kernels/variant.h"

enum {
    /* A small matrix's buffers may take this much, so that a wide B needs few launches. */
    FREE_BYTES = 1 << 16,
    /* Partial sums for more columns than this would outweigh the matrix. */
    MAX_SUM_COLUMNS = 128,
    MAX_PASS_COLUMNS = 1 << 24,
    PIECE_BYTES = 16
};

static int64_t floor_power_of_two(int64_t n) { return ((int64_t)1 << spt_ceil_log2(n + 1)) / 2; }

/* A buffer's width: a power of two, from `min` to `max` unless the buffer is small. */
static int32_t buffer_columns(const spt_instance *instance, spt_value_type type, int64_t rows,
                              int min, int max) {
    const int64_t hint = (int64_t)1
                         << spt_ceil_log2(spt_min(spt_dense_cols_of(&instance->arguments), max));
    const int64_t free = floor_power_of_two(FREE_BYTES / (rows * spt_value_bytes(type)));
    return (int32_t)spt_max(spt_max(hint, min), free);
}

/* Such a buffer belongs to the dense matrices, so it does not count against converting. */
static spt_status reserve_buffer(spt_instance *instance, spt_value_type type, void **buffer,
                                 int64_t values) {
    const int64_t bytes = values * spt_value_bytes(type);
    instance->memory.limit += bytes;
    return spt_reserve_bytes(&instance->memory, SPT_KEPT, (void *)buffer, bytes);
}

spt_status spt_spmm_analyse(spt_instance *instance) {
    spt_spmm_state *setup = spt_spmm_state_of(instance);
    const int pack = spt_variant_parameter(&instance->variant, "pack");
    const bool by_columns = spt_order_of(&instance->arguments) == SPT_COL_MAJOR;
    setup->vectors = spt_variant_parameter(&instance->variant, "vectors");
    if (pack == 0) {
        return SPT_OK;
    }
    SPT_CHECK(by_columns, SPT_ERROR_DECLINED, "only a column-major block needs packing");
    const int in_a_piece = PIECE_BYTES / (int)spt_min(spt_value_bytes(instance->types.vector), 4);
    setup->packed_columns =
        buffer_columns(instance, instance->types.vector, instance->cols, in_a_piece, pack);
    return reserve_buffer(instance, instance->types.vector, &setup->packed,
                          (int64_t)instance->cols * setup->packed_columns);
}

spt_status spt_reserve_spmm_sums(spt_instance *instance, void **sums, int64_t count) {
    spt_spmm_state_of(instance)->sum_columns = buffer_columns(
        instance, instance->types.compute, count, SPT_MAX_LANE_COLUMNS, MAX_SUM_COLUMNS);
    return reserve_buffer(instance, instance->types.compute, sums,
                          count * spt_spmm_state_of(instance)->sum_columns);
}

/* As many columns as keep any kernel's grid below 2^31 thread blocks. */
static int64_t launch_columns(const spt_instance *instance) {
    const int64_t blocks = instance->rows / 2 + instance->nnz / 32 + 1;
    return floor_power_of_two(spt_min(spt_max(INT32_MAX / blocks, 1), MAX_PASS_COLUMNS));
}

spt_status spt_begin_pass(const spt_instance *instance, const spt_operands *operands, int64_t first,
                          spt_pass *pass) {
    const spt_spmm_state *setup = spt_spmm_state_of(instance);
    const int64_t bytes = spt_value_bytes(instance->types.vector);
    *pass = (spt_pass){*operands, setup->packed != NULL && operands->dense.x.col != 1 &&
                                      operands->dense.columns > 1};
    spt_dense_shape *dense = &pass->operands.dense;
    dense->columns = spt_min(dense->columns - first, launch_columns(instance));
    if (setup->sum_columns > 0) {
        dense->columns = spt_min(dense->columns, setup->sum_columns);
    }
    pass->operands.x = (const char *)operands->x + first * dense->x.col * bytes;
    pass->operands.y = (char *)operands->y + first * dense->y.col * bytes;
    if (!pass->is_packed) {
        return SPT_OK;
    }
    dense->columns = spt_min(dense->columns, setup->packed_columns);
    const int64_t ld = spt_round_up(dense->columns, PIECE_BYTES / bytes);
    SPT_TRY(spt_pack_cuda(instance, &pass->operands, ld));
    pass->operands.x = setup->packed;
    dense->x = (spt_strides){ld, 1};
    return SPT_OK;
}
