#include "runtime/operators/vectors.h"

#include <math.h>

#include "core/sort.h"
#include "runtime/operators/loops.h"

spt_status spt_run_vector_call(spt_device *device, spt_vector_scratch *scratch,
                               spt_vector_call call) {
    return spt_vector_run(
        device, &call, spt_vector_default_block(device->kind, call.op, call.shape.length), scratch);
}

spt_status spt_run_on_rows(const spt_operator *op, spt_location scalars,
                           spt_vector_scratch *scratch, spt_vector_call call) {
    call.shape = (spt_vectors){op->types.vector, op->rows, 1, 0, scalars};
    return spt_run_vector_call(op->device, scratch, call);
}

spt_status spt_take_vector_scratch(spt_workspace *memory, spt_lifetime lifetime,
                                   spt_vector_scratch **scratch) {
    *scratch = NULL;
    if (memory->device->kind == SPT_CPU) {
        return SPT_OK;
    }
    SPT_TRY(SPT_TAKE(memory, lifetime, *scratch, 1));
    return SPT_FILL(memory->device, *scratch, 0, 1);
}

spt_status spt_scale_by_power(spt_device *device, spt_vectors shape, int exponent, const void *from,
                              void *to) {
    const int limit = -ilogb(spt_traits_of(shape.value_type).smallest);
    while (exponent != 0 || from != to) {
        const int step = (int)spt_max(spt_min(exponent, limit), -limit);
        const spt_scalar factor = spt_scalar_of(shape.value_type, ldexp(1, step), 0);
        SPT_TRY(spt_run_vector_call(device, NULL,
                                    (spt_vector_call){SPT_VECTOR_SCAL, shape, .scalars = {&factor},
                                                      .inputs = {from}, .outputs = {to}}));
        exponent -= step;
        from = to;
    }
    return SPT_OK;
}

spt_status spt_largest_of(spt_device *device, spt_vectors shape, spt_vector_scratch *scratch,
                          const void *values, double *largest) {
    spt_scalar result;
    SPT_TRY(spt_run_vector_call(
        device, scratch,
        (spt_vector_call){SPT_VECTOR_AMAX, shape, .inputs = {values}, .result = &result}));
    *largest = spt_value_get(spt_traits_of(shape.value_type).real, &result, 0).re;
    return SPT_OK;
}

static bool are_coprime(int64_t a, int64_t b) {
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a == 1;
}

/* A stride that shared a factor with the length could meet only a grid's boundary. */
spt_status spt_lowest_decile_of(spt_device *device, spt_vectors shape, const void *values,
                                void *work, double *decile) {
    enum { MAX_SAMPLES = 256 };
    spt_scalar samples[MAX_SAMPLES];
    double moduli[MAX_SAMPLES];
    int64_t stride = spt_ceil_div(shape.length, MAX_SAMPLES);
    while (!are_coprime(shape.length, stride)) {
        stride++;
    }
    const int64_t taken = spt_ceil_div(shape.length, stride);
    const column_taking taking = {shape.value_type, false, values, stride, work};
    SPT_TRY(take_column(device, &taking, taken));
    SPT_TRY(spt_device_read(device, samples, work, taken * spt_value_bytes(shape.value_type)));
    int count = 0;
    for (int64_t at = 0; at < taken; at++) {
        const spt_number number = spt_value_get(shape.value_type, samples, at);
        moduli[count] = hypot(number.re, number.im);
        count += moduli[count] > 0;
    }
    spt_sort_doubles(moduli, count);
    *decile = count > 0 ? moduli[count / 10] : INFINITY;
    return SPT_OK;
}
