/* Measures what a default plan on the CPU costs beside its own products, in f64, for
 * docs/performance.md:
 *
 *     cpu_costs MATRIX...
 *
 * It prints a row of a Markdown table for each matrix. It is a benchmark, so it asserts nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks/each_matrix.h"
#include "core/clock.h"
#include "core/sort.h"
#include "core/workspace.h"
#include "runtime/api/context.h"

enum { ROUNDS = 5, PRODUCTS = 5 };

typedef struct costs {
    double plan_us[ROUNDS];
    double update_us[ROUNDS];
    double product_us[ROUNDS];
    char variant[64];
} costs;

static double median(double *samples) {
    spt_sort_doubles(samples, ROUNDS);
    return samples[ROUNDS / 2];
}

/* The three take turns, so that a change in the machine's speed meets them alike. */
static spt_status time_round(spt_context *context, const spt_csr *a, const double *x, double *y,
                             costs *c, int round) {
    const double one = 1;
    const double zero = 0;
    spt_plan *plan = NULL;
    double start_us = spt_now_us();
    SPT_TRY(spt_plan_create(&plan, context, a, NULL));
    c->plan_us[round] = spt_now_us() - start_us;
    SPT_TRY(spt_spmv(plan, &one, x, &zero, y));
    start_us = spt_now_us();
    for (int i = 0; i < PRODUCTS; i++) {
        SPT_TRY(spt_spmv(plan, &one, x, &zero, y));
    }
    c->product_us[round] = (spt_now_us() - start_us) / PRODUCTS;
    start_us = spt_now_us();
    SPT_TRY(spt_plan_update_values(plan, a->values, SPT_HOST));
    c->update_us[round] = spt_now_us() - start_us;
    (void)snprintf(c->variant, sizeof c->variant, "%s", spt_plan_variant(plan));
    spt_plan_destroy(plan);
    return SPT_OK;
}

static spt_status measure(spt_context *context, const char *name, const spt_matrix *matrix) {
    const spt_csr csr = spt_matrix_as_csr(matrix, SPT_HOST);
    spt_workspace memory = {.device = context->device};
    double *x = NULL;
    double *y = NULL;
    costs c;
    SPT_TRY(SPT_TAKE(&memory, SPT_SCRATCH, x, matrix->cols));
    SPT_TRY(SPT_TAKE(&memory, SPT_SCRATCH, y, matrix->rows));
    SPT_TRY(SPT_FILL(context->device, x, 0x3f, matrix->cols));
    for (int round = 0; round < ROUNDS; round++) {
        SPT_TRY(time_round(context, &csr, x, y, &c, round));
    }
    const double product_us = median(c.product_us);
    printf("| `%s` | `%s` | %.3g | %.0f | %.1f |\n", name, c.variant, product_us / 1000,
           median(c.plan_us) / product_us, median(c.update_us) / product_us);
    spt_workspace_free(&memory);
    return SPT_OK;
}

static spt_status measure_all(int count, char **arguments) {
    spt_context *context = NULL;
    SPT_TRY(spt_context_create(&context, "cpu"));
    puts("| Matrix | Variant | Product, ms | Planning | Update |\n|---|---|---|---|---|");
    for (int i = 0; i < count; i++) {
        SPT_TRY(measure_each(context, arguments[i], measure));
    }
    spt_context_destroy(context);
    return SPT_OK;
}

int main(int argc, char **argv) {
    if (measure_all(argc - 1, argv + 1) != SPT_OK) {
        (void)fprintf(stderr, "cpu_costs: %s\n", spt_last_error());
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
