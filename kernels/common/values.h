/* Getting values into a format.
 *
 * Conversions move the pattern only, and note each entry's slot in instance->values. The values
 * follow that map, the first time and at every update, so no conversion depends on their type. */
#ifndef SPT_KERNELS_COMMON_VALUES_H
#define SPT_KERNELS_COMMON_VALUES_H

#include "kernels/common/pattern.h"
#include "kernels/operations/product.h"

SPT_BEGIN_C

typedef enum spt_value_order {
    SPT_IN_CSR_ORDER,  /* entry e is in slot e, or the kernel has its own update_values */
    SPT_MAPPED,        /* `prepare` fills slot_of */
    SPT_MAPPED_SHARED, /* the same, and repeated columns share a slot */
    SPT_GATHERED       /* `prepare` fills entry_of, so that updates write whole sectors, in order */
} spt_value_order;

/* For a format with one slot for each position, after spt_pattern_sort. */
static inline spt_value_order spt_order_for(const spt_pattern *sorted) {
    return sorted->repeats ? SPT_MAPPED_SHARED : SPT_MAPPED;
}

/* The same for a format that keeps a row's entries far apart. With more padding than entries, a
 * map of the slots would cost more than gathering saves. */
static inline spt_value_order spt_gathered_order_for(const spt_pattern *sorted, int64_t slots) {
    return sorted->repeats || slots > 2 * (int64_t)sorted->nnz ? spt_order_for(sorted)
                                                               : SPT_GATHERED;
}

/* Notes that CSR entry e is in `slot`, in whichever map there is. */
SPT_INLINE void spt_note_slot(const spt_values *values, int32_t e, int32_t slot) {
    if (values->entry_of != NULL) {
        values->entry_of[slot] = e;
    } else {
        values->slot_of[e] = slot;
    }
}

/* The lifetime of an array that only updates read. */
static inline spt_lifetime spt_for_updates(const spt_instance *instance) {
    return instance->constant_values ? SPT_SCRATCH : SPT_KEPT;
}

/* Reserves instance->values for `slots` values, padding included. */
spt_status spt_reserve_values(spt_instance *instance, int64_t slots, spt_value_order order);

/* Before that, on a GPU: sets instance->compression, and reserves its mode. */
spt_status spt_compress_on_gpu(spt_instance *instance,
                               spt_status (*compress)(spt_instance *, void *), void *state);

/* Reserves room for `count` partial sums, kept for the kernel's use. */
spt_status spt_reserve_sums(spt_instance *instance, void **sums, int64_t count);

/* For `prepare` in a mapped format: zeroes the padding, and keeps what adding repeats needs. In a
 * gathered one it marks all slots as padding, so it must come before they are noted. */
spt_status spt_prepare_values(spt_instance *instance, const spt_matrix *matrix);

/* Puts them in instance->values, which is all that most formats need. */
spt_status spt_update_values(spt_instance *instance, const void *values);

/* Y = beta Y, without reading Y if beta is 0. */
spt_status spt_scale_result(spt_device *device, spt_value_type type, int32_t rows,
                            bool device_scalars, const spt_operands *operands);

/* The same for an instance's Y. */
spt_status spt_scale_dense(const spt_instance *instance, const spt_operands *operands);

/* sum + factor vector[i], without reading the vector if the factor is 0 */
SPT_INLINE spt_number spt_add_scaled(spt_number sum, spt_number factor, spt_value_type type,
                                     const void *vector, int64_t i) {
    if (factor.re != 0 || factor.im != 0) {
        const spt_number term = spt_value_get(type, vector, i);
        sum.re += factor.re * term.re - factor.im * term.im;
        sum.im += factor.re * term.im + factor.im * term.re;
    }
    return sum;
}

/* An entry's value as a mapped format holds it. Fill has no bit set, and some kernels skip it. A
 * stored zero must still turn an Inf or NaN of x into NaN, so it becomes -0, which adds the same.
 */
SPT_INLINE spt_number spt_as_stored(spt_number number) {
    number.re = number.re == 0 && number.im == 0 ? -0.0 : number.re;
    return number;
}

/* to[slot] = from[e], as stored */
SPT_INLINE void spt_value_store(spt_value_type type, void *to, int64_t slot, const void *from,
                                int64_t e) {
    spt_value_set(type, to, slot, spt_as_stored(spt_value_get(type, from, e)));
}

/* to->array[slot] = its entry in `from`, as stored, or fill */
SPT_INLINE void spt_value_gather(spt_value_type type, const spt_values *to, int64_t slot,
                                 const void *from) {
    const spt_number fill = {0, 0};
    const int32_t e = to->entry_of[slot];
    spt_value_set(type, to->array, slot,
                  e >= 0 ? spt_as_stored(spt_value_get(type, from, e)) : fill);
}

/* to[slot] += from[e], as stored */
SPT_INLINE void spt_value_add(spt_value_type type, void *to, int64_t slot, const void *from,
                              int64_t e) {
    const spt_number held = spt_value_get(type, to, slot);
    spt_number sum = spt_value_get(type, from, e);
    sum.re += held.re;
    sum.im += held.im;
    spt_value_set(type, to, slot, spt_as_stored(sum));
}

SPT_END_C

#endif
