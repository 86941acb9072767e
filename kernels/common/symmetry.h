/* Symmetric and Hermitian values.
 *
 * A symmetric format has slots for both triangles, laid out alike. While they mirror each other,
 * products read one of them twice. */
#ifndef SPT_KERNELS_COMMON_SYMMETRY_H
#define SPT_KERNELS_COMMON_SYMMETRY_H

#include <math.h>

#include "kernels/kernel.h"

SPT_BEGIN_C

/* A set of the ways in which values may mirror each other. Real ones do both or neither. */
typedef unsigned spt_mirrorings;
enum { SPT_MIRRORS_EQUAL = 1, SPT_MIRRORS_CONJUGATE = 2, SPT_MIRRORS_ANYHOW = 3 };

SPT_INLINE spt_mirrorings spt_mirrorings_of(spt_number a, spt_number b) {
    const spt_mirrorings of_imaginary =
        (a.im == b.im ? SPT_MIRRORS_EQUAL : 0) | (a.im == -b.im ? SPT_MIRRORS_CONJUGATE : 0);
    return a.re == b.re ? of_imaginary : 0;
}

/* The same for two slots of a format. Fill mirrors only fill, and NaN nothing. */
SPT_INLINE spt_mirrorings spt_slot_mirrorings(spt_number a, spt_number b) {
    const bool one_is_fill = a.re == 0 && a.im == 0 && copysign(1.0, a.re) != copysign(1.0, b.re);
    return one_is_fill ? 0 : spt_mirrorings_of(a, b);
}

/* On a CPU: those of `possible` by which `count` slots from `first` mirror those from `other`. */
spt_mirrorings spt_slots_mirror(const spt_instance *instance, int64_t first, int64_t other,
                                int64_t count, spt_mirrorings possible);

/* The stretch of the slots that products always read: the diagonal and one triangle. */
typedef struct spt_triangle_values {
    spt_mirrorings mirrorings; /* of the present values; a GPU has them in the mode */
    const void *values;
    int64_t first;
    int64_t count;
    void *copy; /* where the values are constant, since the rest are then freed */
} spt_triangle_values;

spt_status spt_triangle_reserve(spt_instance *instance, int64_t first, int64_t count,
                                spt_triangle_values *triangle);

/* For a `compress`: sets triangle->values, and fills the copy if there is one. */
spt_status spt_triangle_place(spt_instance *instance, spt_triangle_values *triangle);

/* Ends a CPU's `compress` with that, and gives its result. */
bool spt_triangle_set(spt_instance *instance, spt_mirrorings mirrorings,
                      spt_triangle_values *triangle);

SPT_END_C

#endif
