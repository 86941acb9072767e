#include "harness/conformance/suite.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const spt_suite *const suites[] = {&spt_spmv_suite, &spt_spmm_suite, &spt_sptrsv_suite,
                                          &spt_ilu0_suite, &spt_ic0_suite};

const spt_suite *spt_suite_of(const spt_operation *op) {
    for (int at = 0; at < SPT_COUNT(suites); at++) {
        if (suites[at]->op == op) {
            return suites[at];
        }
    }
    return NULL;
}

void spt_note_violation(spt_violations *violations, const char *promise, const char *format, ...) {
    for (int at = 0; at < violations->count; at++) {
        if (strcmp(violations->items[at].promise, promise) == 0) {
            return;
        }
    }
    if (violations->count < SPT_MAX_VIOLATIONS) {
        spt_violation *violation = &violations->items[violations->count++];
        violation->promise = promise;
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(violation->detail, sizeof violation->detail, format, arguments);
        va_end(arguments);
    }
}

bool spt_is_checkable(const spt_kernel *kernel) {
    const spt_suite *suite = spt_suite_of(kernel->op);
    const bool is_product = suite == &spt_spmv_suite || suite == &spt_spmm_suite;
    return suite != NULL && (is_product || (kernel->flags & SPT_KERNEL_VENDOR) == 0);
}
