/* Measures what the library costs beside its products, in f64, for docs/performance.md:
 *
 *     selector_costs MATRIX... > costs.tsv
 *
 * A line is a matrix, what was measured, the variant, microseconds, and the microseconds that
 * it is set against; for a constant plan, bytes and those of CSR. It is a benchmark, so it asserts
 * nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks/each_matrix.h"
#include "core/clock.h"
#include "core/sort.h"
#include "kernels/codes/sample.h"
#include "kernels/common/offers.h"
#include "kernels/cusparse/formats.h"
#include "kernels/instance.h"
#include "kernels/registry.h"
#include "kernels/variant.h"
#include "runtime/api/context.h"
#include "runtime/selector/features.h"
#include "runtime/selector/model.h"
#include "runtime/selector/rule.h"

enum { SAMPLES = 5, CALLS = 20 };

typedef struct job {
    const char *name;
    spt_context *context;
    spt_problem problem;
    spt_operands operands;
    spt_instance *instance;
    spt_plan *plan;
} job;

static spt_status run_instance(void *argument) {
    job *j = argument;
    return spt_product_run(j->instance, &j->operands);
}

static spt_status run_plan(void *argument) {
    const job *j = argument;
    return spt_spmv(j->plan, j->operands.alpha, j->operands.x, j->operands.beta, j->operands.y);
}

/* The bare routine, with none of our own calls around it. */
static spt_status run_cusparse(void *argument) {
    const job *j = argument;
    const spt_cusparse_state *s = j->instance->state;
    return SPT_CUSPARSE(s->library, SpMV, s->library->handle, CUSPARSE_OPERATION_NON_TRANSPOSE,
                        j->operands.alpha, s->a, s->x, j->operands.beta, s->y, CUDA_R_64F,
                        CUSPARSE_SPMV_CSR_ALG1, s->buffer);
}

static spt_status update_instance(void *argument) {
    job *j = argument;
    return spt_instance_update_values(j->instance, j->problem.matrix.values);
}

static spt_status decide(void *argument) {
    const job *j = argument;
    spt_features features;
    SPT_TRY(spt_features_of(j->problem.device, &j->problem.matrix, &features));
    const spt_model *model = spt_model_find(spt_builtin_models, &j->problem);
    SPT_CHECK(model != NULL, SPT_ERROR_INVALID, "no model is built in for this device");
    spt_candidate *candidates = calloc((size_t)model->variant_count, sizeof *candidates);
    SPT_CHECK(candidates != NULL, SPT_ERROR_MEMORY, "out of host memory");
    const spt_variant_name favourite =
        spt_offer_name(spt_rule_favourite(SPT_CUDA, &features, false));
    /* It may leave the matrix to the rule. */
    (void)spt_model_predict(model, &features, favourite.text, candidates);
    free(candidates);
    return SPT_OK;
}

static spt_status look_at_values(void *argument) {
    const job *j = argument;
    spt_value_features found;
    spt_workspace memory = {.device = j->problem.device};
    const spt_status status = spt_sample_values(&memory, &j->problem.matrix, SPT_ASK_ALL, &found);
    spt_workspace_free(&memory);
    return status;
}

static spt_status update_plan(void *argument) {
    const job *j = argument;
    return spt_plan_update_values(j->plan, j->problem.matrix.values, SPT_DEVICE);
}

typedef enum clock_kind { ON_HOST, ON_DEVICE } clock_kind;

/* The median time of a call, after one that is not counted. */
static spt_status median_us(job *j, spt_status (*call)(void *), clock_kind clock, int calls,
                            double *us) {
    double samples[SAMPLES];
    SPT_TRY(call(j));
    for (int i = 0; i < SAMPLES; i++) {
        SPT_TRY(spt_device_sync(j->problem.device));
        if (clock == ON_DEVICE) {
            SPT_TRY(spt_time_calls(j->problem.device, (spt_work){call, j}, calls, &samples[i]));
            continue;
        }
        const double start = spt_now_us();
        for (int made = 0; made < calls; made++) {
            SPT_TRY(call(j));
        }
        samples[i] = (spt_now_us() - start) / calls;
    }
    spt_sort_doubles(samples, SAMPLES);
    *us = samples[SAMPLES / 2];
    return SPT_OK;
}

static void print(const job *j, const char *what, const char *variant, double us, double against) {
    printf("%s\t%s\t%s\t%.2f\t%.2f\n", j->name, what, variant, us, against);
}

static spt_status convert(job *j, const spt_kernel *kernel) {
    spt_variant variant;
    spt_instance_destroy(j->instance);
    SPT_TRY(spt_variant_of(kernel, "", &variant));
    return spt_instance_create(&j->instance, &variant, &j->problem);
}

/* Deciding against cuSPARSE's default product, and a call's host time against cusparseSpMV's. */
static spt_status against_vendor(job *j, double *vendor_us) {
    const spt_kernel *const *vendor = spt_kernels;
    while ((*vendor)->device != SPT_CUDA || (*vendor)->op != SPT_SPMV ||
           ((*vendor)->flags & SPT_KERNEL_VENDOR_DEFAULT) == 0) {
        vendor++;
    }
    double us = 0;
    double vendor_host_us = 0;
    SPT_TRY(convert(j, *vendor));
    SPT_TRY(median_us(j, run_instance, ON_DEVICE, CALLS, vendor_us));
    SPT_TRY(median_us(j, run_cusparse, ON_HOST, CALLS, &vendor_host_us));
    SPT_TRY(median_us(j, decide, ON_HOST, 1, &us));
    print(j, "decide", "", us, *vendor_us);
    const spt_csr csr = spt_matrix_as_csr(&j->problem.matrix, SPT_DEVICE);
    SPT_TRY(spt_plan_create(&j->plan, j->context, &csr, NULL));
    SPT_TRY(median_us(j, run_plan, ON_HOST, CALLS, &us));
    print(j, "host", spt_plan_variant(j->plan), us, vendor_host_us);
    spt_plan_destroy(j->plan);
    return SPT_OK;
}

/* Each of our kernels' updates of plain values against cuSPARSE's default product. */
static spt_status time_updates(job *j, double vendor_us) {
    for (const spt_kernel *const *kernel = spt_kernels; *kernel != NULL; kernel++) {
        const bool ours = (*kernel)->device == SPT_CUDA && (*kernel)->op == SPT_SPMV &&
                          ((*kernel)->flags & SPT_KERNEL_VENDOR) == 0;
        if (ours && convert(j, *kernel) == SPT_OK && !spt_rests_on_values(&j->instance->variant)) {
            double us = 0;
            SPT_TRY(median_us(j, update_instance, ON_DEVICE, 2, &us));
            print(j, "update", (*kernel)->name, us, vendor_us);
        }
    }
    return SPT_OK;
}

/* What the default plan's use of the values costs and saves, on a matrix that is large enough. */
static spt_status measure_values(job *j, double vendor_us) {
    const spt_csr csr = spt_matrix_as_csr(&j->problem.matrix, SPT_DEVICE);
    spt_options options = SPT_OPTIONS_INIT;
    spt_features features;
    double us = 0;
    SPT_TRY(spt_features_of(j->problem.device, &j->problem.matrix, &features));
    if (!spt_is_large(&features)) {
        return SPT_OK;
    }
    SPT_TRY(median_us(j, look_at_values, ON_HOST, 1, &us));
    print(j, "look", "", us, vendor_us);
    SPT_TRY(spt_plan_create(&j->plan, j->context, &csr, &options));
    SPT_TRY(median_us(j, update_plan, ON_DEVICE, 2, &us));
    print(j, "default update", spt_plan_variant(j->plan), us, vendor_us);
    spt_plan_destroy(j->plan);
    options.constant_values = 1;
    SPT_TRY(spt_plan_create(&j->plan, j->context, &csr, &options));
    print(j, "constant", spt_plan_variant(j->plan), (double)spt_plan_bytes(j->plan),
          (double)spt_matrix_bytes(&j->problem.matrix));
    spt_plan_destroy(j->plan);
    return SPT_OK;
}

static spt_status measure(spt_context *context, const char *name, const spt_matrix *matrix) {
    spt_device *device = context->device;
    const spt_scalar one = spt_scalar_of(SPT_F64, 1, 0);
    const spt_scalar zero = spt_scalar_of(SPT_F64, 0, 0);
    job j = {.name = name, .context = context, .problem = {.op = SPT_SPMV, .device = device}};
    spt_workspace memory = {.device = device};
    double *x = NULL;
    double *y = NULL;
    double vendor_us = 0;
    SPT_TRY(spt_matrix_upload(device, matrix, SPT_F64, &j.problem.matrix));
    SPT_TRY(SPT_TAKE(&memory, SPT_SCRATCH, x, matrix->cols));
    SPT_TRY(SPT_TAKE(&memory, SPT_SCRATCH, y, matrix->rows));
    SPT_TRY(SPT_FILL(device, x, 0x3f, matrix->cols));
    j.operands =
        (spt_operands){.alpha = &one, .x = x, .beta = &zero, .y = y, .dense = SPT_VECTOR_SHAPE};
    SPT_TRY(against_vendor(&j, &vendor_us));
    SPT_TRY(time_updates(&j, vendor_us));
    SPT_TRY(measure_values(&j, vendor_us));
    spt_instance_destroy(j.instance);
    spt_workspace_free(&memory);
    spt_matrix_release(device, &j.problem.matrix);
    return SPT_OK;
}

static spt_status measure_all(int count, char **arguments) {
    spt_context *context = NULL;
    SPT_TRY(spt_context_create(&context, "cuda"));
    for (int i = 0; i < count; i++) {
        SPT_TRY(measure_each(context, arguments[i], measure));
    }
    spt_context_destroy(context);
    return SPT_OK;
}

int main(int argc, char **argv) {
    if (measure_all(argc - 1, argv + 1) != SPT_OK) {
        (void)fprintf(stderr, "selector_costs: %s\n", spt_last_error());
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
