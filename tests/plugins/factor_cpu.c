/* Factorisations as a plug-in: a sound ILU(0) and IC(0), and an ILU(0) that never notices a
 * breakdown. */
#include <math.h>
#include <sparsetune_kernel.h>
#include <stddef.h>
#include <string.h>

/* The entry at (row, col), or -1. */
static int32_t find(const spt_plugin_plan *plan, int32_t row, int32_t col) {
    int32_t low = plan->row_ptr[row];
    int32_t high = plan->row_ptr[row + 1];
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (plan->col_idx[middle] == col) {
            return middle;
        }
        low = plan->col_idx[middle] < col ? middle + 1 : low;
        high = plan->col_idx[middle] > col ? middle : high;
    }
    return -1;
}

/* Entry by entry, as the definitions have it. IC's second factor is the first one mirrored. */
static int32_t first_broken_row(const spt_plugin_plan *plan, const spt_plugin_operands *o,
                                int is_lu) {
    double *f = memmove(o->y, o->x, (size_t)plan->nnz * sizeof *f);
    for (int32_t i = 0; i < plan->rows; i++) {
        const int32_t diagonal = find(plan, i, i);
        for (int32_t e = plan->row_ptr[i]; e < (is_lu ? plan->row_ptr[i + 1] : diagonal + 1); e++) {
            const int32_t j = plan->col_idx[e];
            for (int32_t left = plan->row_ptr[i]; left < e && left < diagonal; left++) {
                const int32_t k = plan->col_idx[left];
                const int32_t right = is_lu ? find(plan, k, j) : find(plan, j, k);
                f[e] -= right >= 0 ? f[left] * f[right] : 0;
            }
            f[e] = j < i ? f[e] / f[find(plan, j, j)] : is_lu ? f[e] : sqrt(f[e]);
        }
        if (f[diagonal] == 0 || !isfinite(f[diagonal])) {
            return i;
        }
    }
    return -1;
}

static spt_status prepare(spt_plugin_plan *plan) {
    plan->message = "it was given values too early";
    return plan->values == NULL ? SPT_OK : SPT_ERROR_INVALID;
}

static spt_status lu(spt_plugin_plan *plan, const spt_plugin_operands *o) {
    *o->broken_row = first_broken_row(plan, o, 1);
    return SPT_OK;
}

static spt_status cholesky(spt_plugin_plan *plan, const spt_plugin_operands *o) {
    *o->broken_row = first_broken_row(plan, o, 0);
    return SPT_OK;
}

static spt_status careless_lu(spt_plugin_plan *plan, const spt_plugin_operands *o) {
    (void)first_broken_row(plan, o, 1);
    return SPT_OK;
}

#define HEAD                                                                                       \
    SPT_PLUGIN_HEAD, .device = SPT_PLUGIN_CPU, .precisions = SPT_PLUGIN_F64, .prepare = prepare

static const spt_plugin_kernel ilu = {HEAD, .op = SPT_PLUGIN_ILU0, .name = "entries", .run = lu};
static const spt_plugin_kernel ic = {HEAD, .op = SPT_PLUGIN_IC0, .name = "entries",
                                     .run = cholesky};
static const spt_plugin_kernel careless = {HEAD, .op = SPT_PLUGIN_ILU0, .name = "careless",
                                           .run = careless_lu};

SPT_EXPORT_KERNELS(&ilu, &ic, &careless);
