/* A vector is cut into parts by its length alone, and their totals are added in order, so a
 * reduction does not depend on the threads. A part is worked on in chunks that stay in the L1
 * cache, which makes a fused operation one pass over memory. */
#include <string.h>

#include "core/threads.h"
#include "kernels/vector/norm.h"
#include "kernels/vector/vector.h"

enum { CHUNK = 512, MAX_PARTS = 256 };

typedef struct total {
    double parts[SPT_NORM_SUMS];
} total;

/* Elements [first, first + count) of one of the call's vectors. */
typedef struct chunk {
    const spt_vector_call *call;
    unsigned zeros;
    spt_isa isa;
    int64_t vector;
    int64_t first;
    int count;
} chunk;

static double larger(double a, double b) { return a > b || isnan(a) ? a : b; }

static double modulus(double re, double im) {
    const double square = re * re + im * im;
    return square > 0x1p-960 && square < 0x1p960 ? sqrt(square) : hypot(re, im);
}

static void add_square(total *sum, double number) {
    const double size = fabs(number);
    const int kind = size > SPT_NORM_LIMIT(false)       ? SPT_NORM_BIG
                     : size < 1 / SPT_NORM_LIMIT(false) ? SPT_NORM_SMALL
                                                        : SPT_NORM_MIDDLE;
    static const double scales[] = {SPT_NORM_SCALE(false), 1, 1 / SPT_NORM_SCALE(false)};
    const double scaled = size * scales[kind];
    sum->parts[kind] += scaled * scaled;
}

/* An input that is not to be read is this instead. */
static const spt_scalar zero_chunk[CHUNK];

#define SPT_BODY "kernels/vector/cpu_body.h"
#include "kernels/common/each_isa.h"

static void scatter_integers(const chunk *c, total *sum) {
    const spt_vector_call *call = c->call;
    const uint32_t beta = *(const uint32_t *)call->scalars[0];
    const uint32_t *values = call->inputs[0];
    uint32_t *y = call->outputs[0];
    (void)sum;
    for (int64_t i = c->first; i < c->first + c->count; i++) {
        const int64_t at = (int64_t)call->index[i] - call->base;
        if (at >= 0) {
            y[at] = beta == 0 ? values[i] : beta * y[at] + values[i];
        }
    }
}

static void store_result(const spt_vector_call *call, int64_t vector, const total *totals,
                         int parts) {
    double sum[SPT_NORM_SUMS] = {0};
    for (int part = 0; part < parts; part++) {
        for (int at = 0; at < SPT_NORM_SUMS; at++) {
            const double term = totals[part].parts[at];
            sum[at] = call->op == SPT_VECTOR_AMAX ? larger(sum[at], term) : sum[at] + term;
        }
    }
    if (call->op == SPT_VECTOR_NRM2 || call->op == SPT_VECTOR_AXPBY_NRM2) {
        sum[0] = spt_norm_of(sum[SPT_NORM_SMALL], sum[SPT_NORM_MIDDLE], sum[SPT_NORM_BIG],
                             SPT_NORM_SCALE(false));
    }
    const spt_scalar result = spt_scalar_of(call->shape.value_type, sum[0], sum[1]);
    const int64_t bytes = spt_vector_result_bytes(call);
    memcpy((char *)call->result + vector * bytes, &result, (size_t)bytes);
}

/* The public calls take every standard type, with no descriptor to decline one. Complex values,
 * which have two parts, keep to AVX2. */
#ifdef __x86_64__
#define WIDEST_FOR_1(name) name##_avx512
#define WIDEST_FOR_2(name) name##_avx2
#define RUN_CHUNK(NAME, name, part, parts, ...)                                                    \
    [SPT_##NAME] = {run_chunk_##name##_plain, run_chunk_##name##_avx2,                             \
                    WIDEST_FOR_##parts(run_chunk_##name)},
#else
#define RUN_CHUNK(NAME, name, ...) [SPT_##NAME] = {run_chunk_##name##_plain},
#endif

/* One of the `parts` that a vector is cut into. */
static total run_part(chunk c, int part, int parts) {
    static void (*const typed[][SPT_ISA_AVX512 + 1])(const chunk *,
                                                     total *) = {SPT_EACH_STANDARD_TYPE(RUN_CHUNK)};
    void (*const run_chunk)(const chunk *, total *) =
        c.call->integers && c.call->op == SPT_VECTOR_SCATTER
            ? scatter_integers
            : typed[c.call->shape.value_type][c.isa];
    const int64_t chunks = spt_ceil_div(c.call->shape.length, CHUNK);
    const int64_t last = spt_min(c.call->shape.length, chunks * (part + 1) / parts * CHUNK);
    total sum = {{0}};
    for (c.first = chunks * part / parts * CHUNK; c.first < last; c.first += CHUNK) {
        c.count = (int)spt_min(CHUNK, last - c.first);
        run_chunk(&c, &sum);
    }
    return sum;
}

typedef struct vector_job {
    chunk start;
    total *totals;
    int parts;
} vector_job;

static void run_share(const void *argument, int share, int shares) {
    const vector_job *job = argument;
    for (int part = job->parts * share / shares; part < job->parts * (share + 1) / shares; part++) {
        job->totals[part] = run_part(job->start, part, job->parts);
    }
}

static void run_vector(const spt_device *device, const chunk *start, int threads) {
    const int parts = (int)spt_min(spt_ceil_div(start->call->shape.length, CHUNK), MAX_PARTS);
    total totals[MAX_PARTS];
    const vector_job job = {*start, totals, parts};
    SPT_PARALLEL(device, threads, run_share, job);
    if (start->call->result != NULL) {
        store_result(start->call, start->vector, totals, parts);
    }
}

void spt_vector_run_cpu(const spt_device *device, const spt_vector_call *call, int block) {
    /* Copies, since the caller's may lie inside an output. */
    spt_scalar scalars[SPT_VECTOR_SCALARS] = {{{0}}};
    spt_vector_call own = *call;
    for (int at = 0; at < SPT_VECTOR_SCALARS; at++) {
        if (call->scalars[at] != NULL) {
            memcpy(&scalars[at], call->scalars[at],
                   (size_t)spt_value_bytes(call->shape.value_type));
        }
        own.scalars[at] = &scalars[at];
    }
    /* All threads or one, for the reason that spt_threads_for gives. */
    const int threads = call->shape.length / block >= 2 ? device->processors : 1;
    const int64_t vectors = call->op == SPT_VECTOR_COMBINE ? 1 : call->shape.count;
    chunk start = {.call = &own, .zeros = spt_vector_zeros(device, call), .isa = device->isa};
    for (; start.vector < vectors; start.vector++) {
        run_vector(device, &start, threads);
    }
}
