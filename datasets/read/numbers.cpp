#include "datasets/read/numbers.h"

#include <fast_float/fast_float.h>

const char *spt_scan_double(const char *first, const char *last, double *value) {
    /* Newer versions also call overflow and underflow errors, but still set the value. */
    const auto result = fast_float::from_chars(first, last, *value);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}
