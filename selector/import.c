#include "selector/import.h"

#include "selector/import_steps.h"

typedef struct caller_array {
    const char *name;
    const void *start;
    int64_t bytes;
    int64_t alignment;
    spt_location location;
} caller_array;

/* Which of the two index arrays is being imported. */
typedef struct index_kind {
    const char *name;
    spt_status (*step)(spt_device *device, const index_import *import, int64_t count);
    spt_status (*complain)(const index_import *import, int64_t at, int64_t index);
} index_kind;

static spt_status bring(spt_workspace *memory, caller_array array, const void **on_device) {
    spt_device *device = memory->device;
    *on_device = array.start;
    SPT_CHECK(array.location == SPT_HOST || array.location == SPT_DEVICE, SPT_ERROR_INVALID,
              "location is %d; use SPT_HOST or SPT_DEVICE", (int)array.location);
    if (array.bytes == 0) {
        return SPT_OK;
    }
    SPT_CHECK(array.start != NULL, SPT_ERROR_INVALID, "%s is NULL", array.name);
    SPT_CHECK((uintptr_t)array.start % (uintptr_t)array.alignment == 0, SPT_ERROR_INVALID,
              "%s is not aligned to %d bytes", array.name, (int)array.alignment);
    if (array.location == SPT_DEVICE || device->kind == SPT_CPU) {
        SPT_CHECK(spt_device_reaches(device, array.start), SPT_ERROR_INVALID,
                  "%s is not memory of cuda:%d; for arrays on the host, use SPT_HOST", array.name,
                  device->ordinal);
        SPT_CHECK(spt_device_reaches(device, (const char *)array.start + array.bytes - 1),
                  SPT_ERROR_INVALID, "%s is shorter than the %lld bytes that it must hold",
                  array.name, (long long)array.bytes);
        return SPT_OK;
    }
    void *copy = NULL;
    SPT_TRY(spt_take_bytes(memory, SPT_SCRATCH, (void *)&copy, array.bytes));
    *on_device = copy;
    return spt_device_copy(device, copy, array.start, array.bytes);
}

static spt_status complain_of_row_pointer(const index_import *import, int64_t at, int64_t index) {
    SPT_CHECK(at > 0 || index == import->base, SPT_ERROR_INVALID,
              "row_ptr[0] is %lld, but must equal index_base, which is %d", (long long)index,
              import->base);
    SPT_CHECK(at < import->count - 1 || index == import->limit + import->base, SPT_ERROR_INVALID,
              "row_ptr ends at %lld, but nnz is %lld and index_base is %d", (long long)index,
              (long long)import->limit, import->base);
    return SPT_FAIL(SPT_ERROR_INVALID,
                    "row_ptr falls: row_ptr[%lld] is %lld, less than the one before it",
                    (long long)at, (long long)index);
}

static spt_status complain_of_column(const index_import *import, int64_t at, int64_t index) {
    return SPT_FAIL(SPT_ERROR_INVALID,
                    "column out of range: col_idx[%lld] is %lld, but there are %lld columns and "
                    "index_base is %d",
                    (long long)at, (long long)index, (long long)import->limit, import->base);
}

static const index_kind row_pointers = {"row_ptr", import_row_pointer, complain_of_row_pointer};
static const index_kind columns = {"col_idx", import_column, complain_of_column};

static int64_t index_bytes(const index_import *import) { return import->wide ? 8 : 4; }

static spt_status check_indices(spt_device *device, const index_kind *kind,
                                const index_import *import) {
    int32_t fault = 0;
    SPT_TRY(SPT_FILL(device, import->fault, 0, 1));
    SPT_TRY(kind->step(device, import, import->count));
    SPT_TRY(SPT_READ(device, fault, import->fault));
    if (fault == 0) {
        return SPT_OK;
    }
    const int64_t at = import->count - fault;
    const int64_t bytes = index_bytes(import);
    union {
        int32_t narrow;
        int64_t wide;
    } index = {.wide = 0};
    SPT_TRY(spt_device_read(device, &index, (const char *)import->from + at * bytes, bytes));
    return kind->complain(import, at, import->wide ? index.wide : index.narrow);
}

static spt_status import_indices(spt_workspace *memory, const index_kind *kind, index_import import,
                                 spt_location location, int32_t **indices) {
    const caller_array array = {kind->name, import.from, import.count * index_bytes(&import),
                                index_bytes(&import), location};
    SPT_TRY(bring(memory, array, &import.from));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, import.fault, 1));
    if (import.wide || import.base != 0) {
        SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, import.to, import.count));
    }
    SPT_TRY(check_indices(memory->device, kind, &import));
    if (import.to != NULL && import.from != array.start) {
        spt_give_back(memory, import.from);
    }
    *indices = import.to != NULL ? import.to : (int32_t *)import.from;
    return SPT_OK;
}

static spt_status check_size(const char *name, int64_t size) {
    SPT_CHECK(size >= 0 && size <= SPT_MAX_SIZE, SPT_ERROR_INVALID,
              "%s is %lld, outside the limit of 0 to %d", name, (long long)size, SPT_MAX_SIZE);
    return SPT_OK;
}

static spt_status check_description(const spt_csr *csr) {
    SPT_TRY(check_size("rows", csr->rows));
    SPT_TRY(check_size("cols", csr->cols));
    SPT_TRY(check_size("nnz", csr->nnz));
    SPT_CHECK(spt_value_type_name(csr->value_type) != NULL, SPT_ERROR_INVALID,
              "value_type is %d; use SPT_F32, SPT_F64, SPT_C64 or SPT_C128", (int)csr->value_type);
    SPT_CHECK(csr->index_type == SPT_I32 || csr->index_type == SPT_I64 ||
                  csr->index_type == SPT_I64_I32,
              SPT_ERROR_INVALID, "index_type is %d; use SPT_I32, SPT_I64 or SPT_I64_I32",
              (int)csr->index_type);
    SPT_CHECK(csr->index_base == 0 || csr->index_base == 1, SPT_ERROR_INVALID,
              "index_base is %d; use 0 or 1", csr->index_base);
    return SPT_OK;
}

spt_status spt_import_values(spt_workspace *memory, const void *values, int64_t count,
                             spt_value_type type, spt_location location, const void **on_device) {
    const caller_array array = {"values", values, count * spt_value_bytes(type),
                                spt_is_single(type) ? 4 : 8, location};
    return bring(memory, array, on_device);
}

spt_status spt_import_csr(spt_workspace *memory, const spt_csr *csr, spt_matrix *matrix) {
    SPT_TRY(check_description(csr));
    *matrix = (spt_matrix){.rows = (int32_t)csr->rows,
                           .cols = (int32_t)csr->cols,
                           .nnz = (int32_t)csr->nnz,
                           .type = csr->value_type};
    const index_import row_ptr = {.from = csr->row_ptr,
                                  .wide = csr->index_type != SPT_I32,
                                  .base = csr->index_base,
                                  .count = csr->rows + 1,
                                  .limit = csr->nnz};
    const index_import col_idx = {.from = csr->col_idx,
                                  .wide = csr->index_type == SPT_I64,
                                  .base = csr->index_base,
                                  .count = csr->nnz,
                                  .limit = csr->cols};
    /* row_ptr must vouch for nnz before anything of that length is read. */
    SPT_TRY(import_indices(memory, &row_pointers, row_ptr, csr->location, &matrix->row_ptr));
    SPT_TRY(import_indices(memory, &columns, col_idx, csr->location, &matrix->col_idx));
    const void *values = NULL;
    SPT_TRY(
        spt_import_values(memory, csr->values, csr->nnz, csr->value_type, csr->location, &values));
    matrix->values = (void *)values;
    return SPT_OK;
}
