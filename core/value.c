#include "core/value.h"

#include <stdio.h>
#include <string.h>

#define CHECK_ROW(NAME, name, part, parts, ...)                                                    \
    _Static_assert((int)SPT_##NAME <= SPT_VALUE_TYPES &&                                           \
                       (parts) * sizeof(part) <= sizeof(spt_scalar),                               \
                   "types are numbered without gaps, and fit in an spt_scalar");
SPT_EACH_VALUE_TYPE(CHECK_ROW)

#define NAME_OF(NAME, name, ...) [SPT_##NAME] = #name,
#define ENUMERATOR_OF(NAME, ...) [SPT_##NAME] = "SPT_" #NAME,
static const char *const names[] = {SPT_EACH_VALUE_TYPE(NAME_OF)};
static const char *const enumerators[] = {SPT_EACH_VALUE_TYPE(ENUMERATOR_OF)};

typedef struct choices {
    char text[16 * SPT_VALUE_TYPES];
} choices;

/* "a, b or c" */
static choices choices_of(const char *const *words) {
    choices list = {""};
    for (int type = 1; type <= SPT_VALUE_TYPES; type++) {
        const size_t used = strlen(list.text);
        const char *before = type == SPT_VALUE_TYPES ? " or " : ", ";
        (void)snprintf(list.text + used, sizeof list.text - used, "%s%s", type > 1 ? before : "",
                       words[type]);
    }
    return list;
}

const char *spt_value_type_name(spt_value_type type) {
    return type >= 1 && (int)type <= SPT_VALUE_TYPES ? names[type] : NULL;
}

spt_status spt_value_type_parse(const char *name, spt_value_type *type) {
    for (int candidate = 1; candidate <= SPT_VALUE_TYPES; candidate++) {
        if (strcmp(name, names[candidate]) == 0) {
            *type = (spt_value_type)candidate;
            return SPT_OK;
        }
    }
    return SPT_FAIL(SPT_ERROR_INVALID, "unknown precision '%s'; use %s", name,
                    choices_of(names).text);
}

spt_status spt_value_type_check(spt_value_type type) {
    SPT_CHECK(spt_value_type_name(type) != NULL, SPT_ERROR_INVALID, "value_type is %d; use %s",
              (int)type, choices_of(enumerators).text);
    return SPT_OK;
}

spt_status spt_refuse_halves(const char *what, spt_value_type type) {
    SPT_CHECK(!spt_is_half(type), SPT_ERROR_DECLINED,
              "%s cannot be in %s, which is only for plain SpMV, SpMM and SDDMM; use f32", what,
              names[type]);
    return SPT_OK;
}

spt_scalar spt_scalar_of(spt_value_type type, double re, double im) {
    spt_scalar scalar = {.f64 = {0, 0}};
    spt_value_set(spt_scalar_type(type), &scalar, 0, (spt_number){re, im});
    return scalar;
}

bool spt_scalar_is(spt_value_type type, const void *scalar, double re) {
    const spt_number number = spt_scalar_get(type, scalar);
    return number.re == re && number.im == 0;
}
