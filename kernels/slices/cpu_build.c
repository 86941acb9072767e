/* One walk over a part both counts its slices, in the analyse, and writes them. */
#include <string.h>

#include "kernels/bcsr/blocks.h"
#include "kernels/slices/cpu_based.h"
#include "kernels/slices/cpu_build.h"
#include "kernels/slices/cpu_near.h"

enum {
    LONG_ROW = 256, /* from here on, adding up the lanes is nothing beside the row's entries */
    SHORT_ROW = 12  /* below this, it costs more than any padding */
};

/* Columns between those reached and those asked for, at a pace of 1. */
enum { MIN_LEAD = 256, MAX_LEAD = 1024, MAX_PACE = 8 };

typedef struct walk {
    const spt_cpu_slices *a;
    const spt_part *part;
    int32_t *place_of; /* NULL while counting */
    spt_slice_place at;
    int32_t reach; /* the last column of any narrow slice so far */
    int32_t ahead;
    int64_t cost; /* of the steps so far, if near ones are sought */
    int64_t cost_without_near;
    bool may_be_straight; /* in this window */
} walk;

static spt_entry_run run_of(const walk *w, int32_t row) {
    const int32_t *row_ptr = w->a->pattern.row_ptr;
    const int32_t first = spt_part_start(w->part, row_ptr, row);
    return (spt_entry_run){first, row_ptr[row + 1] - first};
}

static void find_span(walk *w, const spt_entry_run *runs, spt_cpu_slice *slice) {
    const spt_cpu_slices *a = w->a;
    int32_t least = INT32_MAX;
    int32_t most = 0;
    for (int lane = 0; lane < slice->row_count; lane++) {
        const int32_t *cols = a->pattern.col_idx + runs[lane].first;
        const int32_t step = a->rows_ascend ? (int32_t)spt_max(runs[lane].length - 1, 1) : 1;
        for (int64_t k = 0; k < runs[lane].length; k += step) {
            least = cols[k] < least ? cols[k] : least;
            most = cols[k] > most ? cols[k] : most;
        }
    }
    const int edge = a->parts.edge;
    const int32_t first = spt_block_left((int32_t)spt_min(least, most), edge, a->parts.shift);
    const int32_t last = spt_block_left(most, edge, a->parts.shift);
    slice->is_wide = last - first > UINT16_MAX;
    slice->base = slice->is_wide ? 0 : first;
    slice->overhangs = last + edge > a->cols;
    /* Sorted rows meet new columns out of order, which the processor's prefetcher cannot follow. */
    w->reach = (int32_t)spt_max(w->reach, slice->is_wide ? 0 : most);
    const int64_t pace = a->pace;
    w->ahead =
        (int32_t)spt_min(spt_max(w->ahead + pace * SPT_CPU_LANES, w->reach + pace * MIN_LEAD),
                         w->reach + pace * MAX_LEAD);
    slice->ahead = (int32_t)spt_min(w->ahead, a->cols - 1);
}

static void write_entries(const walk *w, const spt_entry_run *runs, const spt_cpu_slice *slice) {
    const spt_cpu_slices *a = w->a;
    const int edge = a->parts.edge;
    const int shift = a->parts.shift;
    const int64_t slots = (int64_t)slice->steps * SPT_CPU_LANES;
    const int stride = slice->kind >= SPT_SLICE_LONG ? 1 : SPT_CPU_LANES;
    const int32_t first_place = (int32_t)w->at.steps * SPT_CPU_LANES;
    uint16_t *narrow = a->columns + w->at.words;
    int32_t *wide = (void *)narrow;
    memset(narrow, 0, (size_t)slots * (slice->is_wide ? sizeof *wide : sizeof *narrow));
    for (int lane = 0; lane < slice->row_count; lane++) {
        const int32_t end = runs[lane].first + runs[lane].length;
        for (int32_t e = runs[lane].first, slot = lane; e < end; e++, slot += stride) {
            const int32_t col = spt_block_left(a->pattern.col_idx[e], edge, shift) - slice->base;
            if (slice->is_wide) {
                wide[slot] = col;
            } else {
                narrow[slot] = (uint16_t)col;
            }
            w->place_of[e] = first_place + slot;
        }
    }
}

static void write_masks(const walk *w, const spt_entry_run *runs, const spt_cpu_slice *slice) {
    uint8_t *masks = w->a->masks + w->at.steps;
    if (slice->steps == 0) {
        return;
    }
    memset(masks, UINT8_MAX, (size_t)slice->steps);
    if (slice->kind >= SPT_SLICE_LONG) {
        masks[slice->steps - 1] >>= slice->steps * SPT_CPU_LANES - runs[0].length;
        return;
    }
    for (int lane = 0; lane < SPT_CPU_LANES; lane++) {
        for (int32_t step = runs[lane].length; step < slice->steps; step++) {
            masks[step] &= (uint8_t)~(1U << lane);
        }
    }
}

static void write_slice(const walk *w, const spt_entry_run *runs, const spt_cpu_slice *slice) {
    if (slice->near_steps > 0) {
        spt_near_write(w->a, runs, slice, w->at, w->place_of);
        return;
    }
    if (spt_based_steps(slice) > 0) {
        spt_based_write(w->a, runs, slice, w->at, w->place_of);
        return;
    }
    write_entries(w, runs, slice);
    if (w->a->masks != NULL) {
        write_masks(w, runs, slice);
    }
}

/* The slice has its kind and its rows. `longest` is among their runs. */
static void add_slice(walk *w, const spt_entry_run *runs, int64_t longest, spt_cpu_slice slice) {
    slice.steps = (int32_t)spt_ceil_div(longest, slice.kind >= SPT_SLICE_LONG ? SPT_CPU_LANES : 1);
    find_span(w, runs, &slice);
    if (w->a->seeks_near) {
        w->cost_without_near += spt_near_cost(w->a, &slice);
        spt_near_count(w->a, runs, &slice);
        w->cost += spt_near_cost(w->a, &slice);
    }
    if (slice.is_wide && slice.near_steps == 0 && w->a->parts.edge == 1) {
        spt_based_count(w->a, runs, &slice);
    }
    if (w->place_of != NULL) {
        w->a->slices[w->at.slices] = slice;
        write_slice(w, runs, &slice);
    }
    w->at.slices++;
    w->at.steps += spt_slice_steps(&slice);
    w->at.words += spt_slice_words(&slice);
}

static bool are_straight(const uint16_t *rows, int left) {
    bool is_straight = left >= SPT_CPU_LANES;
    for (int lane = 1; is_straight && lane < SPT_CPU_LANES; lane++) {
        is_straight = rows[lane] == rows[0] + lane;
    }
    return is_straight;
}

/* Each change between straight slices and others is a mispredicted branch, which costs more than
 * a few straight ones save. */
static bool straight_slices_pay(const uint16_t *rows, int count) {
    enum { SLICES_A_CHANGE = 4 };
    int straight = 0;
    int changes = 0;
    bool was_straight = true;
    for (int at = 0; at < count; at += SPT_CPU_LANES) {
        const bool is_straight = are_straight(rows + at, count - at);
        straight += is_straight;
        changes += is_straight != was_straight;
        was_straight = is_straight;
    }
    return straight >= SLICES_A_CHANGE * changes;
}

/* Makes a slice of the first of these sorted rows, and gives how many it took. A row goes alone
 * if its neighbours would leave a third of the slice empty. */
static int take_rows(walk *w, int32_t first_row, const uint16_t *rows, int left) {
    spt_cpu_slice slice = {.first_row = first_row,
                           .row_count = (uint8_t)spt_min(left, SPT_CPU_LANES)};
    spt_entry_run runs[SPT_CPU_LANES] = {{0, 0}};
    int64_t entries = 0;
    int64_t longest = 0;
    for (int lane = 0; lane < slice.row_count; lane++) {
        slice.rows[lane] = rows[lane];
        runs[lane] = run_of(w, first_row + rows[lane]);
        entries += runs[lane].length;
        longest = spt_max(longest, runs[lane].length);
    }
    slice.kind =
        w->may_be_straight && are_straight(rows, left) ? SPT_SLICE_STRAIGHT : SPT_SLICE_ROWS;
    if (longest >= LONG_ROW ||
        (longest >= SHORT_ROW && 3 * entries < 2 * longest * SPT_CPU_LANES)) {
        slice.kind = SPT_SLICE_LONG;
        slice.row_count = 1;
    }
    add_slice(w, runs, slice.kind == SPT_SLICE_LONG ? runs[0].length : longest, slice);
    return slice.row_count;
}

static int rank_of(const walk *w, int32_t row) {
    return LONG_ROW - (int)spt_min(run_of(w, row).length, LONG_ROW);
}

/* Sets plain_count in a window's slices. A stretch too long for a byte becomes several. */
static void count_plain(spt_cpu_slice *slices, int64_t count) {
    for (int64_t at = count - 1; at >= 0; at--) {
        spt_cpu_slice *slice = &slices[at];
        if (slice->row_count == SPT_CPU_LANES && slice->steps == spt_slice_steps(slice)) {
            const bool goes_on = at + 1 < count && slice[1].is_wide == slice->is_wide;
            slice->plain_count = (uint8_t)((goes_on ? slice[1].plain_count % UINT8_MAX : 0) + 1);
        }
    }
}

/* Short rows that are nearly all as long as the longest stay in order, for straight slices. */
static bool needs_sorting(const walk *w, int32_t first_row, int count) {
    int64_t entries = 0;
    int64_t longest = 0;
    for (int i = 0; i < count; i++) {
        const int32_t length = run_of(w, first_row + i).length;
        entries += length;
        longest = spt_max(longest, length);
    }
    return w->a->parts.edge > 1 || longest >= SHORT_ROW || 2 * (longest * count - entries) > count;
}

static void sort_window(const walk *w, int32_t first_row, int count, uint16_t *sorted) {
    uint16_t next[LONG_ROW + 2] = {0};
    for (int i = 0; i < count; i++) {
        next[rank_of(w, first_row + i) + 1]++;
    }
    for (int rank = 0; rank < LONG_ROW; rank++) {
        next[rank + 1] += next[rank];
    }
    for (int i = 0; i < count; i++) {
        sorted[next[rank_of(w, first_row + i)]++] = (uint16_t)i;
    }
}

static void take_window(walk *w, int32_t first_row, int count) {
    uint16_t sorted[SPT_MAX_CPU_WINDOW];
    for (int i = 0; i < count; i++) {
        sorted[i] = (uint16_t)i;
    }
    if (needs_sorting(w, first_row, count)) {
        sort_window(w, first_row, count, sorted);
    }
    const int64_t first_slice = w->at.slices;
    w->may_be_straight = w->a->seeks_near || straight_slices_pay(sorted, count);
    for (int i = 0; i < count;) {
        i += take_rows(w, first_row, sorted + i, count - i);
    }
    if (w->place_of != NULL && !w->a->streams) {
        count_plain(w->a->slices + first_slice, w->at.slices - first_slice);
    }
}

static spt_slice_place walk_part(walk w) {
    const spt_part *part = w.part;
    for (int32_t row = part->first_row; row < part->end_row; row += w.a->window) {
        take_window(&w, row, (int)spt_min(w.a->window, part->end_row - row));
    }
    const spt_entry_run open[SPT_CPU_LANES] = {
        {part->open_entry, part->end_entry - part->open_entry}};
    if (open[0].length > 0) {
        add_slice(&w, open, open[0].length,
                  (spt_cpu_slice){.kind = SPT_SLICE_OPEN, .row_count = 1});
    }
    return w.at;
}

/* Near steps double a conversion's time, and a slice that has both kinds mispredicts twice. So they
 * must save a good share of the steps' cost, in windows at evenly spread entries. */
static bool near_steps_pay(const spt_cpu_slices *a) {
    enum { SAMPLES = 8, SAMPLED_ENTRIES = 1024 };
    const double max_cost = a->is_cached ? 0.65 : 0.9;
    const spt_pattern *p = &a->pattern;
    const spt_part whole = {.end_row = p->rows};
    walk w = {.a = a, .part = &whole};
    for (int i = 0; i < SAMPLES; i++) {
        const int32_t row =
            spt_range_of(p->row_ptr, p->rows, spt_even_share(p->nnz, 2 * i + 1, 2 * SAMPLES));
        const int32_t end =
            spt_lower_bound(p->row_ptr, row, p->rows, (int64_t)p->row_ptr[row] + SAMPLED_ENTRIES);
        const int64_t rows = spt_round_up(end - row, SPT_CPU_LANES);
        take_window(&w, row, (int)spt_min(spt_min(rows, a->window), p->rows - row));
    }
    return (double)w.cost < max_cost * (double)w.cost_without_near;
}

spt_status spt_cpu_slices_analyse(spt_instance *instance, spt_cpu_slices *a, int threads, int edge,
                                  int shift, int64_t *slots) {
    spt_workspace *memory = &instance->memory;
    a->cols = instance->cols;
    a->rows_ascend = edge > 1 || spt_cpu_rows_ascend(instance->device, &a->pattern);
    a->pace = (int)spt_min(
        spt_max(((int64_t)a->cols + instance->rows * 3LL / 4) / instance->rows, 1), MAX_PACE);
    a->is_cached = spt_stays_in_l2(instance, threads);
    a->streams = 2 * spt_value_bytes(instance->types.storage) * instance->nnz >
                 instance->device->cache_bytes;
    SPT_TRY(spt_parts_cut(instance, &a->pattern, threads, edge, &a->parts));
    a->parts.shift = shift;
    a->seeks_near = a->seeks_near && near_steps_pay(a);
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->starts, threads + 1));
#pragma omp parallel for schedule(static) num_threads(spt_team_size(threads))
    for (int part = 0; part < threads; part++) {
        a->starts[part] = walk_part((walk){.a = a, .part = &a->parts.each[part]});
    }
    spt_slice_place all = {0, 0, 0};
    for (int part = 0; part < threads; part++) {
        const spt_slice_place size = a->starts[part];
        a->starts[part] = all;
        all = (spt_slice_place){all.slices + size.slices, all.steps + size.steps,
                                all.words + size.words};
    }
    a->starts[threads] = all;
    *slots = all.steps * SPT_CPU_LANES * edge * edge;
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->slices, all.slices));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->columns, all.words));
    return edge == 1 ? SPT_RESERVE(memory, SPT_KEPT, a->masks, all.steps) : SPT_OK;
}

void spt_cpu_slices_prepare(const spt_cpu_slices *a, int32_t *place_of) {
#pragma omp parallel for schedule(static) num_threads(spt_team_size(a->parts.count))
    for (int part = 0; part < a->parts.count; part++) {
        (void)walk_part((walk){
            .a = a, .part = &a->parts.each[part], .place_of = place_of, .at = a->starts[part]});
    }
}
