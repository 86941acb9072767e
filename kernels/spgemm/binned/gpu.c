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
#include "kernels/spgemm/binned/list.h"
#include "kernels/spgemm/binned/loops.h"
#include "kernels/spgemm/steps.h"

enum {
    /* A warp takes rows until it has `work` terms, or fewer if there would be under this many warps
     * for each multiprocessor. Several waves of them even out rows that differ. */
    WARPS_EACH = 128,
    MIN_WARP_TERMS = 48,
    MIN_RUN_ENTRIES = 256,
    /* Bounds on the terms of a light row: see light_terms_for. */
    MIN_LIGHT_TERMS = 384,
    TYPICAL_LIGHT_TERMS = 4096,
    MAX_LIGHT_TERMS = 1 << 16,
    FEW_ROWS_EACH = 4,
    /* A shorter row does not repay the wait that huge rows take. */
    MIN_HUGE_LENGTH = 8192,
    MAX_HUGE_ROWS = 256,
    MAX_HUGE_WORDS = 1 << 24,
    /* Up to this many rows, one launch that repeats work beats the several of a proper scan. */
    MAX_PLACED_ROWS = 1 << 17,
    /* See rows_beat_list. */
    LONG_ROW = 20,
    MANY_ROWS_EACH = 32,
    MANY_TERMS_EACH = 1 << 15,
    /* Lists and places are kept only up to this many terms for each entry of A and C, and this
     * share of the card's memory. */
    TERMS_AN_ENTRY = 64,
    CARD_DIVISOR = 8
};

typedef struct binned_step {
    spt_bins bins;
    spt_term_list list; /* has no terms unless it is complete */
    int64_t light_terms;
    int64_t heavy_terms;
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

/* The longest light row should not outlast the rest of the product. But a warp does a row with less
 * work than a block, so typical rows stay light if there are enough of them to fill the card. */
static int32_t light_terms_for(const spt_device *device, int64_t rows, int64_t terms) {
    const int64_t typical = rows > (int64_t)FEW_ROWS_EACH * device->processors
                                ? spt_min(2 * terms / rows, TYPICAL_LIGHT_TERMS)
                                : 0;
    return (int32_t)spt_min(
        spt_max(spt_max(typical, MIN_LIGHT_TERMS), 2 * warp_share(device, terms)), MAX_LIGHT_TERMS);
}

/* So few rows can be huge for either reason that their bitmaps have no more words than A and B have
 * entries. */
static spt_huge_rows bound_huge_rows(const spt_spgemm_step *m) {
    const int32_t words = m->b.cols / 32 + 1;
    const int64_t most =
        spt_min(spt_min((int64_t)m->a.nnz + m->b.nnz, MAX_HUGE_WORDS) / words, MAX_HUGE_ROWS);
    const int64_t length = most > 0 ? spt_max(m->a.nnz / most + 1, MIN_HUGE_LENGTH) : INT32_MAX;
    return (spt_huge_rows){.min_length = (int32_t)length, .most = (int32_t)most, .words = words};
}

/* One allocation, since each costs a small product as much as a launch. */
static spt_status take_bins(spt_workspace *memory, spt_bins *s) {
    const int64_t offsets = (int64_t)s->m.a.rows + 1;
    const int64_t lengths = s->m.a.rows <= MAX_PLACED_ROWS ? offsets : 0;
    const int64_t words = lengths + 3 * offsets + 2 * (int64_t)s->huge.most;
    SPT_TRY(spt_take_bytes(memory, SPT_KEPT, (void *)&s->tally,
                           (int64_t)sizeof *s->tally + words * (int64_t)sizeof(int32_t)));
    s->lengths = (int32_t *)(s->tally + 1);
    s->m.c.row_ptr = s->lengths + lengths;
    s->terms = s->m.c.row_ptr + offsets;
    s->heavy_rows = s->terms + offsets;
    s->huge.rows = s->heavy_rows + offsets;
    return SPT_FILL(memory->device, s->tally, 0, 1);
}

static spt_status start_bins(spt_instance *instance, const spt_spgemm_step *m, spt_bins *s) {
    const int *parameters = instance->variant.parameters;
    *s = (spt_bins){.m = *m,
                    .capacity = parameters[CAPACITY_AXIS],
                    .max_terms = parameters[TERMS_AXIS],
                    .col_bits = spt_ceil_log2((int64_t)m->b.cols + 1),
                    .threads = parameters[THREADS_AXIS],
                    .is_ordered = parameters[ORDERED_AXIS] != 0};
    SPT_TRY(find_edge(instance, m, &s->edge));
    SPT_TRY(s->edge > 1 ? take_leaders(&instance->memory, s) : SPT_OK);
    const int64_t guess = (int64_t)s->m.a.nnz * m->b.nnz / m->b.rows;
    if (s->max_terms == 0) {
        s->max_terms = light_terms_for(instance->device, s->m.a.rows, guess);
    }
    deal_rows(instance, s, guess);
    s->huge = bound_huge_rows(&s->m);
    return take_bins(&instance->memory, s);
}

static int64_t huge_words(const spt_bins *s) { return (int64_t)s->huge.count * s->huge.words; }

static spt_status count_huge_rows(spt_workspace *memory, spt_bins *s) {
    const int64_t words = huge_words(s);
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->huge.bits, 2 * words + 1));
    s->huge.ranks = (int32_t *)(s->huge.bits + words);
    SPT_TRY(SPT_FILL(memory->device, s->huge.bits, 0, words));
    SPT_TRY(spt_bins_mark_huge_rows(memory->device, s));
    SPT_TRY(count_huge_word(memory->device, &s->huge, words));
    SPT_TRY(spt_scan(memory, s->huge.ranks, words, NULL));
    return tally_huge_row(memory->device, s, s->huge.count);
}

/* Has the one wait of a product without blocks or huge rows. */
static spt_status count_entries(spt_workspace *memory, spt_bins *s, spt_row_tally *tally) {
    SPT_TRY(spt_bins_count(memory->device, s));
    SPT_TRY(SPT_READ(memory->device, *tally, s->tally));
    s->heavy_count = tally->heavy_count;
    s->huge.count = tally->huge_count;
    if (s->huge.count == 0) {
        return SPT_OK;
    }
    SPT_TRY(count_huge_rows(memory, s));
    return SPT_READ(memory->device, *tally, s->tally);
}

static spt_status take_result(spt_instance *instance, int step) {
    binned_step *own = step_of(instance, step);
    spt_bins *s = &own->bins;
    spt_row_tally tally;
    SPT_TRY(count_entries(&instance->memory, s, &tally));
    int64_t entries = (int64_t)tally.heavy.entries;
    for (int line = 0; line < SPT_TALLY_LINES; line++) {
        entries += (int64_t)tally.light[line].entries;
        own->light_terms += (int64_t)tally.light[line].terms;
    }
    own->heavy_terms = (int64_t)tally.heavy.terms;
    s->run_entries =
        (int32_t)spt_round_up(spt_max(tally.longest_light, MIN_RUN_ENTRIES / s->edge), 32);
    deal_rows(instance, s, own->light_terms);
    return tally.is_estimate != 0 ? spt_spgemm_refuse(instance, step, "about ", entries * s->edge)
                                  : spt_spgemm_take_result(instance, step, entries * s->edge);
}

static spt_status write_pattern(spt_workspace *memory, const spt_bins *s) {
    SPT_TRY(s->lengths == s->m.c.row_ptr ? spt_scan(memory, s->lengths, s->m.c.rows, NULL)
                                         : spt_bins_place_rows(memory->device, s));
    SPT_TRY(write_huge_word(memory->device, s, huge_words(s)));
    return spt_bins_write_columns(memory->device, s);
}

static spt_status find_pattern(spt_instance *instance, int step) {
    spt_matrix *c = &spt_spgemm_state_of(instance)->steps[step].c;
    spt_bins *s = &step_of(instance, step)->bins;
    spt_workspace *memory = &instance->memory;
    SPT_TRY(start_bins(instance, &spt_spgemm_state_of(instance)->steps[step], s));
    SPT_TRY(take_result(instance, step));
    s->m.c.nnz = c->nnz / s->edge;
    if (s->edge == 1) {
        c->row_ptr = s->m.c.row_ptr;
        s->m.c.col_idx = c->col_idx;
        return write_pattern(memory, s);
    }
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, c->row_ptr, c->rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->m.c.col_idx, s->m.c.nnz));
    SPT_TRY(write_pattern(memory, s));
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

static spt_status make_list(spt_instance *instance, binned_step *own, bool is_wide) {
    const spt_spgemm_step *m = &own->bins.m;
    const int64_t terms = own->light_terms + own->heavy_terms;
    void *room = take_if_room(instance, &own->bins, terms, spt_list_bytes(m, terms, is_wide), 0);
    if (room == NULL) {
        return SPT_OK;
    }
    const spt_status status =
        spt_list_build(&instance->memory, m, (int32_t)terms, is_wide, room, &own->list);
    spt_workspace_free_scratch(&instance->memory);
    if (status != SPT_OK) {
        spt_give_back(&instance->memory, room);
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

/* A list has less to do for each row, and is balanced. But Gustavson's order reads long rows of B
 * with fewer loads, which tells if there are enough light rows for many warps and no others, or if
 * the entries are so long that a list would read B by columns. */
static bool rows_beat_list(const spt_device *device, const binned_step *own) {
    const spt_spgemm_step *m = &own->bins.m;
    const int64_t terms = own->light_terms + own->heavy_terms;
    const int64_t processors = device->processors;
    const bool are_light = own->heavy_terms == 0 && m->a.rows >= MANY_ROWS_EACH * processors;
    const bool have_long_entries = terms >= (int64_t)SPT_LIST_WINDOW * m->c.nnz &&
                                   m->a.rows >= processors / 2 && own->bins.huge.count == 0;
    return terms >= (int64_t)LONG_ROW * m->a.nnz && terms >= MANY_TERMS_EACH * processors &&
           (are_light || have_long_entries);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const int *parameters = instance->variant.parameters;
    (void)matrix;
    for (int step = 0; step < spt_spgemm_state_of(instance)->count; step++) {
        binned_step *own = step_of(instance, step);
        const bool goes_by_rows =
            parameters[PLACES_AXIS] != 0 && rows_beat_list(instance->device, own);
        if (own->bins.edge == 1 && parameters[LIST_AXIS] != 0 && !goes_by_rows) {
            SPT_TRY(make_list(instance, own, false));
            SPT_TRY(own->list.terms == 0 ? make_list(instance, own, true) : SPT_OK);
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
    if (own->list.terms > 0) {
        return spt_list_multiply(instance->device, m, &own->list);
    }
    SPT_TRY(zero_huge_word(instance->device, &own->bins, huge_words(&own->bins)));
    return spt_bins_multiply(instance->device, &own->bins);
}
#endif

#define FOR_MANY_CALLS "blocks=0,list=1,places=1,ordered=1"

const spt_kernel spt_binned_spgemm_cuda = {
    .name = "binned",
    .format = "adaptive",
    .summary = "a warp's hash table for light rows and a block's bitmap for heavy ones; or a list",
    .op = SPT_SPGEMM,
    .device = SPT_CUDA,
    .axes = {[CAPACITY_AXIS] = SPT_AXIS("capacity", 512, 128, 256, 512),
             [TERMS_AXIS] = SPT_AXIS("terms", 0, 0, 256, 1024, 4096, 16384),
             [THREADS_AXIS] = SPT_THREADS_AXIS,
             [BLOCKS_AXIS] = SPT_AXIS("blocks", 512, 0, 1, 512),
             [LIST_AXIS] = SPT_AXIS("list", 0, 0, 1),
             [PLACES_AXIS] = SPT_AXIS("places", 0, 0, 1),
             [ORDERED_AXIS] = SPT_AXIS("ordered", 0, 0, 1),
             [WORK_AXIS] = SPT_AXIS("work", 2048, 512, 2048, 8192)},
    .sweep = SPT_SWEEP("", "capacity=256", "terms=1024", "work=512", "blocks=1",
                       "blocks=0,places=1", "blocks=0,list=1", FOR_MANY_CALLS),
    .offers = SPT_OFFERS({"", spt_counts_both_phases, .product = 10, .conversion = 30},
                         {FOR_MANY_CALLS, .product = 11, .conversion = 50}),
    .check_safe = spt_always_safe,
    SPT_WITH_CUDA(.state_bytes = SPT_MAX_SPGEMM_STEPS * sizeof(binned_step), .analyse = analyse,
                  .prepare = prepare, .run = SPT_SPGEMM_RUN(run)),
};
