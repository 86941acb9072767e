#include "runtime/api/import.h"

#include "kernels/common/cpu.h"
#include "runtime/api/import_loops.h"

spt_caller_array spt_index_array(const char *name, const void *start, int64_t first, int64_t count,
                                 bool wide, spt_location location) {
    return (spt_caller_array){name, start, first, count, wide ? 8 : 4, wide ? 8 : 4, location};
}

spt_caller_array spt_value_array(const void *start, int64_t first, int64_t count,
                                 spt_value_type type, spt_location location) {
    return (spt_caller_array){
        "values", start, first, count, spt_value_bytes(type), spt_traits_of(type).part_bytes,
        location};
}

spt_status spt_check_array(spt_device *device, spt_caller_array array) {
    const int64_t bytes = (array.first + array.count) * array.element_bytes;
    SPT_CHECK(array.location == SPT_HOST || array.location == SPT_DEVICE, SPT_ERROR_INVALID,
              "location is %d; use SPT_HOST or SPT_DEVICE", (int)array.location);
    if (array.count == 0) {
        return SPT_OK;
    }
    SPT_CHECK(array.start != NULL, SPT_ERROR_INVALID, "%s is NULL", array.name);
    SPT_CHECK((uintptr_t)array.start % (uintptr_t)array.alignment == 0, SPT_ERROR_INVALID,
              "%s is not aligned to %d bytes", array.name, (int)array.alignment);
    if (array.location == SPT_DEVICE) {
        SPT_CHECK(spt_device_reaches(device, array.start), SPT_ERROR_INVALID,
                  "%s is not memory of cuda:%d; for arrays on the host, use SPT_HOST", array.name,
                  device->ordinal);
        SPT_CHECK(spt_device_reaches(device, (const char *)array.start + bytes - 1),
                  SPT_ERROR_INVALID, "%s is shorter than the %lld bytes that it must hold",
                  array.name, (long long)bytes);
    }
    return SPT_OK;
}

static bool needs_copy(const spt_device *device, spt_caller_array array) {
    return array.count > 0 && array.location == SPT_HOST && device->kind != SPT_CPU;
}

spt_status spt_bring_array(spt_workspace *memory, spt_caller_array array, const void **on_device) {
    const int64_t bytes = array.count * array.element_bytes;
    SPT_TRY(spt_check_array(memory->device, array));
    const void *wanted = array.count > 0
                             ? (const char *)array.start + array.first * array.element_bytes
                             : array.start;
    *on_device = wanted;
    if (!needs_copy(memory->device, array)) {
        return SPT_OK;
    }
    void *copy = NULL;
    SPT_TRY(spt_take_bytes(memory, SPT_SCRATCH, (void *)&copy, bytes));
    *on_device = copy;
    return spt_device_copy(memory->device, copy, wanted, bytes);
}

spt_status spt_import_values(spt_workspace *memory, const void *values, int64_t first,
                             int64_t count, spt_value_type type, spt_location location,
                             const void **on_device) {
    return spt_bring_array(memory, spt_value_array(values, first, count, type, location),
                           on_device);
}

spt_status spt_find_bad_index(spt_workspace *memory, spt_index_loop *loop, index_import *import,
                              int64_t *at, int64_t *index) {
    spt_device *device = memory->device;
    int32_t fault = 0;
    SPT_TRY(spt_take_counters(memory, &import->fault, 1));
    SPT_TRY(loop(device, import, import->count));
    SPT_TRY(SPT_READ(device, fault, import->fault));
    *at = fault != 0 ? import->count - fault : -1;
    if (fault == 0) {
        return SPT_OK;
    }
    const int64_t bytes = import->wide ? 8 : 4;
    union {
        int32_t narrow;
        int64_t wide;
    } bad = {.wide = 0};
    SPT_TRY(spt_device_read(device, &bad, (const char *)import->from + *at * bytes, bytes));
    *index = import->wide ? bad.wide : bad.narrow;
    return SPT_OK;
}

/* Without a branch for each index, which lets a CPU take them by vectors. */
static bool are_in_range(const spt_device *device, const int32_t *indices, int64_t count,
                         uint32_t limit) {
    unsigned outside = 0;
#pragma omp parallel for simd reduction(| : outside)                                               \
    num_threads(spt_team_size(spt_threads_for(device, count / 16)))
    for (int64_t at = 0; at < count; at++) {
        outside |= (uint32_t)indices[at] >= limit;
    }
    return outside == 0;
}

spt_status spt_import_indices(spt_workspace *memory, spt_caller_array array, const char *what,
                              int64_t limit, int base, int32_t **indices) {
    index_import import = {
        .wide = array.element_bytes == 8, .base = base, .count = array.count, .limit = limit};
    int64_t at = 0;
    int64_t index = 0;
    SPT_TRY(spt_bring_array(memory, array, &import.from));
    if (import.wide || base != 0) {
        SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, import.to, import.count));
    } else if (memory->device->kind == SPT_CPU &&
               are_in_range(memory->device, import.from, import.count, (uint32_t)limit)) {
        *indices = (int32_t *)import.from;
        return SPT_OK;
    }
    SPT_TRY(spt_find_bad_index(memory, import_index, &import, &at, &index));
    SPT_CHECK(at < 0, SPT_ERROR_INVALID,
              "%s out of range: %s[%lld] is %lld, but there are %lld %ss and index_base is %d",
              what, array.name, (long long)(array.first + at), (long long)index, (long long)limit,
              what, base);
    if (import.to != NULL && needs_copy(memory->device, array)) {
        spt_give_back(memory, import.from);
    }
    *indices = import.to != NULL ? import.to : (int32_t *)import.from;
    return SPT_OK;
}

spt_status spt_check_size(const char *name, int64_t size, int64_t max) {
    SPT_CHECK(size >= 0 && size <= max, SPT_ERROR_INVALID,
              "%s is %lld, outside the limit of 0 to %lld", name, (long long)size, (long long)max);
    return SPT_OK;
}

spt_status spt_check_indexing(spt_index_type type, bool may_mix, int base) {
    SPT_CHECK(type == SPT_I32 || type == SPT_I64 || (may_mix && type == SPT_I64_I32),
              SPT_ERROR_INVALID, "index_type is %d; use %s", (int)type,
              may_mix ? "SPT_I32, SPT_I64 or SPT_I64_I32" : "SPT_I32 or SPT_I64");
    SPT_CHECK(base == 0 || base == 1, SPT_ERROR_INVALID, "index_base is %d; use 0 or 1", base);
    return SPT_OK;
}

spt_status spt_check_shape(const spt_input *input) {
    SPT_TRY(spt_check_size("rows", input->rows, SPT_MAX_SIZE));
    SPT_TRY(spt_check_size("cols", input->cols, SPT_MAX_SIZE));
    return spt_value_type_check(input->type);
}
