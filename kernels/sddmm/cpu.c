/* SDDMM on a CSR's pattern. Each entry has a result of its own, so the threads share the entries
 * equally, even within a row. */
#include "kernels/common/cpu.h"
#include "kernels/common/safety.h"
#include "kernels/csr/csr.h"
#include "kernels/operations/sddmm.h"

enum { AHEAD }; /* the entries by which fetching Y's rows runs ahead */

/* So many entries share each load of X, and hide each other's latency. */
enum { GROUP = 4 };

/* Beyond this much of a row, the processor's own prefetcher has taken over. */
enum { MAX_FETCHED_BYTES = 512 };

typedef struct sddmm_job sddmm_job;
struct sddmm_job {
    const spt_instance *instance;
    const spt_sddmm_operands *operands;
    void (*sample)(const sddmm_job *job, int32_t first, int32_t end);
};

static inline void fetch_row(const void *row, int64_t bytes) {
    for (int64_t at = 0; at < spt_min(bytes, MAX_FETCHED_BYTES); at += SPT_LINE_BYTES) {
        __builtin_prefetch((const char *)row + at);
    }
}

#define SPT_BODY "kernels/sddmm/cpu_body.h"
#include "kernels/common/each_isa.h"

/* Right, but not tuned. */
static void sample_halves(const sddmm_job *job, int32_t first, int32_t end) {
    const spt_csr_layout *csr = job->instance->state;
    const spt_sddmm_operands o = *job->operands;
    const spt_value_type type = job->instance->types.vector;
    int32_t row = 0;
    for (int32_t e = first; e < end; e++) {
        if (csr->row_ptr[row + 1] <= e) {
            row = spt_lower_bound(csr->row_ptr, row + 1, job->instance->rows, e + 1) - 1;
        }
        const uint16_t *x = (const uint16_t *)o.x + row * o.x_strides.row;
        const uint16_t *y = (const uint16_t *)o.y + csr->col_idx[e] * o.y_strides.row;
        uint16_t *c = (uint16_t *)o.c + e;
        float sum = 0;
        for (int64_t k = 0; k < o.columns; k++) {
            sum += spt_half_to_float(type, x[k * o.x_strides.col]) *
                   spt_half_to_float(type, y[k * o.y_strides.col]);
        }
        const float beta = o.beta.f32[0];
        const float kept = beta == 0 ? 0 : beta * spt_half_to_float(type, *c);
        *c = spt_float_to_half(type, o.alpha.f32[0] * sum + kept);
    }
}

static void sample_part(const void *argument, int part, int parts) {
    const sddmm_job *job = argument;
    const int32_t nnz = job->instance->nnz;
    job->sample(job, spt_even_share(nnz, part, parts), spt_even_share(nnz, part + 1, parts));
}

static spt_status run_with(spt_isa isa, const spt_instance *instance,
                           const spt_sddmm_operands *operands) {
    enum { COLUMNS_AN_ENTRY = 8 }; /* which cost as much as an entry of SpMV */
    const int64_t work =
        instance->nnz * (spt_min(operands->columns, INT32_MAX) / COLUMNS_AN_ENTRY + 1);
    const sddmm_job job = {instance, operands,
                           spt_is_half(instance->types.vector)
                               ? sample_halves
                               : SPT_BEST_COPY(sample, isa, instance->types)};
    SPT_PARALLEL(instance->device, spt_threads_for(instance->device, work), sample_part, job);
    return SPT_OK;
}

static spt_status run_plain(spt_instance *instance, const spt_sddmm_operands *operands) {
    return run_with(SPT_ISA_PLAIN, instance, operands);
}

static spt_status run_simd(spt_instance *instance, const spt_sddmm_operands *operands) {
    return run_with(instance->device->isa, instance, operands);
}

#define SDDMM_KERNEL                                                                               \
    .format = "csr", .op = SPT_SDDMM, .device = SPT_CPU, .check_safe = spt_always_safe,            \
    .state_bytes = sizeof(spt_csr_layout), .analyse = spt_csr_reserve_pattern,                     \
    .prepare = spt_csr_prepare

static bool is_half(const spt_features *f) { return spt_is_half(f->type); }

const spt_kernel spt_csr_sddmm_cpu = {
    SDDMM_KERNEL,
    .name = "csr",
    .summary = "entries shared equally among the threads, in a plain loop",
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN,
    .offers = SPT_OFFERS({"", is_half, .product = 1, .conversion = 1}),
    .run = SPT_SDDMM_RUN(run_plain),
};

const spt_kernel spt_csr_simd_sddmm_cpu = {
    SDDMM_KERNEL,
    .name = "csr_simd",
    .summary = "entries shared equally among the threads, a vector of each row at a time",
    .axes = {SPT_AXIS("ahead", 16, 0, 8, 16)},
    .sweep = SPT_SWEEP("", "ahead=0", "ahead=8"),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR,
    .offers = SPT_OFFERS({"", .product = 0.5, .conversion = 1}),
    .run = SPT_SDDMM_RUN(run_simd),
};
