#ifndef SPT_KERNELS_PANELS_STEPS_H
#define SPT_KERNELS_PANELS_STEPS_H

#include "core/step.h"
#include "kernels/common/pattern.h"
#include "kernels/panels/panels.h"

/* Costs, in sixteenths of the time to stream one chunk: gathering a separate sector of x for every
 * entry, and writing as many bytes of y as a chunk has. */
enum { PANELS_STREAM_COST = 16, PANELS_WRITE_COST = 24 };

/* A cut moves to a panel's edge that is within this fraction of a block's share. */
enum { PANELS_SNAP_DIVISOR = 32 };

/* A row this short keeps to one accumulator, however light its panel. */
enum { PANELS_SHORT_ROW = 32 };

typedef struct panels_build {
    spt_panels_layout layout;
    spt_pattern pattern;
    int value_bytes;
    int gather_cost; // KNOB
    int key_bits;  /* of a column, in the sorting key */
    int key_shift; /* the low bits that do not fit in it */
    int32_t chunks;
    spt_pairs order;
    int32_t *spare_ptr; /* spares before each row */
    int32_t *high_ptr;
    int32_t *cost_ptr;
    int32_t *cut_ptr;
    int32_t *slot_of;
} panels_build;

SPT_IN_STEP int32_t panels_first_entry(const panels_build *b, int64_t panel) {
    return b->pattern.row_ptr[spt_min(panel * b->layout.height, b->pattern.rows)];
}

/* A chunk's panel and its sorted entries. */
typedef struct panels_stretch {
    int32_t panel;
    int32_t first;
    int32_t count;
} panels_stretch;

SPT_IN_STEP panels_stretch panels_stretch_of(const panels_build *b, int64_t chunk) {
    panels_stretch s;
    s.panel = spt_range_of(b->layout.chunk_ptr, b->layout.panels, chunk);
    s.first = panels_first_entry(b, s.panel) +
              (int32_t)(chunk - b->layout.chunk_ptr[s.panel]) * SPT_PANEL_CHUNK;
    s.count = (int32_t)spt_min(panels_first_entry(b, s.panel + 1) - s.first, SPT_PANEL_CHUNK);
    return s;
}

SPT_STEP(panels_key_entry, panels_build, b, e) {
    const uint64_t panel = (uint64_t)(spt_row_of(&b->pattern, e) / b->layout.height);
    b->order.keys[e] = (uint32_t)(panel << b->key_bits | (uint32_t)b->pattern.col_idx[e] >> b->key_shift);
    b->order.items[e] = (int32_t)e;
}

SPT_STEP(panels_count_chunks, panels_build, b, panel) {
    const int32_t entries = panels_first_entry(b, panel + 1) - panels_first_entry(b, panel);
    b->layout.chunk_ptr[panel] = (int32_t)spt_max(spt_ceil_div(entries, SPT_PANEL_CHUNK), 1);
}

/* No accumulator gets over 1/256 of its panel, so a panel needs at most 256 spares. */
SPT_STEP(panels_count_spares, panels_build, b, row) {
    const int64_t panel = row / b->layout.height;
    const int32_t entries = panels_first_entry(b, panel + 1) - panels_first_entry(b, panel);
    const int64_t most = spt_max(spt_ceil_div(entries, SPT_PANEL_SPARES), PANELS_SHORT_ROW);
    b->spare_ptr[row] = (int32_t)(spt_max(spt_row_length(&b->pattern, row) - 1, 0) / most);
}

SPT_STEP(panels_measure_chunk, panels_build, b, chunk) {
    const spt_panels_layout *a = &b->layout;
    const panels_stretch s = panels_stretch_of(b, chunk);
    const int32_t blur = (int32_t)((1U << b->key_shift) - 1);
    const int32_t *sorted = b->order.items + s.first;
    const int32_t base = s.count > 0 ? b->pattern.col_idx[sorted[0]] & ~blur : 0;
    const int64_t span = s.count > 0 ? (b->pattern.col_idx[sorted[s.count - 1]] | blur) - base : 0;
    a->chunks[chunk].base = base;
    b->high_ptr[chunk] = span > UINT16_MAX ? 1 : 0;

    int32_t sectors = 0;
    int64_t last = -1;
    for (int32_t i = 0; i < s.count; i++) {
        const uint32_t key = b->order.keys[s.first + i];
        const int64_t sector = ((int64_t)key << b->key_shift) * b->value_bytes / 32;
        sectors += sector != last ? 1 : 0;
        last = sector;
    }
    const int64_t write_cost = (int64_t)PANELS_WRITE_COST * a->height * b->value_bytes /
                               ((int64_t)SPT_PANEL_CHUNK * (b->value_bytes + 4));
    const int64_t nth = chunk - a->chunk_ptr[s.panel];
    const int64_t siblings = a->chunk_ptr[s.panel + 1] - a->chunk_ptr[s.panel];
    b->cost_ptr[chunk] = (int32_t)(PANELS_STREAM_COST + b->gather_cost * sectors / SPT_PANEL_CHUNK +
                                   write_cost * (nth + 1) / siblings - write_cost * nth / siblings);
}

SPT_STEP(panels_cut, panels_build, b, block) {
    const spt_panels_layout *a = &b->layout;
    const int64_t total = b->cost_ptr[b->chunks];
    const int64_t cost = total * block / a->blocks;
    int32_t chunk = spt_lower_bound(b->cost_ptr, 0, b->chunks, cost);
    int32_t panel = spt_range_of(a->chunk_ptr, a->panels, chunk);
    const int64_t before = cost - b->cost_ptr[a->chunk_ptr[panel]];
    const int64_t after = b->cost_ptr[a->chunk_ptr[panel + 1]] - cost;
    if (chunk == b->chunks || spt_min(before, after) <= total / a->blocks / PANELS_SNAP_DIVISOR) {
        panel += chunk == b->chunks || after < before ? 1 : 0;
        chunk = a->chunk_ptr[panel];
    }
    a->block_chunk[block] = chunk;
    a->block_panel[block] = panel;
    if (chunk != a->chunk_ptr[panel]) {
        spt_atomic_max(&b->cut_ptr[panel], 1);
    }
}

SPT_STEP(panels_list_cut, panels_build, b, panel) {
    if (b->cut_ptr[panel] != b->cut_ptr[panel + 1]) {
        b->layout.cut_panel[b->cut_ptr[panel]] = (int32_t)panel;
    }
}

SPT_STEP(panels_name_spares, panels_build, b, row) {
    const int64_t panel = row / b->layout.height;
    const int64_t top = panel * b->layout.height;
    for (int32_t spare = b->spare_ptr[row]; spare < b->spare_ptr[row + 1]; spare++) {
        b->layout.spare_row[panel * SPT_PANEL_SPARES + spare - b->spare_ptr[top]] =
            (uint16_t)(row - top);
    }
}

SPT_IN_STEP uint32_t panels_accumulator_of(const panels_build *b, int32_t panel, int32_t e) {
    const int32_t row = spt_row_of(&b->pattern, e);
    const int32_t top = panel * b->layout.height;
    const int32_t spares = b->spare_ptr[row + 1] - b->spare_ptr[row];
    const int32_t turn = spares > 0 ? e % (spares + 1) : spares;
    return (uint32_t)(turn == spares ? row - top
                                     : b->layout.height + b->spare_ptr[row] - b->spare_ptr[top] + turn);
}

SPT_STEP(panels_place_entry, panels_build, b, slot) {
    const spt_panels_layout *a = &b->layout;
    const int64_t chunk = slot / SPT_PANEL_CHUNK;
    const int32_t within = (int32_t)(slot % SPT_PANEL_CHUNK);
    const panels_stretch s = panels_stretch_of(b, chunk);
    const int32_t high_chunk = b->high_ptr[chunk + 1] > b->high_ptr[chunk] ? b->high_ptr[chunk] : -1;
    uint32_t accumulator = SPT_PANEL_NOTHING;
    uint32_t offset = 0;
    if (within < s.count) {
        const int32_t e = b->order.items[s.first + within];
        accumulator = panels_accumulator_of(b, s.panel, e);
        offset = (uint32_t)(b->pattern.col_idx[e] - a->chunks[chunk].base);
        b->slot_of[e] = (int32_t)slot;
    }
    a->words[slot] = offset << 16 | accumulator;
    if (high_chunk >= 0) {
        a->high[high_chunk * SPT_PANEL_CHUNK + within] = (uint16_t)(offset >> 16);
    }
    if (within == 0) {
        a->chunks[chunk].high_chunk = high_chunk;
    }
}

#endif
