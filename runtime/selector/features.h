/* Computing a problem's features, and naming them. */
#ifndef SPT_RUNTIME_SELECTOR_FEATURES_H
#define SPT_RUNTIME_SELECTOR_FEATURES_H

#include "kernels/operations/product.h"

/* The features that depend on the pattern alone, by name. Databases and models keep the names, so
 * a name never changes its meaning. */
enum { SPT_NAMED_FEATURES = 30 };
typedef struct spt_named_features {
    struct {
        const char *name;
        double value;
    } items[SPT_NAMED_FEATURES];
} spt_named_features;

spt_named_features spt_features_by_name(const spt_features *features);

/* The way back, for items in the same order. spt_features_set_problem gives the rest. */
spt_features spt_features_from_names(const spt_named_features *named);

/* Reads the problem's operation, arguments, device and value type, and no more of its matrix. */
void spt_features_set_problem(spt_features *features, const spt_problem *problem);

/* The problem's device is the thread's current one. Waits for the result. */
spt_status spt_features_of_problem(const spt_problem *problem, spt_features *features);

/* The same from a smaller sample, where on a CPU the matrix is too small, or the calls too few, to
 * repay the whole; 0 calls are very many. That is for the rule, since models are trained on whole
 * samples. */
spt_status spt_features_for_calls(const spt_problem *problem, int64_t calls,
                                  spt_features *features);

/* The same for SpMV with `matrix`, which lives on `device`. */
spt_status spt_features_of(spt_device *device, const spt_matrix *matrix, spt_features *features);

#endif
