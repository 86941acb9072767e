#define VECTORS (SPT_CPU_LANES / LANES)

/* x under column c of the blocks in one vector of slots, where some of them may be past its end. */
static vec TYPED(pick_with_care)(const spt_cpu_call *call, const spt_cpu_slice *slice,
                                 const uint16_t *columns, int64_t slot, int c) {
    value lanes[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const int32_t col =
            slice->base + c +
            (slice->is_wide ? ((const int32_t *)columns)[slot + lane] : columns[slot + lane]);
        lanes[lane] = col < call->cols ? ((const value *)call->x)[col] : 0;
    }
    return vec_load(lanes);
}

/* picked[v][c] is x under column c of a step's blocks. */
VEC_INLINE void TYPED(pick_step)(const spt_cpu_call *call, const spt_cpu_slice *slice,
                                 const uint16_t *columns, int64_t first, int edge, bool overhangs,
                                 bool gather, vec (*picked)[SPT_LARGEST_EDGE]) {
    const value *x = (const value *)call->x + slice->base;
    const int32_t *wide = (const int32_t *)columns;
    for (int64_t v = 0, slot = first; v < VECTORS; v++, slot += LANES) {
#if HAS_PICK_RUNS
        if (!overhangs && !gather) {
            int64_t at[LANES];
            VEC_UNROLL
            for (int lane = 0; lane < LANES; lane++) {
                at[lane] = slice->is_wide ? wide[slot + lane] : columns[slot + lane];
            }
            for (int c = 0; c < edge; c += 4) {
                vec_pick_runs(x + c, at, (int)spt_min(edge - c, 4), picked[v] + c);
            }
            continue;
        }
#endif
        for (int c = 0; c < edge; c++) {
            picked[v][c] = overhangs        ? TYPED(pick_with_care)(call, slice, columns, slot, c)
                           : slice->is_wide ? vec_pick(x + c, wide + slot, gather)
                                            : vec_pick16(x + c, columns + slot, gather);
        }
    }
}

/* Where `edge` is a constant, the loops over a block unroll and its sums stay in registers. */
VEC_INLINE void TYPED(sum_steps)(const spt_cpu_call *call, const spt_cpu_slice *slice,
                                 const uint16_t *columns, spt_value_reader *reader,
                                 int64_t first_slot, int edge, bool overhangs, bool is_coded,
                                 value (*sums)[SPT_CPU_LANES]) {
    const bool gather = ((const spt_cpu_slices *)call->layout)->gather;
    const bool prefetches = !((const spt_cpu_slices *)call->layout)->is_cached;
    const spt_value_stream stream = reader->stream;
    const stored *values = is_coded ? NULL : (const stored *)stream.start + first_slot;
    const bool is_wide = slice->is_wide;
    const int64_t end = (int64_t)slice->steps * SPT_CPU_LANES;
    vec held[SPT_LARGEST_EDGE][VECTORS];
    for (int r = 0; r < edge; r++) {
        for (int v = 0; v < VECTORS; v++) {
            held[r][v] = vec_splat(0);
        }
    }
    for (int64_t first = 0; first < end; first += SPT_CPU_LANES) {
        spt_prefetch_ahead(columns + (first << is_wide));
        vec picked[VECTORS][SPT_LARGEST_EDGE];
        TYPED(pick_step)(call, slice, columns, first, edge, overhangs, gather, picked);
        for (int c = 0; c < edge; c++) {
            const int64_t count = (int64_t)edge * SPT_CPU_LANES;
            const int64_t at = first_slot + first * edge * edge + c * count;
            values = is_coded ? spt_read_values(reader, at, count, VALUE_BYTES) : values;
            for (int r = 0; r < edge; r++) {
                if (prefetches) {
                    spt_prefetch_ahead(is_coded ? stream.start + (at + (int64_t)r * SPT_CPU_LANES) *
                                                                     stream.slot_bytes
                                                : (const void *)values);
                }
                for (int v = 0; v < VECTORS; v++, values += LANES) {
                    held[r][v] = vec_fma_stored(vec_values(values), picked[v][c], held[r][v]);
                }
            }
        }
    }
    for (int r = 0; r < edge; r++) {
        for (int64_t v = 0; v < VECTORS; v++) {
            vec_store(sums[r] + v * LANES, held[r][v]);
        }
    }
}

/* sums[r][lane] is for row r of the lane's blocks. */
VEC_INLINE void TYPED(sum_slice)(const spt_cpu_call *call, const spt_cpu_slice *slice,
                                 const uint16_t *columns, spt_value_reader *reader,
                                 int64_t first_slot, int edge, bool is_coded,
                                 value (*sums)[SPT_CPU_LANES]) {
    const bool unrolls = LANES > 1 && !IS_COMPLEX && !slice->overhangs;
    if (unrolls && edge == 2) {
        TYPED(sum_steps)(call, slice, columns, reader, first_slot, 2, false, is_coded, sums);
    } else if (unrolls && edge == 3) {
        TYPED(sum_steps)(call, slice, columns, reader, first_slot, 3, false, is_coded, sums);
    } else {
        TYPED(sum_steps)
        (call, slice, columns, reader, first_slot, edge, slice->overhangs, is_coded, sums);
    }
}

static inline void TYPED(slice_epilogue)(const spt_cpu_call *call, int part,
                                         const spt_cpu_slice *slice, value (*sums)[SPT_CPU_LANES]) {
    const spt_parts *parts = &((const spt_cpu_slices *)call->layout)->parts;
    const TYPED(product) p = TYPED(product_in)(call);
    const int edge = parts->edge;
    const int shift = parts->shift;
    for (int r = 0; slice->kind >= SPT_SLICE_LONG && r < edge; r++) {
        for (int lane = 1; lane < SPT_CPU_LANES; lane++) {
            sums[r][0] += sums[r][lane];
        }
        if (slice->kind == SPT_SLICE_OPEN) {
            ((value *)parts->carries)[part * edge + r] = sums[r][0];
        }
    }
    for (int lane = 0; slice->kind != SPT_SLICE_OPEN && lane < slice->row_count; lane++) {
        const int32_t top = (slice->first_row + slice->rows[lane]) * edge - shift;
        for (int r = top < 0 ? shift : 0; r < spt_min(edge, call->rows - top); r++) {
            TYPED(epilogue)(&p, top + r, sums[r][lane]);
        }
    }
}

static void TYPED(multiply)(const spt_cpu_call *call, int part) {
    const spt_cpu_slices *a = call->layout;
    const int edge = a->parts.edge;
    spt_slice_place at = a->starts[part];
    spt_value_reader reader;
    spt_reader_start(&reader, &a->codes, call->values, VALUE_BYTES);
    const spt_part *own = &a->parts.each[part];
    const int64_t shift = a->parts.shift;
    spt_row_cursor done = spt_cursor_at(call, spt_max((int64_t)own->first_row * edge - shift, 0));
    for (; at.slices < a->starts[part + 1].slices; at.slices++) {
        const spt_cpu_slice slice = a->slices[at.slices];
        spt_rows_done(&done, (int64_t)slice.first_row * edge - shift);
        const int64_t slot = at.steps * edge * edge * SPT_CPU_LANES;
        _Alignas(SPT_LINE_BYTES) value sums[SPT_LARGEST_EDGE][SPT_CPU_LANES];
        if (a->codes.coding != SPT_NOT_CODED) {
            TYPED(sum_slice)(call, &slice, a->columns + at.words, &reader, slot, edge, true, sums);
        } else {
            TYPED(sum_slice)(call, &slice, a->columns + at.words, &reader, slot, edge, false, sums);
        }
        TYPED(slice_epilogue)(call, part, &slice, sums);
        at.steps += slice.steps;
        at.words += (int64_t)slice.steps * SPT_CPU_LANES << slice.is_wide;
    }
    spt_all_rows_done(&done, part, (int64_t)own->end_row * edge - shift);
}

#undef VECTORS
