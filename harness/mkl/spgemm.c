/* MKL reads the problem's own arrays, and leaves C in its own, so it pays for no copy. It is given
 * the operation's P^H, and sorts only the last step's result. */
#include "harness/mkl/spgemm.h"

#include "harness/mkl/loader.h"
#include "kernels/operations/spgemm.h"

typedef struct mkl_state {
    const spt_mkl_module *mkl;
    void *left[SPT_MAX_SPGEMM_STEPS];
    void *right[SPT_MAX_SPGEMM_STEPS + 1]; /* B, and then each step's result */
} mkl_state;

static spt_status check(int status) {
    SPT_CHECK(status == 0, SPT_ERROR_DECLINED, "MKL refused the product, with status %d", status);
    return SPT_OK;
}

/* Then one call does both, which is MKL's fastest way to a first product. */
static bool joins_phases(const spt_instance *instance) {
    return instance->arguments.values[SPT_PHASES_ARGUMENT] != 0;
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    (void)matrix;
    return spt_mkl_load(instance->device, &((mkl_state *)instance->state)->mkl);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    mkl_state *s = instance->state;
    const spt_spgemm_state *op = instance->op_state;
    (void)matrix;
    SPT_TRY(check(s->mkl->create(&s->right[0], &op->steps[0].b, 1, NULL)));
    for (int step = 0; step < op->count; step++) {
        SPT_TRY(check(s->mkl->create(&s->left[step], &op->steps[step].a, 1, NULL)));
        if (!joins_phases(instance)) {
            SPT_TRY(check(s->mkl->multiply_sparse(s->left[step], s->right[step], SPT_MKL_PATTERN,
                                                  &s->right[step + 1])));
        }
    }
    return SPT_OK;
}

static void destroy(const mkl_state *s, void **handle) {
    if (*handle != NULL) {
        (void)s->mkl->destroy(*handle);
        *handle = NULL;
    }
}

static spt_status run(spt_instance *instance, int step) {
    mkl_state *s = instance->state;
    spt_spgemm_state *op = instance->op_state;
    void **c = &s->right[step + 1];
    if (joins_phases(instance)) {
        destroy(s, c);
    }
    SPT_TRY(
        check(s->mkl->multiply_sparse(s->left[step], s->right[step],
                                      joins_phases(instance) ? SPT_MKL_WHOLE : SPT_MKL_VALUES, c)));
    return step == op->count - 1 ? check(s->mkl->sort_and_read(*c, &op->steps[step].c)) : SPT_OK;
}

static void destroy_all(spt_instance *instance) {
    mkl_state *s = instance->state;
    for (int step = SPT_MAX_SPGEMM_STEPS - 1; step >= 0; step--) {
        destroy(s, &s->right[step + 1]);
        destroy(s, &s->left[step]);
    }
    destroy(s, &s->right[0]);
}

const spt_kernel spt_mkl_sp2m = {
    .name = "mkl_sp2m",
    .format = "csr",
    .summary = "MKL's mkl_sparse_sp2m, and mkl_sparse_order for sorted rows",
    .caveat = "MKL is no part of the library",
    .op = SPT_SPGEMM,
    .device = SPT_CPU,
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_VENDOR_DEFAULT | SPT_KERNEL_TIMED_ONLY,
    .state_bytes = sizeof(mkl_state),
    .analyse = analyse,
    .prepare = prepare,
    .run = SPT_SPGEMM_RUN(run),
    .free = destroy_all,
};
