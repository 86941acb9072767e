/* The rule: what the kernels' descriptors say of a matrix that no profile knows. It needs none of
 * their code, so a build without CUDA can evaluate a GPU's results. */
#ifndef SPT_RUNTIME_SELECTOR_RULE_H
#define SPT_RUNTIME_SELECTOR_RULE_H

#include "runtime/selector/candidate.h"
#include "runtime/selector/features.h"

SPT_BEGIN_C

/* A place among the registry's offers. Start with the first four members set. */
typedef struct spt_offer_walk {
    const spt_operation *op;
    spt_device_kind device;
    bool scatters;  /* whether it visits the kernels with SPT_KERNEL_SCATTERS, or all others */
    bool by_values; /* whether it visits the variants that rest on the values, or all others */
    const spt_kernel *kernel;
    const spt_offer *offer;
    int next_kernel;
} spt_offer_walk;

/* False at the end. */
bool spt_next_offer(spt_offer_walk *walk);

spt_variant_name spt_offer_name(spt_offer_walk place);

/* The offer with the fastest product that suits the features, whatever the values are. Both
 * products always have one, that scatters too. */
spt_offer_walk spt_rule_favourite(spt_device_kind device, const spt_features *features,
                                  bool scatters);

/* Roughly, the time of a product in plain CSR that moves this many bytes. */
double spt_rule_unit_us(const spt_device *device, int64_t bytes);

/* The offers that suit the features whatever the values are, in the order that settles ties. Gives
 * how many of the SPT_MAX_CANDIDATES it filled. */
int spt_rule_candidates(const spt_device *device, const spt_features *features,
                        spt_candidate *candidates);

/* Appends the offers that rest on the values, at most SPT_MAX_CANDIDATES, to the rule's candidates
 * or a model's. There each stands to its kernel's fastest plain offer, or else to the rule's
 * favourite, as it does in the rule. Gives the count. */
int spt_add_value_offers(const spt_device *device, const spt_features *features,
                         spt_candidate *candidates, int count);

/* Asks the variant's descriptor. One without a descriptor is taken to give each row to a thread. */
spt_status spt_check_safe(spt_device_kind device, const char *name, const spt_features *features);

SPT_END_C

#endif
