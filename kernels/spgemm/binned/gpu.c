/* The binned kernel: the order of its passes, what it keeps for new values, and its descriptor. */
#include "kernels/common/safety.h"
#include "kernels/spgemm/binned/binned.h"

enum {
    CAPACITY_AXIS,
    TERMS_AXIS,
    THREADS_AXIS,
    BLOCKS_AXIS,
    LIST_AXIS,
    PLACES_AXIS,
    ORDERED_AXIS,
    WORK_AXIS
};

#if SPT_HAVE_CUDA
#include "kernels/spgemm/binned/loops.h"
#include "kernels/spgemm/steps.h"

enum {
    /* A warp takes rows until it has `work` terms, or fewer if there would be under this many warps
     * for each multiprocessor. No row need be heavy that has under half of one such warp's share.
     */
    WARPS_EACH = 32,
    MIN_WARP_TERMS = 128,
    MAX_LIGHT_TERMS = 1 << 16,
    MIN_RUN_ENTRIES = 256,
    /* Lists and places are kept only up to this many terms for each entry of A and C, and this
     * share of the card's memory. */
    TERMS_AN_ENTRY = 64,
    CARD_DIVISOR = 8,
    /* One warp lists a row, so longer ones would take too long. */
    MAX_LISTED_ROW = 1 << 21,
    /* If one term in this many is in a heavy row, a list beats places at any size. */
    HEAVY_DIVISOR = 4
};

typedef struct binned_step {
    spt_bins bins;
    spt_term_list list; /* has no terms unless it is complete */
    int64_t light_terms;
    int64_t heavy_terms;
    int32_t heaviest;
} binned_step;

static binned_step *step_of(const spt_instance *instance, int step) {
    return (binned_step *)instance->state + step;
}

/* It takes a wait, so small matrices do without. */
static spt_status find_edge(spt_instance *instance, const spt_spgemm_step *m, int *edge) {
    const int64_t min_entries = (int64_t)instance->variant.parameters[BLOCKS_AXIS] << 10;
    edge_search search = {m->a, m->b, 0, NULL};
    int32_t misses[SPT_MAX_BLOCK_EDGE + 1];
    for (int e = 2; e <= SPT_MAX_BLOCK_EDGE; e++) {
        const bool divides = m->a.rows % e == 0 && m->b.rows % e == 0 && m->a.nnz % (e * e) == 0 &&
                             m->b.nnz % e == 0;
        search.edges |= divides ? 1U << e : 0;
    }
    *edge = 1;
    if (search.edges == 0 || min_entries == 0 || m->a.nnz < min_entries) {
        return SPT_OK;
    }
    SPT_TRY(spt_take_counters(&instance->memory, &search.misses, SPT_COUNT(misses)));
    SPT_TRY(rule_out_edges(instance->device, &search,
                           spt_max(m->a.rows, m->b.rows) << BLOCK_ROW_SHIFT));
    SPT_TRY(spt_device_read(instance->device, misses, search.misses, sizeof misses));
    spt_give_back(&instance->memory, search.misses);
    for (int e = 2; e <= SPT_MAX_BLOCK_EDGE; e++) {
        *edge = (search.edges >> e & 1) != 0 && misses[e] == 0 ? e : *edge;
    }
    return SPT_OK;
}

static spt_status take_leaders(spt_workspace *memory, spt_bins *s) {
    const spt_matrix whole = s->m.a;
    spt_matrix *a = &s->m.a;
    s->m.c.rows = a->rows /= s->edge;
    a->nnz /= s->edge * s->edge;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->row_ptr, (int64_t)a->rows + 1 + a->nnz));
    a->col_idx = a->row_ptr + a->rows + 1;
    return take_leading_entries(memory->device, &(block_pattern){whole, *a, s->edge},
                                ((int64_t)a->rows + 1) << BLOCK_ROW_SHIFT);
}

static int64_t warp_share(const spt_device *device, int64_t terms) {
    return terms / ((int64_t)device->processors * WARPS_EACH);
}

/* For rows that have about this many terms in all. */
static void deal_rows(const spt_instance *instance, spt_bins *s, int64_t terms) {
    const int64_t each = spt_min(spt_max(warp_share(instance->device, terms), MIN_WARP_TERMS),
                                 instance->variant.parameters[WORK_AXIS]);
    const int64_t with_keys = (int64_t)1 << spt_min(32 - s->col_bits, 5);
    s->warp_rows = (int)spt_max(spt_min(each * s->m.a.rows / (terms + 1), with_keys), 1);
}

/* One allocation, since each costs a small product as much as a launch. */
static spt_status start_bins(spt_instance *instance, const spt_spgemm_step *m, spt_bins *s) {
    const int *parameters = instance->variant.parameters;
    *s = (spt_bins){.m = *m,
                    .capacity = parameters[CAPACITY_AXIS],
                    .col_bits = spt_ceil_log2((int64_t)m->b.cols + 1),
                    .threads = parameters[THREADS_AXIS],
                    .is_ordered = parameters[ORDERED_AXIS] != 0};
    SPT_TRY(find_edge(instance, m, &s->edge));
    SPT_TRY(s->edge > 1 ? take_leaders(&instance->memory, s) : SPT_OK);
    const int64_t offsets = (int64_t)s->m.a.rows + 1;
    const int64_t guess = (int64_t)s->m.a.nnz * m->b.nnz / m->b.rows;
    s->max_terms = (int32_t)spt_min(
        spt_max(parameters[TERMS_AXIS], warp_share(instance->device, guess) / 2), MAX_LIGHT_TERMS);
    deal_rows(instance, s, guess);
    SPT_TRY(spt_take_bytes(&instance->memory, SPT_KEPT, (void *)&s->tally,
                           (int64_t)sizeof *s->tally + 3 * offsets * (int64_t)sizeof(int32_t)));
    s->m.c.row_ptr = (int32_t *)(s->tally + 1);
    s->terms = s->m.c.row_ptr + offsets;
    s->heavy_rows = s->terms + offsets;
    return SPT_FILL(instance->device, s->tally, 0, 1);
}

/* The one wait of a product without blocks. */
static spt_status take_result(spt_instance *instance, int step) {
    binned_step *own = step_of(instance, step);
    spt_bins *s = &own->bins;
    spt_row_tally tally;
    SPT_TRY(SPT_READ(instance->device, tally, s->tally));
    int64_t entries = (int64_t)tally.heavy.entries;
    for (int line = 0; line < SPT_TALLY_LINES; line++) {
        entries += (int64_t)tally.light[line].entries;
        own->light_terms += (int64_t)tally.light[line].terms;
    }
    own->heavy_terms = (int64_t)tally.heavy.terms;
    own->heaviest = tally.heaviest;
    s->heavy_count = tally.heavy_count;
    s->run_entries =
        (int32_t)spt_round_up(spt_max(tally.longest_light, MIN_RUN_ENTRIES / s->edge), 32);
    deal_rows(instance, s, own->light_terms);
    return tally.is_estimate != 0 ? spt_spgemm_refuse(instance, step, "about ", entries * s->edge)
                                  : spt_spgemm_take_result(instance, step, entries * s->edge);
}

static spt_status find_pattern(spt_instance *instance, int step) {
    spt_matrix *c = &spt_spgemm_state_of(instance)->steps[step].c;
    spt_bins *s = &step_of(instance, step)->bins;
    spt_workspace *memory = &instance->memory;
    SPT_TRY(start_bins(instance, &spt_spgemm_state_of(instance)->steps[step], s));
    SPT_TRY(spt_bins_count(instance->device, s));
    SPT_TRY(spt_scan(memory, s->m.c.row_ptr, s->m.c.rows, NULL));
    SPT_TRY(take_result(instance, step));
    s->m.c.nnz = c->nnz / s->edge;
    if (s->edge == 1) {
        c->row_ptr = s->m.c.row_ptr;
        s->m.c.col_idx = c->col_idx;
        return spt_bins_write_columns(instance->device, s);
    }
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, c->row_ptr, c->rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->m.c.col_idx, s->m.c.nnz));
    SPT_TRY(spt_bins_write_columns(instance->device, s));
    return copy_leading_rows(instance->device, &(block_pattern){*c, s->m.c, s->edge},
                             ((int64_t)c->rows + 1) << BLOCK_ROW_SHIFT);
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    (void)matrix;
    return spt_spgemm_analyse(instance, find_pattern);
}

/* Lists and places only make it faster, so it does without those that do not fit. NULL then. */
static void *take_if_room(spt_instance *instance, const spt_bins *s, int64_t terms, int64_t bytes,
                          int64_t scratch_bytes) {
    const int last = spt_spgemm_state_of(instance)->count - 1;
    void *taken = NULL;
    if (terms > 0 && terms <= SPT_MAX_SIZE &&
        terms <= TERMS_AN_ENTRY * ((int64_t)s->m.a.nnz + s->m.c.nnz) &&
        bytes <= instance->device->memory_bytes / CARD_DIVISOR &&
        spt_spgemm_has_room(instance, last, spt_spgemm_result(instance).nnz,
                            bytes + scratch_bytes)) {
        (void)spt_take_bytes(&instance->memory, SPT_KEPT, (void *)&taken, bytes);
    }
    return taken;
}

/* Declines if a code has too few bits for these matrices. */
static spt_status fill_list(spt_workspace *memory, list_job *job, int64_t tiles) {
    spt_device *device = memory->device;
    spt_term_list *list = &job->list;
    const spt_pattern b = spt_pattern_of(&job->m.b);
    int32_t longest = 0;
    int32_t widest = 0;
    SPT_TRY(spt_longest_row(memory, &b, &longest));
    list->b_bits = spt_ceil_log2(longest);
    SPT_TRY(spt_take_counters(memory, &list->term_ptr, (int64_t)job->m.c.nnz + 2));
    job->widest = list->term_ptr + job->m.c.nnz + 1;
    SPT_TRY(spt_list_count(device, &job->m, list));
    SPT_TRY(spt_scan(memory, list->term_ptr, job->m.c.nnz, NULL));
    SPT_TRY(cut_list_tile(device, job, tiles));
    SPT_TRY(SPT_READ(device, widest, job->widest));
    SPT_CHECK(spt_ceil_log2(widest) + list->b_bits <= 32, SPT_ERROR_DECLINED,
              "rows of A and B are too long for a list");
    SPT_TRY(note_row_of_b(device, job, job->m.a.nnz));
    SPT_TRY(note_last_term(device, job, job->m.c.nnz));
    return spt_list_write(device, &job->m, list);
}

static spt_status make_list(spt_instance *instance, binned_step *own) {
    const spt_spgemm_step *m = &own->bins.m;
    const int64_t terms = own->light_terms + own->heavy_terms;
    const int64_t tiles = spt_ceil_div(terms, SPT_LIST_STRETCH);
    const int64_t codes = terms + SPT_LIST_WINDOW;
    const int64_t ends = codes / 32 + 2;
    const int64_t bytes = tiles * (int64_t)sizeof(spt_list_tile) + 4 * (codes + ends + m->a.nnz);
    list_job job = {.m = *m, .list = {.terms = (int32_t)terms}};
    spt_term_list *list = &job.list;
    list->tiles = take_if_room(instance, &own->bins, terms, bytes, 4 * (int64_t)m->c.nnz);
    if (list->tiles == NULL) {
        return SPT_OK;
    }
    list->codes = (uint32_t *)(list->tiles + tiles);
    list->ends = list->codes + codes;
    list->b_first = (int32_t *)(list->ends + ends);
    SPT_TRY(SPT_FILL(instance->device, list->codes + terms, 0, SPT_LIST_WINDOW + ends));
    const spt_status status = fill_list(&instance->memory, &job, tiles);
    spt_give_back(&instance->memory, list->term_ptr);
    if (status == SPT_OK) {
        own->list = *list;
    } else {
        spt_give_back(&instance->memory, list->tiles);
    }
    return status == SPT_ERROR_DEVICE ? status : SPT_OK;
}

static spt_status make_places(spt_instance *instance, binned_step *own) {
    spt_bins *s = &own->bins;
    const int64_t terms = own->light_terms;
    s->places = take_if_room(instance, s, terms, terms * (int64_t)sizeof *s->places, s->m.a.rows);
    if (s->places == NULL) {
        return SPT_OK;
    }
    SPT_TRY(spt_scan(&instance->memory, s->terms, s->m.a.rows, NULL));
    return spt_bins_write_places(instance->device, s);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const int *parameters = instance->variant.parameters;
    (void)matrix;
    for (int step = 0; step < spt_spgemm_state_of(instance)->count; step++) {
        binned_step *own = step_of(instance, step);
        const int64_t terms = own->light_terms + own->heavy_terms;
        const bool wants_list =
            parameters[LIST_AXIS] > 0 && (terms <= (int64_t)parameters[LIST_AXIS] << 20 ||
                                          terms <= HEAVY_DIVISOR * own->heavy_terms);
        if (own->bins.edge == 1 && wants_list && own->heaviest <= MAX_LISTED_ROW) {
            SPT_TRY(make_list(instance, own));
        }
        if (own->bins.edge == 1 && own->list.terms == 0 && parameters[PLACES_AXIS] != 0) {
            SPT_TRY(make_places(instance, own));
        }
    }
    return SPT_OK;
}

static spt_status run(spt_instance *instance, int step) {
    const spt_spgemm_step *given = &spt_spgemm_state_of(instance)->steps[step];
    binned_step *own = step_of(instance, step);
    spt_spgemm_step *m = &own->bins.m;
    m->a.values = given->a.values;
    m->b.values = given->b.values;
    m->c.values = given->c.values;
    return own->list.terms > 0 ? spt_list_multiply(instance->device, m, &own->list)
                               : spt_bins_multiply(instance->device, &own->bins);
}
#endif

const spt_kernel spt_binned_spgemm_cuda = {
    .name = "binned",
    .format = "adaptive",
    .summary = "a warp's hash table for light rows and a block's bitmap for heavy ones; or a list",
    .op = SPT_SPGEMM,
    .device = SPT_CUDA,
    .axes = {[CAPACITY_AXIS] = SPT_AXIS("capacity", 512, 128, 256, 512),
             [TERMS_AXIS] = SPT_AXIS("terms", 4096, 256, 1024, 4096, 16384),
             [THREADS_AXIS] = SPT_THREADS_AXIS,
             [BLOCKS_AXIS] = SPT_AXIS("blocks", 512, 0, 1, 512),
             [LIST_AXIS] = SPT_AXIS("list", 0, 0, 8, 32, 128, 2048),
             [PLACES_AXIS] = SPT_AXIS("places", 0, 0, 1),
             [ORDERED_AXIS] = SPT_AXIS("ordered", 0, 0, 1),
             [WORK_AXIS] = SPT_AXIS("work", 2048, 512, 2048, 8192)},
    .sweep = SPT_SWEEP("", "capacity=256", "terms=1024", "threads=128", "blocks=1", "places=1",
                       "list=32,places=1", "blocks=0,list=2048"),
    .offers = SPT_OFFERS({"", spt_counts_both_phases, .product = 10, .conversion = 30},
                         {"list=32,places=1", .product = 11, .conversion = 50}),
    .check_safe = spt_always_safe,
    SPT_WITH_CUDA(.state_bytes = SPT_MAX_SPGEMM_STEPS * sizeof(binned_step), .analyse = analyse,
                  .prepare = prepare, .run = SPT_SPGEMM_RUN(run)),
};
