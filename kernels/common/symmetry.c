#include "kernels/common/symmetry.h"

#include "kernels/common/cpu.h"

typedef struct comparison {
    spt_value_type type;
    const void *values;
    int64_t first;
    int64_t other;
    int64_t count;
    spt_mirrorings *possible;
} comparison;

static void compare_part(const void *argument, int part, int parts) {
    const comparison c = *(const comparison *)argument;
    spt_mirrorings possible = __atomic_load_n(c.possible, __ATOMIC_RELAXED);
    const int64_t end = c.count * (part + 1) / parts;
    for (int64_t i = c.count * part / parts; i < end && possible != 0; i++) {
        const spt_number a = spt_value_get(c.type, c.values, c.first + i);
        const spt_number b = spt_value_get(c.type, c.values, c.other + i);
        possible &= spt_slot_mirrorings(a, b);
    }
    (void)__atomic_fetch_and(c.possible, possible, __ATOMIC_RELAXED);
}

spt_mirrorings spt_slots_mirror(const spt_instance *instance, int64_t first, int64_t other,
                                int64_t count, spt_mirrorings possible) {
    const comparison c = {
        instance->types.storage, instance->values.array, first, other, count, &possible};
    SPT_PARALLEL(instance->device, spt_threads_for(instance->device, count), compare_part, c);
    return possible;
}

spt_status spt_triangle_reserve(spt_instance *instance, int64_t first, int64_t count,
                                spt_triangle_values *triangle) {
    *triangle = (spt_triangle_values){.first = first, .count = count};
    return instance->constant_values
               ? spt_reserve_bytes(&instance->memory, SPT_KEPT, (void *)&triangle->copy,
                                   count * spt_value_bytes(instance->types.storage))
               : SPT_OK;
}

spt_status spt_triangle_place(spt_instance *instance, spt_triangle_values *triangle) {
    const int64_t bytes = spt_value_bytes(instance->types.storage);
    const char *plain = (const char *)instance->values.array + triangle->first * bytes;
    triangle->values = triangle->copy != NULL ? triangle->copy : plain;
    return triangle->copy != NULL
               ? spt_device_copy(instance->device, triangle->copy, plain, triangle->count * bytes)
               : SPT_OK;
}

bool spt_triangle_set(spt_instance *instance, spt_mirrorings mirrorings,
                      spt_triangle_values *triangle) {
    triangle->mirrorings = mirrorings;
    if (mirrorings == 0) {
        spt_give_back(&instance->memory, triangle->copy);
        triangle->copy = NULL;
    }
    (void)spt_triangle_place(instance, triangle); /* which cannot fail on a CPU */
    return mirrorings != 0;
}
