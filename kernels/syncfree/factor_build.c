#include "core/primitives.h"
#include "kernels/common/safety.h"
#include "kernels/syncfree/factor.h"
#include "kernels/syncfree/levels.h"

#if SPT_HAVE_CUDA
static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_syncfree_factors *s = instance->state;
    spt_workspace *memory = &instance->memory;
    spt_pairs by_level;
    int32_t levels = 0;
    s->rows = matrix->rows;
    SPT_TRY(spt_factor_pattern_analyse(instance, matrix));
    SPT_TRY(spt_take_pairs(memory, &by_level, s->rows));
    SPT_TRY(spt_number_rows_cuda(instance->device, by_level.items, s->rows));
    SPT_TRY(spt_find_levels_cuda(
        memory, (spt_dependencies){s->rows, matrix->row_ptr, s->pattern.diagonal, matrix->col_idx},
        (int32_t *)by_level.keys, &levels));
    SPT_TRY(spt_sort(memory, &by_level, s->rows, spt_ceil_log2(levels)));
    spt_give_back(memory, by_level.keys);
    spt_keep(memory, s->order = by_level.items);
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->counter, 1));
    SPT_TRY(SPT_FILL(instance->device, s->counter, 0, 1));
    return spt_reserve_bytes(memory, SPT_KEPT, (void *)&s->given,
                             matrix->nnz * spt_value_bytes(matrix->type));
}
#endif

#define SYNCFREE(operation)                                                                        \
    {.name = "syncfree",                                                                           \
     .format = "levels",                                                                           \
     .summary = "one launch, in which a warp takes a row and polls the entries that it needs",     \
     .op = (operation),                                                                            \
     .device = SPT_CUDA,                                                                           \
     .flags = SPT_KERNEL_DETERMINISTIC,                                                            \
     .offers = SPT_OFFERS({"", .product = 50, .conversion = 50}),                                  \
     .check_safe = spt_always_safe,                                                                \
     SPT_WITH_CUDA(.state_bytes = sizeof(spt_syncfree_factors), .analyse = analyse,                \
                   .prepare = spt_factor_pattern_prepare,                                          \
                   .run = SPT_FACTOR_RUN(spt_syncfree_factor_cuda))}

const spt_kernel spt_syncfree_ilu0_cuda = SYNCFREE(SPT_ILU0);
const spt_kernel spt_syncfree_ic0_cuda = SYNCFREE(SPT_IC0);
