/* A given matrix's pattern, repeated along the diagonal. A share of the entries moves to the same
 * column of the copy before or after, so that rows keep their lengths. */
#include "datasets/generators/generator.h"

enum { ENTRIES, COUPLING };

typedef struct growth {
    const spt_recipe *recipe;
    int32_t copies;
} growth;

static int32_t grown_row(const void *context, int32_t row, int32_t *columns, int32_t *scratch) {
    const growth *g = context;
    const spt_matrix *original = g->recipe->original;
    const double coupling = g->copies > 1 ? g->recipe->settings[COUPLING] : 0;
    const int32_t copy = row / original->rows;
    const int32_t *own = original->col_idx + original->row_ptr[row % original->rows];
    const int32_t length = spt_row_length(original, row % original->rows);
    if (columns == NULL) {
        return length;
    }
    const int32_t before = copy > 0 ? copy - 1 : copy + 1;
    const int32_t after = copy < g->copies - 1 ? copy + 1 : copy - 1;
    spt_random random = spt_random_at(g->recipe->seed, row);
    for (int32_t k = 0; k < length; k++) {
        const double u = spt_random_unit(&random);
        const int32_t neighbour = u < coupling / 2 ? before : after;
        columns[k] = (u < coupling ? neighbour : copy) * original->cols + own[k];
    }
    spt_sort_indices(columns, length, scratch);
    return length;
}

static spt_status measure_grow(const double *settings, spt_extent *extent) {
    *extent = (spt_extent){.entries = settings[ENTRIES]}; /* the shape depends on the file */
    return SPT_OK;
}

static spt_status make_grow(const spt_recipe *recipe, spt_matrix *pattern) {
    const spt_matrix *original = recipe->original;
    SPT_CHECK(original->nnz > 0, SPT_ERROR_INVALID, "%s has no entries to repeat", recipe->file);
    const int64_t copies = spt_ceil_div((int64_t)recipe->settings[ENTRIES], original->nnz);
    const growth g = {recipe, (int32_t)copies};
    return spt_pattern_of_rows(copies * original->rows, copies * original->cols, grown_row, &g,
                               pattern);
}

const spt_generator spt_gen_grow = {
    .name = "grow",
    .settings = {SPT_SIZE("nnz", 20e6), SPT_SHARE("coupling", 0.02)},
    .takes_file = true,
    .measure = measure_grow,
    .make = make_grow,
};
