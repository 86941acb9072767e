/* A conformance suite holds the variants of one operation to every promise. The tests and
 * `sparsetune check` run the same suites. */
#ifndef SPT_HARNESS_CONFORMANCE_SUITE_H
#define SPT_HARNESS_CONFORMANCE_SUITE_H

#include "kernels/operations/product.h"

enum { SPT_MAX_VIOLATIONS = 16 };

typedef struct spt_violation {
    const char *promise; /* a constant */
    char detail[256];
} spt_violation;

/* Start from {0}. */
typedef struct spt_violations {
    int count;
    spt_violation items[SPT_MAX_VIOLATIONS];
} spt_violations;

/* Notes a broken promise, unless it is noted already. */
void spt_note_violation(spt_violations *violations, const char *promise, const char *format, ...)
    SPT_PRINTF(3, 4);

/* Whether a kernel's rows may see each other's Inf and NaN. Only those of ours and the vendor's
 * that are never selected are excused. */
static inline bool spt_may_leak(unsigned flags) {
    return (flags & (SPT_KERNEL_TIMED_ONLY | SPT_KERNEL_PLUGIN)) == SPT_KERNEL_TIMED_ONLY;
}

typedef struct spt_suite {
    const spt_operation *op;
    /* Puts operands on the device and works out the right results. Uses the matrix's pattern, which
     * must outlive the fixture, and of its values only which are equal. Close the fixture even
     * after a failure. */
    spt_status (*open)(void **fixture, spt_device *device, const spt_matrix *pattern,
                       spt_value_type type);
    /* Notes each promise that the variant breaks. Fails only if the variant declines or fails. */
    spt_status (*run)(void *fixture, const spt_variant *variant, bool device_scalars,
                      spt_violations *violations);
    void (*close)(void *fixture); /* NULL is allowed */
} spt_suite;

extern const spt_suite spt_spmv_suite;
extern const spt_suite spt_spmm_suite;
/* These take any pattern too, and make it square: see square.h. */
extern const spt_suite spt_sptrsv_suite;
extern const spt_suite spt_ilu0_suite;
extern const spt_suite spt_ic0_suite;

/* NULL if the operation has none. */
const spt_suite *spt_suite_of(const spt_operation *op);

/* Whether a suite applies. A vendor's solves and factorisations make none of our promises about bad
 * input, so only `bench` verifies them. */
bool spt_is_checkable(const spt_kernel *kernel);

#endif
