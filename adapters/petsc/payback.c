#include "adapters/petsc/payback.h"

#include <math.h>

/* A plan costs about 10 to 50 plain CSR products, and each of its own saves only a part of one. */
enum { PRODUCTS_TO_REPAY_PLAN = 100 };

/* Until one has been timed: an update of 7 products, at a gain of a third on each. */
enum { PRODUCTS_TO_REPAY_UPDATE = 20 };

/* Below this, planning's fixed costs and the checks before each product outweigh the gain. */
enum { MIN_ENTRIES = 10000 };

/* No update is repaid by one product, whatever the clock says. */
enum { MIN_RUN = 2 };

enum { TRIAL_PRODUCTS = 16, MAX_DOUBLINGS = 8 };

/* An H100's times. A slower GPU repays the fixed part of a plan sooner than these say. */
static const double GPU_LAUNCH_S = 8e-6;
static const double GPU_ENTRY_S = 4.5e-12;
static const double GPU_PLAN_S = 4e-4;

/* In PETSc's products on a GPU. */
static const double GPU_OWN_PRODUCT = 0.6;
static const double GPU_UPDATE = 4;
static const double GPU_PLAN = 12;

/* It is the process's, since a program that makes a new matrix for each solve would otherwise lose
 * on every one. */
static spt_petsc_ledger plans;

static bool is_on_gpu(const spt_petsc_payback *payback) { return payback->gpu_plan_products > 0; }

static void keep_shorter(const spt_petsc_payback *payback, double *shortest, double seconds) {
    if (!is_on_gpu(payback)) {
        *shortest = *shortest > 0 ? fmin(*shortest, seconds) : seconds;
    }
}

void spt_petsc_assume_gpu(spt_petsc_payback *payback, int64_t nnz) {
    const double product_s = GPU_LAUNCH_S + GPU_ENTRY_S * (double)nnz;
    payback->petsc_s = product_s;
    payback->own_s = GPU_OWN_PRODUCT * product_s;
    payback->update_s = GPU_UPDATE * product_s;
    payback->gpu_plan_products =
        (int64_t)((GPU_PLAN + GPU_PLAN_S / product_s) / (1 - GPU_OWN_PRODUCT));
}

static int64_t products_to_repay_plan(const spt_petsc_payback *payback) {
    return is_on_gpu(payback) ? payback->gpu_plan_products : PRODUCTS_TO_REPAY_PLAN;
}

/* A loss doubles the wait. A gain halves it, once all losses are made good. */
static void enter(spt_petsc_ledger *ledger, double surplus) {
    ledger->balance += surplus;
    if (surplus < 0) {
        ledger->doublings += ledger->doublings < MAX_DOUBLINGS;
    } else if (ledger->balance >= 0) {
        ledger->doublings -= ledger->doublings > 0;
    }
}

static double products_to_repay_update(const spt_petsc_payback *payback) {
    const double gain_s = payback->petsc_s - payback->own_s;
    return payback->update_s > 0 && gain_s > 0 ? fmax(payback->update_s / gain_s, MIN_RUN)
                                               : PRODUCTS_TO_REPAY_UPDATE;
}

void spt_petsc_count_petsc_product(spt_petsc_payback *payback, double seconds) {
    keep_shorter(payback, &payback->petsc_s, seconds);
    payback->credit +=
        (double)++payback->run >
        (is_on_gpu(payback) ? products_to_repay_update(payback) : PRODUCTS_TO_REPAY_UPDATE);
}

void spt_petsc_count_own_product(spt_petsc_payback *payback, double seconds) {
    keep_shorter(payback, &payback->own_s, seconds);
    payback->run++;
    payback->served++;
}

void spt_petsc_count_update(spt_petsc_payback *payback, double seconds) {
    keep_shorter(payback, &payback->update_s, seconds);
    payback->updated = payback->served;
    payback->has_updated = true;
}

void spt_petsc_count_change(spt_petsc_payback *payback, bool plan_was_current) {
    if (plan_was_current && payback->has_updated) {
        const double served = (double)(payback->served - payback->updated);
        enter(&payback->updates, served - products_to_repay_update(payback));
    }
    payback->last_run = payback->run;
    payback->run = 0;
}

void spt_petsc_count_end(spt_petsc_payback *payback) {
    if (payback->served > 0) {
        enter(&plans, (double)(payback->served - products_to_repay_plan(payback)));
    }
    *payback = (spt_petsc_payback){0};
}

bool spt_petsc_plan_pays(const spt_petsc_payback *payback, int64_t nnz) {
    return nnz >= MIN_ENTRIES && payback->credit >= products_to_repay_plan(payback)
                                                        << plans.doublings;
}

/* This run is taken to be as long as the last, or to go on for as long again as it has. */
bool spt_petsc_update_pays(const spt_petsc_payback *payback) {
    return fmax((double)payback->run, (double)payback->last_run) >=
           ldexp(products_to_repay_update(payback), payback->updates.doublings);
}

bool spt_petsc_plan_is_slower(const spt_petsc_payback *payback) {
    return payback->served >= TRIAL_PRODUCTS && payback->petsc_s > 0 &&
           payback->own_s > payback->petsc_s;
}
