/* ParILU and ParIC, on either kind of device. A sweep reads only the last one's entries, so the
 * factors do not depend on the threads. */
#include "kernels/common/pattern_loops.h"
#include "kernels/common/safety.h"
#include "kernels/triangular/sweeps_loops.h"

typedef struct sweep_state {
    factor_sweep sweep;
    void *room[2];
} sweep_state;

static int64_t sweeps_of(const spt_instance *instance) {
    return instance->arguments.values[SPT_SWEEPS_ARGUMENT];
}

static spt_status list_by_columns(spt_workspace *memory, const spt_matrix *matrix,
                                  factor_sweep *w) {
    pattern_query query = {.pattern = spt_pattern_of(matrix)};
    SPT_TRY(spt_pattern_index(memory, &query.pattern));
    SPT_TRY(spt_sort_by_column(memory, &query.pattern, &query.pairs));
    w->by_columns = query.pairs;
    spt_keep(memory, query.pairs.keys);
    spt_keep(memory, query.pairs.items);
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, w->col_ptr, matrix->cols + 1));
    SPT_TRY(start_column(memory->device, w, matrix->cols + 1));
    SPT_TRY(rekey_by_row(memory->device, &query, matrix->nnz));
    spt_give_back(memory, query.pattern.row_hint);
    return SPT_OK;
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    sweep_state *s = instance->state;
    spt_workspace *memory = &instance->memory;
    s->sweep = (factor_sweep){
        .type = matrix->type, .nnz = matrix->nnz, .shift = spt_row_shift(instance->device)};
    SPT_TRY(instance->variant.kernel->op == SPT_ILU0 ? list_by_columns(memory, matrix, &s->sweep)
                                                     : SPT_OK);
    SPT_TRY(spt_factor_pattern_analyse(instance, matrix));
    for (int at = 0; at < SPT_COUNT(s->room); at++) {
        SPT_TRY(spt_reserve_bytes(memory, SPT_KEPT, (void *)&s->room[at],
                                  matrix->nnz * spt_value_bytes(matrix->type)));
    }
    return SPT_RESERVE(memory, SPT_KEPT, s->sweep.broken, sweeps_of(instance) + 1);
}

static spt_status run(spt_instance *instance, const spt_factor_operands *operands) {
    const sweep_state *s = instance->state;
    const int64_t sweeps = sweeps_of(instance);
    factor_sweep w = s->sweep;
    w.values = operands->values;
    w.broken_row = operands->broken_row;
    SPT_TRY(SPT_FILL(instance->device, w.broken, SPT_NO_ROW_BYTE, sweeps + 1));
    for (; w.done <= sweeps; w.done++) {
        w.last = w.next;
        /* After the first guess, an entry reads only its own of the values. */
        w.next = w.done == sweeps ? operands->factors : s->room[w.done % 2];
        SPT_TRY(sweep_row(instance->device, &w, (int64_t)instance->rows << w.shift));
    }
    return report_breakdown(instance->device, &w, 1);
}

#define SWEEPS(operation, word, on)                                                                \
    {.name = (word),                                                                               \
     .format = SPT_SWEEPING_FORMAT,                                                                \
     .summary = "fixed-point sweeps over all entries at once",                                     \
     .op = (operation),                                                                            \
     .device = (on),                                                                               \
     .flags = SPT_KERNEL_DETERMINISTIC,                                                            \
     .offers = SPT_OFFERS({"", .product = 20, .conversion = 4}),                                   \
     .check_safe = spt_always_safe,                                                                \
     .state_bytes = sizeof(sweep_state),                                                           \
     .analyse = analyse,                                                                           \
     .prepare = spt_factor_pattern_prepare,                                                        \
     .run = SPT_FACTOR_RUN(run)}

const spt_kernel spt_parilu_cpu = SWEEPS(SPT_ILU0, "parilu", SPT_CPU);
const spt_kernel spt_paric_cpu = SWEEPS(SPT_IC0, "paric", SPT_CPU);
const spt_kernel spt_parilu_cuda = SWEEPS(SPT_ILU0, "parilu", SPT_CUDA);
const spt_kernel spt_paric_cuda = SWEEPS(SPT_IC0, "paric", SPT_CUDA);
