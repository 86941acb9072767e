#include "harness/conformance/numbers.h"

#include "harness/conformance/shapes.h"

static uint64_t bits_of(uint64_t stream, int64_t i) {
    return spt_mix((stream << 40) + (uint64_t)i);
}

static double complex in_type(spt_value_type type, double re, double im) {
    return __builtin_complex(re, spt_is_complex(type) ? im : 0.0);
}

double complex spt_draw_whole(spt_value_type type, uint64_t stream, int64_t i, int limit) {
    const uint64_t bits = bits_of(stream, i);
    const int count = 2 * limit + 1;
    const int re = (uint16_t)bits * count >> 16;
    const int im = (uint16_t)(bits >> 16) * count >> 16;
    return in_type(type, re - limit, im - limit);
}

double complex spt_draw_fraction(spt_value_type type, uint64_t stream, int64_t i) {
    const uint64_t bits = bits_of(stream, i);
    const double scale = 1 / (0x1p31 + 12345);
    return in_type(type, (int32_t)bits * scale, (int32_t)(bits >> 32) * scale);
}

double complex spt_draw_power(spt_value_type type, uint64_t stream, int64_t i) {
    static const double powers[] = {1, 2, 4, -1, -2, -4};
    const int drawn = spt_draw(stream, i, 12);
    const double power = powers[drawn / 2];
    return spt_is_complex(type) && drawn % 2 != 0 ? in_type(type, 0, power) : power;
}

void spt_note_wrong(spt_violations *violations, const char *promise, const char *context,
                    const char *name, int64_t i, double complex found, double complex wanted) {
    if (cimag(found) == 0 && cimag(wanted) == 0) {
        spt_note_violation(violations, promise, "%s: %s[%lld] is %.17g, not %.17g", context, name,
                           (long long)i, creal(found), creal(wanted));
    } else {
        spt_note_violation(violations, promise, "%s: %s[%lld] is %.17g%+.17gi, not %.17g%+.17gi",
                           context, name, (long long)i, creal(found), cimag(found), creal(wanted),
                           cimag(wanted));
    }
}
