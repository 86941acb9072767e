#include "runtime/selector/model.h"

#include <math.h>
#include <stdio.h>

double spt_threads_distance(int threads, const spt_device *device) {
    return threads == 0 ? nextafter(1, 2)
                        : (double)spt_max(threads, device->processors) /
                              (double)spt_min(threads, device->processors);
}

const spt_model *spt_model_find(spt_models models, const spt_problem *problem) {
    const spt_model *found = NULL;
    double least = INFINITY;
    for (int at = 0; at < models.count; at++) {
        const spt_model *model = &models.items[at];
        const double distance = spt_threads_distance(model->threads, problem->device);
        if (strcmp(model->device, problem->device->model) == 0 &&
            strcmp(model->op, problem->op->name) == 0 &&
            strcmp(model->precision, spt_value_type_name(problem->matrix.type)) == 0 &&
            distance < least) {
            least = distance;
            found = model;
        }
    }
    return found;
}

typedef struct quantity {
    const char *name;
    double value;
} quantity;

enum { DERIVED = 17 };

typedef struct quantities {
    quantity items[DERIVED + SPT_NAMED_FEATURES + SPT_MAX_ARGUMENTS]; /* ends early at NULL */
} quantities;

static double power_of_two(double least) { return exp2(ceil(log2(fmax(least, 1)))); }

/* The features, and what tuner/training/inputs.py derives from them. Models keep the names, so a
 * name never changes its meaning. */
static quantities quantities_of(const spt_features *f) {
    const double rows = fmax((double)f->rows, 1);
    const double nnz = fmax((double)f->nnz, 1);
    const double mean = nnz / rows;
    const double filled_mean = nnz / fmax(rows - (double)f->empty_rows, 1);
    const double width = (double)f->width;
    double large_fill = 0;
    for (int at = 1; at < SPT_EDGES; at++) {
        large_fill = fmax(large_fill, f->block_fill[at]);
    }
    quantities all = {{
        {"filled_row_mean", filled_mean},
        {"row_spread", 20 * sqrt(f->row_variance) / mean},
        {"empty_share", (double)f->empty_rows / rows},
        {"words", 3 * nnz + 3 * rows + 2 * (double)f->cols},
        {"best_block_fill", fmax(large_fill, f->block_fill[0])},
        {"best_large_block_fill", large_fill},
        {"group_diagonals_percent", 100 * f->group_diagonals},
        {"sectors", f->group_sectors * nnz},
        {"lanes_4", rows * power_of_two(mean / 4)},
        {"lanes_8", rows * power_of_two(mean / 8)},
        {"lanes_16", rows * power_of_two(mean / 16)},
        {"steps_4", filled_mean / power_of_two(filled_mean / 4)},
        {"steps_8", filled_mean / power_of_two(filled_mean / 8)},
        {"row_max_rounded", power_of_two((double)f->row_max)},
        {"products", nnz * width},
        {"x_elements", (double)f->cols * width},
        {"y_elements", rows * width},
    }};
    const spt_named_features named = spt_features_by_name(f);
    for (int at = 0; at < SPT_NAMED_FEATURES; at++) {
        all.items[DERIVED + at] = (quantity){named.items[at].name, named.items[at].value};
    }
    for (int at = 0; at < SPT_MAX_ARGUMENTS; at++) {
        all.items[DERIVED + SPT_NAMED_FEATURES + at] =
            (quantity){f->op->features[at], (double)f->of_operation[at]};
    }
    return all;
}

static spt_status look_up(const quantities *named, const char *name, double *value) {
    for (int at = 0; at < SPT_COUNT(named->items) && named->items[at].name != NULL; at++) {
        if (strcmp(named->items[at].name, name) == 0) {
            *value = named->items[at].value;
            return SPT_OK;
        }
    }
    return SPT_FAIL(SPT_ERROR_DECLINED, "it needs the feature '%s', which sparsetune %s lacks",
                    name, spt_version());
}

/* In single precision, as scikit-learn has them. */
static spt_status find_inputs(const spt_model *model, const spt_features *features, float *inputs) {
    const quantities named = quantities_of(features);
    for (int at = 0; at < model->input_count; at++) {
        const spt_model_input *input = &model->inputs[at];
        double of = 0;
        double over = 0;
        SPT_TRY(look_up(&named, input->of, &of));
        SPT_TRY(input->over[0] != '\0' ? look_up(&named, input->over, &over) : SPT_OK);
        inputs[at] = (float)(log1p(of) - log1p(over));
    }
    return SPT_OK;
}

static int32_t leaf_of(const spt_model *model, int32_t link, const float *inputs) {
    while (link >= 0) {
        const spt_split *split = &model->splits[link];
        link = inputs[split->input] <= split->threshold ? split->left : split->right;
    }
    return ~link;
}

/* -1 if the model lacks it. */
static int place_of(const spt_model *model, const char *variant) {
    for (int at = 0; at < model->variant_count; at++) {
        if (strcmp(model->variants[at], variant) == 0) {
            return at;
        }
    }
    return -1;
}

static bool is_built_in(const spt_model *model) {
    bool is_found = false;
    for (int at = 0; at < spt_builtin_models.count; at++) {
        is_found = is_found || model == &spt_builtin_models.items[at];
    }
    return is_found;
}

/* The candidates hold the sums of logarithms so far. */
static void add_leaf(const spt_model *model, int32_t leaf, int favoured, spt_candidate *sums) {
    const float *times = model->leaves + (int64_t)leaf * 2 * model->variant_count;
    double best = INFINITY;
    double favourite = 0;
    for (int at = 0; at < model->variant_count; at++, times += 2) {
        best = fmin(best, times[0]);
        favourite = at == favoured ? times[0] : favourite;
        sums[at].product_us += at == favoured ? 0 : times[0];
        sums[at].convert_us += times[1];
    }
    if (favoured >= 0) {
        const uint32_t *words = model->offered + leaf * spt_offered_words(model);
        const bool is_offered = (words[favoured / 32] >> favoured % 32 & 1) != 0;
        sums[favoured].product_us += (is_offered ? favourite : best) - model->rule_margin;
    }
}

spt_status spt_model_predict(const spt_model *model, const spt_features *features,
                             const char *favourite, spt_candidate *candidates) {
    const double nnz = (double)features->nnz;
    SPT_CHECK(nnz >= model->least_nnz && nnz <= model->most_nnz, SPT_ERROR_DECLINED,
              "it speaks for matrices of %.0f to %.0f entries, and this has %.0f", model->least_nnz,
              model->most_nnz, nnz);
    const int favoured = model->offered != NULL ? place_of(model, favourite) : -1;
    SPT_CHECK(favoured >= 0 || !is_built_in(model), SPT_ERROR_DECLINED,
              "it was trained without %s, which the rule favours here", favourite);
    float inputs[SPT_MAX_INPUTS];
    memset(candidates, 0, (size_t)model->variant_count * sizeof *candidates);
    SPT_TRY(find_inputs(model, features, inputs));
    for (int tree = 0; tree < model->tree_count; tree++) {
        add_leaf(model, leaf_of(model, model->roots[tree], inputs), favoured, candidates);
    }
    const double size = nnz + (double)features->rows;
    for (int at = 0; at < model->variant_count; at++) {
        spt_candidate *candidate = &candidates[at];
        *candidate =
            (spt_candidate){.product_us = (size * (double)features->width + model->product_offset) *
                                          exp(candidate->product_us / model->tree_count),
                            .convert_us = (size + model->convert_offset) *
                                          exp(candidate->convert_us / model->tree_count)};
        (void)snprintf(candidate->name.text, sizeof candidate->name.text, "%s",
                       model->variants[at]);
    }
    return SPT_OK;
}
