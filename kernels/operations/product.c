#include "kernels/operations/product.h"

#include "kernels/axes.h"

const char *const spt_transpose_words[] = {"n", "t", "c", NULL};
const char *const spt_order_words[] = {"row", "col", NULL};

static bool scatters(const spt_kernel *kernel) {
    return (kernel->flags & SPT_KERNEL_SCATTERS) != 0;
}

/* Only a column-major dense matrix needs packing. A plug-in's axis of that name means what it
 * likes. */
static bool suits(const spt_variant *variant, const spt_arguments *arguments) {
    const bool packs = (variant->kernel->flags & SPT_KERNEL_PLUGIN) == 0 &&
                       spt_variant_parameter(variant, "pack") != 0;
    return (!scatters(variant->kernel) || spt_transpose_of(arguments) != SPT_NO_TRANSPOSE) &&
           (!packs || spt_order_of(arguments) == SPT_COL_MAJOR);
}

static spt_status start(spt_instance *instance, const spt_problem *problem) {
    const bool is_transposed = spt_transpose_of(&problem->arguments) != SPT_NO_TRANSPOSE;
    SPT_CHECK(is_transposed == scatters(instance->variant.kernel), SPT_ERROR_DECLINED, "%s",
              is_transposed ? "it needs a transposed copy" : "it is for transposed products only");
    if (is_transposed) {
        instance->rows = problem->matrix.cols;
        instance->cols = problem->matrix.rows;
    }
    return SPT_OK;
}

/* A hint of more columns counts as this many, so that no count of bytes overflows. */
enum { MAX_DENSE_COLS = 1 << 20 };

static void add_spmm_features(const spt_arguments *arguments, spt_features *features) {
    features->width = spt_min(spt_max(spt_dense_cols_of(arguments), 1), MAX_DENSE_COLS);
    features->of_operation[SPT_DENSE_COLS_FEATURE] = features->width;
    features->of_operation[SPT_BY_COLUMNS_FEATURE] = spt_order_of(arguments) == SPT_COL_MAJOR;
}

#define PRODUCT                                                                                    \
    .has_matrix = true,                                                                            \
    .arguments[SPT_TRANSPOSE_ARGUMENT] = {"transpose", spt_transpose_words, false},                \
    .start = start, .suits = suits, .apply = spt_product_run

const spt_operation spt_spmv_operations[1] = {
    {PRODUCT, .name = "spmv", .family = "spmv", .state_bytes = sizeof(spt_spmv_state)}};

const spt_operation spt_spmm_operations[1] = {
    {PRODUCT, .name = "spmm", .family = "spmm", .state_bytes = sizeof(spt_spmm_state),
     SPT_DENSE_ARGUMENTS,
     .features = {[SPT_DENSE_COLS_FEATURE] = "dense_cols", [SPT_BY_COLUMNS_FEATURE] = "by_columns"},
     .add_features = add_spmm_features}};

void spt_share_with_spmm(spt_instance *instance, const spt_kernel *spmm) {
    if (instance->variant.kernel->op == SPT_SPMV) {
        ((spt_spmv_state *)instance->op_state)->spmm = spmm;
    }
}
