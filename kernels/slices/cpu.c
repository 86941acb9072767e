#include "kernels/slices/cpu_build.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <stdatomic.h>
#endif

#include "kernels/common/offers.h"
#include "kernels/common/row_epilogue.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"

/* These two are constants in the body, so that each combination gets a loop of its own. */
typedef enum step_kind { NEAR_STEP, NARROW_STEP, BASED_STEP, WIDE_STEP } step_kind;
typedef struct walk_kind {
    bool gathers;
    bool prefetches;
    bool is_coded;
} walk_kind;

/* Entries far apart often lie on diagonals, of which the processor follows only a few. */
enum { DIAGONAL_AHEAD_BYTES = 256 };

typedef struct step_place {
    spt_value_stream stream;
    int64_t slot;
    const uint16_t *columns;
    const uint8_t *masks;
} step_place;

static inline int words_of_step(step_kind kind) {
    return kind == WIDE_STEP    ? 2 * SPT_CPU_LANES
           : kind == BASED_STEP ? SPT_BASED_WORDS
                                : SPT_CPU_LANES;
}

/* A near step's start, a based one's base, or a wide one's first column. */
static inline int32_t column_of_step(const uint16_t *columns, step_kind kind) {
    const size_t offset = kind == NEAR_STEP    ? offsetof(spt_near_step, start)
                          : kind == BASED_STEP ? offsetof(spt_based_step, base)
                                               : 0;
    int32_t col = 0;
    memcpy(&col, (const char *)columns + offset, sizeof col);
    return col;
}

#define SPT_BODY "kernels/slices/cpu_body.h"
#include "kernels/common/each_isa.h"

enum { WINDOW, GATHER, SERIAL, CODED };

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_cpu_slices *a = instance->state;
    const int *parameters = instance->variant.parameters;
    int threads = 0;
    int64_t slots = 0;
    a->pattern = spt_pattern_of(matrix);
    a->window = parameters[WINDOW];
    a->gather = parameters[GATHER] != 0;
    SPT_TRY(spt_cpu_threads_unless(instance, parameters[SERIAL] != 0, &threads));
    a->seeks_near = instance->device->isa == SPT_ISA_AVX512 && !spt_is_complex(matrix->type) &&
                    matrix->cols >= SPT_NEAR_COLUMNS;
    SPT_TRY(spt_codes_analyse(instance, matrix, parameters[CODED], true, &a->codes));
    SPT_TRY(spt_cpu_slices_analyse(instance, a, threads, 1, 0, &slots));
    return spt_codes_reserve(instance, slots, SPT_MAPPED, &a->codes);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_cpu_slices *a = instance->state;
    spt_cpu_slices_prepare(a, instance->values.slot_of);
    SPT_TRY(spt_codes_prepare(instance, &a->codes));
    return spt_prepare_values(instance, matrix);
}

static spt_status multiply(spt_instance *instance, const spt_operands *operands) {
    const spt_cpu_slices *a = instance->state;
    spt_parts_multiply(instance, operands, &a->parts, SPT_BEST(multiply, instance));
    return SPT_OK;
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    return spt_codes_run(instance, operands, &((const spt_cpu_slices *)instance->state)->codes,
                         multiply);
}

/* Intel's cores from Golden Cove on, which brought SERIALIZE. Earlier ones gather slowly under the
 * microcode against Downfall, and AMD's always do. */
static bool gathers_fast(const spt_features *f) {
#ifdef __x86_64__
    enum { UNKNOWN, SLOW, FAST };
    enum { SERIALIZE_BIT = 14 };
    static atomic_int known; /* asking traps in a virtual machine */
    if (known == UNKNOWN) {
        unsigned r[4] = {0};
        const bool serializes =
            __get_cpuid_count(7, 0, &r[0], &r[1], &r[2], &r[3]) && (r[3] >> SERIALIZE_BIT & 1) != 0;
        known = serializes && __builtin_cpu_is("intel") ? FAST : SLOW;
    }
    return spt_has_simd(f) && known == FAST;
#else
    (void)f;
    return false;
#endif
}

static bool gathers_slowly(const spt_features *f) { return spt_has_simd(f) && !gathers_fast(f); }

static bool gathers_fast_from_memory(const spt_features *f) {
    return spt_streams_from_memory(f) && gathers_fast(f);
}

static bool may_be_coded(const spt_features *f) {
    return spt_streams_from_memory(f) && !gathers_fast(f);
}

static bool is_small(const spt_features *f) { return f->nnz <= 100000; }

static bool rests_on_values(const int *parameters) { return parameters[CODED] != SPT_UNCODED; }

const spt_kernel spt_slices_cpu = {
    .name = "slices",
    .format = "slices",
    .summary = "eight sorted rows, or one long one, to a vector, with 16-bit columns",
    .op = SPT_SPMV,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .axes = {SPT_CPU_WINDOW_AXIS, SPT_GATHER_AXIS, SPT_SERIAL_AXIS, SPT_CODED_AXIS},
    .sweep = SPT_SWEEP("", "gather=1", "window=32,gather=1", "window=4096", "window=4096,gather=1",
                       "window=4096,serial=1", "coded=2", "gather=1,coded=2"),
    .rests_on_values = rests_on_values,
    .offers = SPT_OFFERS(
        {"gather=1,coded=1", gathers_fast_from_memory, .product = 0.56, .conversion = 15},
        {"coded=1", may_be_coded, .product = 0.57, .conversion = 15},
        {"gather=1", gathers_fast, .product = 0.58, .conversion = 10},
        {"", .product = 0.6, .conversion = 10},
        /* For measuring. */
        {"coded=2", spt_streams_from_memory, .product = 0.62, .conversion = 15, .loses_ties = true},
        {"gather=1", gathers_slowly, .product = 0.65, .conversion = 10, .loses_ties = true},
        {"window=4096,serial=1", is_small, .product = 0.66, .conversion = 10, .loses_ties = true}),
    .check_safe = spt_always_safe,
    .state_bytes = sizeof(spt_cpu_slices),
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_PRODUCT_RUN(run),
};
