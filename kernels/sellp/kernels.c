/* SELL-P, ELL and the hybrid with COO: three shapes of one layout. */
#include "kernels/common/cpu.h"
#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/sellp/sellp.h"

enum { ELL_PITCH = 32, MAX_THREADS = 1024, DEFAULT_THREADS = 256 };

static spt_status analyse_sellp(spt_instance *instance, const spt_matrix *matrix) {
    spt_sellp_state *s = instance->state;
    const int *parameters = instance->variant.parameters;
    s->layout.height = parameters[SPT_SELLP_BLOCKSIZE];
    s->layout.alignment = parameters[SPT_SELLP_ALIGNMENT];
    s->layout.threads = (int)spt_max(parameters[SPT_SELLP_THREADS],
                                     (int64_t)s->layout.height * s->layout.alignment);
    s->layout.gather = instance->device->kind == SPT_CPU && parameters[SPT_SELLP_GATHER] != 0;
    s->window = parameters[SPT_SELLP_WINDOW];
    return spt_sellp_analyse(instance, matrix);
}

static spt_status analyse_ell(spt_instance *instance, const spt_matrix *matrix) {
    spt_sellp_layout *a = instance->state;
    a->height = (int32_t)spt_round_up(matrix->rows, ELL_PITCH);
    a->alignment = 1;
    a->threads = instance->variant.parameters[0];
    return spt_sellp_analyse(instance, matrix);
}

static const char *conflict(const int *parameters) {
    const int slice_threads = parameters[SPT_SELLP_BLOCKSIZE] * parameters[SPT_SELLP_ALIGNMENT];
    const int window = parameters[SPT_SELLP_WINDOW];
    const int threads = parameters[SPT_SELLP_THREADS]; /* on a CPU, 0 or 1 for gather */
    if (slice_threads > MAX_THREADS) {
        return "blocksize times alignment must be at most 1024";
    }
    if (window != 0 && window <= parameters[SPT_SELLP_BLOCKSIZE]) {
        return "a window must be larger than blocksize";
    }
    if (threads > 1 && threads != DEFAULT_THREADS && threads < slice_threads) {
        return "threads must be at least blocksize times alignment";
    }
    return NULL;
}

#define SLICED                                                                                     \
    .op = SPT_SPMV, .state_bytes = sizeof(spt_sellp_state), .prepare = spt_sellp_prepare,          \
    .update_values = spt_sellp_update_values

#define SELLP_KERNEL(more_flags)                                                                   \
    SLICED, .name = "sellp", .format = "sellp", .flags = SPT_KERNEL_DETERMINISTIC | (more_flags),  \
        .summary = "padded slices of rows, sorted by length inside a window if one is given",      \
        .conflict = conflict, .analyse = analyse_sellp

#define ELL_KERNEL(more_flags)                                                                     \
    SLICED, .name = "ell", .format = "ell", .flags = SPT_KERNEL_DETERMINISTIC | (more_flags),      \
        .summary = "every row padded to the longest", .analyse = analyse_ell

#define SELLP_AXES                                                                                 \
    SPT_AXIS("blocksize", 32, 1, 2, 4, 8, 16, 32, 64, 128, 256),                                   \
        SPT_AXIS("alignment", 1, 1, 2, 4, 8, 16, 32), SPT_AXIS("window", 0, 0, 256, 4096)

const spt_kernel spt_sellp_cpu = {
    SELLP_KERNEL(0),
    .device = SPT_CPU,
    .axes = {SELLP_AXES, SPT_GATHER_AXIS},
    .sweep = SPT_SWEEP("", "blocksize=8", "blocksize=8,window=256",
                       "blocksize=8,window=256,gather=1", "window=4096"),
    .run = SPT_PRODUCT_RUN(spt_sellp_run_cpu),
};

const spt_kernel spt_ell_cpu = {ELL_KERNEL(0), .device = SPT_CPU,
                                .run = SPT_PRODUCT_RUN(spt_sellp_run_cpu)};

static bool has_even_rows(const spt_features *f) {
    return (double)f->row_max <= 8 * f->row_mean && spt_has_threads_enough(f);
}

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    return spt_safe_with_lanes(f, variant->parameters[SPT_SELLP_ALIGNMENT]);
}

const spt_kernel spt_sellp_cuda = {
    SELLP_KERNEL(SPT_KERNEL_FUSES),
    .device = SPT_CUDA,
    .axes = {SELLP_AXES, SPT_AXIS("threads", DEFAULT_THREADS, 128, 256, 512)},
    .sweep = SPT_SWEEP("", "threads=128", "window=256", "window=4096", "blocksize=64",
                       "blocksize=64,alignment=4", "alignment=4", "blocksize=16,alignment=2",
                       "blocksize=8,alignment=4", "blocksize=8,alignment=4,window=256",
                       "blocksize=4,alignment=8", "blocksize=2,alignment=16",
                       "blocksize=1,alignment=32"),
    .offers = SPT_OFFERS({"", has_even_rows, .product = 0.98, .conversion = 20}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.run = SPT_PRODUCT_RUN(spt_sellp_run_cuda)),
};

const spt_kernel spt_ell_cuda = {
    ELL_KERNEL(SPT_KERNEL_FUSES),
    .device = SPT_CUDA,
    .axes = {SPT_THREADS_AXIS},
    .sweep = SPT_SWEEP("", "threads=128"),
    SPT_WITH_CUDA(.run = SPT_PRODUCT_RUN(spt_sellp_run_cuda)),
};

#if SPT_HAVE_CUDA
/* `cap` is in mean row lengths. */
static spt_status analyse_hybrid(spt_instance *instance, const spt_matrix *matrix) {
    spt_sellp_state *s = instance->state;
    const int64_t cap = instance->variant.parameters[0] * spt_ceil_div(matrix->nnz, matrix->rows);
    s->layout = (spt_sellp_layout){.height = 32, .alignment = 1, .threads = DEFAULT_THREADS};
    s->cap = (int32_t)spt_min(cap, matrix->nnz);
    s->window = instance->variant.parameters[1];
    return spt_sellp_analyse(instance, matrix);
}

static spt_status run_hybrid(spt_instance *instance, const spt_operands *operands) {
    const spt_sellp_state *s = instance->state;
    SPT_TRY(spt_sellp_run_cuda(instance, operands));
    return spt_coo_add_cuda(instance, &s->rest, operands);
}
#endif

const spt_kernel spt_hyb_sell_cuda = {
    SLICED,
    .name = "hyb_sell",
    .format = "hyb",
    .summary = "rows in SELL-P up to `cap` mean row lengths, the rest in COO",
    .device = SPT_CUDA,
    .axes = {SPT_AXIS("cap", 2, 1, 2, 4), SPT_AXIS("window", 0, 0, 256)},
    .sweep = SPT_SWEEP("", "cap=1", "window=256"),
    SPT_WITH_CUDA(.analyse = analyse_hybrid, .run = SPT_PRODUCT_RUN(run_hybrid)),
};
