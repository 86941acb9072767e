/* A learned model: a forest that predicts each variant's times from a matrix's features, for one
 * model of device, operation and precision. docs/model.md gives the formula and the file's keys. */
#ifndef SPT_RUNTIME_SELECTOR_MODEL_H
#define SPT_RUNTIME_SELECTOR_MODEL_H

#include "runtime/selector/candidate.h"
#include "runtime/selector/features.h"

enum { SPT_MAX_INPUTS = 128 };

/* log(1 + of) - log(1 + over), of two named features. An empty `over` counts as 0. */
typedef struct spt_model_input {
    const char *of;
    const char *over;
} spt_model_input;

/* A link is a later split's index, or ~k for leaf k. */
typedef struct spt_split {
    int32_t input;
    int32_t left; /* for inputs up to the threshold */
    int32_t right;
    double threshold;
} spt_split;

typedef struct spt_model {
    const char *device;
    int threads; /* of a CPU; 0 on a GPU, or where they are not known */
    const char *op;
    const char *precision;
    double least_nnz; /* the sizes that it speaks for, named as in the file */
    double most_nnz;
    double product_offset; /* a time is in proportion to a size plus its offset */
    double convert_offset;
    int input_count;
    int variant_count;
    int tree_count;
    const spt_model_input *inputs;
    const char *const *variants;
    const int32_t *roots; /* a link for each tree */
    const spt_split *splits;
    const float *leaves; /* for each leaf and variant, the logarithms of the two proportions */
    /* For each leaf, spt_offered_words with a bit for each variant that the rule offers its matrix.
     * May be NULL. */
    const uint32_t *offered;
    double rule_margin; /* taken off the logarithm of the time of the rule's favourite */
} spt_model;

static inline int64_t spt_offered_words(const spt_model *model) {
    return spt_ceil_div(model->variant_count, 32);
}

typedef struct spt_models {
    const spt_model *items;
    int count;
} spt_models;

/* Those of results/published/models.json, which the build compiles in. */
extern const spt_models spt_builtin_models;

/* How far what was measured with `threads` is from the device: the ratio of the two counts, from 1
 * up. An unknown count comes just after the right one. */
double spt_threads_distance(int threads, const spt_device *device);

/* NULL if none is for this device, operation and precision. Of several, the nearest in threads. */
const spt_model *spt_model_find(spt_models models, const spt_problem *problem);

/* Fills a candidate for each of the model's variants. Declines, with the reason, a matrix that the
 * model does not speak for.
 *
 * `favourite` is the rule's. It is not penalised in a leaf whose matrices the rule would never have
 * proposed it for: there it counts as equal to the leaf's best. A built-in model declines if it
 * lacks the favourite, which may be a kernel that is newer than it. */
spt_status spt_model_predict(const spt_model *model, const spt_features *features,
                             const char *favourite, spt_candidate *candidates);

#endif
