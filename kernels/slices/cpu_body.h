#define VECTORS (SPT_CPU_LANES / LANES)

/* Adds one step. */
VEC_INLINE void TYPED(add_step)(const stored *values, const value *x, const uint16_t *columns,
                                unsigned lanes, step_kind kind, bool gather, vec *sums) {
#if ISA == 512
    if (kind == NEAR_STEP) {
        x += column_of_step(columns, kind);
        sums[0] = vec_fma(vec_values(values), TYPED(pick_near)(x, columns, lanes), sums[0]);
        return;
    }
#endif
    x += kind == BASED_STEP ? column_of_step(columns, kind) : 0;
    VEC_UNROLL
    for (int64_t v = 0; v < VECTORS; v++) {
        const unsigned mask = lanes >> (v * LANES);
        const vec picked = kind == WIDE_STEP
                               ? vec_pick(x, (const int32_t *)columns + v * LANES, gather)
                               : vec_pick16(x, columns + v * LANES, gather);
        sums[v] = vec_fma_where(vec_values(values + v * LANES), picked, sums[v], mask);
    }
}

/* Narrow columns beside plain values are so few that once a slice is enough for them. */
VEC_INLINE void TYPED(prefetch_step)(const step_place *at, const value *x, step_kind kind,
                                     bool is_coded) {
    spt_prefetch_values(is_coded ? at->stream : (spt_value_stream){at->stream.start, VALUE_BYTES},
                        at->slot);
    if (is_coded || kind == BASED_STEP || kind == WIDE_STEP) {
        spt_prefetch_ahead(at->columns);
    }
    if (kind != NARROW_STEP) {
        const int32_t col = column_of_step(at->columns, kind);
        __builtin_prefetch((const char *)(x + col) + DIAGONAL_AHEAD_BYTES, 0, 2);
    }
}

/* Adds the `count` steps at `at`, which are all of one kind, and moves past them. Coded values come
 * a window at a time. */
VEC_INLINE void TYPED(take_steps)(spt_value_reader *reader, step_place *at, const value *x,
                                  int32_t count, step_kind kind, walk_kind walk, vec *sums) {
    const uint8_t *end = at->masks + count;
    while (at->masks < end) {
        const stored *values = (const stored *)at->stream.start + at->slot;
        const uint8_t *stop = end;
        if (walk.is_coded) {
            values = spt_read_values(reader, at->slot, SPT_CPU_LANES, VALUE_BYTES);
            stop = at->masks + spt_min(end - at->masks, (reader->end - at->slot) / SPT_CPU_LANES);
        }
        do {
            if (walk.prefetches) {
                TYPED(prefetch_step)(at, x, kind, walk.is_coded);
            }
            TYPED(add_step)(values, x, at->columns, *at->masks, kind, walk.gathers, sums);
            values += SPT_CPU_LANES;
            at->slot += SPT_CPU_LANES;
            at->columns += words_of_step(kind);
        } while (++at->masks < stop);
    }
}

/* For a slice with a row in each of `count` lanes. */
VEC_INLINE void TYPED(rows_of_slice)(const TYPED(product) * p, const spt_cpu_slice *slice,
                                     int count, const vec *sums) {
    if (slice->kind == SPT_SLICE_STRAIGHT) {
        VEC_UNROLL
        for (int64_t v = 0; v < VECTORS; v++) {
            TYPED(lanes_epilogue)(p, slice->first_row + slice->rows[0] + v * LANES, sums[v]);
        }
        return;
    }
    value lanes[SPT_CPU_LANES];
    value *y = p->y + slice->first_row;
    VEC_UNROLL
    for (int64_t v = 0; v < VECTORS; v++) {
        vec_store(lanes + v * LANES, vec_fma(vec_splat(p->alpha), sums[v], vec_splat(0)));
    }
    if (p->beta == 0 && count == SPT_CPU_LANES) {
        VEC_UNROLL
        for (int lane = 0; lane < SPT_CPU_LANES; lane++) {
            y[slice->rows[lane]] = lanes[lane];
        }
        return;
    }
    for (int lane = 0; lane < count; lane++) {
        y[slice->rows[lane]] = lanes[lane] + (p->beta == 0 ? 0 : p->beta * y[slice->rows[lane]]);
    }
}

VEC_INLINE void TYPED(slice_epilogue)(const TYPED(product) * p, const spt_cpu_slice *slice,
                                      const vec *sums, const spt_parts *parts, int part) {
    if (slice->kind < SPT_SLICE_LONG) {
        TYPED(rows_of_slice)(p, slice, slice->row_count, sums);
        return;
    }
    vec all = sums[0];
    VEC_UNROLL
    for (int v = 1; v < VECTORS; v++) {
        all += sums[v];
    }
    if (slice->kind == SPT_SLICE_LONG) {
        TYPED(epilogue)(p, slice->first_row + slice->rows[0], vec_sum(all));
    } else {
        ((value *)parts->carries)[part] = vec_sum(all);
    }
}

VEC_INLINE void TYPED(clear)(vec *sums) {
    VEC_UNROLL
    for (int v = 0; v < VECTORS; v++) {
        sums[v] = vec_splat(0);
    }
}

VEC_INLINE void TYPED(walk_plain_as)(const spt_cpu_call *call, const spt_cpu_slice *slice,
                                     step_place *at, step_kind kind, bool gathers) {
    const TYPED(product) p = TYPED(product_in)(call);
    const stored *values = p.values + at->slot;
    const uint16_t *columns = at->columns;
    const uint8_t *masks = at->masks;
    for (const spt_cpu_slice *end = slice + slice->plain_count; slice < end; slice++) {
        const value *x = kind == WIDE_STEP ? p.x : p.x + slice->base;
        vec sums[VECTORS];
        TYPED(clear)(sums);
        for (const uint8_t *stop = masks + slice->steps; masks < stop; masks++) {
            spt_prefetch_ahead(values);
            TYPED(add_step)(values, x, columns, *masks, kind, gathers, sums);
            values += SPT_CPU_LANES;
            columns += words_of_step(kind);
        }
        TYPED(rows_of_slice)(&p, slice, SPT_CPU_LANES, sums);
    }
    *at = (step_place){at->stream, values - p.values, columns, masks};
}

/* Takes the stretch of plain slices that starts at `slice`. Most slices are plain, and in a
 * function of their own the loop's state stays in registers. */
static __attribute__((noinline)) void
TYPED(walk_plain)(const spt_cpu_call *call, const spt_cpu_slice *slice, step_place *at) {
    const bool gathers = ((const spt_cpu_slices *)call->layout)->gather && LANES > 2;
    if (slice->is_wide) {
        gathers ? TYPED(walk_plain_as)(call, slice, at, WIDE_STEP, true)
                : TYPED(walk_plain_as)(call, slice, at, WIDE_STEP, false);
    } else {
        gathers ? TYPED(walk_plain_as)(call, slice, at, NARROW_STEP, true)
                : TYPED(walk_plain_as)(call, slice, at, NARROW_STEP, false);
    }
}

VEC_INLINE void TYPED(walk)(const spt_cpu_call *call, int part, walk_kind walk) {
    const spt_cpu_slices *a = call->layout;
    const spt_part *own = &a->parts.each[part];
    const TYPED(product) p = TYPED(product_in)(call);
    spt_value_reader reader;
    spt_reader_start(&reader, &a->codes, p.values, VALUE_BYTES);
    step_place at = {reader.stream, a->starts[part].steps * SPT_CPU_LANES,
                     a->columns + a->starts[part].words, a->masks + a->starts[part].steps};
    /* The last row of y on a line that is surely this thread's alone. */
    const int32_t last_row = own->end_row - SPT_LINE_BYTES;
    const spt_cpu_slice *end = a->slices + a->starts[part + 1].slices;
    int64_t next_row = own->first_row + a->window;
    spt_row_cursor done = spt_cursor_at(call, own->first_row);
    for (const spt_cpu_slice *slice = a->slices + a->starts[part].slices; slice < end;) {
        spt_rows_done(&done, slice->first_row);
        if (!walk.is_coded && slice->plain_count > 0) {
            step_place moved = at; /* so that `at` can stay in registers */
            TYPED(walk_plain)(call, slice, &moved);
            at = moved;
            slice += slice->plain_count;
            continue;
        }
        if (walk.prefetches) {
            for (int64_t line = 0; line < a->pace; line++) {
                __builtin_prefetch(p.x + slice->ahead + line * SPT_CPU_LANES);
            }
            __builtin_prefetch(p.y + spt_min(next_row, last_row), 1);
            spt_prefetch_ahead(slice);
            spt_prefetch_ahead(at.columns);
            next_row += slice->row_count;
        }
        vec sums[VECTORS];
        TYPED(clear)(sums);
#if ISA == 512
        TYPED(take_steps)(&reader, &at, p.x, slice->near_steps, NEAR_STEP, walk, sums);
#endif
        if (slice->is_wide) {
            TYPED(take_steps)(&reader, &at, p.x, slice->based_steps, BASED_STEP, walk, sums);
            TYPED(take_steps)(&reader, &at, p.x, slice->steps, WIDE_STEP, walk, sums);
        } else {
            TYPED(take_steps)
            (&reader, &at, p.x + slice->base, slice->steps, NARROW_STEP, walk, sums);
        }
        TYPED(slice_epilogue)(&p, slice++, sums, &a->parts, part);
    }
    spt_all_rows_done(&done, part, own->end_row);
}

VEC_INLINE void TYPED(walk_with)(const spt_cpu_call *call, int part, bool gathers) {
    const spt_cpu_slices *a = call->layout;
    if (a->codes.coding != SPT_NOT_CODED) {
        TYPED(walk)(call, part, (walk_kind){gathers, .prefetches = true, .is_coded = true});
    } else if (a->is_cached && LANES > 2) {
        TYPED(walk)(call, part, (walk_kind){gathers, .prefetches = false});
    } else {
        TYPED(walk)(call, part, (walk_kind){gathers, .prefetches = true});
    }
}

static void TYPED(multiply)(const spt_cpu_call *call, int part) {
    if (((const spt_cpu_slices *)call->layout)->gather && LANES > 2) {
        TYPED(walk_with)(call, part, true);
    } else {
        TYPED(walk_with)(call, part, false);
    }
}

#undef VECTORS
