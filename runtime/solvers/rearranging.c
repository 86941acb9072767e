#include "runtime/solvers/rearranging.h"

#include "kernels/operations/sptrsv.h"
#include "kernels/triangular/factor_pattern.h"
#include "runtime/solvers/rearranging_loops.h"

typedef spt_status row_loop(spt_device *device, const rearrangement *r, int64_t count);

/* Waits for the least row that the loop notes. */
static spt_status find_row(spt_device *device, row_loop *loop, const rearrangement *r,
                           int32_t *row) {
    SPT_TRY(SPT_FILL(device, r->found, SPT_NO_ROW_BYTE, 1));
    SPT_TRY(loop(device, r, r->sorted.rows));
    return SPT_READ(device, *row, r->found);
}

static rearrangement rearrangement_of(const spt_device *device, const spt_matrix *given,
                                      const spt_rearranging *how) {
    return (rearrangement){
        .given = *given,
        .how = *how,
        .sorted = {.rows = given->rows, .cols = given->rows, .type = given->type},
        .map = {.reads_diagonal = how->reads_diagonal, .shift = how->shift},
        .shift = spt_row_shift(device)};
}

static int64_t row_shares(const rearrangement *r) { return (int64_t)r->sorted.rows << r->shift; }

/* Two stable sorts, by column and then by row. */
static spt_status list_in_order(spt_workspace *memory, rearrangement *r) {
    const int32_t rows = r->given.rows;
    int32_t bare_row = SPT_NO_ROW;
    SPT_TRY(spt_take_pairs(memory, &r->pairs, r->count));
    SPT_TRY(spt_take_counters(memory, &r->marks, rows + 1));
    r->found = r->marks + rows;
    SPT_TRY(list_positions(memory->device, r, row_shares(r)));
    SPT_TRY(r->how.shift == 0 ? find_row(memory->device, find_unmarked_row, r, &bare_row) : SPT_OK);
    SPT_TRY(bare_row == SPT_NO_ROW ? SPT_OK : spt_missing_diagonal(bare_row));
    spt_give_back(memory, r->marks);
    SPT_TRY(spt_sort(memory, &r->pairs, r->count, spt_ceil_log2(rows)));
    r->pairs = (spt_pairs){(uint32_t *)r->pairs.items, (int32_t *)r->pairs.keys};
    return spt_sort(memory, &r->pairs, r->count, spt_ceil_log2(rows));
}

spt_status spt_rearrange_pattern(spt_workspace *memory, const spt_matrix *given,
                                 const spt_rearranging *how, bool mirrors, spt_matrix *sorted) {
    spt_device *device = memory->device;
    const int64_t count = (int64_t)given->nnz * (mirrors ? 2 : 1) + given->rows;
    SPT_CHECK(count <= SPT_MAX_SIZE, SPT_ERROR_INVALID,
              "%d entries and %d rows are too many; the limit is %d in all", given->nnz,
              given->rows, SPT_MAX_SIZE);
    rearrangement r = rearrangement_of(device, given, how);
    r.mirrors = mirrors;
    r.count = (int32_t)count;
    SPT_TRY(list_in_order(memory, &r));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, r.marks, count + 1));
    SPT_TRY(mark_new_position(device, &r, count));
    SPT_TRY(spt_scan(memory, r.marks, count, &r.sorted.nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, r.sorted.row_ptr, given->rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, r.sorted.col_idx, r.sorted.nnz));
    SPT_TRY(keep_new_position(device, &r, count));
    SPT_TRY(start_sorted_row(device, &r, given->rows + 1));
    spt_give_back(memory, r.marks);
    spt_give_back(memory, r.pairs.keys);
    spt_give_back(memory, r.pairs.items);
    *sorted = r.sorted;
    return SPT_OK;
}

spt_status spt_value_map_make(spt_workspace *memory, spt_lifetime lifetime, const spt_matrix *given,
                              const spt_rearranging *how, const spt_matrix *sorted,
                              spt_value_map *map) {
    rearrangement r = rearrangement_of(memory->device, given, how);
    r.sorted = *sorted;
    SPT_TRY(SPT_TAKE(memory, lifetime, r.map.diagonal, given->rows));
    SPT_TRY(spt_take_pairs(memory, &r.pairs, given->nnz));
    SPT_TRY(key_by_slot(memory->device, &r, row_shares(&r)));
    SPT_TRY(spt_sort(memory, &r.pairs, given->nnz, spt_ceil_log2(sorted->nnz + 1)));
    SPT_TRY(SPT_TAKE(memory, lifetime, r.map.source_ptr, sorted->nnz + 1));
    SPT_TRY(start_sources(memory->device, &r, sorted->nnz + 1));
    spt_give_back(memory, r.pairs.keys);
    r.map.sources = r.pairs.items;
    spt_keep(memory, lifetime == SPT_KEPT ? r.map.sources : NULL);
    *map = r.map;
    return SPT_OK;
}

static spt_status take_runs(spt_workspace *memory, spt_lifetime lifetime, rearrangement *r) {
    const int32_t rows = r->given.rows;
    SPT_TRY(SPT_TAKE(memory, lifetime, r->map.first_of, rows));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, r->sorted.row_ptr, rows + 1));
    SPT_TRY(size_run(memory->device, r, rows));
    SPT_TRY(spt_scan(memory, r->sorted.row_ptr, rows, &r->sorted.nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, r->sorted.col_idx, r->sorted.nnz));
    return copy_run_columns(memory->device, r, row_shares(r));
}

spt_status spt_rearrange(spt_workspace *memory, spt_lifetime lifetime, const spt_matrix *given,
                         const spt_rearranging *how, spt_matrix *sorted, spt_value_map *map) {
    if (how->new_of_old == NULL && !(how->is_hermitian && how->reads_upper)) {
        rearrangement r = rearrangement_of(memory->device, given, how);
        spt_unfit_rows unfit;
        SPT_TRY(SPT_TAKE(memory, lifetime, r.map.diagonal, given->rows));
        SPT_TRY(spt_locate_diagonal(memory, given, r.map.diagonal, &unfit));
        if (unfit.unsorted == SPT_NO_ROW && unfit.without_diagonal == SPT_NO_ROW) {
            SPT_TRY(take_runs(memory, lifetime, &r));
            *sorted = r.sorted;
            *map = r.map;
            return SPT_OK;
        }
        spt_give_back(memory, r.map.diagonal);
    }
    SPT_TRY(spt_rearrange_pattern(memory, given, how, false, sorted));
    return spt_value_map_make(memory, lifetime, given, how, sorted, map);
}

spt_status spt_value_map_apply(spt_device *device, const spt_value_map *map, const void *given,
                               const spt_matrix *sorted) {
    const rearrangement r = {.given.values = (void *)given,
                             .sorted = *sorted,
                             .map = *map,
                             .shift = spt_row_shift(device)};
    SPT_TRY(map->first_of != NULL ? copy_run_values(device, &r, row_shares(&r))
                                  : add_sources(device, &r, sorted->nnz));
    return map->shift != 0 ? shift_diagonal(device, &r, sorted->rows) : SPT_OK;
}

spt_status spt_find_zero_on_diagonal(spt_device *device, const spt_value_map *map,
                                     const spt_matrix *sorted, int32_t *room, int32_t *row) {
    rearrangement r = {.sorted = *sorted, .map = *map};
    r.found = room;
    return find_row(device, find_zero_diagonal, &r, row);
}
