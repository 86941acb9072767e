#include "kernels/dense/tall.h"

#include "kernels/common/cpu.h"

enum {
    TILE = SPT_TALL_TILE,
    STRIP = 32,     /* rows; a multiple of any tile's */
    GRAM_STEPS = 64 /* vectors of a column that stay in the cache, and are summed in their type */
};

/* There are more columns than the processor's own prefetcher follows. */
enum { AHEAD_BYTES = 512 };

#define UNROLLED _Pragma("GCC unroll 16")

typedef struct job job;
typedef void rows_function(const job *p, int64_t first, int64_t last, void *room);

struct job {
    spt_tall tall;
    spt_columns u;
    spt_columns v;
    rows_function *run;
};

static inline void *column_of(const job *p, spt_columns m, int64_t column) {
    return m.first + column * p->tall.pitch_bytes;
}

#define SPT_BODY "kernels/dense/tall_body.h"
#include "kernels/common/each_isa.h"

#if SPT_HAVE_CUDA
#define ON_CUDA(name, ...) spt_tall_##name##_cuda(__VA_ARGS__)
#else
#define ON_CUDA(name, ...) SPT_ERROR_DEVICE /* no such device opens */
#endif

/* Blocks' shares of a small Gram matrix, for each multiprocessor. */
enum { PARTIALS_FOR_A_PROCESSOR = 128 };

static bool is_on_gpu(const spt_tall *tall) { return tall->device->kind == SPT_CUDA; }

#define BEST(name, tall) SPT_BEST_COPY(name, (tall)->device->isa, spt_types_of((tall)->type))

/* The pitch is an odd number of lines, so that the columns fall into different sets of a cache. */
spt_status spt_tall_open(spt_tall *tall, spt_workspace *memory, spt_workspace *host,
                         spt_value_type type, int32_t rows, int widest) {
    const int64_t bytes = spt_value_bytes(type);
    const int64_t columns = spt_round_up(widest, TILE);
    *tall = (spt_tall){
        .device = memory->device,
        .type = type,
        .rows = rows,
        .pitch_bytes = (spt_round_up(rows, STRIP) * bytes / SPT_LINE_BYTES | 1) * SPT_LINE_BYTES,
        .parts = memory == host ? spt_threads_for(memory->device, (int64_t)rows * widest) : 1,
        .room_bytes = columns * spt_max(columns, STRIP) * (int64_t)sizeof(double complex)};
    if (is_on_gpu(tall)) {
        tall->partial_count = spt_max(columns * columns,
                                      (int64_t)PARTIALS_FOR_A_PROCESSOR * tall->device->processors);
        SPT_TRY(SPT_TAKE(memory, SPT_KEPT, tall->partials, tall->partial_count));
        SPT_TRY(spt_take_bytes(memory, SPT_KEPT, (void *)&tall->small, tall->room_bytes));
    }
    SPT_TRY(SPT_TAKE(host, SPT_KEPT, tall->rooms, tall->parts * tall->room_bytes));
    return spt_take_bytes(host, SPT_KEPT, (void *)&tall->coefficients, columns * widest * bytes);
}

spt_status spt_tall_take(const spt_tall *tall, spt_workspace *memory, int columns, char **array) {
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, *array, columns * tall->pitch_bytes));
    return SPT_FILL(tall->device, *array, 0, columns * tall->pitch_bytes);
}

static void run_part(const void *argument, int part, int parts) {
    const job *p = *(const job *const *)argument;
    const int32_t strips = (int32_t)spt_ceil_div(p->tall.rows, STRIP);
    p->run(p, (int64_t)STRIP * spt_even_share(strips, part, parts),
           (int64_t)STRIP * spt_even_share(strips, part + 1, parts),
           p->tall.rooms + part * p->tall.room_bytes);
}

/* Gives the number of parts. */
static int run(const job *p) {
    const int parts = (int)spt_min(p->tall.parts, p->tall.device->processors);
    spt_parallel(p->tall.device, parts, run_part, (const void *)&p, sizeof(const job *));
    return parts;
}

spt_status spt_tall_gram(const spt_tall *tall, spt_columns u, spt_columns v, spt_small g) {
    const int parts = is_on_gpu(tall) ? 1 : run(&(job){*tall, u, v, BEST(gram, tall)});
    if (is_on_gpu(tall)) {
        SPT_TRY(ON_CUDA(gram, tall, u, v));
        SPT_TRY(spt_device_read(tall->device, tall->rooms, tall->small,
                                (int64_t)sizeof(double complex) * u.count * v.count));
    }
    for (int j = 0; j < v.count; j++) {
        double complex *column = spt_small_column(g, j);
        memset(column, 0, (size_t)u.count * sizeof *column);
        for (int part = 0; part < parts; part++) {
            const spt_small sums = {(void *)(tall->rooms + part * tall->room_bytes), u.count};
            spt_small_axpy(u.count, 1, spt_small_column(sums, j), column);
        }
    }
    return SPT_OK;
}

spt_status spt_tall_combine(const spt_tall *tall, spt_columns u, spt_small c, spt_columns v) {
    for (int j = 0; j < spt_round_up(v.count, TILE); j++) {
        for (int64_t i = 0; i < u.count; i++) {
            const double complex z = j < v.count ? spt_small_column(c, j)[i] : 0;
            spt_value_set(tall->type, tall->coefficients,
                          ((int64_t)(j / TILE) * u.count + i) * TILE + j % TILE,
                          (spt_number){creal(z), cimag(z)});
        }
    }
    if (is_on_gpu(tall)) {
        SPT_TRY(
            spt_device_copy(tall->device, tall->small, tall->coefficients,
                            spt_round_up(v.count, TILE) * u.count * spt_value_bytes(tall->type)));
        return ON_CUDA(combine, tall, u, v);
    }
    (void)run(&(job){*tall, u, v, BEST(combine, tall)});
    return SPT_OK;
}

spt_status spt_tall_pack(const spt_tall *tall, spt_columns u, int width, void *packed) {
    const spt_columns to = {packed, width};
    if (is_on_gpu(tall)) {
        return ON_CUDA(pack, tall, u, to);
    }
    (void)run(&(job){*tall, u, to, BEST(pack, tall)});
    return SPT_OK;
}
