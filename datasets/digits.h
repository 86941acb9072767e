/* Numbers as text, quickly and in any locale. Each call gives the end of what it wrote. */
#ifndef SPT_DATASETS_DIGITS_H
#define SPT_DATASETS_DIGITS_H

#include "core/base.h"

SPT_BEGIN_C

enum { SPT_DIGITS_BYTES = 32 }; /* room for any one number */

char *spt_put_integer(char *text, int64_t value);

/* The shortest text that reads back as `value`. */
char *spt_put_real(char *text, double value);

SPT_END_C

#endif
