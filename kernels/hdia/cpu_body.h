#define VECTORS (GROUP / LANES)

VEC_INLINE void TYPED(add_diagonal)(const stored *values, const value *x, uint32_t mask,
                                    bool prefetches, vec *sums) {
    if (mask == UINT32_MAX) {
        VEC_UNROLL
        for (int64_t v = 0; v < VECTORS; v++) {
            if (prefetches && v * LANES * VALUE_BYTES % SPT_LINE_BYTES == 0) {
                spt_prefetch_ahead(values + v * LANES);
            }
            sums[v] = vec_fma(vec_values(values + v * LANES), vec_load(x + v * LANES), sums[v]);
        }
        return;
    }
#if LANES == 1
    for (; mask != 0; mask &= mask - 1) {
        sums[__builtin_ctz(mask)] += value_at(values++, 0) * x[__builtin_ctz(mask)];
    }
#else
    VEC_UNROLL
    for (int64_t v = 0; v < VECTORS; v++) {
        const unsigned lanes = (mask >> (v * LANES)) % (1U << LANES);
        if (prefetches && v * LANES * VALUE_BYTES % SPT_LINE_BYTES == 0) {
            spt_prefetch_ahead(values);
        }
        sums[v] = vec_fma(vec_values_expand(values, lanes), vec_load_where(x + v * LANES, lanes),
                          sums[v]);
        values += spt_count_bits(lanes);
    }
#endif
}

VEC_INLINE void TYPED(sum_diagonals)(const spt_pdia_cpu_layout *a, int32_t group, const value *x,
                                     spt_value_reader *reader, bool is_coded, vec *sums) {
    const bool prefetches = !a->is_cached && !is_coded;
    const stored *plain = (const stored *)reader->values;
    int64_t slot = a->value_ptr[group];
    for (int32_t d = a->group_ptr[group]; d < a->group_ptr[group + 1]; d++) {
        const stored *values =
            is_coded ? spt_read_values(reader, slot, GROUP + SPARE_VALUES, VALUE_BYTES)
                     : plain + slot;
        TYPED(add_diagonal)(values, x + a->masked[d].offset, a->masked[d].mask, prefetches, sums);
        if (is_coded) { /* codes of 4 bytes take two lines */
            spt_prefetch_values(reader->stream, slot);
            spt_prefetch_values(reader->stream, slot + GROUP / 2);
        }
        slot += spt_count_bits(a->masked[d].mask);
    }
}

VEC_INLINE void TYPED(sum_terms)(const spt_terms *terms, int32_t group, const value *x, vec *sums) {
    for (int64_t t = terms->of_group[group].first; t < terms->of_group[group].end; t++) {
        const spt_masked_diagonal term = terms->masked[t];
        const vec a = vec_splat(value_at((const stored *)terms->values, t));
        const value *under = x + term.offset;
        if (term.mask == UINT32_MAX) {
            VEC_UNROLL
            for (int64_t v = 0; v < VECTORS; v++) {
                sums[v] = vec_fma(a, vec_load(under + v * LANES), sums[v]);
            }
        } else {
            VEC_UNROLL
            for (int64_t v = 0; v < VECTORS; v++) {
                sums[v] = vec_fma(a, vec_load_where(under + v * LANES, term.mask >> (v * LANES)),
                                  sums[v]);
            }
        }
    }
}

static void TYPED(multiply)(const spt_cpu_call *call, int part) {
    const spt_pdia_cpu_layout *a = call->layout;
    const TYPED(product) p = TYPED(product_in)(call);
    const bool streams = a->streams && call->epilogue == NULL && TYPED(may_stream)(&p);
    spt_value_reader reader;
    spt_reader_start(&reader, &a->codes, p.values, VALUE_BYTES);
    const int32_t last = a->part_ptr[part + 1];
    spt_row_cursor done = spt_cursor_at(call, (int64_t)a->part_ptr[part] * GROUP);
    for (int32_t group = a->part_ptr[part]; group < last; group++) {
        const int32_t top = group * GROUP;
        spt_rows_done(&done, top);
        vec sums[VECTORS];
        VEC_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            sums[v] = vec_splat(0);
        }
        if (a->terms.are_current) {
            TYPED(sum_terms)(&a->terms, group, p.x + top, sums);
        } else if (a->codes.coding != SPT_NOT_CODED) {
            TYPED(sum_diagonals)(a, group, p.x + top, &reader, true, sums);
        } else {
            TYPED(sum_diagonals)(a, group, p.x + top, &reader, false, sums);
        }
        value last_rows[GROUP];
        const bool is_whole = top + GROUP <= call->rows;
        VEC_UNROLL
        for (int64_t v = 0; v < VECTORS; v++) {
            if (!is_whole) {
                vec_store(last_rows + v * LANES, sums[v]);
            } else if (streams) {
                TYPED(lanes_stream)(&p, top + v * LANES, sums[v]);
            } else {
                TYPED(lanes_epilogue)(&p, top + v * LANES, sums[v]);
            }
        }
        if (!is_whole) {
            TYPED(rows_epilogue)(&p, top, call->rows - top, last_rows);
        }
    }
    spt_all_rows_done(&done, part, (int64_t)last * GROUP);
    if (streams) {
        vec_fence();
    }
}

#undef VECTORS
