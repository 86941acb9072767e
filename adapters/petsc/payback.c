#include "adapters/petsc/payback.h"

#include <math.h>

/* A CPU's plan costs 10 to 20 of PETSc's products, and each of its own saves 35 to 90% of one. */
enum { PRODUCTS_TO_REPAY_PLAN = 30 };

/* Until one has been timed: an update of 4 products, at a gain of 40% on each. */
enum { PRODUCTS_TO_REPAY_UPDATE = 10 };

/* Below this, planning's fixed costs and the checks before each product outweigh the gain. */
enum { MIN_ENTRIES = 10000 };

/* No update is repaid by one product, whatever the clock says. */
enum { MIN_RUN = 2 };

enum { TRIAL_PRODUCTS = 16, MAX_DOUBLINGS = 8 };

/* An H100's times. A slower GPU repays the fixed part of a plan sooner than these say. */
static const double GPU_LAUNCH_S = 8e-6;
static const double GPU_ENTRY_S = 4.5e-12;
static const double GPU_PLAN_S = 4e-4;
static const double GPU_OWN_LAUNCH_S = 3.6e-6;

/* In PETSc's products on a GPU. A stencil's plan is a table of its few kinds of row. */
typedef struct gpu_costs {
    double own_product, update, plan;
} gpu_costs;
static const gpu_costs USUAL_COSTS = {0.45, 4, 20};
static const gpu_costs STENCIL_COSTS = {0.15, 6, 8};

/* It is the process's, since a program that makes a new matrix for each solve would otherwise lose
 * on every one. */
static spt_petsc_ledger plans;

static void keep_shorter(const spt_petsc_payback *payback, double *shortest, double seconds) {
    if (!payback->is_on_gpu) {
        *shortest = *shortest > 0 ? fmin(*shortest, seconds) : seconds;
    }
}

void spt_petsc_assume_gpu(spt_petsc_payback *payback, int64_t nnz, bool is_stencil) {
    const gpu_costs costs = is_stencil ? STENCIL_COSTS : USUAL_COSTS;
    const double entries_s = GPU_ENTRY_S * (double)nnz;
    const double product_s = GPU_LAUNCH_S + entries_s;
    payback->is_on_gpu = true;
    payback->petsc_s = product_s;
    payback->own_s = GPU_OWN_LAUNCH_S + costs.own_product * entries_s;
    payback->update_s = costs.update * product_s;
    payback->plan_s = GPU_PLAN_S + costs.plan * product_s;
}

static double gain_s(const spt_petsc_payback *payback) { return payback->petsc_s - payback->own_s; }

static double products_to_repay_plan(const spt_petsc_payback *payback) {
    return payback->is_on_gpu ? payback->plan_s / gain_s(payback) : PRODUCTS_TO_REPAY_PLAN;
}

static double products_to_repay_update(const spt_petsc_payback *payback) {
    return payback->update_s > 0 && gain_s(payback) > 0
               ? fmax(payback->update_s / gain_s(payback), MIN_RUN)
               : PRODUCTS_TO_REPAY_UPDATE;
}

/* A loss that earlier gains do not cover doubles the wait. Once all are covered, it halves. */
static void enter(spt_petsc_ledger *ledger, double surplus_s) {
    ledger->balance += surplus_s;
    if (ledger->balance >= 0) {
        ledger->doublings -= ledger->doublings > 0;
    } else if (surplus_s < 0) {
        ledger->doublings += ledger->doublings < MAX_DOUBLINGS;
    }
}

/* The first run needs no update, so all of its products count. */
void spt_petsc_count_petsc_product(spt_petsc_payback *payback, double seconds) {
    keep_shorter(payback, &payback->petsc_s, seconds);
    payback->run++;
    payback->credit +=
        !payback->has_changed || (double)payback->run > products_to_repay_update(payback);
}

void spt_petsc_count_own_product(spt_petsc_payback *payback, double seconds) {
    keep_shorter(payback, &payback->own_s, seconds);
    payback->run++;
    payback->served++;
}

void spt_petsc_count_plan(spt_petsc_payback *payback, double seconds) {
    keep_shorter(payback, &payback->plan_s, seconds);
}

void spt_petsc_count_update(spt_petsc_payback *payback, double seconds) {
    keep_shorter(payback, &payback->update_s, seconds);
    payback->updated = payback->served;
    payback->has_updated = true;
}

void spt_petsc_count_change(spt_petsc_payback *payback, bool plan_was_current) {
    if (plan_was_current && payback->has_updated && payback->petsc_s > 0) {
        const double served = (double)(payback->served - payback->updated);
        enter(&payback->updates, served * gain_s(payback) - payback->update_s);
    }
    payback->has_changed |= payback->run > 0;
    payback->last_run = payback->run;
    payback->run = 0;
}

/* A profile's plan may never have been timed against PETSc. */
void spt_petsc_count_end(spt_petsc_payback *payback) {
    if (payback->served > 0 && payback->petsc_s > 0) {
        enter(&plans, (double)payback->served * gain_s(payback) - payback->plan_s);
    }
    *payback = (spt_petsc_payback){0};
}

bool spt_petsc_plan_pays(const spt_petsc_payback *payback, int64_t nnz) {
    return nnz >= MIN_ENTRIES &&
           (double)payback->credit >= ldexp(products_to_repay_plan(payback), plans.doublings);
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
