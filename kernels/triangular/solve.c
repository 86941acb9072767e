#include "kernels/triangular/solve.h"

#include "kernels/common/divide.h"
#include "kernels/common/safety.h"
#include "kernels/operations/sptrsv.h"

enum { STRIP_VECTORS = 3 };

#define SPT_BODY "kernels/triangular/solve_body.h"
#include "kernels/common/each_isa.h"

enum { CHAIN, GRAIN };

static spt_status analyse_in_order(spt_instance *instance, const spt_matrix *matrix) {
    spt_triangle_layout *a = instance->state;
    a->schedule = spt_serial_schedule(matrix->rows, spt_is_upper(&instance->arguments));
    return spt_triangle_layout_analyse(instance, matrix);
}

static spt_status analyse_by_levels(spt_instance *instance, const spt_matrix *matrix,
                                    bool has_barriers) {
    spt_triangle_layout *a = instance->state;
    const int *parameters = instance->variant.parameters;
    const spt_pattern pattern = spt_pattern_of(matrix);
    const spt_schedule_rules rules = {.is_upper = spt_is_upper(&instance->arguments),
                                      .threads = spt_cpu_threads(instance),
                                      .max_chain = parameters[CHAIN],
                                      .grain = parameters[GRAIN],
                                      .has_barriers = has_barriers};
    SPT_TRY(spt_schedule_make(&instance->memory, &pattern, rules, &a->schedule));
    /* Otherwise the order of the levels only costs locality. */
    SPT_CHECK(has_barriers || a->schedule.shared >= 0.5 || spt_stays_in_l2(instance, 1),
              SPT_ERROR_DECLINED, "only %.0f%% of the work is in levels that threads can share",
              100 * a->schedule.shared);
    return spt_triangle_layout_analyse(instance, matrix);
}

static spt_status analyse_levels(spt_instance *instance, const spt_matrix *matrix) {
    return analyse_by_levels(instance, matrix, true);
}

static spt_status analyse_syncfree(spt_instance *instance, const spt_matrix *matrix) {
    return analyse_by_levels(instance, matrix, false);
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    spt_triangle_layout *a = instance->state;
    const spt_cpu_job job = {instance, operands};
    spt_schedule_run(instance->device, &a->schedule,
                     operands->dense.columns > 1 ? SPT_BEST(solve_strips, instance)
                                                 : SPT_BEST(solve_rows, instance),
                     &job);
    return SPT_OK;
}

#define SOLVE_KERNEL                                                                               \
    .op = SPT_SPTRSV, .device = SPT_CPU, .check_safe = spt_always_safe,                            \
    .state_bytes = sizeof(spt_triangle_layout), .prepare = spt_triangle_layout_prepare,            \
    .update_values = spt_triangle_layout_update, .run = SPT_PRODUCT_RUN(run)

const spt_kernel spt_csr_sptrsv_cpu = {
    SOLVE_KERNEL,
    .name = "csr",
    .format = "csr",
    .summary = "substitution, row after row on one thread",
    .flags =
        SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_TAKES_ROWS | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN,
    .offers = SPT_OFFERS({"", .product = 1, .conversion = 4}),
    .analyse = analyse_in_order,
};

/* Rows of one level overlap in the processor, which pays even on one thread. */
static bool is_small(const spt_features *f) { return f->nnz <= 30000; }

static bool has_threads(const spt_features *f) { return f->threads != 1; }

#define GRAIN_AXIS SPT_AXIS("grain", 512, 32, 512, 2048)

const spt_kernel spt_levels_sptrsv_cpu = {
    SOLVE_KERNEL,
    .name = "levels",
    .format = "levels",
    .summary = "level sets, with a barrier after each wide level or run of narrow ones",
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_TAKES_ROWS,
    .axes = {SPT_AXIS("chain", 1, 1, 8, 64, 512), GRAIN_AXIS},
    .sweep = SPT_SWEEP("", "grain=2048", "chain=64"),
    .offers = SPT_OFFERS({"grain=2048", is_small, .product = 0.75, .conversion = 10}),
    .analyse = analyse_levels,
};

const spt_kernel spt_syncfree_sptrsv_cpu = {
    SOLVE_KERNEL,
    .name = "syncfree",
    .format = "levels",
    .summary = "the tasks of level sets, each of which waits only for the tasks that it reads",
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_TAKES_ROWS,
    .axes = {SPT_AXIS("chain", 64, 1, 8, 64, 512), GRAIN_AXIS},
    .sweep = SPT_SWEEP("", "chain=8", "chain=512", "grain=2048"),
    .offers = SPT_OFFERS({"", has_threads, .product = 0.8, .conversion = 12}),
    .analyse = analyse_syncfree,
};
