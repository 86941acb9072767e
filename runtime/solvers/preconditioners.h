/* The preconditioners by name. Each has a kernel's descriptor, as a way to run the operation
 * `solve`, so that its parameters are spelled, listed and swept like any variant's. */
#ifndef SPT_RUNTIME_SOLVERS_PRECONDITIONERS_H
#define SPT_RUNTIME_SOLVERS_PRECONDITIONERS_H

#include "runtime/solvers/inverse.h"

/* NULL past the last. The first is "none". */
const spt_kernel *spt_preconditioner_at(spt_device_kind device, int at);

spt_status spt_preconditioner_parse(const char *text, spt_device_kind device, spt_variant *variant);

/* How to make it; for "none", `invert` is NULL. `is_hermitian` makes ISAI's factors IC's. */
spt_inversion spt_inversion_of(const spt_variant *variant, bool is_hermitian);

/* What "auto" tries, in order: the profile's choices for this many solves (0 for very many), and
 * then a safe one. Jacobi and "none" follow them all, and are not listed. */
typedef struct spt_preconditioner_list {
    spt_variant variants[SPT_MAX_CANDIDATES + 1];
    int count;
    bool is_tuned; /* the first is the profile's */
} spt_preconditioner_list;

/* `problem` is a solve, and `profile` may be NULL. */
spt_status spt_list_preconditioners(const spt_problem *problem, const spt_profile *profile,
                                    int64_t expected_solves, spt_preconditioner_list *list);

#endif
