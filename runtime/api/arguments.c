#include "runtime/api/arguments.h"

#include <string.h>

/* No version of the struct will be larger, so such a size was never set. */
enum { MAX_OPTIONS_BYTES = 1024 };

static spt_status refuse_newer_field(void) {
    return SPT_FAIL(SPT_ERROR_INVALID,
                    "the options set a field that is newer than this library, version %s",
                    spt_version());
}

static spt_status copy_known_part(const spt_options *given, spt_options *options) {
    const size_t size = given->size;
    SPT_CHECK(size > 0 && size <= MAX_OPTIONS_BYTES && size % sizeof(size_t) == 0,
              SPT_ERROR_INVALID, "options.size is %zu; start from SPT_OPTIONS_INIT", size);
    for (size_t at = sizeof *options; at < size; at++) {
        if (((const unsigned char *)given)[at] != 0) {
            return refuse_newer_field();
        }
    }
    memcpy(options, given, size < sizeof *options ? size : sizeof *options);
    return SPT_OK;
}

spt_status spt_check_transpose(const char *name, spt_transpose transpose) {
    SPT_CHECK(transpose == SPT_NO_TRANSPOSE || transpose == SPT_TRANSPOSE ||
                  transpose == SPT_CONJUGATE_TRANSPOSE,
              SPT_ERROR_INVALID,
              "%s is %d; use SPT_NO_TRANSPOSE, SPT_TRANSPOSE or SPT_CONJUGATE_TRANSPOSE", name,
              (int)transpose);
    return SPT_OK;
}

spt_status spt_check_order(const char *name, spt_order order) {
    SPT_CHECK(order == SPT_ROW_MAJOR || order == SPT_COL_MAJOR, SPT_ERROR_INVALID,
              "%s is %d; use SPT_ROW_MAJOR or SPT_COL_MAJOR", name, (int)order);
    return SPT_OK;
}

static spt_status check_value_options(const spt_options *options) {
    SPT_CHECK((unsigned)options->symmetry <= SPT_HERMITIAN, SPT_ERROR_INVALID,
              "symmetry is %d; use SPT_GENERAL, SPT_SYMMETRIC or SPT_HERMITIAN",
              (int)options->symmetry);
    SPT_CHECK((unsigned)options->triangle <= SPT_UPPER_TRIANGLE, SPT_ERROR_INVALID,
              "triangle is %d; use SPT_BOTH_TRIANGLES, SPT_LOWER_TRIANGLE or SPT_UPPER_TRIANGLE",
              (int)options->triangle);
    SPT_CHECK((unsigned)options->storage <= SPT_STORE_BF16, SPT_ERROR_INVALID,
              "storage is %d; use SPT_STORE_AS_GIVEN, SPT_STORE_F32 or SPT_STORE_BF16",
              (int)options->storage);
    SPT_CHECK(options->symmetry != SPT_GENERAL || options->triangle == SPT_BOTH_TRIANGLES,
              SPT_ERROR_INVALID, "one triangle is given, but no symmetry says what the other is");
    return SPT_OK;
}

spt_status spt_options_read(const spt_options *given, spt_options *options) {
    *options = (spt_options)SPT_OPTIONS_INIT;
    if (given != NULL) {
        SPT_TRY(copy_known_part(given, options));
    }
    SPT_CHECK(options->effort == SPT_EFFORT_PREDICT || options->effort == SPT_EFFORT_MEASURE,
              SPT_ERROR_INVALID, "effort is %d; use SPT_EFFORT_PREDICT or SPT_EFFORT_MEASURE",
              (int)options->effort);
    SPT_CHECK(options->expected_calls >= 0, SPT_ERROR_INVALID,
              "expected_calls is %lld; use a count, or 0 for very many",
              (long long)options->expected_calls);
    SPT_CHECK(options->memory_limit >= 0, SPT_ERROR_INVALID,
              "memory_limit is %lld; use a number of bytes, or 0 for no limit",
              (long long)options->memory_limit);
    SPT_CHECK(options->scalar_location == SPT_HOST || options->scalar_location == SPT_DEVICE,
              SPT_ERROR_INVALID, "scalar_location is %d; use SPT_HOST or SPT_DEVICE",
              (int)options->scalar_location);
    SPT_TRY(spt_check_transpose("transpose", options->transpose));
    SPT_TRY(spt_check_order("dense_order", options->dense_order));
    SPT_CHECK(options->dense_cols >= 0, SPT_ERROR_INVALID,
              "dense_cols is %lld; use a count, or 0 for vectors", (long long)options->dense_cols);
    SPT_TRY(check_value_options(options));
    return options->reserved == 0 && options->reserved_2 == 0 ? SPT_OK : refuse_newer_field();
}
