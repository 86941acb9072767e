/* Making a list: the terms are written out in Gustavson's order, and sorted by their entries of C.
 * That goes by pieces of whole rows, which bounds the scratch memory. */
#include "kernels/spgemm/binned/list_loops.h"

enum {
    PIECE_TERMS_EACH = 1 << 17, /* for each multiprocessor */
    /* From this many terms an entry, the list's order scatters the reads of B so much that it pays
     * to sort the windows. */
    SORTED_FROM = 3,
    MIN_SLACK = 32
};

/* A round has room for a last entry of about twice the mean length. */
static int32_t stretch_of(const spt_spgemm_step *m, int64_t terms) {
    const int64_t slack = spt_round_up(2 * terms / spt_max(m->c.nnz, 1), MIN_SLACK);
    return SPT_LIST_ROUND - (int32_t)spt_min(slack, SPT_LIST_WINDOW);
}

static int64_t end_words(int64_t terms) { return (terms + SPT_LIST_ROUND) / 32 + 2; }

static int64_t code_words(int64_t terms) { return spt_round_up(terms + SPT_LIST_ROUND, 32); }

int64_t spt_list_bytes(const spt_spgemm_step *m, int64_t terms, bool is_wide) {
    return spt_ceil_div(terms, stretch_of(m, terms)) * (int64_t)sizeof(spt_list_tile) +
           4 * ((is_wide ? 2 : 1) * code_words(terms) + end_words(terms) + m->a.nnz);
}

/* The codes come first, so that their windows are aligned. */
static spt_status lay_out(spt_device *device, spt_term_list *list, bool is_wide, uint32_t *room) {
    list->a_entries = is_wide ? room : NULL;
    list->codes = room + (is_wide ? code_words(list->terms) : 0);
    list->tiles = (spt_list_tile *)(list->codes + code_words(list->terms));
    list->ends = (uint32_t *)(list->tiles + spt_ceil_div(list->terms, list->stretch));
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

spt_status spt_list_build(spt_workspace *memory, const spt_spgemm_step *m, int32_t terms,
                          bool is_wide, void *room, spt_term_list *list) {
    spt_device *device = memory->device;
    list_job job = {.m = *m, .list = {.terms = terms, .stretch = stretch_of(m, terms)}};
    int32_t widest = 0;
    SPT_TRY(lay_out(device, &job.list, is_wide, room));
    SPT_TRY(list_terms(memory, &job));
    SPT_TRY(cut_list_tile(device, &job, spt_ceil_div(terms, job.list.stretch)));
    SPT_TRY(SPT_READ(device, widest, &job.found->widest));
    const int spare_bits = 32 - job.list.b_bits - spt_ceil_log2(spt_max(widest, 2));
    SPT_CHECK(is_wide || spare_bits >= 0, SPT_ERROR_DECLINED,
              "rows of A and B are too long for codes");
    *list = job.list;
    if (is_wide || spare_bits < SPT_LIST_SLOT_BITS || terms < (int64_t)SORTED_FROM * m->c.nnz) {
        return SPT_OK;
    }
    list->slot_bits = SPT_LIST_SLOT_BITS;
    return spt_list_sort_windows(device, list);
}
