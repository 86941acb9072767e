#include "kernels/common/cpu.h"
#include "kernels/common/runs.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/csr/csr.h"

static void multiply_part(const void *argument, int part, int parts) {
    const spt_cpu_job *job = argument;
    const spt_csr_layout *csr = job->instance->state;
    const int32_t *row_ptr = csr->row_ptr;
    const int32_t rows = job->instance->rows;
    spt_runs runs = {job->instance, job->operands, csr->col_idx, .stride = 1};
    const int32_t last = spt_runs_share(row_ptr, rows, 1, part + 1, parts);
    for (int32_t row = spt_runs_share(row_ptr, rows, 1, part, parts); row < last; row++) {
        spt_runs_add(&runs, (spt_run){row, row_ptr[row], row_ptr[row + 1] - row_ptr[row]});
    }
    spt_runs_flush(&runs);
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    if (spt_is_half(instance->types.vector)) {
        return spt_csr_run_halves(instance, operands);
    }
    spt_run_job(instance, operands, spt_runs_threads(instance, operands), multiply_part);
    return SPT_OK;
}

const spt_kernel spt_csr_spmm_cpu = {
    .name = "csr",
    .format = "csr",
    .summary = "whole rows, shared among the threads by entries",
    .op = SPT_SPMM,
    .device = SPT_CPU,
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN,
    .offers = SPT_OFFERS({"", .product = 1, .conversion = 3}),
    .check_safe = spt_always_safe,
    .state_bytes = sizeof(spt_csr_layout),
    .analyse = spt_csr_analyse,
    .prepare = spt_csr_prepare,
    .run = SPT_PRODUCT_RUN(run),
};
