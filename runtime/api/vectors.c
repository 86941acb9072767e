/* The public vector operations. */
#include <string.h>

#include "runtime/api/context.h"

static spt_status check_base(int base) {
    SPT_CHECK(base == 0 || base == 1, SPT_ERROR_INVALID, "base is %d; indices start at 0 or 1",
              base);
    return SPT_OK;
}

static spt_status try_call(spt_context *context, const spt_vectors *shape, spt_vector_call *call) {
    SPT_CHECK(context != NULL, SPT_ERROR_INVALID, "the context is NULL");
    SPT_CHECK(shape != NULL, SPT_ERROR_INVALID, "the shape is NULL");
    spt_device *device = context->device;
    spt_vector_state *state = &context->vectors;
    call->shape = *shape;
    call->shape.pitch = shape->count > 1 ? shape->pitch : 0;
    SPT_TRY(check_base(call->base));
    SPT_TRY(spt_vector_check(device, call));
    int previous = 0;
    SPT_TRY(spt_device_enter(device, &previous));
    spt_status status = call->result != NULL ? spt_context_have_scratch(context) : SPT_OK;
    if (status == SPT_OK) {
        status = spt_vector_run(device, call, spt_vector_block_for(state->tuning, device, call),
                                state->scratch);
    }
    spt_device_leave(device, previous);
    return status;
}

static spt_status run(spt_context *context, const spt_vectors *shape, spt_vector_call *call) {
    const spt_status status = try_call(context, shape, call);
    SPT_CHECK(status == SPT_OK, status, "%s: %s", spt_vector_form_of(call->op)->name,
              spt_last_error());
    return SPT_OK;
}

#define RUN(context, shape, ...) run(context, shape, &(spt_vector_call){__VA_ARGS__})

/* The shape of the elements from `first` to `last`: none if that is the one before `first`. */
static spt_status narrow(const spt_vectors *shape, int64_t first, int64_t last, int base,
                         spt_vectors *range) {
    SPT_CHECK(shape != NULL, SPT_ERROR_INVALID, "fill: the shape is NULL");
    SPT_CHECK(spt_vector_check_shape(shape) == SPT_OK && check_base(base) == SPT_OK,
              SPT_ERROR_INVALID, "fill: %s", spt_last_error());
    SPT_CHECK(first >= base && last >= first - 1 && last - base < shape->length, SPT_ERROR_INVALID,
              "fill: %lld to %lld is no range of %lld elements counted from %d", (long long)first,
              (long long)last, (long long)shape->length, base);
    *range = *shape;
    range->length = last - first + 1;
    return SPT_OK;
}

spt_status spt_vec_dot(spt_context *context, const spt_vectors *shape, const void *x, const void *y,
                       void *result) {
    return RUN(context, shape, .op = SPT_VECTOR_DOT, .inputs = {x, y}, .result = result);
}

spt_status spt_vec_dotc(spt_context *context, const spt_vectors *shape, const void *x,
                        const void *y, void *result) {
    return RUN(context, shape, .op = SPT_VECTOR_DOTC, .inputs = {x, y}, .result = result);
}

spt_status spt_vec_nrm2(spt_context *context, const spt_vectors *shape, const void *x,
                        void *result) {
    return RUN(context, shape, .op = SPT_VECTOR_NRM2, .inputs = {x}, .result = result);
}

spt_status spt_vec_asum(spt_context *context, const spt_vectors *shape, const void *x,
                        void *result) {
    return RUN(context, shape, .op = SPT_VECTOR_ASUM, .inputs = {x}, .result = result);
}

spt_status spt_vec_amax(spt_context *context, const spt_vectors *shape, const void *x,
                        void *result) {
    return RUN(context, shape, .op = SPT_VECTOR_AMAX, .inputs = {x}, .result = result);
}

spt_status spt_vec_scal(spt_context *context, const spt_vectors *shape, const void *alpha,
                        const void *x, void *y) {
    return RUN(context, shape, .op = SPT_VECTOR_SCAL, .scalars = {alpha}, .inputs = {x},
               .outputs = {y});
}

spt_status spt_vec_abs(spt_context *context, const spt_vectors *shape, const void *alpha,
                       const void *x, void *y) {
    return RUN(context, shape, .op = SPT_VECTOR_ABS, .scalars = {alpha}, .inputs = {x},
               .outputs = {y});
}

spt_status spt_vec_axpby(spt_context *context, const spt_vectors *shape, const void *alpha,
                         const void *x, const void *beta, const void *y, void *z) {
    return RUN(context, shape, .op = SPT_VECTOR_AXPBY, .scalars = {alpha, beta}, .inputs = {x, y},
               .outputs = {z});
}

spt_status spt_vec_axy(spt_context *context, const spt_vectors *shape, const void *alpha,
                       const void *x, const void *y, void *z) {
    return RUN(context, shape, .op = SPT_VECTOR_AXY, .scalars = {alpha}, .inputs = {x, y},
               .outputs = {z});
}

spt_status spt_vec_axypbz(spt_context *context, const spt_vectors *shape, const void *alpha,
                          const void *x, const void *y, const void *beta, const void *z, void *w) {
    return RUN(context, shape, .op = SPT_VECTOR_AXYPBZ, .scalars = {alpha, beta},
               .inputs = {x, y, z}, .outputs = {w});
}

spt_status spt_vec_abgdxyz(spt_context *context, const spt_vectors *shape, const void *alpha,
                           const void *beta, const void *gamma, const void *delta, const void *x,
                           void *y, void *z) {
    return RUN(context, shape, .op = SPT_VECTOR_ABGDXYZ, .scalars = {alpha, beta, gamma, delta},
               .inputs = {x, y, z}, .outputs = {y, z});
}

spt_status spt_vec_gather(spt_context *context, const spt_vectors *shape, const int32_t *index,
                          int base, const void *y, void *values) {
    return RUN(context, shape, .op = SPT_VECTOR_GATHER, .inputs = {y}, .outputs = {values},
               .index = index, .base = base);
}

spt_status spt_vec_scatter(spt_context *context, const spt_vectors *shape, const int32_t *index,
                           int base, const void *values, const void *beta, void *y) {
    return RUN(context, shape, .op = SPT_VECTOR_SCATTER, .scalars = {beta}, .inputs = {values},
               .outputs = {y}, .index = index, .base = base);
}

spt_status spt_vec_fill(spt_context *context, const spt_vectors *shape, int64_t first, int64_t last,
                        int base, const void *value, void *y) {
    spt_vectors range;
    SPT_TRY(narrow(shape, first, last, base, &range));
    const int64_t skipped = range.length > 0 && y != NULL ? first - base : 0;
    void *start = skipped > 0 ? (char *)y + skipped * spt_value_bytes(range.value_type) : y;
    return RUN(context, &range, .op = SPT_VECTOR_FILL, .scalars = {value}, .outputs = {start});
}

spt_status spt_vec_gather_i32(spt_context *context, int64_t length, const int32_t *index, int base,
                              const int32_t *y, int32_t *values) {
    const spt_vectors shape = SPT_VECTORS_INIT(SPT_F32, length);
    return RUN(context, &shape, .op = SPT_VECTOR_GATHER, .inputs = {y}, .outputs = {values},
               .index = index, .base = base, .integers = true);
}

spt_status spt_vec_scatter_i32(spt_context *context, int64_t length, const int32_t *index, int base,
                               const int32_t *values, int32_t beta, int32_t *y) {
    const spt_vectors shape = SPT_VECTORS_INIT(SPT_F32, length);
    return RUN(context, &shape, .op = SPT_VECTOR_SCATTER, .scalars = {&beta}, .inputs = {values},
               .outputs = {y}, .index = index, .base = base, .integers = true);
}

spt_status spt_vec_fill_i32(spt_context *context, int64_t length, int64_t first, int64_t last,
                            int base, int32_t value, int32_t *y) {
    const spt_vectors shape = SPT_VECTORS_INIT(SPT_F32, length);
    float bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return spt_vec_fill(context, &shape, first, last, base, &bits, y);
}

spt_status spt_vec_axpbypcz(spt_context *context, const spt_vectors *shape, const void *alpha,
                            const void *x, const void *beta, const void *y, const void *gamma,
                            const void *z, void *w) {
    return RUN(context, shape, .op = SPT_VECTOR_AXPBYPCZ, .scalars = {alpha, beta, gamma},
               .inputs = {x, y, z}, .outputs = {w});
}

spt_status spt_vec_axpy_zpbx(spt_context *context, const spt_vectors *shape, const void *alpha,
                             void *x, void *y, const void *z, const void *beta) {
    return RUN(context, shape, .op = SPT_VECTOR_AXPY_ZPBX, .scalars = {alpha, beta},
               .inputs = {x, y, z}, .outputs = {y, x});
}

spt_status spt_vec_axpby_nrm2(spt_context *context, const spt_vectors *shape, const void *alpha,
                              const void *x, const void *beta, const void *y, void *z,
                              void *result) {
    return RUN(context, shape, .op = SPT_VECTOR_AXPBY_NRM2, .scalars = {alpha, beta},
               .inputs = {x, y}, .outputs = {z}, .result = result);
}

spt_status spt_vec_axy_dotc(spt_context *context, const spt_vectors *shape, const void *alpha,
                            const void *x, const void *y, void *z, void *result) {
    return RUN(context, shape, .op = SPT_VECTOR_AXY_DOTC, .scalars = {alpha}, .inputs = {x, y},
               .outputs = {z}, .result = result);
}

spt_status spt_vec_project(spt_context *context, const spt_vectors *shape, const void *x,
                           const void *y, void *result) {
    return RUN(context, shape, .op = SPT_VECTOR_PROJECT, .inputs = {x, y}, .result = result);
}

spt_status spt_vec_combine(spt_context *context, const spt_vectors *shape, const void *alpha,
                           const void *x, const void *weights, const void *beta, void *y) {
    return RUN(context, shape, .op = SPT_VECTOR_COMBINE, .scalars = {alpha, beta},
               .inputs = {x, weights}, .outputs = {y});
}
