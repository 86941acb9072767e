#include "kernels/common/offers.h"
#include "kernels/common/parts.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/csr/csr.h"

enum { GATHER };

typedef struct csr_state {
    spt_csr_layout csr;
    spt_parts parts;
    bool gather;
} csr_state;

#define SPT_BODY "kernels/csr/cpu_body.h"
#include "kernels/common/each_isa.h"

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    csr_state *s = instance->state;
    const spt_pattern pattern = spt_pattern_of(matrix);
    s->gather = instance->variant.parameters[GATHER] != 0;
    SPT_TRY(spt_parts_cut(instance, &pattern, spt_cpu_threads(instance), 1, &s->parts));
    return spt_csr_analyse(instance, matrix);
}

static spt_status run_with(spt_isa isa, spt_instance *instance, const spt_operands *operands) {
    const csr_state *s = instance->state;
    spt_parts_multiply(instance, operands, &s->parts,
                       SPT_BEST_COPY(multiply, isa, instance->types));
    return SPT_OK;
}

static spt_status run_plain(spt_instance *instance, const spt_operands *operands) {
    return spt_is_half(instance->types.vector) ? spt_csr_run_halves(instance, operands)
                                               : run_with(SPT_ISA_PLAIN, instance, operands);
}

static spt_status run_simd(spt_instance *instance, const spt_operands *operands) {
    return run_with(instance->device->isa, instance, operands);
}

#define CSR_KERNEL                                                                                 \
    .format = "csr", .op = SPT_SPMV, .device = SPT_CPU, .check_safe = spt_always_safe,             \
    .state_bytes = sizeof(csr_state), .analyse = analyse, .prepare = spt_csr_prepare

const spt_kernel spt_csr_cpu = {
    CSR_KERNEL,
    .name = "csr",
    .summary = "rows shared among the threads by entries, in a plain loop",
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN,
    .offers = SPT_OFFERS({"", .product = 1, .conversion = 3}),
    .run = SPT_PRODUCT_RUN(run_plain),
};

static bool has_long_rows(const spt_features *f) { return spt_has_simd(f) && f->row_mean >= 32; }

const spt_kernel spt_csr_simd_cpu = {
    CSR_KERNEL,
    .name = "csr_simd",
    .summary = "rows shared among the threads by entries, a vector at a time",
    .axes = {SPT_GATHER_AXIS},
    .sweep = SPT_SWEEP("", "gather=1"),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR,
    /* For a few calls. */
    .offers = SPT_OFFERS({"", has_long_rows, .product = 0.8, .conversion = 3}),
    .run = SPT_PRODUCT_RUN(run_simd),
};
