/* The exact factors on a CPU. A row needs the rows that its lower triangle reads, as in a solve. */
#include "core/parallel_loop.h"
#include "kernels/common/divide.h"
#include "kernels/common/safety.h"
#include "kernels/triangular/factor_pattern.h"
#include "kernels/triangular/schedule.h"
#include "kernels/triangular/work_row.h"

typedef struct factor_state {
    spt_factor_pattern pattern;
    spt_schedule schedule;
    void *work;
} factor_state;

typedef struct factor_job {
    const spt_instance *instance;
    spt_factor_operands operands;
} factor_job;

#define SPT_BODY "kernels/triangular/factor_body.h"
#include "kernels/common/each_type.h"

enum { CHAIN, GRAIN };

static spt_status analyse_in_order(spt_instance *instance, const spt_matrix *matrix) {
    factor_state *s = instance->state;
    SPT_TRY(spt_factor_pattern_analyse(instance, matrix));
    s->schedule = spt_serial_schedule(matrix->rows, false);
    return spt_take_work_rows(&instance->memory, SPT_KEPT, matrix, s->schedule.threads, &s->work);
}

static spt_status analyse_syncfree(spt_instance *instance, const spt_matrix *matrix) {
    factor_state *s = instance->state;
    const spt_pattern pattern = spt_pattern_of(matrix);
    const spt_schedule_rules rules = {.threads = spt_work_row_threads(instance->device, matrix),
                                      .max_chain = instance->variant.parameters[CHAIN],
                                      .grain = instance->variant.parameters[GRAIN]};
    SPT_TRY(spt_factor_pattern_analyse(instance, matrix));
    SPT_TRY(spt_schedule_make(&instance->memory, &pattern, rules, &s->schedule));
    return spt_take_work_rows(&instance->memory, SPT_KEPT, matrix, s->schedule.threads, &s->work);
}

static spt_status run(spt_instance *instance, const spt_factor_operands *operands) {
    factor_state *s = instance->state;
    const factor_job job = {instance, *operands};
    *operands->broken_row = INT32_MAX;
    spt_schedule_run(instance->device, &s->schedule, SPT_TYPED_COPY(factor_rows, instance->types),
                     &job);
    if (*operands->broken_row == INT32_MAX) {
        *operands->broken_row = -1;
    }
    return SPT_OK;
}

static bool is_large(const spt_features *f) { return f->nnz >= 100000 && f->threads != 1; }

#define EXACT_KERNEL(operation)                                                                    \
    .op = (operation), .device = SPT_CPU, .check_safe = spt_always_safe,                           \
    .state_bytes = sizeof(factor_state), .prepare = spt_factor_pattern_prepare,                    \
    .run = SPT_FACTOR_RUN(run)

#define IN_ORDER(operation)                                                                        \
    {EXACT_KERNEL(operation),                                                                      \
     .name = "csr",                                                                                \
     .format = "csr",                                                                              \
     .summary = "row after row on one thread",                                                     \
     .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN,                  \
     .offers = SPT_OFFERS({"", .product = 10, .conversion = 2}),                                   \
     .analyse = analyse_in_order}

#define SYNCFREE(operation)                                                                        \
    {EXACT_KERNEL(operation),                                                                      \
     .name = "syncfree",                                                                           \
     .format = "levels",                                                                           \
     .summary = "the tasks of level sets, each of which waits only for the tasks that it reads",   \
     .flags = SPT_KERNEL_DETERMINISTIC,                                                            \
     .axes = {SPT_AXIS("chain", 64, 1, 8, 64), SPT_AXIS("grain", 512, 32, 128, 512, 2048)},        \
     .sweep = SPT_SWEEP("", "chain=1", "chain=8", "grain=128"),                                    \
     .offers = SPT_OFFERS({"", is_large, .product = 6, .conversion = 6}),                          \
     .analyse = analyse_syncfree}

const spt_kernel spt_csr_ilu0_cpu = IN_ORDER(SPT_ILU0);
const spt_kernel spt_csr_ic0_cpu = IN_ORDER(SPT_IC0);
const spt_kernel spt_syncfree_ilu0_cpu = SYNCFREE(SPT_ILU0);
const spt_kernel spt_syncfree_ic0_cpu = SYNCFREE(SPT_IC0);
