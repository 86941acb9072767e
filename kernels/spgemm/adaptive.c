/* The adaptive kernel: what its numeric phase works in, its lists of terms, and its descriptor. */
#include "kernels/spgemm/adaptive.h"

#include "kernels/common/safety.h"

/* Up to this many twins of A are summed together, one in each lane, from this many twins of B. */
enum { BLOCK_HEIGHT = 4, BLOCK_DEPTH = 3 };

typedef struct adaptive_state {
    spt_row_plan plans[SPT_MAX_SPGEMM_STEPS];
    int32_t width; /* of the widest row that is summed densely, from first column to last */
    bool has_blocks;
    /* A thread's room has its ranks and then its sums, which are zero between rows. */
    int64_t rank_bytes;
    int64_t thread_bytes;
    char *room;
} adaptive_state;

typedef struct adaptive_job {
    const adaptive_state *state;
    const spt_spgemm_step *step;
    spt_chunk_walk walk;
} adaptive_job;

/* What one thread works with. */
typedef struct row_work {
    spt_spgemm_step m;
    const spt_row_plan *plan;
    spt_column_word *ranks;
    void *sums;
} row_work;

static inline row_work work_of(const adaptive_job *job, int thread) {
    char *room = job->state->room + thread * job->state->thread_bytes;
    return (row_work){*job->step, job->walk.plan, (spt_column_word *)room,
                      room + job->state->rank_bytes};
}

static inline void prefetch_b(const row_work *w, int64_t e, size_t value_bytes) {
    if (!spt_looks_ahead(&w->m)) {
        return;
    }
    const int32_t start = spt_start_ahead(&w->m, e);
    __builtin_prefetch(w->m.b.col_idx + start);
    __builtin_prefetch((const char *)w->m.b.values + (size_t)start * value_bytes);
}

/* How many rows from `row` on go together, so that no single one is left over. */
static inline int block_height(const uint8_t *likeness, int32_t row, int32_t end) {
    int twins = 1;
    while (twins < BLOCK_HEIGHT + 2 && row + twins < end && likeness[row + twins] == SPT_TWIN) {
        twins++;
    }
    return twins <= BLOCK_HEIGHT       ? twins
           : twins == BLOCK_HEIGHT + 1 ? BLOCK_HEIGHT - 1
                                       : BLOCK_HEIGHT;
}

#define SPT_UP_TO_AVX2
#define SPT_BODY "kernels/spgemm/adaptive_body.h"
#include "kernels/common/each_isa.h"

#ifdef __x86_64__
#define BEST_COPY(name, instance)                                                                  \
    ((instance)->device->isa >= SPT_ISA_AVX2                                                       \
         ? SPT_COPY_FOR_TYPES(name, _avx2, _avx2, (instance)->types)                               \
         : SPT_COPY_FOR_TYPES(name, _plain, _plain, (instance)->types))
#else
#define BEST_COPY SPT_BEST
#endif

static void run_job(spt_instance *instance, int step, spt_part_function *run) {
    const adaptive_state *s = instance->state;
    int32_t taken = 0;
    const adaptive_job job = {
        s, &spt_spgemm_state_of(instance)->steps[step], {.plan = &s->plans[step], .taken = &taken}};
    SPT_PARALLEL(instance->device, s->plans[step].threads, run, job);
}

/* A loop over a row of B mispredicts its end where the length changes, and a list has no such
 * loops. So a chunk gains by one if it has few terms for each change; or if it has hardly more
 * terms than entries, since the list is then about as long as the columns that it stands in for. */
static bool gains_by_list(const spt_spgemm_step *m, const spt_chunk *chunk, int max_terms) {
    const int32_t first = m->a.row_ptr[chunk->row];
    const int32_t end = m->a.row_ptr[chunk[1].row];
    if (chunk->terms == 0 || end - first > UINT16_MAX || chunk->entries > UINT16_MAX ||
        chunk->terms > (int64_t)max_terms * (end - first)) {
        return false;
    }
    if (2 * chunk->terms <= 3 * chunk->entries) {
        return true;
    }
    int64_t changes = 0;
    for (int32_t e = first, last = 0; e < end; e++) {
        const int32_t *ends = m->b.row_ptr + m->a.col_idx[e];
        changes += ends[1] - ends[0] != last;
        last = ends[1] - ends[0];
    }
    return chunk->terms <= max_terms * changes;
}

/* Lists only make it faster, so it does without those that do not fit. */
static spt_status reserve_lists(spt_instance *instance, int step, spt_row_plan *plan) {
    const spt_spgemm_state *op = instance->op_state;
    const int max_terms = instance->variant.parameters[SPT_LIST_AXIS];
    int64_t terms = 0;
    for (int32_t at = 0; at < plan->count; at++) {
        spt_chunk *chunk = &plan->chunks[at];
        chunk->start = gains_by_list(&op->steps[step], chunk, max_terms) ? terms : -1;
        terms += chunk->start >= 0 ? chunk->terms : 0;
    }
    return terms > 0 &&
                   spt_spgemm_has_room(instance, op->count - 1, spt_spgemm_result(instance).nnz,
                                       terms * (int64_t)sizeof *plan->lists)
               ? SPT_RESERVE(&instance->memory, SPT_KEPT, plan->lists, terms)
               : SPT_OK;
}

static spt_status find_pattern(spt_instance *instance, int step) {
    return spt_find_pattern(instance, step, &((adaptive_state *)instance->state)->plans[step]);
}

static int max_threads(const adaptive_state *s) {
    return (int)spt_max(s->plans[0].threads, s->plans[1].threads);
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    adaptive_state *s = instance->state;
    const spt_spgemm_state *op = instance->op_state;
    const int *parameters = instance->variant.parameters;
    SPT_TRY(spt_spgemm_analyse(instance, find_pattern));
    const int32_t cols = op->steps[0].c.cols;
    s->width = (int32_t)spt_min(cols, (int64_t)parameters[SPT_DENSE_AXIS] << 10);
    s->has_blocks = parameters[SPT_BLOCKS_AXIS] && (s->plans[0].has_twins || s->plans[1].has_twins);
    s->rank_bytes = spt_round_up(((cols >> SPT_WORD_SHIFT) + 1) * (int64_t)sizeof(spt_column_word),
                                 SPT_LINE_BYTES);
    s->thread_bytes = s->rank_bytes + spt_round_up(s->width * spt_value_bytes(matrix->type) *
                                                       (s->has_blocks ? BLOCK_HEIGHT : 1),
                                                   SPT_LINE_BYTES);
    SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, s->room, max_threads(s) * s->thread_bytes));
    for (int step = 0; step < op->count; step++) {
        SPT_TRY(reserve_lists(instance, step, &s->plans[step]));
    }
    return SPT_OK;
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const adaptive_state *s = instance->state;
    (void)matrix;
    SPT_TRY(SPT_FILL(instance->device, s->room, 0, max_threads(s) * s->thread_bytes));
    for (int step = 0; step < SPT_MAX_SPGEMM_STEPS; step++) {
        if (s->plans[step].lists != NULL) {
            run_job(instance, step, BEST_COPY(list_chunks, instance));
        }
    }
    return SPT_OK;
}

static spt_status run(spt_instance *instance, int step) {
    run_job(instance, step, BEST_COPY(multiply_chunks, instance));
    return SPT_OK;
}

const spt_kernel spt_adaptive_spgemm_cpu = {
    .name = "adaptive",
    .format = "adaptive",
    .summary = "bitmaps for the pattern; for each row's values dense sums, blocks, ranks or a list",
    .op = SPT_SPGEMM,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_DETERMINISTIC,
    .axes = {SPT_AXIS("dense", 256, 0, 4, 32, 256, 2048), SPT_AXIS("blocks", 1, 0, 1),
             SPT_AXIS("list", 0, 0, 8, 16, 32, 64)},
    .sweep = SPT_SWEEP("", "dense=32", "dense=2048", "blocks=0", "list=32", "list=64"),
    .offers = SPT_OFFERS({"", spt_counts_both_phases, .product = 10, .conversion = 30},
                         {"list=32", .product = 11, .conversion = 50}),
    .check_safe = spt_always_safe,
    .state_bytes = sizeof(adaptive_state),
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_SPGEMM_RUN(run),
};
