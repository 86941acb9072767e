#include "kernels/vector/vector.h"

/* Most elements from an operand's start to its end, so that no size in bytes overflows. */
static const int64_t max_elements = (int64_t)1 << 48;

spt_status spt_vector_check_shape(const spt_vectors *shape) {
    SPT_TRY(spt_value_type_check(shape->value_type));
    SPT_TRY(spt_refuse_halves("a vector operation", shape->value_type));
    SPT_CHECK(shape->scalar_location == SPT_HOST || shape->scalar_location == SPT_DEVICE,
              SPT_ERROR_INVALID, "scalar_location is %d; use SPT_HOST or SPT_DEVICE",
              (int)shape->scalar_location);
    SPT_CHECK(shape->length >= 0 && shape->length <= max_elements, SPT_ERROR_INVALID,
              "length is %lld; it goes from 0 to 2^48", (long long)shape->length);
    SPT_CHECK(shape->count >= 1, SPT_ERROR_INVALID, "count is %lld; a single vector has count 1",
              (long long)shape->count);
    if (shape->count > 1) {
        SPT_CHECK(shape->pitch >= shape->length, SPT_ERROR_INVALID,
                  "pitch is %lld, less than the length %lld", (long long)shape->pitch,
                  (long long)shape->length);
        SPT_CHECK(spt_max(shape->pitch, 1) <= max_elements / shape->count, SPT_ERROR_INVALID,
                  "%lld vectors at a pitch of %lld span more than 2^48 elements",
                  (long long)shape->count, (long long)shape->pitch);
    }
    return SPT_OK;
}

static spt_status check_pointer(const char *name, const void *pointer, int64_t alignment) {
    SPT_CHECK(pointer != NULL, SPT_ERROR_INVALID, "%s is NULL", name);
    SPT_CHECK(((uintptr_t)pointer & (uintptr_t)(alignment - 1)) == 0, SPT_ERROR_INVALID,
              "%s is not aligned to %d bytes", name, (int)alignment);
    return SPT_OK;
}

/* A GPU loads a complex value whole. */
static int64_t alignment_of(spt_value_type type, bool on_gpu) {
    return on_gpu ? spt_value_bytes(type) : spt_traits_of(type).part_bytes;
}

static spt_status check_scalars(const spt_device *device, const spt_vector_call *call) {
    const spt_vector_form *form = spt_vector_form_of(call->op);
    const bool on_gpu = device->kind == SPT_CUDA && call->shape.scalar_location == SPT_DEVICE;
    const int64_t alignment = alignment_of(call->shape.value_type, on_gpu);
    for (int at = 0; at < SPT_VECTOR_SCALARS && form->scalars[at] != NULL; at++) {
        SPT_TRY(check_pointer(form->scalars[at], call->scalars[at], alignment));
    }
    return form->result == SPT_NO_RESULT
               ? SPT_OK
               : check_pointer("result", call->result,
                               spt_min(alignment, spt_vector_result_bytes(call)));
}

/* Whether two operands of this shape share an element. They may interleave. */
static bool overlap(const spt_vectors *shape, const void *a, const void *b) {
    const uintptr_t bytes = (uintptr_t)spt_value_bytes(shape->value_type);
    const uintptr_t length = (uintptr_t)shape->length * bytes;
    const uintptr_t pitch = (uintptr_t)shape->pitch * bytes;
    const uintptr_t apart =
        (uintptr_t)a < (uintptr_t)b ? (uintptr_t)b - (uintptr_t)a : (uintptr_t)a - (uintptr_t)b;
    if (shape->count == 1 || apart >= (uintptr_t)(shape->count - 1) * pitch) {
        return apart < (uintptr_t)(shape->count - 1) * pitch + length;
    }
    return apart % pitch < length || pitch - apart % pitch < length;
}

/* Whether the single vector y shares an element with one of x's. */
static bool lies_among(const spt_vectors *shape, const void *x, const void *y) {
    const spt_vectors single = SPT_VECTORS_INIT(shape->value_type, shape->length);
    return overlap((uintptr_t)y < (uintptr_t)x ? &single : shape, x, y);
}

static spt_status check_apart(const spt_vector_call *call, int input) {
    const spt_vector_form *form = spt_vector_form_of(call->op);
    const void *in = call->inputs[input];
    if (call->op == SPT_VECTOR_COMBINE || call->index != NULL) { /* the length of y is unknown */
        SPT_CHECK(call->index != NULL
                      ? in != call->outputs[0]
                      : input > 0 || !lies_among(&call->shape, in, call->outputs[0]),
                  SPT_ERROR_INVALID, "%s and %s overlap", form->inputs[input], form->outputs[0]);
        return SPT_OK;
    }
    for (int at = 0; at < SPT_VECTOR_OUTPUTS && form->outputs[at] != NULL; at++) {
        SPT_CHECK(in == call->outputs[at] || !overlap(&call->shape, in, call->outputs[at]),
                  SPT_ERROR_INVALID, "%s and %s overlap without being the same array",
                  form->inputs[input], form->outputs[at]);
    }
    return SPT_OK;
}

static spt_status check_vectors(const spt_device *device, const spt_vector_call *call) {
    const spt_vector_form *form = spt_vector_form_of(call->op);
    const int64_t alignment = alignment_of(call->shape.value_type, device->kind == SPT_CUDA);
    const unsigned zeros = spt_vector_zeros(device, call);
    for (int at = 0; at < SPT_VECTOR_OUTPUTS && form->outputs[at] != NULL; at++) {
        SPT_TRY(check_pointer(form->outputs[at], call->outputs[at], alignment));
    }
    SPT_CHECK(
        form->outputs[1] == NULL || !overlap(&call->shape, call->outputs[0], call->outputs[1]),
        SPT_ERROR_INVALID, "the outputs %s and %s overlap", form->outputs[0], form->outputs[1]);
    for (int at = 0; at < SPT_VECTOR_INPUTS && form->inputs[at] != NULL; at++) {
        if ((zeros & form->gates[at]) == 0) {
            SPT_TRY(check_pointer(form->inputs[at], call->inputs[at], alignment));
            SPT_TRY(check_apart(call, at));
        }
    }
    return SPT_OK;
}

spt_status spt_vector_check(const spt_device *device, const spt_vector_call *call) {
    SPT_TRY(spt_vector_check_shape(&call->shape));
    SPT_TRY(check_scalars(device, call));
    if (call->op == SPT_VECTOR_GATHER || call->op == SPT_VECTOR_SCATTER) {
        SPT_CHECK(call->shape.count == 1, SPT_ERROR_INVALID, "count is %lld, and must be 1",
                  (long long)call->shape.count);
        SPT_TRY(call->shape.length > 0 ? check_pointer("index", call->index, sizeof(int32_t))
                                       : SPT_OK);
    }
    return call->shape.length > 0 ? check_vectors(device, call) : SPT_OK;
}
