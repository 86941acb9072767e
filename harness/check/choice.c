/* Which variants a check covers. */
#include <stdlib.h>
#include <string.h>

#include "core/guess.h"
#include "harness/check/check.h"
#include "harness/sweep_list.h"

/* `swept` tells a variant of the sweep from one that counts only if it is named in full. */
static bool is_wanted(const spt_check_request *request, const spt_variant *variant, bool swept) {
    for (int at = 0; at < request->pattern_count; at++) {
        if (swept ? spt_glob_matches(request->patterns[at], variant)
                  : strcmp(request->patterns[at], spt_variant_format(variant).text) == 0) {
            return true;
        }
    }
    return swept && request->pattern_count == 0 &&
           (request->extras->count > 0) == ((variant->kernel->flags & SPT_KERNEL_PLUGIN) != 0);
}

static bool is_among(const spt_variant *variant, spt_variant_list list) {
    for (int at = 0; at < list.count; at++) {
        if (memcmp(list.variants[at].parameters, variant->parameters, sizeof variant->parameters) ==
                0 &&
            list.variants[at].kernel == variant->kernel) {
            return true;
        }
    }
    return false;
}

static spt_status choose_variants(const spt_check_request *request, const spt_kernel *kernel,
                                  spt_variant_list *chosen) {
    spt_variant_list sweep;
    SPT_TRY(spt_list_variants(request->extras, kernel->device, kernel->op, request->sweep, &sweep));
    const spt_status status = spt_list_variants(request->extras, kernel->device, kernel->op,
                                                SPT_SWEEP_EXHAUSTIVE, chosen);
    const int legal = chosen->count;
    chosen->count = 0;
    for (int at = 0; at < legal; at++) {
        const spt_variant *variant = &chosen->variants[at];
        if (variant->kernel == kernel && is_wanted(request, variant, is_among(variant, sweep))) {
            chosen->variants[chosen->count++] = *variant;
        }
    }
    free(sweep.variants);
    return status;
}

static spt_status add_kernel(const spt_check_request *request, const spt_kernel *kernel,
                             spt_check_report *report) {
    spt_variant_list variants = {NULL, 0};
    SPT_TRY(choose_variants(request, kernel, &variants));
    spt_kernel_report *grown =
        variants.count > 0 ? reallocarray(report->kernels, (size_t)report->count + 1, sizeof *grown)
                           : NULL;
    if (grown == NULL) {
        free(variants.variants);
        SPT_CHECK(variants.count == 0, SPT_ERROR_MEMORY, "out of host memory for the variants");
        return SPT_OK;
    }
    report->kernels = grown;
    memset(&grown[report->count], 0, sizeof *grown);
    grown[report->count].kernel = kernel;
    grown[report->count++].variants = variants;
    return SPT_OK;
}

static spt_hint hint_for(const spt_check_request *request, const char *pattern) {
    spt_guess guess = {.typed = pattern};
    const spt_kernel *kernel = NULL;
    for (int at = 0; (kernel = spt_kernel_at(request->extras, at)) != NULL; at++) {
        if (strncmp(pattern, kernel->name, strcspn(pattern, ":")) == 0 &&
            strlen(kernel->name) == strcspn(pattern, ":")) {
            return (spt_hint){""}; /* the name is right */
        }
        spt_consider(&guess, kernel->name);
    }
    return spt_hint_of(&guess);
}

static spt_status check_patterns(const spt_check_request *request, const spt_check_report *report) {
    for (int at = 0; at < request->pattern_count; at++) {
        bool matched = false;
        for (const spt_kernel_report *k = report->kernels; k < report->kernels + report->count;
             k++) {
            for (int variant = 0; variant < k->variants.count; variant++) {
                matched = matched ||
                          spt_glob_matches(request->patterns[at], &k->variants.variants[variant]);
            }
        }
        SPT_CHECK(matched, SPT_ERROR_INVALID,
                  "'%s' matches no variant to check; `sparsetune list --variants` names them%s",
                  request->patterns[at], hint_for(request, request->patterns[at]).text);
    }
    SPT_CHECK(report->count > 0, SPT_ERROR_INVALID,
              "there is no kernel to check for this device and operation");
    return SPT_OK;
}

static bool is_in_use(const spt_check_request *request, int kind, spt_device_kind device) {
    for (int at = 0; kind == 0 && at < request->extras->count; at++) {
        if (request->extras->adapters[at]->kernel.device == device) {
            return true;
        }
    }
    return kind == (int)device;
}

spt_status spt_check_choose(const spt_check_request *request, int kind, spt_check_report *report) {
    for (int turn = SPT_CPU; turn <= SPT_CUDA; turn++) {
        const spt_kernel *kernel = NULL;
        for (int at = 0; (kernel = spt_kernel_at(request->extras, at)) != NULL; at++) {
            if ((int)kernel->device == turn && is_in_use(request, kind, kernel->device) &&
                spt_is_checkable(kernel) &&
                (request->op == NULL || strcmp(request->op, kernel->op->name) == 0)) {
                SPT_TRY(add_kernel(request, kernel, report));
            }
        }
    }
    return check_patterns(request, report);
}
