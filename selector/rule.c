/* The rule: which variants suit which matrices, and roughly what they cost.
 *
 * A clause offers a variant only where it cannot be far behind the best. Formats that depend on
 * structure also survey the matrix and may decline, so a feature only has to make them likely. */
#include "selector/rule.h"

#include <stdio.h>

/* A product in plain CSR takes latency_us + bytes / bytes_per_us. Only ratios matter: these set
 * how many calls repay a conversion, whose launches and waits weigh most on small matrices. */
typedef struct device_speed {
    double latency_us;
    double bytes_per_us;
} device_speed;

static const device_speed gpu_speed = {3, 2.2e6};
static const device_speed cpu_speed = {1, 2e4};

static bool always(const spt_features *f) {
    (void)f;
    return true;
}

/* Formats with a thread for each row need short rows, or enough rows to fill the card. */
static bool has_threads_enough(const spt_features *f) {
    return f->row_max <= 16 || f->row_max * 2000 <= f->rows;
}

static bool has_full_diagonals(const spt_features *f) {
    return f->diagonal_share >= 0.9 && f->diagonal_fill >= 0.9;
}

static bool suits_gpu_dia(const spt_features *f) {
    return has_full_diagonals(f) && has_threads_enough(f);
}

static bool suits_gpu_pdia(const spt_features *f) {
    return f->diagonal_share >= 0.6 && has_threads_enough(f) && f->cache_load >= 0.5;
}

static bool has_even_rows(const spt_features *f) { return (double)f->row_max <= 8 * f->row_mean; }

static bool suits_gpu_bcsr(const spt_features *f) {
    return f->block_share >= 0.9 && has_even_rows(f) && f->row_max <= 512 && f->cache_load >= 0.5;
}

static bool suits_gpu_panels(const spt_features *f) {
    return f->scattered_share >= 0.3 && f->nnz >= 4000000;
}

static bool suits_gpu_sellp(const spt_features *f) {
    return has_even_rows(f) && has_threads_enough(f);
}

/* One row holds so much that whoever gets it keeps the other threads waiting. */
static bool has_dominant_row(const spt_features *f) {
    return f->row_max >= 50000 && f->row_max * 4 >= f->nnz;
}

static const spt_clause gpu_clauses[] = {
    {"dia", suits_gpu_dia, 0.55, 20},
    {"bcsr", suits_gpu_bcsr, 0.60, 30},
    {"pdia", suits_gpu_pdia, 0.65, 30},
    {"panels", suits_gpu_panels, 0.70, 60},
    {"slices", always, 0.80, 30},
    {"sellp", suits_gpu_sellp, 0.95, 20},
    {"csr_merge", always, 1, 4},
    /* For measuring. */
    {"csr5", always, 1.1, 15},
    {"cusparse_csr_alg1", always, 1.2, 10},
    {"cusparse_coo_alg1", always, 1.3, 10},
    /* Slow on long rows. Only a memory limit that rules out all else gets this far. */
    {"csr", always, 10, 4},
    {NULL, NULL, 0, 0},
};

static const spt_clause cpu_clauses[] = {
    {"dia", has_full_diagonals, 0.75, 20},
    {"csr5", has_dominant_row, 0.90, 15},
    {"csr", always, 1, 3},
    /* For measuring. */
    {"sellp", has_even_rows, 1.1, 15},
    {"coo_segmented", always, 1.5, 8},
    {NULL, NULL, 0, 0},
};

const spt_clause *spt_rule_clauses(spt_device_kind device) {
    return device == SPT_CUDA ? gpu_clauses : cpu_clauses;
}

int spt_rule_candidates(const spt_device *device, const spt_features *features,
                        spt_candidate *candidates) {
    const device_speed speed = device->kind == SPT_CUDA ? gpu_speed : cpu_speed;
    const double unit_us = speed.latency_us + (double)features->bytes / speed.bytes_per_us;
    int count = 0;
    for (const spt_clause *clause = spt_rule_clauses(device->kind);
         clause->variant != NULL && count < SPT_MAX_CANDIDATES; clause++) {
        if (clause->suits(features)) {
            spt_candidate *candidate = &candidates[count++];
            *candidate = (spt_candidate){.product_us = clause->product * unit_us,
                                         .convert_us = clause->conversion * unit_us};
            (void)snprintf(candidate->name.text, sizeof candidate->name.text, "%s",
                           clause->variant);
        }
    }
    return count;
}
