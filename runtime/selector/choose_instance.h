/* Choosing a variant for an operation whose instances are not operators. */
#ifndef SPT_RUNTIME_SELECTOR_CHOOSE_INSTANCE_H
#define SPT_RUNTIME_SELECTOR_CHOOSE_INSTANCE_H

#include "kernels/instance.h"
#include "kernels/plugin/extra_kernels.h"
#include "runtime/selector/explanation.h"
#include "runtime/selector/profile.h"

/* Converts to the fastest variant that applies: of the profile's entry for the pattern of
 * `known_by`, else of the rule. `profile` may be NULL. After a failure there is no instance. */
spt_status spt_choose_instance(const spt_problem *problem, const spt_profile *profile,
                               const spt_extra_kernels *extras, const spt_matrix *known_by,
                               spt_instance **instance);

/* Converts to the variant of that name, or chooses one if `name` is NULL. */
spt_status spt_name_or_choose_instance(const spt_problem *problem, const char *name,
                                       const spt_profile *profile, spt_instance **instance);

/* The same by the options' variant, where their expected_calls must also repay converting.
 * `why` may be NULL; it gets the candidates that were tried. */
spt_status spt_choose_instance_for(const spt_problem *problem, const spt_options *options,
                                   const spt_profile *profile, spt_explanation *why,
                                   spt_instance **instance);

#endif
