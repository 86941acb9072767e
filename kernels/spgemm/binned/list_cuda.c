/* Making a list: the terms are written out in Gustavson's order, and sorted by their entries of C.
 * That goes by pieces of whole rows, which bounds the scratch memory. */
#include "kernels/spgemm/binned/list_loops.h"

enum {
    PIECE_TERMS_EACH = 1 << 17, /* for each multiprocessor */
    MIN_SLACK = 32,
    MIN_STRETCH = SPT_LIST_ROUND / 2,
    FEW_TILES_EACH = 2,
    /* See scatters_reads. */
    MANY_TERMS = 4,
    LONG_ROW = 16
};

/* A round has room for a last entry of about twice the mean length. */
static int32_t stretch_of(const spt_spgemm_step *m, int64_t terms) {
    const int64_t slack = spt_round_up(2 * terms / spt_max(m->c.nnz, 1), MIN_SLACK);
    return SPT_LIST_ROUND - (int32_t)spt_min(slack, SPT_LIST_WINDOW);
}

static int64_t most_tiles(int64_t terms) { return spt_ceil_div(terms, MIN_STRETCH); }

static int64_t end_words(int64_t terms) { return (terms + SPT_LIST_ROUND) / 32 + 2; }

static int64_t code_words(int64_t terms) { return spt_round_up(terms + SPT_LIST_ROUND, 32); }

int64_t spt_list_bytes(const spt_spgemm_step *m, int64_t terms, bool is_wide) {
    return most_tiles(terms) * (int64_t)sizeof(spt_list_tile) +
           4 * ((is_wide ? 2 : 1) * code_words(terms) + end_words(terms) + m->a.nnz);
}

/* The codes come first, so that their windows are aligned. */
static spt_status lay_out(spt_device *device, spt_term_list *list, bool is_wide, uint32_t *room) {
    list->a_entries = is_wide ? room : NULL;
    list->codes = room + (is_wide ? code_words(list->terms) : 0);
    list->tiles = (spt_list_tile *)(list->codes + code_words(list->terms));
    list->ends = (uint32_t *)(list->tiles + most_tiles(list->terms));
    list->b_first = (int32_t *)(list->ends + end_words(list->terms));
    uint32_t *padding = list->codes + list->terms;
    return SPT_FILL(device, padding, 0, (uint32_t *)list->b_first - padding);
}

static spt_status list_piece(spt_workspace *memory, list_job *job) {
    const int32_t count = job->to.term - job->from.term;
    SPT_TRY(spt_take_pairs(memory, &job->pairs, count));
    SPT_TRY(expand_term(memory->device, job, count));
    SPT_TRY(
        spt_sort(memory, &job->pairs, count, spt_ceil_log2(job->to.c_entry - job->from.c_entry)));
    SPT_TRY(place_sorted_term(memory->device, job, count));
    spt_give_back(memory, job->pairs.keys);
    spt_give_back(memory, job->pairs.items);
    return SPT_OK;
}

static spt_status list_terms(spt_workspace *memory, list_job *job) {
    spt_device *device = memory->device;
    const spt_spgemm_step *m = &job->m;
    list_findings found;
    job->piece_terms = spt_max((int64_t)device->processors * PIECE_TERMS_EACH,
                               spt_ceil_div(job->list.terms, MAX_LIST_PIECES));
    const int64_t pieces = spt_ceil_div(job->list.terms, job->piece_terms);
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job->found, 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job->a_terms, (int64_t)m->a.nnz + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job->c_terms, (int64_t)m->c.nnz + 1));
    SPT_TRY(SPT_FILL(device, job->found, 0, 1));
    SPT_TRY(SPT_FILL(device, job->c_terms, 0, 1));
    SPT_TRY(note_row_of_b(device, job, m->a.nnz));
    SPT_TRY(spt_scan(memory, job->a_terms, m->a.nnz, NULL));
    SPT_TRY(cut_list_piece(device, job, pieces + 1));
    SPT_TRY(SPT_READ(device, found, job->found));
    job->list.b_bits = spt_ceil_log2(found.longest);
    for (int64_t at = 0; at < pieces; at++) {
        job->from = found.cuts[at];
        job->to = found.cuts[at + 1];
        SPT_TRY(job->to.term > job->from.term ? list_piece(memory, job) : SPT_OK);
    }
    return SPT_OK;
}

static spt_status cut_tiles(spt_device *device, list_job *job, int32_t stretch, list_spans *spans) {
    job->list.stretch = stretch;
    SPT_TRY(cut_list_tile(device, job, spt_ceil_div(job->list.terms, stretch)));
    return SPT_READ(device, *spans, &job->found->spans);
}

/* Whether the list's order takes neighbouring lanes so far apart in B that it pays to sort the
 * windows: entries have many terms, or long rows of B interleave. */
static bool scatters_reads(const spt_spgemm_step *m, int64_t terms) {
    return terms >= (int64_t)MANY_TERMS * m->c.nnz ||
           (terms >= (int64_t)LONG_ROW * m->a.nnz && terms - m->c.nnz >= m->c.nnz / MANY_TERMS);
}

/* Spare bits go to sorting first, and then to B's entries, which saves each term a load. */
static spt_status spend_bits(spt_device *device, const list_job *job, list_spans spans,
                             spt_term_list *list) {
    const int left = 32 - spt_ceil_log2(spt_max(spans.a_entries, 2));
    SPT_CHECK(job->list.b_bits <= left, SPT_ERROR_DECLINED,
              "rows of A and B are too long for codes");
    spt_term_list made = job->list;
    if (made.b_bits + SPT_LIST_SLOT_BITS <= left && scatters_reads(&job->m, made.terms)) {
        made.slot_bits = SPT_LIST_SLOT_BITS;
    }
    if (spt_ceil_log2(spans.b_entries) + made.slot_bits <= left) {
        made.b_bits = spt_ceil_log2(spans.b_entries);
        made.b_first = NULL;
    }
    *list = made;
    return spt_list_recode(device, &job->list, list);
}

spt_status spt_list_build(spt_workspace *memory, const spt_spgemm_step *m, int32_t terms,
                          bool is_wide, void *room, spt_term_list *list) {
    spt_device *device = memory->device;
    list_job job = {.m = *m, .list = {.terms = terms}};
    list_spans spans;
    SPT_TRY(lay_out(device, &job.list, is_wide, room));
    SPT_TRY(list_terms(memory, &job));
    SPT_TRY(cut_tiles(device, &job, stretch_of(m, terms), &spans));
    /* While the card has blocks to spare, a second round takes longer than twice the tiles. */
    if (spans.terms > SPT_LIST_ROUND &&
        terms <= (int64_t)FEW_TILES_EACH * device->processors * SPT_LIST_ROUND) {
        SPT_TRY(cut_tiles(device, &job, MIN_STRETCH, &spans));
    }
    if (is_wide) {
        *list = job.list;
        return SPT_OK;
    }
    return spend_bits(device, &job, spans, list);
}
