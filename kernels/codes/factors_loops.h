#ifndef SPT_KERNELS_CODES_FACTORS_LOOPS_H
#define SPT_KERNELS_CODES_FACTORS_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/codes/coding.h"
#include "kernels/codes/factors.h"

typedef struct factor_search {
    spt_factors found;
    spt_value_type type;
    spt_values values;
    int32_t *coding;
    void *unit;
} factor_search;

/* A row's sum of x must not overflow before its factor would have shrunk it, so the unit is no
 * greater than any factor. Nor is it more than this many bits smaller, or the sum would underflow
 * early. */
enum { FACTORS_MAX_SPREAD = 23, FACTORS_BIAS = 2048 };

/* `i` is a slot in a gathered format, and an entry in a mapped one. */
SPT_PARALLEL_LOOP(factors_map_line, factor_search, s, i) {
    const spt_factors *f = &s->found;
    const int32_t e = s->values.gathered ? s->values.entry_of[i] : (int32_t)i;
    if (e >= 0) {
        const int32_t slot = s->values.gathered ? (int32_t)i : s->values.slot_of[i];
        const int32_t line = f->of_rows ? spt_row_of(&f->pattern, e) : f->pattern.col_idx[e];
        f->line_of_slot[slot] = line;
        spt_atomic_max(&f->slot_of_line[line], slot);
    }
}

SPT_PARALLEL_LOOP(factors_take, factor_search, s, line) {
    const spt_factors *f = &s->found;
    const int32_t slot = f->slot_of_line[line];
    const spt_number none = {0, 0};
    const spt_number factor = slot >= 0 ? spt_value_get(s->type, s->values.array, slot) : none;
    spt_value_set(s->type, f->factors, line, factor);
    if (!f->of_rows || slot < 0) {
        return;
    }
    const double size = fabs(factor.re) + fabs(factor.im);
    const double smallest = spt_traits_of(s->type).smallest;
    if (size / 4 >= smallest && size < 1 / smallest) {
        spt_atomic_max(&f->check->greatest, FACTORS_BIAS + ilogb(size));
        spt_atomic_max(&f->check->least, FACTORS_BIAS - ilogb(size));
    } else {
        spt_atomic_max(&f->check->has_misfit, 1);
    }
}

SPT_PARALLEL_LOOP(factors_check_slot, factor_search, s, slot) {
    const int32_t line = s->found.line_of_slot[slot];
    const int64_t bytes = spt_value_bytes(s->type);
    if (line >= 0 && !spt_same_bits(spt_bits_at(s->values.array, slot, bytes),
                                    spt_bits_at(s->found.factors, line, bytes))) {
        spt_atomic_max(&s->found.check->has_misfit, 1);
    }
}

SPT_PARALLEL_LOOP(factors_choose_unit, factor_search, s, once) {
    spt_factor_check *check = s->found.check;
    const int least = FACTORS_BIAS - check->least;
    const bool suit =
        check->has_misfit == 0 && check->greatest - FACTORS_BIAS - least < FACTORS_MAX_SPREAD;
    const spt_number unit = {s->found.of_rows ? ldexp(1.0, least - spt_is_complex(s->type)) : 1, 0};
    check->unit = suit ? unit.re : 0;
    s->coding[once] = suit ? SPT_ONE_VALUE : SPT_NOT_CODED;
    spt_value_set(s->type, s->unit, once, unit);
}

#endif
