/* Running one test for every kernel in the registry. */
#ifndef SPT_TESTS_KERNELS_SUITE_H
#define SPT_TESTS_KERNELS_SUITE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "harness/conformance/shapes.h"
#include "harness/conformance/suite.h"
#include "kernels/instance.h"
#include "kernels/operations/product.h"
#include "kernels/registry.h"
#include "kernels/variant.h"

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        if ((call) != SPT_OK) {                                                                    \
            fail_msg("%s: %s", #call, spt_last_error());                                           \
        }                                                                                          \
    } while (0)

typedef struct kernel_test {
    const char *name;
    CMUnitTestFunction run; /* its state is the kernel */
    bool only_products;
} kernel_test;

static inline bool is_product(const spt_kernel *kernel) {
    return kernel->op == SPT_SPMV || kernel->op == SPT_SPMM;
}

/* Runs each test on each kernel that has a suite, as "cuda/sellp/name" for SpMV and like
 * "spmm/cuda/sellp/name" for the rest. An argument filters those by a pattern. */
int run_on_every_kernel(const kernel_test *tests, int count, int argc, char **argv);

/* Skips the test if there is no such device. */
spt_device *device_of_kind(spt_device_kind kind);

/* Skips the test on a processor without `isa`. */
spt_device *open_cpu(spt_isa isa, int threads);

/* A group's teardown. */
int close_devices(void **state);

/* The kernel's variants in that sweep. */
spt_variant_list variants_of(const spt_kernel *kernel, spt_sweep sweep);

const spt_shape *shape_named(const char *name);

/* suite->run, where the first broken promise is SPT_ERROR_INVALID and is named in the message. */
spt_status hold_to_suite(const spt_suite *suite, void *fixture, const spt_variant *variant,
                         bool device_scalars);

/* For a planted fault: the first broken promise has `word` in it. With NULL, none is broken. */
void assert_breaks(const spt_suite *suite, void *fixture, const spt_variant *variant, int fault,
                   const char *word);

#endif
