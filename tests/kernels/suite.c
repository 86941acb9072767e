#include "tests/kernels/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TESTS = 512, NAME_BYTES = 128 };

static spt_device *devices[SPT_CUDA + 1];

spt_device *device_of_kind(spt_device_kind kind) {
    if (kind == SPT_CUDA && spt_cuda_device_count() == 0) {
        skip();
    }
    if (devices[kind] == NULL) {
        assert_ok(spt_device_open(&devices[kind], spt_device_kind_name(kind)));
    }
    return devices[kind];
}

spt_device *open_cpu(spt_isa isa, int threads) {
    spt_device *device = NULL;
    assert_ok(spt_device_open(&device, "cpu"));
    if (isa > device->isa) {
        spt_device_close(device);
        skip();
    }
    device->isa = isa;
    device->processors = threads;
    return device;
}

int close_devices(void **state) {
    (void)state;
    spt_device_close(devices[SPT_CPU]);
    spt_device_close(devices[SPT_CUDA]);
    return 0;
}

spt_variant_list variants_of(const spt_kernel *kernel, spt_sweep sweep) {
    spt_variant_list list;
    assert_ok(spt_list_variants(NULL, kernel->device, kernel->op, sweep, &list));
    int kept = 0;
    for (int i = 0; i < list.count; i++) {
        if (list.variants[i].kernel == kernel) {
            list.variants[kept++] = list.variants[i];
        }
    }
    list.count = kept;
    assert_true(kept > 0);
    return list;
}

const spt_shape *shape_named(const char *name) {
    const spt_shape *s = spt_shapes;
    while (s->name != NULL && strcmp(s->name, name) != 0) {
        s++;
    }
    return s;
}

spt_status hold_to_suite(const spt_suite *suite, void *fixture, const spt_variant *variant,
                         bool device_scalars) {
    spt_violations violations = {0};
    SPT_TRY(suite->run(fixture, variant, device_scalars, &violations));
    SPT_CHECK(violations.count == 0, SPT_ERROR_INVALID, "broken: %s (%s)",
              violations.items[0].promise, violations.items[0].detail);
    return SPT_OK;
}

void assert_breaks(const spt_suite *suite, void *fixture, const spt_variant *variant, int fault,
                   const char *word) {
    spt_violations violations = {0};
    assert_ok(suite->run(fixture, variant, false, &violations));
    const char *promise = violations.count > 0 ? violations.items[0].promise : "nothing";
    if (word != NULL ? violations.count == 0 || strstr(promise, word) == NULL
                     : violations.count > 0) {
        fail_msg("fault %d in %s broke: %s (%s)", fault, variant->kernel->name, promise,
                 violations.items[0].detail);
    }
}

int run_on_every_kernel(const kernel_test *tests, int count, int argc, char **argv) {
    static struct CMUnitTest all[MAX_TESTS];
    static char names[MAX_TESTS][NAME_BYTES];
    size_t total = 0;
    for (const spt_kernel *const *kernel = spt_kernels; *kernel != NULL; kernel++) {
        const bool is_spmv = (*kernel)->op == SPT_SPMV;
        for (int i = 0; i < count && spt_is_checkable(*kernel); i++) {
            if (tests[i].only_products && !is_product(*kernel)) {
                continue;
            }
            if (total == MAX_TESTS) {
                return EXIT_FAILURE;
            }
            (void)snprintf(names[total], NAME_BYTES, "%s%s%s/%s/%s",
                           is_spmv ? "" : (*kernel)->op->name, is_spmv ? "" : "/",
                           spt_device_kind_name((*kernel)->device), (*kernel)->name, tests[i].name);
            all[total] = (struct CMUnitTest){
                .name = names[total], .test_func = tests[i].run, .initial_state = (void *)*kernel};
            total++;
        }
    }
    if (argc > 1) {
        cmocka_set_test_filter(argv[1]);
    }
    const int failed = _cmocka_run_group_tests("kernels", all, total, NULL, close_devices);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
