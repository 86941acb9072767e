/* The numbers of the solves' and the factorisations' suites, which compute in double complex
 * whatever the kernel's type. */
#ifndef SPT_HARNESS_CONFORMANCE_NUMBERS_H
#define SPT_HARNESS_CONFORMANCE_NUMBERS_H

#include <complex.h>
#include <math.h>

#include "harness/conformance/suite.h"

static inline double complex spt_widened(spt_value_type type, const void *values, int64_t i) {
    const spt_number number = spt_value_get(type, values, i);
    return __builtin_complex(number.re, number.im);
}

static inline void spt_narrow(spt_value_type type, void *values, int64_t i, double complex z) {
    spt_value_set(type, values, i, (spt_number){creal(z), cimag(z)});
}

/* Between |z| and 1.5 |z|, and NaN if either part is. */
static inline double spt_size_of(double complex z) { return fabs(creal(z)) + fabs(cimag(z)); }

/* Seeded numbers, which are real unless the type is complex. The first has whole parts from -limit
 * to limit. The second has parts between -1 and 1 that fill the type's digits. The third is plus or
 * minus 1, 2 or 4, or that times i. */
double complex spt_draw_whole(spt_value_type type, uint64_t stream, int64_t i, int limit);
double complex spt_draw_fraction(spt_value_type type, uint64_t stream, int64_t i);
double complex spt_draw_power(spt_value_type type, uint64_t stream, int64_t i);

/* Notes that name[i] is `found`, and should be `wanted`, in the case that `context` describes. */
void spt_note_wrong(spt_violations *violations, const char *promise, const char *context,
                    const char *name, int64_t i, double complex found, double complex wanted);

#endif
