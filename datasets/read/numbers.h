/* Decimal text to the nearest double, whatever the locale. */
#ifndef SPT_DATASETS_READ_NUMBERS_H
#define SPT_DATASETS_READ_NUMBERS_H

#include "core/base.h"

SPT_BEGIN_C

/* Reads the number that [first, last) starts with and gives its end, or NULL if there is none.
 * A number beyond a double's range becomes zero or an infinity. */
const char *spt_scan_double(const char *first, const char *last, double *value);

SPT_END_C

#endif
