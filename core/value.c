#include "core/value.h"

#include <string.h>

static const char *const names[] = {
    [SPT_F32] = "f32", [SPT_F64] = "f64", [SPT_C64] = "c64", [SPT_C128] = "c128"};

const char *spt_value_type_name(spt_value_type type) {
    return type >= SPT_F32 && type <= SPT_C128 ? names[type] : NULL;
}

spt_status spt_value_type_parse(const char *name, spt_value_type *type) {
    for (int candidate = SPT_F32; candidate <= SPT_C128; candidate++) {
        if (strcmp(name, names[candidate]) == 0) {
            *type = (spt_value_type)candidate;
            return SPT_OK;
        }
    }
    return SPT_FAIL(SPT_ERROR_INVALID, "unknown precision '%s'; use f32, f64, c64 or c128", name);
}

spt_scalar spt_scalar_of(spt_value_type type, double re, double im) {
    spt_scalar scalar = {.f64 = {0, 0}};
    spt_value_set(type, &scalar, 0, (spt_number){re, im});
    return scalar;
}

bool spt_scalar_is(spt_value_type type, const void *scalar, double re) {
    const spt_number number = spt_value_get(type, scalar, 0);
    return number.re == re && number.im == 0;
}
