/* Of the entries on a row's diagonal. */
static inline value TYPED(diagonal_sum)(const spt_triangle_layout *a, const value *values,
                                        int32_t place) {
    value sum = values[a->diagonal_entries[a->diagonal_ptr[place]]];
    for (int32_t at = a->diagonal_ptr[place] + 1; at < a->diagonal_ptr[place + 1]; at++) {
        sum += values[a->diagonal_entries[at]];
    }
    return sum;
}

static spt_status TYPED(update_diagonal)(spt_instance *instance, const void *values) {
    spt_triangle_layout *a = instance->state;
    const spt_value_type type = instance->types.storage;
    int32_t zero_row = INT32_MAX;
    bool divides = false;
    for (int32_t place = 0; place < instance->rows; place++) {
        const value d = TYPED(diagonal_sum)(a, values, place);
        divides |= spt_needs_division(type, (spt_number){__real__ d, __imag__ d});
        zero_row = d == 0 ? (int32_t)spt_min(zero_row, spt_row_at(&a->schedule, place)) : zero_row;
    }
    SPT_TRY(zero_row == INT32_MAX ? SPT_OK : spt_zero_diagonal(zero_row));
    a->divides = divides;
    for (int32_t place = 0; place < instance->rows; place++) {
        const value d = TYPED(diagonal_sum)(a, values, place);
        ((value *)a->diagonal)[place] = divides ? d : (value)spt_divide((value)1, d);
    }
    return SPT_OK;
}

static void TYPED(copy_share)(const void *argument, int part, int parts) {
    const value_copy *c = argument;
    const spt_triangle_layout a = *(const spt_triangle_layout *)c->instance->state;
    const value *values = c->values;
    const int32_t slots = a.row_ptr[c->instance->rows];
    const int32_t end = spt_even_share(slots, part + 1, parts);
    bool loses = false;
    for (int64_t slot = spt_even_share(slots, part, parts); slot < end; slot++) {
        const value given = values[a.entry_of[slot]];
        if (MAY_NARROW && a.is_narrow) {
            ((narrow_value *)a.values)[slot] = (narrow_value)given;
            loses |= !is_float(__real__ given) || !is_float(__imag__ given);
        } else {
            ((value *)a.values)[slot] = given;
        }
    }
    if (loses) {
        __atomic_store_n(c->loses, true, __ATOMIC_RELAXED);
    }
}
