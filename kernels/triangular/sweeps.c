/* ParILU and ParIC on a CPU. A sweep reads only the last one's entries, so the factors do not
 * depend on the threads. */
#include "kernels/common/cpu.h"
#include "kernels/common/divide.h"
#include "kernels/common/matches.h"
#include "kernels/common/pattern.h"
#include "kernels/common/safety.h"
#include "kernels/triangular/factor_pattern.h"

typedef struct sweep_state {
    spt_factor_pattern pattern;
    void *room[2];
    /* For ILU: the entries above the diagonal, by columns. */
    int32_t *upper_ptr;
    int32_t *upper_rows;
    int32_t *upper_entries;
} sweep_state;

typedef struct sweep {
    const spt_instance *instance;
    const void *values;
    const void *last; /* NULL for the first guess */
    void *next;
    int32_t *broken_row;
} sweep;

#define SPT_BODY "kernels/triangular/sweeps_body.h"
#include "kernels/common/each_type.h"

static spt_status list_upper_by_columns(spt_instance *instance, const spt_matrix *matrix) {
    sweep_state *s = instance->state;
    spt_workspace *memory = &instance->memory;
    const int32_t *diagonal = s->pattern.diagonal;
    int32_t count = 0;
    SPT_TRY(spt_take_counters(memory, &s->upper_ptr, matrix->cols + 2));
    spt_keep(memory, s->upper_ptr);
    int32_t *next = s->upper_ptr + 1; /* which ends as each column's end */
    for (int32_t row = 0; row < matrix->rows; row++) {
        for (int32_t e = diagonal[row] + 1; e < matrix->row_ptr[row + 1]; e++) {
            next[matrix->col_idx[e]]++;
        }
    }
    SPT_TRY(spt_scan(memory, next, matrix->cols, &count));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->upper_rows, count));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->upper_entries, count));
    for (int32_t row = 0; row < matrix->rows; row++) {
        for (int32_t e = diagonal[row] + 1; e < matrix->row_ptr[row + 1]; e++) {
            const int32_t at = next[matrix->col_idx[e]]++;
            s->upper_rows[at] = row;
            s->upper_entries[at] = e;
        }
    }
    return SPT_OK;
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    sweep_state *s = instance->state;
    SPT_TRY(spt_factor_pattern_analyse(instance, matrix));
    for (int at = 0; at < SPT_COUNT(s->room); at++) {
        SPT_TRY(spt_reserve_bytes(&instance->memory, SPT_KEPT, (void *)&s->room[at],
                                  matrix->nnz * spt_value_bytes(matrix->type)));
    }
    return instance->variant.kernel->op == SPT_ILU0 ? list_upper_by_columns(instance, matrix)
                                                    : SPT_OK;
}

static spt_status run(spt_instance *instance, const spt_factor_operands *operands) {
    const sweep_state *s = instance->state;
    const int64_t sweeps = instance->arguments.values[SPT_SWEEPS_ARGUMENT];
    sweep w = {
        .instance = instance, .values = operands->values, .broken_row = operands->broken_row};
    *operands->broken_row = -1;
    for (int64_t done = 0; done <= sweeps && *operands->broken_row < 0; done++) {
        w.last = w.next;
        /* After the first guess, an entry reads only its own of the values. */
        w.next = done == sweeps ? operands->factors : s->room[done % 2];
        SPT_PARALLEL(instance->device, spt_cpu_threads(instance),
                     SPT_TYPED_COPY(sweep_share, instance->types), w);
    }
    return SPT_OK;
}

#define SWEEPS(operation, word)                                                                    \
    {.name = (word),                                                                               \
     .format = SPT_SWEEPING_FORMAT,                                                                \
     .summary = "fixed-point sweeps over all entries at once",                                     \
     .op = (operation),                                                                            \
     .device = SPT_CPU,                                                                            \
     .flags = SPT_KERNEL_DETERMINISTIC,                                                            \
     .offers = SPT_OFFERS({"", .product = 20, .conversion = 4}),                                   \
     .check_safe = spt_always_safe,                                                                \
     .state_bytes = sizeof(sweep_state),                                                           \
     .analyse = analyse,                                                                           \
     .prepare = spt_factor_pattern_prepare,                                                        \
     .run = SPT_FACTOR_RUN(run)}

const spt_kernel spt_parilu_cpu = SWEEPS(SPT_ILU0, "parilu");
const spt_kernel spt_paric_cpu = SWEEPS(SPT_IC0, "paric");
