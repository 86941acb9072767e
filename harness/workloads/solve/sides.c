#include "harness/workloads/solve/sides.h"

#include <stdlib.h>
#include <string.h>

#include "harness/auto.h"
#include "harness/sweep_list.h"
#include "harness/workloads/solve/baseline.h"
#include "harness/workloads/solve/variants.h"
#include "kernels/operations/solve.h"
#include "runtime/solvers/lobpcg.h"

/* Gives the side of this variant, which is new unless it was there. */
static spt_status add_side(spt_solve_report *report, const spt_variant *variant,
                           spt_solver_recipe recipe, spt_solve_side **side) {
    const spt_variant_name name = spt_variant_format(variant);
    for (*side = report->sides; *side < report->sides + report->count; ++*side) {
        if (strcmp((*side)->name.text, name.text) == 0) {
            return SPT_OK;
        }
    }
    SPT_CHECK(report->count < SPT_MAX_SIDES, SPT_ERROR_INVALID,
              "that makes more than %d solves; use `bench --op solve`", SPT_MAX_SIDES);
    const int at = report->count++;
    **side = (spt_solve_side){
        .name = name,
        .recipe = recipe,
        .variant = {.name = (*side)->name.text,
                    .kernel = variant->kernel->name,
                    .format = variant->kernel->format,
                    .is_vendor = (variant->kernel->flags & SPT_KERNEL_VENDOR) != 0},
        .timing = &report->timings[at]};
    report->timings[at] = (spt_case_record){.variant = &(*side)->variant,
                                            .solve = &report->solves[at],
                                            .times[SPT_WARM].samples_us = report->samples_us[at]};
    return SPT_OK;
}

static spt_status parse_product(const spt_solve_report *report, const char *text,
                                spt_device_kind device, spt_variant *variant) {
    const bool takes_blocks = spt_lobpcg_dense_cols(report->arguments.eigenvalues) > 0;
    return spt_variant_parse(text, device, takes_blocks ? SPT_SPMM : SPT_SPMV, variant);
}

static spt_status add_product(spt_solve_report *report, const char *product, bool is_baseline,
                              spt_device_kind device) {
    spt_variant variant = {.kernel = &spt_auto_kernel};
    spt_solve_side *side = NULL;
    SPT_TRY(product != NULL ? parse_product(report, product, device, &variant) : SPT_OK);
    SPT_TRY(add_side(report, &variant,
                     (spt_solver_recipe){report->arguments.preconditioner, product, is_baseline},
                     &side));
    SPT_CHECK(side->recipe.is_baseline == is_baseline, SPT_ERROR_INVALID,
              "%s is the baseline, which is run anyway; leave out --variant", side->name.text);
    side->variant.is_vendor_default = side->variant.is_vendor && is_baseline;
    side->is_named = true;
    return SPT_OK;
}

static spt_status add_products(const spt_solve_job *job, spt_device_kind device,
                               spt_solve_report *report) {
    spt_variant preconditioner;
    SPT_TRY(spt_name_preconditioner(job->preconditioners.items[0].text, job->block_size, device,
                                    &preconditioner));
    report->arguments.preconditioner = spt_variant_format(&preconditioner);
    SPT_TRY(add_product(report, job->variant, false, device));
    return add_product(report, spt_baseline_product(device, &job->options), true, device);
}

/* Fixed work says nothing of the time to a solution, so `tune` must not see it. */
static spt_status add_preconditioner(const spt_solve_job *job, const spt_variant *variant,
                                     bool is_named, spt_solve_report *report) {
    spt_solver_recipe recipe = spt_recipe_of(variant);
    spt_solve_side *side = NULL;
    recipe.product = job->variant;
    SPT_TRY(add_side(report, variant, recipe, &side));
    side->is_named = side->is_named || is_named;
    side->variant.is_selectable = (variant->kernel->flags & SPT_KERNEL_TIMED_ONLY) == 0 &&
                                  !spt_is_fixed_work(&report->arguments.settings);
    return SPT_OK;
}

/* The baselines, or the others, of the default sweep. */
static spt_status add_swept(const spt_solve_job *job, spt_device_kind device, bool baselines,
                            spt_solve_report *report) {
    const spt_extra_kernels extras = spt_sweep_extra_kernels(NULL);
    const spt_arguments method = {.values[SPT_METHOD_ARGUMENT] = job->options.method};
    spt_variant_list list;
    spt_status status = spt_list_variants(&extras, device, SPT_SOLVE, SPT_SWEEP_DEFAULT, &list);
    for (const spt_variant *v = list.variants; status == SPT_OK && v < list.variants + list.count;
         v++) {
        if (spt_recipe_of(v).is_baseline == baselines && spt_variant_suits(v, &method)) {
            status = add_preconditioner(job, v, baselines && job->is_repeat, report);
        }
    }
    free(list.variants);
    return status;
}

static spt_status add_preconditioners(const spt_solve_job *job, spt_device_kind device,
                                      spt_solve_report *report) {
    spt_variant variant;
    SPT_CHECK(job->block_size == 0, SPT_ERROR_INVALID,
              "--block-size is for one preconditioner; name block-jacobi:block_size=%d",
              job->block_size);
    if (job->variant != NULL) {
        SPT_TRY(parse_product(report, job->variant, device, &variant));
        report->arguments.product = spt_variant_format(&variant);
    }
    for (int at = 0; at < job->preconditioners.count; at++) {
        const char *name = job->preconditioners.items[at].text;
        if (strcmp(name, SPT_ALL_PRECONDITIONERS) == 0) {
            SPT_TRY(add_swept(job, device, false, report));
        } else {
            SPT_TRY(spt_name_preconditioner(name, 0, device, &variant));
            SPT_TRY(add_preconditioner(job, &variant, true, report));
        }
    }
    return add_swept(job, device, true, report);
}

spt_status spt_name_sides(const spt_solve_job *job, spt_device_kind device,
                          spt_solve_report *report) {
    return job->is_sweep ? add_preconditioners(job, device, report)
                         : add_products(job, device, report);
}
