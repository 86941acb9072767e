#include "harness/workload.h"

#include <math.h>
#include <string.h>

#include "harness/auto.h"
#include "kernels/operations/vector.h"
#include "runtime/selector/choose_instance.h"

/* A new operation is its own files and one line here: its descriptors, and how many they are. */
// clang-format off
#define WORKLOADS(FAMILY)                                                                          \
    FAMILY(spt_spmv_workloads, 1)                                                                  \
    FAMILY(spt_spmm_workloads, 1)                                                                  \
    FAMILY(spt_sddmm_workloads, 1)                                                                 \
    FAMILY(spt_sptrsv_workloads, 1)                                                                \
    FAMILY(spt_ilu0_workloads, 1)                                                                  \
    FAMILY(spt_ic0_workloads, 1)                                                                   \
    FAMILY(spt_solve_workloads, 1)                                                                 \
    FAMILY(spt_spgemm_workloads, 1)                                                                \
    FAMILY(spt_vector_workloads, SPT_VECTOR_TUNED)                                                 \
    FAMILY(spt_assembly_workloads, 1)
// clang-format on

#define DECLARE(workloads, count) extern const spt_workload workloads[count];
WORKLOADS(DECLARE)

#define ENTRY(workloads, count) {workloads, count},
static const struct {
    const spt_workload *workloads;
    int count;
} families[] = {WORKLOADS(ENTRY)};

const spt_workload *spt_workload_at(int at) {
    for (int family = 0; family < SPT_COUNT(families); at -= families[family++].count) {
        if (at < families[family].count) {
            return &families[family].workloads[at];
        }
    }
    return NULL;
}

const spt_workload *spt_workload_of(const spt_operation *op) {
    int at = 0;
    while (spt_workload_at(at) != NULL && spt_workload_at(at)->op != op) {
        at++;
    }
    return spt_workload_at(at);
}

bool spt_operation_is_named(const spt_operation *op, const char *name) {
    return strcmp(name, op->family) == 0 || strcmp(name, op->name) == 0;
}

double spt_give_up_us(double best_us) {
    static const double MARGIN = 5;
    static const double MIN_US = 50000; /* which other work on the machine seldom adds */
    return fmax(MARGIN * best_us, MIN_US);
}

static void destroy_instance(void *instance) { spt_instance_destroy(instance); }

spt_prepared spt_prepared_of(spt_instance *instance) {
    return (spt_prepared){instance, destroy_instance, instance->variant,
                          spt_instance_footprint(instance)};
}

spt_status spt_prepare_instance(const spt_variant *variant, const spt_problem *problem,
                                spt_prepared *prepared) {
    spt_instance *instance = NULL;
    SPT_TRY(spt_instance_create(&instance, variant, problem));
    *prepared = spt_prepared_of(instance);
    return SPT_OK;
}

spt_status spt_prepare_chosen_instance(const spt_trial *trial, const spt_variant *variant,
                                       spt_prepared *prepared) {
    if (variant->kernel != &spt_auto_kernel) {
        return spt_prepare_instance(variant, &trial->problem, prepared);
    }
    spt_instance *instance = NULL;
    SPT_TRY(spt_choose_instance(&trial->problem, NULL, NULL, &trial->problem.matrix, &instance));
    *prepared = spt_prepared_of(instance);
    return SPT_OK;
}
